"""Scores names, open requests and closing on the suites beside this file.

    python -m tests.extraction.dialogue.suites [--misses]

Each suite has a `tuning` part and a `held-out` one, whose misses are never shown. `C:` and `A:` are the
customer and the agent.

In single/, a line is one conversation: the customer's name or `-`, whether a request is left `open` or all
is `settled`, and then the messages, with ` | ` between them.

In closing/, `= a` starts a conversation that leaves one request open. `? a b -> b` starts a later one, of a
customer who had conversations a and b, and which settles b.
"""

import sys
from dataclasses import dataclass, field
from pathlib import Path

from regulars.conversation import Message
from regulars.extraction.check import check
from regulars.extraction.contract import EarlierRequest, Task
from regulars.extraction.local import dialogue
from regulars.extraction.local.encoder import Encoder
from regulars.extraction.local.model.network import TUNING, WEIGHTS_FOLDER
from regulars.extraction.local.reading import Encodings

PARTS = "tuning", "held-out"


@dataclass
class Score:
    right: int = 0
    found: int = 0
    wanted: int = 0
    cases: int = 0
    misses: list[str] = field(default_factory=list)

    def add(self, found, wanted, lines):
        self.right += len(found & wanted)
        self.found += len(found)
        self.wanted += len(wanted)
        self.cases += 1
        if found != wanted:
            self.misses.append(f"found {sorted(found)}, wanted {sorted(wanted)}: {' | '.join(lines)}")

    @property
    def precision(self):
        return self.right / self.found

    @property
    def recall(self):
        return self.right / self.wanted


def tuned_encodings():
    return Encodings(Encoder.load(tuning=WEIGHTS_FOLDER / TUNING))


def messages(lines):
    return [Message({"C": "customer", "A": "agent"}[line[0]], line[3:]) for line in lines]


def read(encodings, lines, earlier=()):
    task = Task(messages(lines), earlier=earlier)
    return check(task, dialogue.read([task], encodings)[0])


def closed_by(extraction, held):
    return {request.continues for request in extraction.requests if not request.open} & {i.id for i in held}


def names(encodings, part):
    score = Score()
    for name, _, *lines in (line.split(" | ") for line in _lines("single", part)):
        found = read(encodings, lines).name
        score.add({found.value} if found else set(), {name} - {"-"}, lines)
    return score


def left_open(encodings, part):
    score = Score()
    for _, state, *lines in (line.split(" | ") for line in _lines("single", part)):
        found = {"open" for request in read(encodings, lines).requests if request.open}
        score.add(found, {state} - {"settled"}, lines)
    return score


def closing(encodings, part):
    conversations = []
    for line in _lines("closing", part):
        if line.startswith(("=", "?")):
            conversations.append([])
        conversations[-1].append(line)
    score, earlier = Score(), {}
    for heading, *lines in conversations:
        had, _, settles = heading[2:].partition("->")
        if heading.startswith("="):
            requests = [request for request in read(encodings, lines).requests if request.open]
            earlier[had] = [
                EarlierRequest(f"{had} {n}", r.text, r.reference, r.promise) for n, r in enumerate(requests)
            ]
        else:
            held = [request for name in had.split() for request in earlier[name]]
            closed = closed_by(read(encodings, lines, held), held)
            score.add({id.split()[0] for id in closed}, set(settles.split()), [heading, *lines])
    return score


def _lines(suite, part):
    text = (Path(__file__).parent / suite / f"{part}.txt").read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


if __name__ == "__main__":
    shared = tuned_encodings()
    for measure in names, left_open, closing:
        for part in PARTS:
            score = measure(shared, part)
            print(
                f"{measure.__name__}, {part}: precision {score.precision:.3f}, recall {score.recall:.3f},"
                f" {score.wanted} wanted in {score.cases} cases"
            )
            if part == "tuning" and "--misses" in sys.argv:
                print(*score.misses, sep="\n")
