"""Puts the labels in `labels/` on the public conversations that they were made for."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from training.conversations.markup import Journey, Mark, Turn
from training.corpora import records

_TRADES = {"abcd": "fashion shop", "star": "bookings", "tau": "airline", "vcons": "various"}


def read(corpora: Path) -> Iterator[Journey]:
    for path in sorted((Path(__file__).parent / "labels").glob("*.jsonl")):
        corpus = path.stem
        found = {_digest(turns): turns for turns in map(_turns, records(corpora, corpus))}
        for line in path.read_text().splitlines():
            labels = json.loads(line)
            if not (turns := found.get(labels["digest"])):
                raise ValueError(f"{corpus} has no conversation with the digest {labels['digest']}")
            for index, *mark in labels["marks"]:
                turns[index].marks.append(Mark(*mark))
            yield Journey(_TRADES[corpus], "en", corpus, [turns])


def _turns(record: dict) -> list[Turn]:
    if "dialogue" in record:
        return [Turn(turn["party"], turn["turn"]) for turn in record["dialogue"] if turn["party"] != "action"]
    return [Turn(turn["role"], turn["text"]) for turn in record["turns"]]


def _digest(turns: list[Turn]) -> str:
    return hashlib.sha256("\n".join(turn.text for turn in turns).encode()).hexdigest()[:12]
