"""Finds the stretches of a sentence that may be the customer's name, from the tagger's scores."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from regulars.extraction.contract import Finding
from regulars.extraction.local.encoder import Encoded, Floats
from regulars.extraction.local.network import Tokens, shipped
from regulars.extraction.local.reading import Sentence
from regulars.extraction.vocabulary import FILLER

TAGS = ("none", "own", "bare", "checked")
"""Said to be the speaker's; given with nothing to say whose; put to the customer by the agent."""

_FAINT = 0.15
_BARELY = 0.03

_WORD = re.compile(r"[^\s,;:!?¿¡()\[\]\"“”/\\*]+")
_SURNAME_FIRST = re.compile(r"(\w+) (?=\w+ \1$)")  # "okafor nadia okafor"
_CODE = re.compile(r"(?<=[a-z])\s+[A-Z]{8,}$")
_THAI = re.compile("[\u0e01-\u0e4e]")
_NAME_WORD = re.compile(r"(?:[^\W\d_]|[\u0300-\u036f\u0e31-\u0e4e])+(?:['’.-][^\W\d_]+)*")
_TITLE = re.compile(
    r"(?:m|mr|mrs|ms|miss|dr|mme|madame|monsieur|sra?|señora?|doña)\.?\s+|คุณ|นางสาว|นาย|นาง", re.IGNORECASE
)
_PARTICLE = re.compile(r"(?:นะ)?(?:ครับ|ค่ะ|คะ)$")
_NAMED_LETTER = re.compile(r"(?:(?<=\bno )|(?<=\ban )|(?<=\ba ))\w\.\s+")  # "no H. Jon Pratt"
_SPELLED_OUT = re.compile(r"(?<!\w)\w[ .-]\w[ .-]\w(?!\w)")


class Mention(NamedTuple):
    sentence: Sentence
    start: int
    end: int
    tag: str
    score: float

    @property
    def text(self) -> str:
        return self.sentence.text[self.start : self.end]

    @property
    def is_cased(self) -> bool:
        """False for words in lower case from someone who uses capitals."""
        return not self.text.islower() or self.sentence.text.islower()

    @property
    def finding(self) -> Finding:
        return Finding(self.text, self.sentence.quote(self.start, self.end))


Tagged = tuple[int, int, str, float]
"""A mention's fields after its sentence."""


def tag(texts: Sequence[str], encodings: Sequence[Encoded], tokens: Tokens) -> list[list[Tagged]]:
    """The stretches of each text that may be the customer's name."""
    chances = shipped("names").tag(tokens)
    firsts = np.searchsorted(tokens.sentence, np.arange(len(texts) + 1))
    found: list[list[Tagged]] = [[] for _ in texts]
    for i in np.unique(tokens.sentence[chances[:, 0] < 1 - _FAINT]).tolist():
        found[i] += _in_sentence(texts[i], encodings[i], chances[firsts[i] : firsts[i + 1]])
    return found


def _in_sentence(text: str, encoded: Encoded, chances: Floats) -> Iterator[Tagged]:
    by_letter = np.zeros((len(text), len(TAGS)), np.float32)
    for (start, end), row in zip(encoded.offsets.tolist(), chances, strict=True):
        by_letter[start:end] = row
    for start, end in _runs(text, encoded, by_letter):
        start, end = _trimmed(text, start, end)
        if end - start > 1 and not _SPELLED_OUT.search(text, start, end):
            totals = by_letter[start:end].sum(axis=0)
            yield start, end, TAGS[totals[1:].argmax() + 1], float(1 - totals[0] / totals.sum())


def _runs(text: str, encoded: Encoded, by_letter: Floats) -> list[list[int]]:
    """The start and end of each run of words that score as a name."""
    # Thai has no spaces, so there a name ends where its tokens do.
    spans = encoded.offsets.tolist() if _THAI.search(text) else [word.span() for word in _WORD.finditer(text)]
    words = []
    for start, end in spans:
        piece = text[start:end]
        start, end = end - len(piece.lstrip()), start + len(piece.rstrip(".-'’ "))
        if start < end and (_THAI.search(piece) or _NAME_WORD.fullmatch(text, start, end)):
            words.append((start, end, float(by_letter[start:end, 1:].sum() / (end - start))))
    least = max(_FAINT, max((score for *_, score in words), default=0) * 0.4)
    runs: list[list[int]] = []
    for start, end, score in words:
        # Half a name is a wrong name, so a capital is nearly enough to carry one on.
        carries_on = score >= (_BARELY if text[start].isupper() else least)
        if runs and carries_on and _joins(text, runs[-1][1], start):
            runs[-1][1] = end
        elif score >= least:
            runs.append([start, end])
    return runs


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """A run without its title, polite particle or repeated surname, or a code or plain word after it."""
    start = title.end() if (title := _TITLE.match(text, start, end)) else start
    start = letter.end() if (letter := _NAMED_LETTER.match(text, start, end)) else start
    end = particle.start() if (particle := _PARTICLE.search(text, start, end)) else end
    start = echo.end() if (echo := _SURNAME_FIRST.match(text, start, end)) else start
    end = code.start() if (code := _CODE.search(text, start, end)) else end
    name, _, last = text[start:end].rstrip().rpartition(" ")
    if last in FILLER and not name.islower():
        end = start + len(name or last)
    return start, start + len(text[start:end].rstrip())


def _joins(text: str, end: int, start: int) -> bool:
    """Whether two words of a name have only space between them, or the full stop of an initial."""
    gap = text[end:start].strip()
    return not gap or (gap == "." and not text[end - 2 : end - 1].strip())
