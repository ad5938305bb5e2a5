"""What each clause of a conversation does: ask for something, report it done, promise it, and so on."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, get_args

import numpy as np
from msgspec import Struct

from regulars.extraction.local.encoder import Encoded
from regulars.extraction.local.network import Tokens, shipped
from regulars.extraction.local.reading import Sentence

CustomerAct = Literal[
    "request", "question", "problem", "withdraw", "resolved", "persists", "preference", "yes", "no", "thanks"
]
AgentAct = Literal[
    "done", "doing", "failed", "promised", "inform", "ask", "ask_name", "ask_other", "closing", "recall"
]
"""`ask_name` asks for the customer's name, and `ask_other` for that of another person or a place."""
Act = CustomerAct | AgentAct
ACTS: tuple[Act, ...] = (*get_args(CustomerAct), *get_args(AgentAct))
_COLUMN = {act: column for column, act in enumerate(ACTS)}

COMMITTEE = "acts-1", "acts-2", "acts-3"
"""Networks that differ only in their seed. Each errs with confidence on odd wordings, but seldom the same."""

_SUBJECT = r"i|we|you|it|they|je|j(?=['’])|nous|vous|il|on|yo|quiero|necesito|también|he|le|ya"
_OPENER = (
    r"also|please|can|could|then|my|your|the|for|as for|cancel|change|update|send|book|refund|return"
    r"|reset|get|aussi|mon|ma|votre|la|pour|changer|annuler|mi|su|el|para|cambiar|cancelar|que"
)
_BREAK = re.compile(
    rf"""(?<=[,;])\s+(?=(?:{_SUBJECT}|and|but|so|please|can|could|is\ there|anything|et|mais|y|pero)\b)
    | \s+(?=(?:but|mais|pero)\s)
    | \s+(?=(?:and|et|y)\s+(?:(?:u[hm]|euh|eh)\s+)?(?:(?:{_SUBJECT})\b|(?:{_OPENER})(?:\s+\S+){{2}}))
    | (?<=;)\s+
    | \s*(?=แต่(?!ง|ละ)|ส่วน(?!ลด|ตัว)|แล้วก็|และ(?:ขอ|อยาก|ต้องการ))""",
    re.VERBOSE | re.IGNORECASE,
)
_CONDITION = re.compile(r"(?:if|once|when|unless|as soon as|si|dès|quand|cuando)\b|ถ้า|หาก", re.IGNORECASE)
_SHORTEST = 7


class Clause(Struct, frozen=True):
    """Part of a sentence, from `start`. It may carry several acts, as unpunctuated speech often does."""

    sentence: Sentence
    start: int
    text: str
    scores: Sequence[float]
    acts: frozenset[Act]
    """Those that are more likely than not."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def __getitem__(self, act: Act) -> float:
        return self.scores[_COLUMN[act]]

    def does(self, *acts: Act) -> bool:
        return not self.acts.isdisjoint(acts)


Scored = tuple[int, str, Sequence[float], frozenset[Act]]
"""A clause's fields after its sentence, which are the same wherever that sentence is said."""

Turn = Sequence[Clause]
"""All that one side says before the other speaks."""


def cut(text: str, encoded: Encoded) -> list[tuple[int, int]]:
    """The first character and first token of each clause. A condition stays with its consequence."""
    ends = encoded.offsets[:, 1].tolist()
    if not ends:
        return []
    starts = [(0, 0)]
    for found in _BREAK.finditer(text):
        token = bisect_right(ends, found.end())
        start, first_token = starts[-1]
        is_whole = first_token < token < len(ends) and found.end() - start >= _SHORTEST
        if is_whole and not _CONDITION.match(text, start):
            starts.append((found.end(), token))
    return starts


def classify(texts: Sequence[str], encodings: Sequence[Encoded], tokens: Tokens) -> list[list[Scored]]:
    """The clauses of each text, with their acts."""
    cuts = [cut(text, encoded) for text, encoded in zip(texts, encodings, strict=True)]
    firsts = np.searchsorted(tokens.sentence, np.arange(len(texts))).tolist()
    starts = np.array([first + token for first, own in zip(firsts, cuts, strict=True) for _, token in own])
    scores = iter(np.mean([shipped(name).classify(tokens, starts) for name in COMMITTEE], axis=0).tolist())
    return [
        [
            (start, text[start:end].rstrip(), row := next(scores), _likely(row))
            for start, end in pairwise([*(start for start, _ in own), len(text)])
        ]
        for text, own in zip(texts, cuts, strict=True)
    ]


def _likely(scores: Sequence[float]) -> frozenset[Act]:
    return frozenset(act for act, score in zip(ACTS, scores, strict=True) if score >= 0.5)
