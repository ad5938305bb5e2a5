"""Does a later conversation close the intents that it settles, and no other?

    python -m tests.extraction.dialogue.closing_suite

In closing/, `= name` starts a conversation that leaves one request open. `? a b -> b` starts a later one,
of a customer who had conversations a and b, and which settles b. `C:` and `A:` are the two speakers.
"""

from pathlib import Path
from typing import NamedTuple

from regulars.conversation import Message
from regulars.extraction.check import check
from regulars.extraction.contract import OpenIntent, Task
from regulars.extraction.local import dialogue
from regulars.extraction.local.encoder import Encoder
from regulars.extraction.local.reading import Encodings, Reading
from regulars.extraction.topics import same_request

FOLDER = Path(__file__).parent / "closing"
PARTS = sorted(path.stem for path in FOLDER.glob("*.txt"))


class Score(NamedTuple):
    precision: float
    recall: float
    cases: int
    misses: list[str]


def read(encodings, lines, open_intents=()):
    messages = [Message({"C": "customer", "A": "agent"}[line[0]], line[3:]) for line in lines]
    task = Task(messages, open_intents=open_intents)
    return check(task, dialogue.read([Reading(task)], encodings)[0])


def closed_by(extraction, intents):
    """The ids that memory would close: those named, and those whose topic a settled request has."""
    settled = [request.topic for request in extraction.requests if not request.is_open]
    matched = {intent.id for intent in intents if any(same_request(intent.topic, t) for t in settled)}
    return matched | set(extraction.closes)


def score(encodings, part):
    earlier, right, found, wanted, cases, misses = {}, 0, 0, 0, 0, []
    for heading, lines in _conversations(part):
        if heading.startswith("="):
            name = heading[2:]
            requests = [request for request in read(encodings, lines).requests if request.is_open]
            earlier[name] = [OpenIntent(f"{name} {n}", r.text, r.topic) for n, r in enumerate(requests)]
            continue
        had, _, settles = heading[2:].partition("->")
        intents = [intent for name in had.split() for intent in earlier[name]]
        extraction = read(encodings, lines, intents)
        closed = {id.split()[0] for id in closed_by(extraction, intents)}
        expected = set(settles.split())
        right, found, wanted = right + len(closed & expected), found + len(closed), wanted + len(expected)
        cases += 1
        if closed != expected:
            misses.append(f"{heading}: closed {sorted(closed)} after {lines}")
    return Score(right / max(found, 1), right / wanted, cases, misses)


def _conversations(part):
    conversations = []
    for line in (FOLDER / f"{part}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith(("=", "?")):
            conversations.append((line, []))
        elif line and not line.startswith("#"):
            conversations[-1][1].append(line)
    return conversations


if __name__ == "__main__":
    shared = Encodings(Encoder.load())
    for name in PARTS:
        result = score(shared, name)
        print(f"{name}: precision {result.precision:.2f}, recall {result.recall:.2f}, {result.cases} cases")
