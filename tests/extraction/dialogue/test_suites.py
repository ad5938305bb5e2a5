import pytest

from tests.extraction.dialogue import suites


@pytest.mark.parametrize("part", suites.PARTS)
@pytest.mark.parametrize(
    ("measure", "precision", "recall"),
    [(suites.names, 0.95, 0.90), (suites.left_open, 0.90, 0.85), (suites.closing, 0.95, 0.85)],
)
def test_the_targets_are_met(encodings, measure, part, precision, recall):
    score = measure(encodings, part)
    misses = score.misses if part == "tuning" else "held out"
    assert score.precision >= precision, misses
    assert score.recall >= recall, misses
