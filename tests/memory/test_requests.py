"""A request across conversations: its words, promise and dates, and the summary that is made from it."""

from datetime import date, datetime

import pytest
from msgspec.structs import replace

from regulars import Conversation, Memory, Message
from regulars.clock import DAY, HOUR
from regulars.errors import InputError
from tests.scripted import AGENT, CHAT, CHECKED_PHONE, intents, say, stored, talk

OUTAGE = "promised: broadband keeps dropping | an engineer will come on Monday | 2027-01-18 | T-1042"


async def only_request(memory):
    (request,) = (await memory.recall(CHAT)).past_open_intent_list
    return request


async def summary(memory):
    return (await memory.recall(CHAT)).past_conversation_summary.splitlines()


async def test_a_promise_reaches_the_instructions_and_falls_overdue(memory, clock):
    await say(memory, CHAT, OUTAGE)
    told = '"broadband keeps dropping" (2027-01-15; reference "T-1042"; '
    told += 'promised: "an engineer will come on Monday"; '
    clock.advance(days=3, hours=15)
    assert (await memory.instructions(CHAT)).endswith(told + "due 2027-01-18)")
    clock.advance(hours=1)
    assert (await memory.instructions(CHAT)).endswith(told + "OVERDUE, was due 2027-01-18)")
    (request,) = (await memory.recall(CHAT)).to_dict()["pastOpenIntentList"]
    assert (request["due"], request["reference"], request["overdue"]) == ("2027-01-18", "T-1042", True)


@pytest.mark.parametrize(
    ("chase", "text", "promise", "due"),
    [
        ("nobody came", "broadband keeps dropping", "an engineer will come on Monday", date(2027, 1, 18)),
        (
            "nobody came | he will come on Friday | 2027-01-22",
            "broadband keeps dropping",
            "he will come on Friday",
            date(2027, 1, 22),
        ),
        ("nobody came | we will be in touch", "broadband keeps dropping", "we will be in touch", None),
        (
            "broadband keeps dropping every evening",
            "broadband keeps dropping every evening",
            "an engineer will come on Monday",
            date(2027, 1, 18),
        ),
    ],
)
async def test_a_continued_request_stays_itself_even_once_its_start_expires(
    quick, clock, chase, text, promise, due
):
    await say(quick, CHAT, OUTAGE)
    first = await only_request(quick)
    clock.advance(days=4)
    await say(quick, CHAT, f"chases: broadband | {chase}")
    for days in (0, 27):
        clock.advance(days=days)
        await quick.purge()
        request = await only_request(quick)
        assert (request.id, request.reference, request.since) == (first.id, "T-1042", date(2027, 1, 15))
        assert (request.text, request.promise, request.due) == (text, promise, due)
    clock.advance(days=3)
    await quick.purge()
    assert "broadband" not in await stored(quick.storage)


async def test_a_promise_that_arrives_late_takes_its_place_in_time(quick, clock):
    await say(quick, CHAT, OUTAGE, ended=clock() - 3 * HOUR)
    await say(quick, CHAT, "chases: broadband | any news", ended=clock() - HOUR)
    await say(quick, CHAT, "chases: broadband | any news | Friday now | 2027-01-22", ended=clock() - 2 * HOUR)
    assert (await only_request(quick)).promise == "Friday now"


@pytest.mark.parametrize(
    ("first", "second", "when_shown", "when_late"),
    [
        ("refund for the lamp", "a refund for my lamp", True, True),
        ("refund for the lamp ||| order 55120", "refund ||| order #55120", True, True),
        ("refund for the lamp", "refund for the broken lamp", False, True),
        ("refund for the lamp", "refund", False, False),
        ("refund for the blue lamp", "refund for the red lamp", False, False),
        ("refund for the lamp ||| A-1001", "refund for the lamp ||| B-1001", False, False),
        ("cancel order 55120", "track order 55120", False, False),
        ("refund for order 55120", "refund", False, False),
        ("résilier mon abonnement", "je veux résilier l'abonnement", True, True),
        ("ขอคืนเงินค่าเครื่องปั่นค่ะ", "คืนเงินค่าเครื่องปั่นครับ", True, True),
        ("ขอคืนเงินค่าเครื่องปั่น", "ขอคืนเงินค่าโคมไฟ", False, False),
        ("a ticket for my son", "a ticket for my wife", False, False),
    ],
)
@pytest.mark.parametrize("late", [False, True])
async def test_without_the_extractors_word_only_a_plain_match_closes(
    quick, clock, first, second, when_shown, when_late, late
):
    talks = [
        talk(CHAT, f"promised: {first}", ended=clock() - DAY),
        talk(CHAT, f"done: {second}", ended=clock()),
    ]
    for conversation in reversed(talks) if late else talks:
        await quick.remember(conversation)
        await quick.drain()
    assert (intents(await quick.recall(CHAT)) == []) == (when_late if late else when_shown)


async def test_the_summary_says_how_a_request_stands_now(quick, clock):
    await say(quick, CHAT, OUTAGE, ended=clock() - DAY)
    await say(quick, CHAT, "chases: broadband | nobody came")
    assert await summary(quick) == [
        "2027-01-15: Broadband keeps dropping (T-1042): still open "
        "(“an engineer will come on Monday”, due 2027-01-18).",
        "2027-01-14: Broadband keeps dropping (T-1042): still open.",
    ]
    await quick.close_intent(CHAT, (await only_request(quick)).id)
    assert [line[12:] for line in await summary(quick)] == ["Broadband keeps dropping (T-1042): settled."] * 2


async def test_trivial_questions_do_not_push_an_open_outage_out(quick, clock):
    await say(quick, CHAT, "promised: broadband keeps dropping", ended=clock() - 5 * DAY)
    for age, question in [(3, "opening hours"), (2, "price of a router"), (1, "nearest shop")]:
        await say(quick, CHAT, f"done: {question}", ended=clock() - age * DAY)
    await say(quick, CHAT, "Tier: gold")
    assert await summary(quick) == [
        "2027-01-14: Nearest shop: settled.",
        "2027-01-13: Price of a router: settled.",
        "2027-01-10: Broadband keeps dropping: still open.",
    ]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            ["Bonjour, je vous appelle", "promised: résilier mon forfait"],
            "Résilier mon forfait : en attente.",
        ),
        (["Hola, necesito ayuda", "done: cambiar mi dirección"], "Cambiar mi dirección: resuelto."),
        (["done: ยกเลิกแพ็กเกจ"], "ยกเลิกแพ็กเกจ: เรียบร้อยแล้ว"),
    ],
)
async def test_the_summary_is_in_the_customers_language(quick, lines, expected):
    await say(quick, CHAT, *lines)
    assert await summary(quick) == [f"2027-01-15: {expected}"]


@pytest.mark.parametrize(
    ("ended", "timezone", "day"),
    [
        ("2027-01-14T18:30:00-08:00", None, 14),
        ("2027-01-14T18:30:00-08:00", "Asia/Bangkok", 14),
        ("2027-01-15T02:30:00Z", "America/Chicago", 14),
        ("2027-01-15T02:30:00Z", None, 15),
    ],
)
async def test_dates_are_local(clock, extractor, ended, timezone, day):
    conversation = replace(talk(CHAT, OUTAGE, "Action: track"), ended_at=datetime.fromisoformat(ended))
    options = {"extractor": extractor, "worker": False, "clock": clock}
    async with Memory.open(replace(AGENT, timezone=timezone), "memory://", **options) as memory:
        await memory.preview([conversation])
        await memory.remember(conversation)
        await memory.drain()
        assert [task.date for task in extractor.tasks] == [date(2027, 1, day)] * 2
        for child in (None, "billing", "refunds"):
            assert f"2027-01-{day}" in await memory.instructions(CHAT, child)


async def test_a_tool_call_reaches_the_extractor_without_its_text(quick, extractor):
    call = {"role": "tool", "name": "cancel_order", "ok": False, "text": "Okafor"}
    await quick.remember(Conversation.from_dict({"user": "u", "authenticated": True, "messages": [call]}))
    async with quick.conversation(CHAT) as chat:
        await chat.add_tool_call("cancel_order", ok=False)
    assert "Okafor" not in await stored(quick.storage)
    await quick.drain()
    assert [task.messages for task in extractor.tasks] == [[Message.tool("cancel_order", ok=False)]] * 2


@pytest.mark.parametrize(
    "message", [{"role": "tool", "name": "refund"}, {"role": "customer", "content": "hi"}]
)
def test_an_incomplete_message_is_refused(message):
    with pytest.raises(InputError, match=r"needs .* at `\$.messages\[0\]`"):
        Conversation.from_dict({"messages": [message]})


@pytest.mark.parametrize("step", [HOUR, 0])
@pytest.mark.parametrize("how", ["backfill", "one by one"])
async def test_each_conversation_is_shown_the_requests_of_those_before_it(
    memory, extractor, clock, step, how
):
    await memory.link(CHAT, "C-7")
    await memory.link(CHECKED_PHONE, "C-7")
    texts = ["lamp", "kettle", "toaster"]
    talks = [
        talk(
            [CHAT, CHECKED_PHONE][n % 2], f"promised: {text}", id=f"c{n}", ended=clock() - (2 - n) * step / 60
        )
        for n, text in enumerate(texts)
    ]
    if how == "backfill":
        await memory.backfill().add(talks[::-1])
    else:
        for conversation in talks[::-1]:
            await memory.remember(conversation)
    await memory.drain()
    assert [{e.text for e in task.earlier} for task in extractor.tasks] == [set(texts[:n]) for n in range(3)]


async def test_a_value_that_is_taken_back_clears_only_itself(quick):
    await say(quick, CHAT, "Tier: gold")
    await say(quick, CHAT, "no longer: Tier silver")
    assert (await quick.recall(CHAT)).parameters == {"Tier": "gold"}
    await say(quick, CHAT, "no longer: Tier gold")
    assert (await quick.recall(CHAT)).parameters == {}
    await say(quick, CHAT, "Tier: gold", id="again")
    assert (await quick.recall(CHAT)).parameters == {"Tier": "gold"}
