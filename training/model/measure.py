"""Score the shipped model on held-out conversations: python -m training.model.measure CORPORA [--misses]"""

import argparse
import asyncio
import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from regulars.extraction.contract import EarlierRequest, Extraction, Task
from regulars.extraction.evaluation import OPEN_REQUESTS, REFERENCES, Labels, Report, Score
from regulars.extraction.pipeline import extract, open_extractor
from regulars.extraction.request_scores import LabelledRequest
from regulars.schema import Agent
from training.conversations import markup
from training.conversations.markup import Turn
from training.model.examples import journeys, left_open, messages

_AGENT = Agent("measure")
_STATES = {"s": "settled", "u": "either", "o": "open"}


def _requests(turns: list[Turn]) -> dict[int, LabelledRequest]:
    """A text is a labelled request if it has two words in a row from any statement of it."""
    pairs, states, texts = defaultdict(list), {}, {}
    for turn in turns:
        for mark in turn.marks:
            text = turn.text[mark.start : mark.end]
            if mark.kind in ("r", "a"):
                words = re.findall(r"[ก-๛]{1,6}|\S+\s*", text)
                pairs[mark.request] += [
                    text,
                    *(pair for a, b in pairwise(words) if len(pair := (a + b).strip()) > 8),
                ]
            if mark.kind == "r":
                texts[mark.request] = text
            if mark.kind in _STATES:
                states[mark.request] = _STATES[mark.kind]
    return {n: LabelledRequest([pairs[n]], states.get(n, "open"), n == min(texts), texts[n]) for n in texts}


def _labels(turns: list[Turn]) -> Labels:
    marked = [(mark.kind, turn.text[mark.start : mark.end]) for turn in turns for mark in turn.marks]
    names = list(dict.fromkeys(text for kind, text in marked if kind == "name"))
    codes = [text for kind, text in marked if kind in markup.REFERENCES]
    # A name or a number that comes in pieces has no one label to compare with.
    record = {"customerName": next(iter(names), None)} if len(names) < 2 else {}
    record |= {} if any(" " in code for code in codes) else {"references": codes}
    labels = Labels.from_dict(record | {"requests": []}, _AGENT)
    return Labels(labels.values, [], list(_requests(turns).values()))


def _add_follow_ups(score: Score, turns: list[Turn], task: Task, found: Extraction) -> None:
    wanted = {own.id for own in task.earlier if int(own.id) in _requests(turns)}
    continued = {request.continues for request in found.requests if request.continues}
    score.add(len(wanted & continued), len(continued), len(wanted))


def _rates(score: Score) -> str:
    return f"{score.precision or 0:.2f} / {score.recall or 0:.2f}"


async def main(corpora: Path, show_misses: bool) -> None:
    cases = []
    for journey in journeys(corpora, held_out=True):
        for index, turns in enumerate(journey.conversations):
            held = left_open(journey.conversations[:index])
            earlier = [
                EarlierRequest(str(e.number), e.text, e.reference or None, e.promise or None) for e in held
            ]
            cases.append((journey, turns, Task(messages(turns), earlier=earlier)))
    found = await extract(open_extractor(_AGENT), [task for _, _, task in cases])
    reports, follow_ups = defaultdict(Report), Score()
    for (journey, turns, task), extraction in zip(cases, found, strict=True):
        for group in ("all", journey.language, journey.brief):
            reports[group].add(f"{journey.brief}, {journey.trade}", _labels(turns), extraction)
        _add_follow_ups(follow_ups, turns, task, extraction)
    if show_misses:
        print(
            *(f"{m.place}: {m.field}: wanted {m.wanted}, found {m.found}" for m in reports["all"].misses),
            sep="\n",
        )
    print(f"{'':12}count  wholly  settled  open         name         reference")
    for group, report in sorted(reports.items(), key=lambda each: -each[1].conversations):
        scores = [report.scores.get(field, Score()) for field in (OPEN_REQUESTS, "customerName", REFERENCES)]
        shares = report.wholly_right / report.conversations, report.called_settled / max(scores[0].wanted, 1)
        print(
            f"{group:12}{report.conversations:5}{shares[0]:8.2f}{shares[1]:9.3f}",
            *map(_rates, scores),
            sep="  ",
        )
    print(f"follow-ups: {_rates(follow_ups)} of {follow_ups.wanted}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--misses", action="store_true")
    arguments = parser.parse_args()
    asyncio.run(main(arguments.corpora, arguments.misses))
