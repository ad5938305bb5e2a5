import asyncio
import re

import pytest

from regulars import AgentApplication, Identity, Memory, open_storage
from regulars.errors import ConfigError, StateError, StorageError
from regulars.testing import Chat
from tests.scripted import AGENT, CHAT, PHONE, intents, say, stored
from tests.state.turns import Scripted

STRANGER = "Greet unknown (tier unknown). Open: none"


def build(memory, storage=None):
    app = AgentApplication(storage or memory.storage, memory=memory)

    @app.identify
    async def identify(turn, state):
        return Identity.chat(turn.activity.user_id, authenticated=state.user.get("signed_in", True))

    @app.message("prompt", "billing")
    async def prompt(turn, state):
        await turn.send(await turn.instructions("billing" if turn.text == "billing" else None))

    @app.message("sign in")
    async def sign_in(turn, state):
        turn.identify(CHAT)

    @app.message("sign out")
    async def sign_out(turn, state):
        state.user["signed_in"] = False

    @app.message("human")
    async def human(turn, state):
        await turn.hand_off(skill="refunds")

    @app.message("forget me")
    async def forget(turn, state):
        state.private["asked"] = True
        turn.forget()

    @app.message("bye")
    async def bye(turn, state):
        await turn.send({"type": "endOfConversation"})

    @app.message()
    async def note(turn, state):
        state.user["seen"] = True
        await turn.send({"type": "typing", "text": "thinking"})
        await turn.send("noted")

    return app


@pytest.fixture
def app(memory):
    return build(memory)


@pytest.fixture
def chat(app):
    return Chat(app, user="u-42")


def heard(extractor):
    return [[(message.role, message.text) for message in task.messages] for task in extractor.tasks]


async def test_a_conversation_is_captured_in_order_and_the_next_one_knows_it(any_storage, extractor):
    async with Memory.open(AGENT, any_storage, extractor=extractor, worker=False) as memory:
        app = build(memory)
        first, second = Chat(app, user="u-42"), Chat(app, user="u-42")
        await first.join()
        for _ in range(2):
            await first.say("name: Nadia Okafor", id="delivered twice")
        await first.say("summary: asked about a blender")
        await first.end()
        await memory.drain()
        assert heard(extractor) == [
            [
                ("customer", "name: Nadia Okafor"),
                ("agent", "noted"),
                ("customer", "summary: asked about a blender"),
                ("agent", "noted"),
            ]
        ]
        assert "Nadia Okafor" in (await second.say("prompt"))[0]
        assert "Asked about a blender" in (await second.say("billing"))[0]
        assert await Chat(app, user="u-4").say("prompt") == [STRANGER]


async def test_a_tool_call_is_captured_in_its_place(memory, extractor):
    app = AgentApplication(memory.storage, memory=memory)

    @app.message()
    async def cancel(turn, state):
        turn.identify(CHAT)
        turn.capture_tool_call("cancel_order", ok=False)
        await turn.send("cancelled")

    chat = Chat(app, user="u-42")
    for _ in range(2):
        await chat.say("cancel it")
    await chat.end()
    await memory.drain()
    assert heard(extractor) == [[("customer", "cancel it"), ("tool", ""), ("agent", "cancelled")] * 2]


async def test_a_turn_after_signing_out_is_not_theirs(chat, memory):
    for text in ("name: Nadia", "sign out", "name: Tom"):
        await chat.say(text)
    await chat.end()
    await memory.drain()
    assert (await memory.recall(CHAT)).customer_name == "Nadia"


@pytest.mark.parametrize("ending", ["idle", "the agent's"])
async def test_other_endings(chat, memory, clock, ending):
    await chat.say("promised: refund for the blender")
    await memory.drain()
    assert intents(await memory.recall(CHAT)) == []
    if ending == "idle":
        clock.advance(minutes=31)
    else:
        await chat.say("bye")
    await memory.drain()
    assert intents(await memory.recall(CHAT)) == ["refund for the blender"]


async def test_by_default_nobody_is_identified_and_nothing_is_left(memory, storage):
    await say(memory, Identity.chat("u-42", authenticated=True, channel="test"), "name: Nadia Okafor")
    app = AgentApplication(storage, memory=memory)

    @app.message()
    async def status(turn, state):
        await turn.send((await turn.recall()).status)

    chat = Chat(app, user="u-42")
    assert await chat.say("name: Mallory") == ["unidentified"]
    await chat.end()
    await memory.drain()
    assert "Mallory" not in await stored(storage)


async def test_signing_in_makes_the_whole_conversation_theirs(app, chat, memory):
    await Chat(app, user="u-42").say("sign out")
    await chat.say("Tier: gold")
    await chat.say("sign in")
    await chat.end()
    await memory.drain()
    assert (await memory.recall(CHAT)).parameters == {"Tier": "gold"}


@pytest.mark.parametrize("sign", ["second speaker", "isGroup", "conversationType", "membersAdded"])
async def test_a_group_releases_and_remembers_nothing(app, chat, memory, sign):
    await say(memory, CHAT, "name: Nadia Okafor")
    fields = {}
    if sign == "second speaker":
        await Chat(app, user="bob").say("sign out")
        await Chat(app, user="bob", conversation=chat.conversation).say("hello")
    elif sign == "membersAdded":
        await chat.send("conversationUpdate", membersAdded=[{"id": "u-42"}, {"id": "bob"}])
    else:
        fields["conversation"] = {"id": chat.conversation, sign: sign == "isGroup" or "groupChat"}
    assert await chat.say("prompt", **fields) == [STRANGER]
    await chat.say("Tier: gold", **fields)
    await chat.end()
    await memory.drain()
    assert (await memory.recall(CHAT)).parameters == {}


async def test_a_handoff_carries_the_context_and_the_person_who_takes_over_is_no_customer(chat, memory):
    await say(memory, CHAT, "promised: refund for the blender")
    (event,) = await chat.send("message", text="human")
    assert (event.type, event.name, event.value["skill"]) == ("event", "handoff.initiate", "refunds")
    assert event.value["memory"]["pastOpenIntentList"][0]["text"] == "refund for the blender"
    assert event.value["memory"]["evidence"][0]["quote"] == "promised: refund for the blender"
    await chat.say("closes: blender", **{"from": {"id": "desk-7", "role": "agent"}})
    await chat.end()
    await memory.drain()
    assert intents(await memory.recall(CHAT)) == []


@pytest.mark.parametrize("way", ["Memory.forget", "turn.forget", "deleteUserData"])
async def test_forgetting_erases_memory_state_and_the_live_conversation(app, chat, memory, storage, way):
    await say(memory, CHAT, "name: Nadia Okafor")
    await chat.say("promised: refund for the blender")
    if way == "Memory.forget":
        await memory.drain()
        await memory.forget(CHAT)
    else:
        await (chat.say("forget me") if way == "turn.forget" else chat.send("deleteUserData"))
    await chat.end()
    await memory.drain()
    assert [key async for key in app.state.list()] == []
    assert not re.search("Nadia|blender", await stored(storage))


@pytest.mark.parametrize("claimed", [Identity.chat("u-42"), Identity.voice(PHONE.user, verified=False)])
async def test_an_unproven_identity_cannot_have_memory_erased(app, chat, memory, claimed):
    for identity in (CHAT, PHONE):
        await say(memory, identity, "name: Nadia Okafor")
    app.identify(lambda turn, state: claimed)
    await chat.send("deleteUserData")
    assert [(await memory.recall(identity)).status for identity in (CHAT, PHONE)] == ["known"] * 2


@pytest.mark.parametrize("fault", ["down", "slow"])
async def test_a_turn_goes_on_when_memory_fails(memory, storage, monkeypatch, caplog, fault):
    recovered = asyncio.Event()

    async def fail(*_):
        if fault == "slow":
            await recovered.wait()
        raise StorageError("the store is unreachable")

    await say(memory, CHAT, "name: Nadia Okafor")
    chat = Chat(build(memory, open_storage("memory://")), user="u-42")
    for method in ("read", "read_related", "commit"):
        monkeypatch.setattr(storage, method, fail)
    assert await chat.say("my words") == ["noted"]
    assert await chat.say("prompt") == [STRANGER]
    recovered.set()
    assert "goes on without" in caplog.text
    assert "my words" not in caplog.text


async def test_memory_and_state_must_share_a_name_and_recall_needs_memory(memory, storage):
    with pytest.raises(ConfigError, match="name"):
        AgentApplication(storage, memory=memory, name="other")
    with pytest.raises(ConfigError, match="open Memory"):
        AgentApplication(storage, memory=Memory.open(AGENT, storage))
    app = AgentApplication(storage)
    app.message()(lambda turn, state: turn.recall())
    with pytest.raises(ConfigError, match="memory="):
        await Chat(app).say("hi")


async def test_forget_reaches_a_bucket_that_a_turn_was_just_committing(any_storage, extractor, monkeypatch):
    app = Scripted(any_storage, name=AGENT.name)
    who = {"channel": "chat", "user": CHAT.user}
    await app.turn(lambda state: state.user.update(name="Nadia"), **who)
    committing, erased = asyncio.Event(), asyncio.Event()
    commit, release = any_storage.commit, any_storage.release

    async def commit_and_tell(changes):
        versions = await commit(changes)
        erased.set()
        return versions

    async def release_late(*arguments):
        committing.set()
        await erased.wait()
        await asyncio.sleep(0.05)
        await release(*arguments)

    async with Memory.open(AGENT, any_storage, extractor=extractor, worker=False) as memory:
        monkeypatch.setattr(any_storage, "commit", commit_and_tell)
        monkeypatch.setattr(any_storage, "release", release_late)
        turn = asyncio.create_task(app.turn(lambda state: state.private.update(state.user), **who))
        await committing.wait()
        await asyncio.gather(turn, memory.forget(CHAT))
    assert "Nadia" not in await stored(any_storage)


async def test_forget_waits_only_so_long_for_a_turn_and_not_at_all_for_its_own(memory, storage, monkeypatch):
    app = Scripted(storage, name=AGENT.name)
    who = {"channel": "chat", "user": CHAT.user}
    async with asyncio.timeout(3):
        await app.turn(lambda _: memory.forget(CHAT), **who)

    monkeypatch.setattr("regulars.storage.erasure._WAIT_SECONDS", 0.1)
    finish = await app.hold(lambda state: state.private.update(recalled="Nadia"), **who)
    await memory.forget(CHAT)
    with pytest.raises(StateError, match="erased"):
        await finish()
    assert "Nadia" not in await stored(storage)


async def test_a_signed_in_caller_cannot_have_a_forged_numbers_memory_erased(app, chat, memory):
    mallory = Identity.voice(PHONE.user, verified=False, authenticated=True, contact_id="C-9")
    await say(memory, PHONE, "name: Nadia Okafor")
    await say(memory, mallory, "name: Mallory")
    app.identify(lambda turn, state: mallory)
    await chat.send("deleteUserData")
    assert [(await memory.recall(one)).customer_name for one in (PHONE, mallory)] == ["Nadia Okafor", None]


@pytest.mark.parametrize("type", ["message", "event", "endOfConversation"])
async def test_forget_finds_the_state_of_a_turn_without_words(memory, storage, type):
    app = AgentApplication(storage, memory=memory)
    app.identify(lambda turn, state: CHAT)

    @app.activity(type)
    async def submit(turn, state):
        state.private.update(turn.activity.value)

    await Chat(app, user="web-1").send(type, value={"address": "1 Main St"})
    await memory.drain()
    assert "1 Main St" in str(await memory.export(CHAT))
    await memory.forget(CHAT)
    assert "1 Main St" not in await stored(storage)


@pytest.mark.parametrize("is_group", [False, True])
async def test_the_turn_that_forgets_leaves_no_trace_of_its_own(memory, storage, is_group):
    app = AgentApplication(storage, memory=memory)

    @app.message()
    async def sign_in_and_forget(turn, state):
        turn.identify(Identity.chat("u-42", authenticated=True, contact_id="C-7"))
        state.user["asked"] = True
        turn.forget()

    await Chat(app, user="web-1").say("forget me", conversation={"id": "c1", "isGroup": is_group})
    await memory.drain()
    assert not re.search("web-1|u-42|C-7", await stored(storage))


async def test_a_reply_that_went_out_another_way_can_be_captured(memory, storage, extractor):
    app = AgentApplication(storage, memory=memory)
    app.identify(lambda turn, state: CHAT)

    @app.message()
    async def stream(turn, state):
        turn.capture("streamed")

    chat = Chat(app)
    assert await chat.say("hi") == []
    await chat.end()
    await memory.drain()
    assert heard(extractor) == [[("customer", "hi"), ("agent", "streamed")]]
