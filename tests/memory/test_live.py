import asyncio
import logging

import pytest
from msgspec.structs import replace

from regulars import Identity, Memory, Message
from regulars.conversation import MAX_MESSAGES
from regulars.errors import InputError, StorageError, TooLargeError
from regulars.memory import Sidecar
from regulars.memory.queue.transcript import PAGE
from tests.scripted import AGENT, CHAT, OTHER_PHONE, PHONE, actions, intents, say, stored


@pytest.fixture
async def working(storage, extractor):
    async with Memory.open(AGENT, storage, extractor=extractor) as memory:
        yield memory


async def leftovers(memory):
    return "".join(
        [await stored(memory.storage, f"memory/shop/{kind}/") for kind in ("queue", "live", "pages")]
    )


async def test_a_live_conversation_is_stored_as_it_goes_and_remembered_at_its_end(memory):
    async with memory.conversation(CHAT) as chat:
        await chat.add("customer", "name: Nadia")
        assert "Nadia" in await leftovers(memory)
        assert not (await chat.recall()).pending
        assert (await memory.recall(CHAT)).pending
    await memory.drain()
    context = await memory.recall(CHAT)
    assert (context.customer_name, context.pending) == ("Nadia", False)
    assert await leftovers(memory) == ""


async def test_a_secret_that_spans_messages_is_not_stored(quick):
    call = quick.conversation(PHONE)
    await call.add("agent", "What is the card number?")
    for half in ("4111 1111", "1111 1111"):
        await call.add("customer", half)
        assert half not in await stored(quick.storage)


async def test_it_ends_when_idle_and_its_id_starts_anew(memory, clock):
    await memory.conversation(PHONE, "line-1").add("customer", "Action: refund")
    await memory.conversation(CHAT, "line-1").add("customer", "Action: refund")
    clock.advance(minutes=4)
    await memory.conversation(PHONE, "line-1").add("customer", "Action: refund")
    clock.advance(minutes=4)
    await memory.drain()
    assert (await memory.recall(PHONE)).status == "new"
    clock.advance(minutes=1)
    await memory.conversation(PHONE, "line-1").add("customer", "Action: refund")
    await memory.drain()
    assert actions(await memory.recall(PHONE)) == ["refund"]
    assert (await memory.recall(CHAT)).status == "new"
    clock.advance(minutes=21)
    await memory.drain()
    assert actions(await memory.recall(PHONE)) == ["refund", "refund"]
    assert actions(await memory.recall(CHAT)) == ["refund"]


async def test_sending_it_whole_afterwards_changes_nothing(quick):
    async with quick.conversation(PHONE, "c1") as call:
        await call.add("customer", "Action: refund")
    assert await say(quick, PHONE, "Action: refund", id="c1") == "duplicate"
    assert actions(await quick.recall(PHONE)) == ["refund"]


async def test_nothing_is_left_of_an_unidentified_customer(memory, clock):
    before = await stored(memory.storage)
    async with memory.conversation(Identity.chat("visitor")) as chat:
        await chat.extend([Message("customer", "name: Nadia")] * 100)
    await memory.conversation(Identity.chat("visitor")).add("customer", "name: Nadia")
    clock.advance(minutes=30)
    await memory.purge()
    assert await stored(memory.storage) == before


async def test_signing_in_makes_the_whole_conversation_theirs(memory):
    await say(memory, CHAT, "Tier: gold")
    async with memory.conversation(Identity.chat("visitor")) as chat:
        await chat.add("customer", "name: Nadia")
        assert (await chat.recall()).status == "unidentified"
        await chat.identify(CHAT)
        assert (await chat.recall()).parameters == {"Tier": "gold"}
    await memory.drain()
    assert (await memory.recall(CHAT)).customer_name == "Nadia"


async def test_a_caller_who_proves_to_be_someone_else_keeps_their_own_words(quick):
    await say(quick, PHONE, "name: Nadia", contact_id="C-7")
    async with quick.conversation(PHONE) as call:
        await call.add("customer", "name: Marcus")
        await call.identify(replace(PHONE, authenticated=True, contact_id="C-8"))
    await quick.drain()
    assert (await quick.recall(Identity.contact("C-7"))).customer_name == "Nadia"
    assert (await quick.recall(Identity.contact("C-8"))).customer_name == "Marcus"


@pytest.mark.parametrize("how", ["identity", "speaker", "mark"])
async def test_several_customers_get_and_leave_nothing(memory, how):
    await say(memory, CHAT, "Tier: gold")
    async with memory.conversation(CHAT, "room") as chat:
        await chat.add("customer", "name: Nadia", speaker="a")
        if how == "identity":
            await memory.conversation(replace(CHAT, user="u-43"), "room").add("customer", "hi")
        elif how == "speaker":
            await chat.add("customer", "hi", speaker="b")
        else:
            await chat.mark_group()
        await chat.add("customer", "name: Nadia", speaker="a")
        assert (await chat.recall()).status == "unidentified"
    await memory.drain()
    assert "Nadia" not in await stored(memory.storage)


async def test_overlapping_messages_are_all_kept(memory, extractor):
    handles = [memory.conversation(CHAT, "c1") for _ in range(8)]
    await asyncio.gather(*(handle.add("customer", f"line {n}") for n, handle in enumerate(handles)))
    await handles[0].end()
    await memory.drain()
    (task,) = extractor.tasks
    assert sorted(message.text for message in task.messages) == [f"line {n}" for n in range(8)]
    assert await leftovers(memory) == ""


async def test_a_long_conversation_keeps_its_order_and_has_a_limit(quick, extractor):
    messages = [
        Message("customer", f"{number % 97} and {number // 97} more") for number in range(MAX_MESSAGES)
    ]
    async with quick.conversation(CHAT) as chat:
        for start in range(0, MAX_MESSAGES, 125):
            await chat.extend(messages[start : start + 125])
        with pytest.raises(TooLargeError, match="5,000 messages"):
            await chat.add("customer", "one more")
        with pytest.raises(InputError, match="role"):
            await chat.add("user", "hello")
    await quick.drain()
    assert extractor.tasks[0].messages == messages


async def test_moving_to_another_channel_continues_from_there(working, monkeypatch):
    monkeypatch.setattr("regulars.memory.capture.live.CATCH_UP_SECONDS", 30)
    async with working.conversation(replace(PHONE, contact_id="C-7")) as call:
        await call.add("customer", "promised: refund for the lamp")
        await call.add("customer", "Action: refund")
        async with working.conversation(replace(CHAT, contact_id="C-7")) as chat:
            assert intents(await chat.recall()) == ["refund for the lamp"]
        await call.add("customer", "done: refund for the lamp")
    context = await working.recall(CHAT, wait=30)
    assert (intents(context), actions(context), context.pending) == ([], ["refund"], False)


async def test_a_new_conversation_waits_only_so_long(clock, extractor):
    async with Memory.open(AGENT, "memory://", extractor=extractor, clock=clock) as memory:
        extractor.gate.clear()
        async with memory.conversation(PHONE) as call:
            await call.add("customer", "name: Nadia")
        context = await memory.conversation(PHONE).recall()
        assert (context.status, context.pending) == ("new", True)
        extractor.gate.set()


async def test_closing_finishes_what_was_accepted(sqlite_url, extractor):
    extractor.seconds = 0.1
    async with (
        Memory.open(AGENT, sqlite_url, extractor=extractor) as memory,
        memory.conversation(PHONE) as call,
    ):
        await call.add("customer", "name: Nadia")
    async with Memory.open(AGENT, sqlite_url, worker=False) as memory:
        assert (await memory.recall(PHONE)).customer_name == "Nadia"


async def test_a_sidecar_outlives_an_outage_and_loses_no_message(quick, extractor, monkeypatch, caplog):
    await say(quick, OTHER_PHONE, "name: Marcus")
    sidecar = Sidecar(quick, OTHER_PHONE)

    async def down(keys):
        raise StorageError("the store is unreachable")

    with monkeypatch.context() as patch, caplog.at_level(logging.WARNING):
        patch.setattr(quick.storage, "read_related", down)
        sidecar.capture("customer", "first")
        await sidecar.flush()
        assert await sidecar.instructions() == "Greet unknown (tier unknown). Open: none"
    assert "unreachable" in caplog.text
    assert "first" not in caplog.text
    sidecar.capture("agent", "second")
    assert "Marcus" in await sidecar.instructions()
    await sidecar.end()
    await quick.drain()
    assert [message.text for message in extractor.tasks[-1].messages] == ["first", "second"]


OTHER_USER = replace(CHAT, user="u-43")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (Identity.contact("C-7"), OTHER_USER),
        (OTHER_USER, Identity.contact("C-7")),
        (CHAT, Identity.chat("visitor")),
        (PHONE, Identity.voice(OTHER_PHONE.user, authenticated=True, contact_id="C-8")),
    ],
)
async def test_a_second_customers_words_go_to_nobody(quick, first, second):
    await quick.link(OTHER_USER, "C-8")
    await quick.conversation(first, "room", channel="chat").add("customer", "hello")
    async with quick.conversation(second, "room", channel="chat") as chat:
        await chat.add("customer", "name: Marcus")
    await quick.drain()
    assert "Marcus" not in await stored(quick.storage)


async def test_two_linked_identities_are_one_speaker(quick):
    await quick.link(PHONE, "C-7")
    await quick.link(CHAT, "C-7")
    async with quick.conversation(PHONE) as call:
        await call.add("customer", "name: Nadia")
        await call.identify(CHAT)
    await quick.drain()
    assert (await quick.recall(CHAT)).customer_name == "Nadia"


@pytest.mark.parametrize("how", ["group", "off", "sign-in"])
async def test_what_was_extracted_half_way_can_be_taken_back(quick, how):
    await say(quick, PHONE, "name: Nadia", contact_id="C-7")
    call = quick.conversation(PHONE)
    await call.add("customer", "name: Marcus")
    await quick.recall(PHONE, wait=0.01)
    await quick.drain()
    assert (await quick.recall(PHONE)).customer_name == "Marcus"
    if how == "group":
        await call.mark_group()
    elif how == "off":
        await quick.switch(on=False, confirm=True)
        await quick.switch(on=True, confirm=True)
    else:
        await call.identify(Identity.contact("C-8"))
    assert (await quick.recall(Identity.contact("C-7"))).customer_name == "Nadia"


async def test_a_group_stays_one_after_a_pause(quick, clock):
    await say(quick, CHAT, "name: Nadia")
    chat = quick.conversation(CHAT)
    await chat.mark_group()
    clock.advance(minutes=31)
    assert (await chat.recall()).status == "unidentified"


async def test_one_id_on_two_linked_channels_is_two_conversations(quick):
    for identity, line in [(PHONE, "Action: refund"), (CHAT, "Action: track")]:
        await quick.link(identity, "C-7")
        async with quick.conversation(identity, "1001") as live:
            await live.add("customer", line)
    await quick.drain()
    assert actions(await quick.recall(CHAT)) == ["refund", "track"]


async def test_a_page_that_its_transcript_never_listed_is_deleted(quick, clock, monkeypatch):
    chat = quick.conversation(CHAT)
    await chat.extend([Message("customer", "Okafor")] * PAGE)
    commit = quick.storage.commit

    async def forgotten_meanwhile(changes):
        monkeypatch.setattr(quick.storage, "commit", commit)
        await quick.forget(CHAT)
        for change in changes:
            await commit([change])

    monkeypatch.setattr(quick.storage, "atomic", False)
    monkeypatch.setattr(quick.storage, "commit", forgotten_meanwhile)
    await chat.add("customer", "Okafor")
    assert "Okafor" in await stored(quick.storage)
    clock.advance(minutes=1)
    await quick.purge()
    assert "Okafor" not in await stored(quick.storage)
