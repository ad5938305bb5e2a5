"""Reads the inline labels that README.md describes. As a command, it checks files."""

import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

REFERENCES = ("order", "booking", "ticket", "claim", "tracking", "invoice", "policy", "account", "reference")
STATES = ("s", "o", "u")
_NUMBERED = ("r", "a", "p", "d", *STATES)
_LONGEST = {"r": 120, "a": 120, "p": 160, "pref": 160}
_ROLES = {"C": "customer", "A": "agent", "T": "tool"}
_BRACE = re.compile(r" ?\{([sou])(\d+)\}|\{([a-z]+)(\d*) |(\})|(\{)")


@dataclass
class Mark:
    kind: str
    request: int
    """The number of the request that it concerns, or 0."""
    start: int
    end: int


@dataclass
class Turn:
    role: str
    text: str
    marks: list[Mark] = field(default_factory=list)


@dataclass
class Journey:
    """One customer's conversations, oldest first."""

    trade: str
    language: str
    brief: str
    conversations: list[list[Turn]]


def read(path: Path) -> list[Journey]:
    """Raises `ValueError` with every faulty line."""
    journeys: list[Journey] = []
    problems = []
    starts = []
    for number, line in enumerate(path.read_text("utf-8").split("\n"), 1):
        try:
            if line.startswith("==="):
                header = dict(part.strip().split(": ") for part in line[3:].split("|"))
                journeys.append(Journey(**header, conversations=[]))
            if line.startswith(("===", "---")):
                journeys[-1].conversations.append([])
                starts.append((number, journeys[-1].conversations[-1]))
            elif line.strip():
                if line[0] not in _ROLES or line[1:2] != ":":
                    raise ValueError("a message starts with C:, A: or T:")
                journeys[-1].conversations[-1].append(parse(_ROLES[line[0]], line[2:].strip()))
        except (ValueError, TypeError, IndexError) as error:
            problems.append(f"{path}:{number}: {error}")
    problems += [f"{path}:{number}: {fault}" for number, turns in starts for fault in faults(turns)]
    if problems:
        raise ValueError("\n".join(problems))
    return journeys


def parse(role: str, line: str) -> Turn:
    line = line.replace("\\n", "\n")
    turn, unclosed, at = Turn(role, ""), [], 0
    for brace in _BRACE.finditer(line):
        turn.text += line[at : brace.start()]
        at, here = brace.end(), len(turn.text)
        state, of, kind, request, closing, _ = brace.groups()
        if state:
            turn.marks.append(Mark(state, int(of), here, here))
        elif kind in (*REFERENCES, "name", "pref") or (kind in _NUMBERED and request):
            turn.marks.append(Mark(kind, int(request or 0), here, here))
            unclosed.append(turn.marks[-1])
        elif closing and unclosed:
            unclosed.pop().end = here
        else:
            raise ValueError(f"unknown mark or stray brace at {line[brace.start() :][:20]!r}")
    if unclosed:
        raise ValueError("a mark is not closed")
    turn.text += line[at:]
    return turn


def faults(turns: list[Turn]) -> list[str]:
    """What is inconsistent in one conversation's labels."""
    marks = [(turn, mark) for turn in turns for mark in turn.marks]
    stated = Counter(mark.request for _, mark in marks if mark.kind == "r")
    found = [
        f"request {request} needs exactly one r{request} in this conversation"
        for request in {mark.request for _, mark in marks if mark.kind in _NUMBERED}
        if stated[request] != 1
    ]
    for turn, mark in marks:
        if mark.end - mark.start > _LONGEST.get(mark.kind, 80):
            found.append(f"{mark.kind} is too long: {turn.text[mark.start :][:40]!r}")
        if mark.kind == "p" and turn.role != "agent":
            found.append("only the business makes a promise")
    return found if turns else ["the conversation is empty"]


if __name__ == "__main__":
    try:
        talks = [
            turns for name in sys.argv[1:] for journey in read(Path(name)) for turns in journey.conversations
        ]
    except ValueError as error:
        sys.exit(str(error))
    kinds = Counter(mark.kind for turns in talks for turn in turns for mark in turn.marks)
    print(f"{len(talks)} conversations, {sum(map(len, talks))} messages, marks: {dict(kinds)}")
