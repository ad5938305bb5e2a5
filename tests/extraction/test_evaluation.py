import pytest

from regulars.errors import InputError
from regulars.extraction.contract import Extraction, Finding, Request
from regulars.extraction.evaluation import OPEN_REQUESTS, REFERENCES, Labels, Report, Score
from tests.scripted import AGENT

LABELS = {
    "customerName": "Ada Obi",
    "references": ["A-1042"],
    "requests": [
        {"about": [["refund", "money"], ["lamp"]], "state": "open", "main": True},
        {"about": [["lamp", "hours"]], "state": "either"},
        {"about": [["address"]], "state": "settled"},
    ],
}


def report(*requests, **found):
    scored = Report()
    extraction = Extraction(requests=[Request(text, text, is_open) for text, is_open in requests], **found)
    scored.add("here", Labels.from_dict(LABELS, AGENT), extraction)
    return scored


@pytest.mark.parametrize(
    ("requests", "wholly_right", "called_settled", "open_requests"),
    [
        ([("Refund for the LAMP", True)], 1, 0, (1, 1, 1)),
        ([("lamp money", True), ("opening hours", True), ("new address", False)], 1, 0, (1, 1, 1)),
        ([("lamp refund", True), ("new address", True)], 0, 0, (1, 2, 1)),
        ([("lamp refund", False), ("opening hours", False)], 0, 1, (0, 0, 1)),
        ([("refund", True)], 0, 0, (0, 1, 1)),
    ],
)
def test_requests_are_scored_by_their_words_and_state(requests, wholly_right, called_settled, open_requests):
    scored = report(*requests)
    assert (scored.wholly_right, scored.called_settled) == (wholly_right, called_settled)
    assert scored.scores[OPEN_REQUESTS] == Score(*open_requests)


@pytest.mark.parametrize(
    ("found", "wholly_right"),
    [
        ({"notes": [Finding("order a1042", "")], "name": Finding("ada obi", "")}, 1),
        ({"notes": [Finding("order 1042", "")]}, 0),
        ({"name": Finding("Ada", "")}, 0),
    ],
)
def test_a_made_up_name_or_reference_spoils_a_conversation(found, wholly_right):
    scored = report(("lamp refund", True), **found)
    assert (scored.wholly_right, scored.scores[REFERENCES].right) == (wholly_right, wholly_right)


def test_a_bad_label_is_named():
    with pytest.raises(InputError, match=r"requests\[0\].about\[0\]"):
        Labels.from_dict({"requests": [{"about": ["refund"], "state": "open"}]}, AGENT)
