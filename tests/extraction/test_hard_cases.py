"""Holds the local extractor to floors on the hard cases. `pytest -s` prints the scores."""

import asyncio
from pathlib import Path

import pytest

from regulars.config import load_agent
from regulars.extraction import pipeline
from regulars.extraction.evaluation import OPEN, Report, Score, read_labelled
from regulars.schema import NAME

SUITES = sorted(Path(__file__).parent.glob("hard/*/"))
# Precision and recall a little under what is measured, to catch a regression. Raise them as it improves.
FLOORS = {NAME: (0.83, 0.85), OPEN: (0.88, 0.88), "parameters": (0.78, 0.65)}


async def measure():
    report = Report()
    for suite in SUITES:
        agent = load_agent(suite / "agent.toml")
        cases = dict(read_labelled(suite / "conversations.jsonl", agent, suite / "expected.jsonl"))
        extractor = pipeline.open_extractor(agent)
        found = await pipeline.preview(extractor, agent, [conversation for conversation, _ in cases.values()])
        for (place, (_, labels)), extraction in zip(cases.items(), found, strict=True):
            report.add(place, labels, extraction)
    return report


@pytest.fixture(scope="module")
def report():
    return asyncio.run(measure())


def test_no_secret_is_remembered(report):
    assert (report.conversations, report.leaks) == (180, [])


@pytest.mark.parametrize("row", FLOORS)
def test_precision_and_recall_hold(report, row):
    scores = [s for field, s in report.scores.items() if row == (field if field in FLOORS else "parameters")]
    total = Score(sum(s.right for s in scores), sum(s.found for s in scores), sum(s.wanted for s in scores))
    print(f"\n{row}: precision {total.precision}, recall {total.recall}, of {total.wanted}")
    assert total.precision >= FLOORS[row][0]
    assert total.recall >= FLOORS[row][1]
