import asyncio

import pytest

from regulars import Identity, Memory, Message
from regulars.errors import ExtractorUnavailableError, NotFoundError
from regulars.memory.queue.jobs import CLAIM_SECONDS
from tests.scripted import AGENT, CHAT, PHONE, ScriptedExtractor, actions, intents, say, stored, talk


def crowd(size, *lines, **fields):
    return [talk(Identity.chat(f"u{n}", authenticated=True), *lines, **fields) for n in range(size)]


@pytest.mark.parametrize("fault", ["garble: Okafor", "crash: Okafor"])
async def test_a_failed_extraction_is_retried_then_shown_and_blocks_nothing(memory, clock, caplog, fault):
    await memory.remember(talk(PHONE, fault, id="bad"))
    await memory.remember(talk(CHAT, "Tier: gold"))
    for _ in range(3):
        assert [each.state async for each in memory.queue() if each.conversation == "bad"] == ["queued"]
        await say(memory, PHONE, "Tier: silver")
        clock.advance(seconds=10)
    (failed,) = [each async for each in memory.queue()]
    assert (failed.conversation, failed.state) == ("bad", "failed")
    assert "Okafor" not in failed.error + caplog.text
    assert (await memory.recall(CHAT)).parameters == {"Tier": "gold"}
    context = await memory.recall(PHONE)
    assert (context.parameters, context.pending) == ({"Tier": "silver"}, False)

    await memory.retry(failed.id)
    assert (await memory.recall(PHONE)).pending
    with pytest.raises(NotFoundError):
        await memory.retry("../switch")
    clock.advance(days=30)
    await memory.purge()
    assert "Okafor" not in await stored(memory.storage)


async def test_without_a_model_the_conversation_stays_queued(memory, extractor):
    extractor.error = ExtractorUnavailableError("set model_dir")
    await memory.remember(talk(PHONE, "Tier: gold"))
    for _ in range(5):
        with pytest.raises(ExtractorUnavailableError, match="set model_dir"):
            await memory.drain()
    assert [(each.state, each.error) async for each in memory.queue()] == [("queued", "set model_dir")]
    extractor.error = None
    await memory.drain()
    assert (await memory.recall(PHONE)).parameters == {"Tier": "gold"}


async def test_a_dead_workers_job_is_taken_over_and_counts_once(memory, extractor, clock):
    extractor.gate.clear()
    stalled = asyncio.create_task(say(memory, PHONE, "Action: refund"))
    await extractor.started.wait()
    async with Memory.open(AGENT, memory.storage, extractor=ScriptedExtractor(), worker=False) as other:
        await other.drain()
        assert (await other.recall(PHONE)).status == "new"
        clock.advance(seconds=CLAIM_SECONDS + 1)
        await other.drain()
        assert actions(await other.recall(PHONE)) == ["refund"]
    extractor.gate.set()
    await stalled
    assert actions(await memory.recall(PHONE)) == ["refund"]


async def test_a_call_that_just_ended_goes_ahead_of_a_backlog(quick, extractor):
    await quick.backfill().add(crowd(50, "earlier"))
    async with quick.conversation(PHONE) as call:
        await call.add("customer", "name: Nadia")
    await quick.backfill().add(crowd(50, "later"))
    await quick.drain()
    assert extractor.tasks[0].messages[0].text == "name: Nadia"
    assert len(extractor.tasks) == 101


async def test_a_backfill_applies_each_customers_conversations_in_order(memory, clock):
    backfill = memory.backfill()
    lines = {1: "closes: lamp", 3: "promised: change my address", 2: "promised: refund for the lamp"}
    await backfill.add([talk(PHONE, line, ended=clock() - age * 3600) for age, line in lines.items()])
    await backfill.add([talk(Identity(), "hi"), talk(PHONE, "hi", parameters={"Tier": 1})])
    await backfill.finish()
    assert +backfill.counts == {"remembered": 3, "unidentified": 1, "invalid": 1}
    assert intents(await memory.recall(PHONE)) == ["change my address"]


async def test_an_interrupted_backfill_resumes_without_extracting_again(quick, extractor):
    conversations = crowd(40, "Action: refund")
    first = quick.backfill()
    await first.add(conversations[:10])
    await first.finish()
    await first.add(conversations[10:30])

    second = quick.backfill()
    await second.add(conversations + conversations[-1:])
    await second.finish()
    assert +second.counts == {"duplicate": 11, "remembered": 30}
    assert len(extractor.tasks) == 40


async def test_two_workers_share_the_queue_without_repeating_work(storage):
    extractors = [ScriptedExtractor(), ScriptedExtractor()]
    async with (
        Memory.open(AGENT, storage, extractor=extractors[0], worker=False) as one,
        Memory.open(AGENT, storage, extractor=extractors[1], worker=False) as two,
    ):
        await one.backfill().add(crowd(20, "Action: refund"))
        await asyncio.gather(one.drain(), two.drain())
        assert [each async for each in one.queue()] == []
    assert sum(len(extractor.tasks) for extractor in extractors) == 20


async def test_a_skipped_live_conversation_is_counted_once_when_it_ends(quick, clock):
    async with quick.conversation(Identity()):
        pass
    for identity in (Identity(), PHONE, CHAT):
        await quick.conversation(identity).extend([Message("customer", "hello")] * 2)
    async with quick.conversation(CHAT) as room:
        await room.add("customer", "hello")
        await room.mark_group()
    await quick.forget(PHONE)
    await quick.opt_out(CHAT)
    assert (await quick.counts()).outcomes == {"group": 1}
    clock.advance(hours=1)
    await quick.drain()
    assert (await quick.counts()).outcomes == {"group": 1, "unidentified": 1, "forgotten": 1, "opted_out": 1}


@pytest.mark.parametrize("how", ["retry", "send again"])
async def test_a_failure_that_is_tried_until_it_works_is_counted_once(
    quick, extractor, clock, monkeypatch, how
):
    monkeypatch.setattr("regulars.memory.queue.jobs.RETRY_SECONDS", ())
    extractor.error = ValueError()
    await say(quick, CHAT, "Tier: gold")
    for error, outcome in [(ValueError(), "failed"), (None, "remembered")]:
        await quick.save_counts()
        clock.advance(days=1)
        extractor.error = error
        (failed,) = [each async for each in quick.queue()]
        await (quick.retry(failed.id) if how == "retry" else quick.remember(talk(CHAT, "Tier: gold")))
        await quick.drain()
        assert (await quick.counts()).outcomes == {outcome: 1}
