from datetime import timedelta

import pytest

from regulars import Message
from regulars.extraction.check import check
from regulars.extraction.contract import EarlierRequest, Task
from regulars.extraction.local import dialogue
from tests.extraction.dialogue import suites

REFUND = "C: I'd like a refund for the kettle, please."
SETTLED = "done", "withdrawn"
KETTLE = EarlierRequest("kettle", "refund for the kettle")


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (["A: I've refunded it. You'll see the money in three days."], "done"),
        (["A: I'm afraid that isn't possible after ninety days.", "C: Oh well, thanks."], "failed"),
        (["A: I've asked my supervisor, who will call you tomorrow.", "C: Thanks, bye."], "promised"),
        (["A: Let me look at that.", "C: Thanks."], "cut_off"),
        (["A: There is a ten dollar fee.", "C: Then forget it, I'll keep it."], "withdrawn"),
        (["A: I can't do that now, the payment has gone out."], "failed"),
        (["A: It didn't go through.", "C: Can you try again?", "A: It has been refunded now."], "done"),
    ],
)
def test_a_request_is_followed_to_its_outcome(read, reply, outcome):
    [request] = read(REFUND, *reply).requests
    assert request.text.endswith("refund for the kettle")
    assert request.open == (outcome not in SETTLED)


def test_a_promise_has_its_words_its_day_and_its_reference(read):
    [request] = read(
        "C: The radiator you fitted is leaking.",
        "A: Sorry about that. Your ticket number is 55120. A plumber will come out tomorrow.",
        "C: Thanks, bye.",
    ).requests
    assert (request.open, request.promise) == (True, "A plumber will come out tomorrow")
    assert (request.due, request.reference) == (Task([]).date + timedelta(1), "55120")


@pytest.mark.parametrize("ok", [True, False])
def test_what_a_tool_failed_to_do_is_not_done(encodings, ok):
    asked, told = suites.messages(
        ["C: Please cancel my order for the lamp.", "A: Your order has been cancelled."]
    )
    task = Task([asked, Message.tool("cancel_order", ok=ok), told])
    found = check(task, dialogue.read([task], encodings)[0])
    assert [request.open for request in found.requests] == [not ok]


def test_a_conversation_too_long_for_one_passage_is_read_to_its_end(read):
    waiting = ["A: One moment, please.", "C: Okay."] * 450
    found = read("C: My boiler is leaking.", *waiting, "A: What is your full name?", "C: Ingrid Halvorsen")
    assert [(request.text, request.open) for request in found.requests] == [("My boiler is leaking", True)]
    assert found.name.value == "Ingrid Halvorsen"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            [
                "C: I need to change my email, and I want to cancel my insurance.",
                "A: The cancellation has to go to another team. Your email has been updated.",
            ],
            ["done", "promised"],
        ),
        (
            [
                "C: Je voudrais changer mon adresse et je veux un remboursement pour la lampe.",
                "A: Votre adresse est modifiée, mais je ne peux pas vous rembourser.",
            ],
            ["done", "failed"],
        ),
        (
            [
                "C: Please reset my password. I also need a refund.",
                "A: Your password has been reset.",
                "C: Bye.",
            ],
            ["done", "cut_off"],
        ),
    ],
)
def test_each_request_has_its_own_outcome(read, lines, expected):
    assert [not request.open for request in read(*lines).requests] == [each in SETTLED for each in expected]


def test_what_is_only_offered_denied_or_threatened_is_no_request(read):
    extraction = read(
        "A: Hello! Would you like to upgrade your plan?",
        "C: No thanks. I don't want a refund either. If prices go up, I'll cancel.",
    )
    assert extraction.requests == []


def test_asking_again_repeats_the_open_intent(read):
    extraction = read("C: Any news on my refund?", "A: It is still under review.", earlier=[KETTLE])
    assert [(r.continues, r.open) for r in extraction.requests] == [(KETTLE.id, True)]


def test_what_the_agent_recalls_is_not_asked_again(read):
    extraction = read(
        "A: I see you called last week about a refund for order 77310. It is still pending.",
        "C: I know, thanks.",
        earlier=[KETTLE],
    )
    assert (extraction.requests, extraction.notes) == ([], [])


@pytest.mark.parametrize(
    "lines",
    [
        ["C: My kettle arrived today, thanks."],
        ["C: I want a refund for order 55120.", "A: It has been refunded."],
        ["C: I want a refund.", "A: I've refunded the toaster."],
        ["C: What time do you open?", "A: At nine. Your kettle has been registered for its warranty."],
    ],
)
def test_news_of_something_else_leaves_an_intent_open(read, lines):
    assert suites.closed_by(read(*lines, earlier=[KETTLE]), [KETTLE]) == set()
