"""Holds the local extractor to floors on the hard cases. `pytest -s` prints the scores."""

import asyncio
from functools import cache
from pathlib import Path

import pytest

from regulars.config import load_agent
from regulars.extraction import pipeline
from regulars.extraction.evaluation import OPEN, REFERENCES, Report, Score, read_labelled
from regulars.schema import NAME

HARD, UNSEEN = "hard", "parameters/unseen"
# Precision and recall a little under what is measured, to catch a regression. Raise them as it improves.
FLOORS = {
    (HARD, NAME): (0.87, 0.79),
    (HARD, OPEN): (0.80, 0.90),
    (HARD, "parameters"): (0.92, 0.64),
    (UNSEEN, "parameters"): (0.90, 0.72),
}


async def measure(folder):
    report = Report()
    for suite in sorted(Path(__file__).parent.glob(f"{folder}/*/")):
        agent = load_agent(suite / "agent.toml")
        apart = suite / "expected.jsonl" if folder == HARD else None
        cases = dict(read_labelled(suite / "conversations.jsonl", agent, apart))
        extractor = pipeline.open_extractor(agent)
        found = await pipeline.preview(extractor, agent, [conversation for conversation, _ in cases.values()])
        for (place, (_, labels)), extraction in zip(cases.items(), found, strict=True):
            report.add(place, labels, extraction)
    return report


@cache
def report(folder):
    return asyncio.run(measure(folder))


def test_no_secret_is_remembered():
    assert (report(HARD).conversations, report(HARD).leaks) == (180, [])


@pytest.mark.parametrize(("folder", "row"), FLOORS)
def test_precision_and_recall_hold(folder, row):
    by_field = report(folder).scores.items()
    scores = [
        s for field, s in by_field if row == (field if field in (NAME, OPEN, REFERENCES) else "parameters")
    ]
    total = Score(sum(s.right for s in scores), sum(s.found for s in scores), sum(s.wanted for s in scores))
    print(f"\n{folder}, {row}: precision {total.precision:.3f}, recall {total.recall:.3f}, of {total.wanted}")
    precision, recall = FLOORS[folder, row]
    assert total.precision >= precision
    assert total.recall >= recall
