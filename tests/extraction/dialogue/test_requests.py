import pytest

from regulars.extraction.contract import EarlierRequest
from tests.extraction.dialogue import suites

REFUND = "C: I'd like a refund for the kettle, please."
SETTLED = "done", "withdrawn"
KETTLE = EarlierRequest("kettle", "refund for the kettle")


def outcomes(extraction):
    return [(request.text, request.open) for request in extraction.requests]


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
    assert outcomes(read(REFUND, *reply)) == [("refund for the kettle", outcome not in SETTLED)]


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
    extraction = read("C: Any news on my refund?", "A: It is still under review.", open_intents=[KETTLE])
    assert [(r.text, r.continues, r.open) for r in extraction.requests] == [(KETTLE.text, KETTLE.id, True)]


def test_what_the_agent_recalls_is_not_asked_again(read):
    extraction = read(
        "A: I see you called last week about a refund for order 77310. It is still pending.",
        "C: I know, thanks.",
        open_intents=[KETTLE],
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
    assert suites.closed_by(read(*lines, open_intents=[KETTLE]), [KETTLE]) == set()
