"""What was erased stays erased, and what was said is not lost."""

import pytest

from regulars import Identity, Memory, Sidecar
from regulars.errors import StorageError
from regulars.memory import Channel, Receipt
from tests.scripted import AGENT, CHAT, OTHER_PHONE, PHONE, actions, intents, say, stored


async def test_the_call_in_which_they_asked_does_not_bring_them_back(memory, clock):
    asked = clock()
    await memory.forget(PHONE)
    clock.advance(minutes=10)
    assert await say(memory, PHONE, "name: Nadia", id="undated") == "forgotten"
    clock.advance(hours=2)
    assert await say(memory, PHONE, "name: Nadia", id="undated") == "forgotten"
    assert await say(memory, PHONE, "name: Nadia", ended=asked + 300) == "forgotten"
    assert "Nadia" not in await stored(memory.storage)
    assert await say(memory, PHONE, "Tier: gold", started=asked + 600, ended=asked + 900) == "queued"
    assert await say(memory, PHONE, "Tier: gold") == "queued"


async def test_nor_does_the_rest_of_that_call_after_a_hold(quick, clock):
    call = quick.conversation(PHONE)
    await call.add("customer", "hello")
    await quick.forget(PHONE)
    clock.advance(minutes=6)
    await call.add("customer", "name: Nadia")
    assert "Nadia" not in await stored(quick.storage)


async def test_a_receipt_says_whom_and_whether_anything_was_held(quick):
    await say(quick, PHONE, "name: Nadia", contact_id="C-7")
    nadia = Receipt("C-7", [Channel("voice", PHONE.user, False)], held=True)
    for action in (quick.opt_out, quick.opt_in, quick.forget):
        assert not (await action(OTHER_PHONE)).held
        assert await action(PHONE) == nadia
    assert not (await quick.forget(PHONE)).held
    assert (await quick.export(PHONE))["held"] is False


async def test_opting_in_after_forget_covers_all_that_opted_out_together(memory):
    await memory.link(PHONE, "C-7")
    await memory.link(CHAT, "C-7")
    await memory.opt_out(CHAT)
    await memory.opt_out(OTHER_PHONE)
    await memory.forget(CHAT)
    await memory.opt_in(PHONE)
    statuses = [
        (await memory.recall(each)).status for each in (PHONE, CHAT, Identity.contact("C-7"), OTHER_PHONE)
    ]
    assert statuses == ["new", "new", "new", "off"]


@pytest.mark.parametrize("swept", [False, True])
async def test_what_follows_a_long_hold_settles_the_request(memory, extractor, clock, swept):
    call = memory.conversation(PHONE, "line-1")
    await call.add("customer", "promised: refund for the lamp")
    await call.add("customer", "Action: refund")
    clock.advance(minutes=5.5)
    if swept:
        await memory.drain()
    await call.add("agent", "closes: lamp")
    await call.end()
    await memory.drain()
    assert [m.text for m in extractor.tasks[-1].messages] == ["promised: refund for the lamp", "closes: lamp"]
    context = await memory.recall(PHONE)
    assert (intents(context), actions(context)) == ([], ["refund"])
    assert await stored(memory.storage, "memory/shop/live/") == ""


async def test_the_recap_after_a_pause_renews_nothing(quick, clock):
    chat = quick.conversation(CHAT)
    await chat.add("customer", "promised: refund for the lamp")
    before = clock()
    clock.advance(minutes=31)
    await chat.add("customer", "hello")
    await chat.end()
    await quick.drain()
    assert [request.at.timestamp() for request in (await quick.recall(CHAT)).past_open_intent_list] == [
        before
    ]


@pytest.mark.parametrize("identity", [CHAT, Identity.chat("u-42")])
@pytest.mark.parametrize(
    ("question", "answer"), [("What is your PIN?", "11:45"), ("And your password?", "marmalade")]
)
@pytest.mark.parametrize("days", [0, 2, 200])
async def test_a_secret_that_is_given_after_a_long_pause_is_not_kept(
    quick, clock, identity, question, answer, days
):
    await quick.conversation(identity, "c1").add("agent", question)
    clock.advance(minutes=31)
    await quick.drain()
    clock.advance(days=days)
    await quick.drain()
    await quick.conversation(identity, "c1").add("customer", answer)
    assert answer not in await stored(quick.storage)


async def test_a_correction_holds_though_its_servers_clock_is_slow(quick, clock):
    await say(quick, CHAT, "name: Nadya", "Tier: silver", "promised: refund for the lamp")
    await quick.conversation(CHAT).add("customer", "Tier: bronze")
    clock.advance(seconds=-20)
    async with Memory.open(AGENT, quick.storage, worker=False) as slow:
        await slow.correct(CHAT, "Tier", "gold")
        await slow.close_intent(CHAT, (await slow.recall(CHAT)).past_open_intent_list[0].id)
    clock.advance(hours=1)
    await quick.drain()
    context = await quick.recall(CHAT)
    assert (context.parameters, intents(context)) == ({"Tier": "gold"}, [])


def fail_once(storage, monkeypatch, *, lands):
    commit = storage.commit

    async def failing(changes):
        monkeypatch.setattr(storage, "commit", commit)
        if lands:
            await commit(changes)
        raise StorageError("the connection broke")

    monkeypatch.setattr(storage, "commit", failing)


@pytest.mark.parametrize("lands", [False, True])
async def test_a_sidecar_stores_a_message_once_whatever_a_failed_commit_did(
    memory, extractor, monkeypatch, lands
):
    sidecar = Sidecar(memory, CHAT)
    fail_once(memory.storage, monkeypatch, lands=lands)
    sidecar.capture("customer", "first")
    await sidecar.flush()
    sidecar.capture("customer", "second")
    await sidecar.end()
    await memory.drain()
    assert [message.text for message in extractor.tasks[0].messages] == ["first", "second"]


@pytest.mark.parametrize("lands", [False, True])
async def test_counts_are_kept_once_whatever_a_failed_save_did(quick, monkeypatch, lands):
    await say(quick, CHAT, "hello")
    fail_once(quick.storage, monkeypatch, lands=lands)
    with pytest.raises(StorageError):
        await quick.save_counts()
    assert (await quick.counts()).outcomes == {"remembered": 1}
    await quick.save_counts()
    async with Memory.open(AGENT, quick.storage, worker=False) as other:
        assert (await other.counts()).outcomes == {"remembered": 1}


async def test_a_request_weeks_after_a_question_about_a_password_is_no_answer_to_it(quick, clock):
    await quick.conversation(CHAT, "c1").add("agent", "And your password?")
    clock.advance(days=20)
    await quick.conversation(CHAT, "c1").add("customer", "please collect my broken lamp")
    assert "please collect my broken lamp" in await stored(quick.storage)
