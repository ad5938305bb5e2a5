import asyncio
import logging

import pytest
from msgspec.structs import replace

from regulars import Identity, Memory, Message
from regulars.conversation import MAX_MESSAGES
from regulars.errors import InputError, StorageError, TooLargeError
from regulars.memory import Sidecar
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
    messages = [Message("customer", f"line {number}") for number in range(MAX_MESSAGES)]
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
    monkeypatch.setattr("regulars.memory.live.CATCH_UP_SECONDS", 30)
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
