"""Several conversations of one customer, through the real memory and the local extractor."""

import re
from datetime import UTC, datetime

import pytest

from regulars import Identity, Memory
from regulars.conversation import Conversation
from regulars.schema import Agent
from regulars.testing import ManualClock
from tests.extraction.dialogue.suites import messages

NUMBER = "+14155550123"
DEFERRED = "A: I've passed it to our billing team."


@pytest.fixture
async def call(encodings):  # which keeps the encoder loaded between tests
    """Has a conversation an hour after the last, and returns what is then recalled."""
    clock = ManualClock(1_800_000_000.0)
    async with Memory.open(Agent("shop"), "memory://", worker=False, clock=clock) as memory:

        async def call(*lines):
            clock.advance(hours=1)
            ended = datetime.fromtimestamp(clock(), UTC)
            await memory.remember(Conversation(messages(lines), channel="voice", user=NUMBER, ended_at=ended))
            await memory.drain()
            return await memory.recall(Identity.voice(NUMBER))

        yield call


def still_open(context):
    """Their texts, without the lead-in that the model may or may not keep."""
    texts = (request.text[0].lower() + request.text[1:] for request in context.past_open_intent_list)
    return [re.sub(r"^(?:i'd like |i want |je voudrais )?(?:a )?", "", text) for text in texts]


@pytest.mark.parametrize(
    ("request_", "chase", "settlement", "text", "summary"),
    [
        (
            ["C: I'd like a refund for the blender.", DEFERRED],
            ["C: Any news on my refund?", "A: It's still under review."],
            ["C: Any news on my refund?", "A: Yes, it was paid this morning."],
            "refund for the blender",
            "Refund for the blender: settled.",
        ),
        (
            ["C: My boiler is leaking.", "A: An engineer will call you tomorrow."],
            ["C: My boiler is still leaking and nobody called.", "A: I'll chase them."],
            ["C: The engineer fixed the boiler, thanks.", "A: Glad to hear it."],
            "my boiler is leaking",
            "My boiler is leaking: settled.",
        ),
        (
            ["C: Je voudrais résilier mon abonnement.", "A: Notre système est en panne."],
            ["C: Je rappelle pour résilier mon abonnement.", "A: Je transmets au service concerné."],
            ["C: Où en est la résiliation ?", "A: Votre abonnement a été résilié hier."],
            "résilier mon abonnement",
            "Résilier mon abonnement : réglé.",
        ),
    ],
)
async def test_a_request_stays_open_once_until_it_is_settled(
    call, request_, chase, settlement, text, summary
):
    assert still_open(await call(*request_)) == [text]
    assert still_open(await call(*chase)) == [text]
    context = await call(*settlement)
    assert still_open(context) == []
    assert context.past_conversation_summary.splitlines()[0].lower().endswith(summary.lower())


async def test_a_chase_without_the_number_keeps_the_intent_that_has_it(call):
    await call("C: I want a refund for order 55120.", DEFERRED)
    context = await call("C: I'm still waiting for my refund.", "A: I'll chase them.")
    [text] = still_open(context)
    assert text.startswith("refund")
    assert "55120" in context.past_conversation_summary
    assert still_open(await call("C: I want a refund for order 70001.", "A: It has been refunded.")) == [text]
    assert still_open(await call("C: Has order 55120 been refunded?", "A: Yes, it was refunded today.")) == []


async def test_of_two_open_requests_only_the_settled_one_closes(call):
    await call("C: I'd like a refund for the lamp.", DEFERRED)
    await call("C: I'd like a refund for the kettle.", DEFERRED)
    vague = await call("C: Any news on my refund?", "A: Let me look.")
    assert sorted(still_open(vague)) == ["refund for the kettle", "refund for the lamp"]
    context = await call("C: What about the kettle refund?", "A: It was paid on Monday.")
    assert still_open(context) == ["refund for the lamp"]
    context = await call("C: The lamp refund has arrived, thanks.")
    assert still_open(context) == []


async def test_references_preferences_and_the_name_outlast_three_summaries(call):
    await call(
        "C: This is Ines Duarte. I'd like a refund, my order number is 48213977.",
        "A: It has been refunded.",
        "C: In future please contact me by email.",
    )
    for day in "Monday", "Tuesday", "Friday":
        context = await call(f"C: What time do you close on {day}?", "A: We close at six.", "C: Thanks.")
    assert context.customer_name == "Ines Duarte"
    assert "Refund" not in context.past_conversation_summary
    assert "48213977" in context.past_conversation_summary
    assert "contact me by email" in context.past_conversation_summary
