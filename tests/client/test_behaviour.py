"""What holds alike for `Memory` and for `RemoteMemory`, which is tested over HTTP."""

import time
from datetime import UTC, date, datetime

import pytest

from regulars import Activity, AgentApplication, Identity, Memory, Message, Sidecar
from regulars.errors import InputError, MemoryOffError, NotFoundError, StorageError, TooLargeError
from tests.scripted import AGENT, CHAT, CHECKED_PHONE, OTHER_PHONE, PHONE, intents, stored, talk

GUEST = Identity.chat("u-42")


@pytest.fixture(params=["local", "remote"])
async def memory(request, service):
    if request.param == "local":
        opening = Memory.open(AGENT, service.storage, extractor=service.host.extractor)
    else:
        opening = await service.connect("admin")
    async with opening as memory:
        yield memory


async def known(memory, identity, **options):
    return await memory.recall(identity, wait=10, **options)


async def test_a_finished_conversation_is_remembered_once_and_filled_in(memory):
    lines = (
        "name: Zoë Okafor",
        "Lines: 0",
        "Fraud: false",
        "Action: refund",
        "promised: refund for the lamp",
    )
    call = talk(PHONE, *lines, id="c1", ended=time.time())
    assert [await memory.remember(call) for _ in range(2)] == ["queued", "duplicate"]
    context = await known(memory, Identity.voice("(415) 555-0123"), evidence=True)
    assert (context.status, context.customer_name, context.basis) == ("known", "Zoë Okafor", "callerId")
    assert [repr(context.parameters[name]) for name in ("Lines", "Fraud")] == ["0", "False"]
    assert context.parameters["Action"][0].at.tzinfo == UTC
    assert {each.conversation for each in context.evidence} == {"c1"}
    for child in (None, "refunds"):
        assert await memory.instructions(PHONE, child) == memory.render(context, child)
    assert memory.render(context).startswith('Greet "Zoë Okafor" (tier unknown). Open: "refund for the lamp"')


async def test_strangers_get_and_leave_nothing(memory):
    for stranger in (
        GUEST,
        Identity.voice("anonymous"),
        Identity.voice("+18005550100"),
        Identity.contact("null"),
    ):
        assert memory.speaker(stranger) is None
        assert await memory.remember(talk(stranger, "name: Nadia")) == "unidentified"
        assert (await memory.recall(stranger)).status == "unidentified"
    forged = Identity.voice(PHONE.user, authenticated=True, contact_id="C-7", verified=False)
    assert memory.speaker(forged).user is None
    assert memory.speaker(Identity.voice("(415) 555-0123"))


async def test_a_live_conversation_belongs_to_whoever_signs_in(memory, service):
    async with memory.conversation(GUEST) as chat:
        await chat.add("customer", "promised: refund for the lamp")
        assert (await chat.recall()).reason == "not_authenticated"
        await chat.identify(CHAT)
        await chat.add_tool_call("refund", ok=False)
        await chat.extend([Message("customer", "my card is 4111 1111 1111 1111", datetime.now(UTC))])
        assert "4111 1111" not in await stored(service.storage)
        assert await chat.instructions("billing") == "Last time: none"
    assert intents(await known(memory, CHAT)) == ["refund for the lamp"]
    assert service.host.extractor.tasks[0].messages[1] == Message.tool("refund", ok=False)


async def test_what_is_said_after_signing_out_is_not_kept(memory, service):
    async with memory.conversation(CHAT) as chat:
        await chat.add("customer", "name: Nadia Okafor")
        await chat.identify(Identity())  # on no channel, yet it is the same conversation
        await chat.add("agent", "Hello, Tom")
        await chat.add("customer", "name: Tom Reed")
    assert (await known(memory, CHAT)).customer_name == "Nadia Okafor"
    assert "Tom" not in str(service.host.extractor.tasks)


async def test_a_caller_who_proves_a_contact_id_stays_in_the_same_call(memory):
    async with memory.conversation(PHONE) as call:
        await call.add("customer", "promised: refund for the lamp")
        await call.identify(Identity.contact("C-7"))
    assert intents(await known(memory, Identity.contact("C-7"))) == ["refund for the lamp"]


@pytest.mark.parametrize("is_marked", [True, False])
async def test_a_group_gets_and_leaves_nothing(memory, is_marked):
    await memory.correct(CHAT, "Tier", "gold")
    async with memory.conversation(CHAT) as chat:
        await chat.add("customer", "name: Nadia", speaker="a")
        await (chat.mark_group() if is_marked else chat.add("customer", "Hi", speaker="b"))
        assert (await chat.recall()).reason == "group"
    assert (await known(memory, CHAT)).customer_name is None


async def test_a_sidecar_stores_a_message_once_when_a_write_lands_but_fails(memory, service, monkeypatch):
    commit = service.storage.commit

    async def land_and_fail(changes):
        versions = await commit(changes)
        if "the first" in str(changes):
            monkeypatch.undo()
            raise StorageError("the answer was lost")
        return versions

    monkeypatch.setattr(service.storage, "commit", land_and_fail)
    chat = Sidecar(memory, CHAT)
    chat.capture("customer", "the first")
    await chat.flush()
    chat.capture("agent", "the second")
    await chat.end()
    await known(memory, CHAT)
    assert [message.text for message in service.host.extractor.tasks[0].messages] == [
        "the first",
        "the second",
    ]


async def test_the_application_changes_single_items(memory):
    today = datetime.now(UTC).date()
    change = await memory.set_request(CHAT, "T-1", text="a new lamp", promise="we will call", due=today)
    assert change.outcome == "opened"
    assert [(each.request.id, each.request.due) for each in await memory.promises(days=1)] == [
        (change.id, today)
    ]
    await memory.reword(CHAT, change.id, "a new shade")
    await memory.add_note(CHAT, "prefers mornings")
    await memory.correct(CHAT, "Tier", "gold")
    await memory.correct(CHAT, "Tier", None)
    context = (await memory.profile(CHAT)).context
    assert (intents(context), context.parameters) == (["a new shade"], {})
    await memory.remove(CHAT, next(each.id for each in context.evidence if each.kind == "note"))
    await memory.close_intent(CHAT, change.id)
    context = await memory.recall(CHAT)
    assert "mornings" not in str(context)
    assert intents(context) == []


async def test_links_opting_out_and_erasure(memory):
    await memory.remember(talk(CHAT, "name: Nadia", id="c1", contact_id="C-7"))
    await memory.remember(talk(CHAT, "Tier: gold", id="c2", contact_id="C-7"))
    await memory.link(PHONE, "C-7")
    assert (await known(memory, CHECKED_PHONE)).customer_name == "Nadia"
    assert [await memory.unlink(PHONE, "C-7") for _ in range(2)] == [True, False]
    assert (await memory.forget_conversation(CHAT, "c2")).held
    assert (await memory.opt_out(CHAT)).contact_id == "C-7"
    assert await memory.remember(talk(CHAT, "Tier: silver")) == "opted_out"
    await memory.opt_in(CHAT)
    exported = str(await memory.export(CHAT))
    assert ("Nadia" in exported, "gold" in exported) == (True, False)
    assert [(await memory.forget(CHAT)).held for _ in range(2)] == [True, False]


async def test_forgetting_a_shared_number_says_so(memory):
    for contact in ("C-7", "C-8"):
        await memory.remember(talk(CHECKED_PHONE, "Tier: gold", contact_id=contact))
    receipt = await memory.forget(PHONE)
    assert (bool(receipt), receipt.contact_id, [each.shared for each in receipt.channels]) == (
        False,
        None,
        [True],
    )


async def test_an_application_remembers_and_forget_erases_its_user_s_state(memory, service):
    app = AgentApplication(service.storage, memory=memory)
    app.identify(lambda turn, state: CHAT)

    @app.message()
    async def reply(turn, state):
        state.user["secret"] = "the basket"
        await turn.send(await turn.instructions())

    message = {"type": "message", "channelId": "web", "from": {"id": "w-1"}, "conversation": {"id": "1"}}
    (answer,) = await app.process(Activity.from_dict(message | {"text": "name: Nadia"}))
    assert answer.text.startswith("Greet unknown")
    assert "the basket" in await stored(service.storage)
    await memory.forget(CHAT)
    assert "the basket" not in await stored(service.storage)


async def test_errors_are_of_the_same_kinds(memory, service):
    with pytest.raises(InputError, match="gold"):
        await memory.correct(CHAT, "Tier", "tin")
    with pytest.raises(InputError):
        await memory.conversation(CHAT).add("customer", "half a pair: \ud83d")
    with pytest.raises(TooLargeError):
        await memory.conversation(CHAT).add("customer", "a " * 600_000)
    with pytest.raises(NotFoundError, match="no child named"):
        await memory.instructions(CHAT, "sales")

    await (await service.host.client("admin")).put(
        "/v1/agents/shop/switch", json={"on": False, "confirm": True}
    )
    assert (await memory.is_on(), (await memory.recall(OTHER_PHONE)).status) == (False, "off")
    with pytest.raises(MemoryOffError):
        await memory.set_request(CHAT, "T-1", text="a new lamp", due=date(2027, 1, 8))
