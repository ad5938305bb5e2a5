import pytest

from tests.extraction.dialogue import suites

# Precision and recall a little under what is measured, to catch a regression. Raise them as it improves.
FLOORS = [(suites.names, 0.75, 0.70), (suites.left_open, 0.85, 0.88), (suites.closing, 0.88, 0.58)]
TARGETS = [(suites.names, 0.95, 0.90), (suites.left_open, 0.90, 0.85), (suites.closing, 0.95, 0.85)]


def check(score, part, precision, recall):
    misses = score.misses if part == "tuning" else "held out"
    assert score.precision >= precision, misses
    assert score.recall >= recall, misses


@pytest.mark.parametrize("part", suites.PARTS)
@pytest.mark.parametrize(("measure", "precision", "recall"), FLOORS)
def test_the_floors_hold(encodings, measure, part, precision, recall):
    check(measure(encodings, part), part, precision, recall)


@pytest.mark.parametrize("part", suites.PARTS)
@pytest.mark.parametrize(("measure", "precision", "recall"), TARGETS)
def test_the_targets_are_met(encodings, measure, part, precision, recall):
    check(measure(encodings, part), part, precision, recall)
