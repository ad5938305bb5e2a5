"""The customer's own name. A tagger finds names, and the dialogue around them says whose they are."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from regulars.extraction.contract import Finding
from regulars.extraction.local.acts import Clause, Turn
from regulars.extraction.local.cues import says_yes
from regulars.extraction.local.encoder import Encoded, Floats
from regulars.extraction.local.network import Tokens, shipped
from regulars.extraction.local.reading import Sentence

TAGS = ("none", "own", "bare", "checked")
"""Said to be the speaker's; given with nothing to say whose; put to the customer by the agent."""

_SURE = 0.5
_SURE_WHEN_ASKED = 0.15
_VERY_SURE = 0.8

_WORD = re.compile(r"[^\s,;:!?¿¡()\[\]\"“”/\\*]+")
_SURNAME_FIRST = re.compile(r"(\w+) (?=\w+ \1$)")  # "okafor nadia okafor"
_CODE = re.compile(r"(?<=[a-z])\s+[A-Z]{8,}$")
_CORRECTS = re.compile(r"\b(?:not?|sorry|actually|meant?|pas|non|pardon|perdón)\b|ไม่ใช่|แก้", re.IGNORECASE)
_THAI = re.compile("[\u0e01-\u0e4e]")
_NAME_WORD = re.compile(r"(?:[^\W\d_]|[\u0300-\u036f\u0e31-\u0e4e])+(?:['’.-][^\W\d_]+)*")
_TITLE = re.compile(
    r"(?:m|mr|mrs|ms|miss|dr|mme|madame|monsieur|sra?|señora?)\.?\s+|คุณ|นางสาว|นาย|นาง", re.IGNORECASE
)
_PARTICLE = re.compile(r"(?:นะ)?(?:ครับ|ค่ะ|คะ)$")
_SPELLED_OUT = re.compile(r"(?<!\w)\w[ .-]\w[ .-]\w(?!\w)")
_ABOUT_A_PERSON = re.compile(
    r"(?<!user)(?<!user )\b(?:name|whom?|nom|qui|nombre|llama|quién)\b|ชื่อ|ใคร", re.IGNORECASE
)
_ASKS_SURNAME = re.compile(r"last name|surname|family name|nom de famille|apellido|นามสกุล", re.IGNORECASE)


class Mention(NamedTuple):
    sentence: Sentence
    start: int
    end: int
    tag: str
    score: float

    @property
    def is_cased(self) -> bool:
        """False for words in lower case from someone who uses capitals."""
        return not self.sentence.text[self.start : self.end].islower() or self.sentence.text.islower()

    @property
    def finding(self) -> Finding:
        return Finding(self.sentence.text[self.start : self.end], self.sentence.quote(self.start, self.end))


def mentions(sentences: Sequence[Sentence], encodings: Sequence[Encoded], tokens: Tokens) -> list[Mention]:
    """Every stretch of these sentences that may be the customer's name."""
    chances = shipped("names").tag(tokens)
    firsts = np.searchsorted(tokens.sentence, np.arange(len(sentences) + 1))
    return [
        mention
        for i in np.unique(tokens.sentence[chances[:, 0] < 1 - _SURE_WHEN_ASKED]).tolist()
        for mention in _in_sentence(sentences[i], encodings[i], chances[firsts[i] : firsts[i + 1]])
    ]


def customer_name(turns: Sequence[Turn], found: Sequence[Mention]) -> Finding | None:
    """The last name that the customer gave as their own, answered with, or confirmed."""
    by_message: dict[int, list[Mention]] = {}
    for mention in found:
        by_message.setdefault(mention.sentence.message, []).append(mention)
    name: Finding | None = None
    asked: Clause | None = None
    checked: Mention | None = None
    about_another = False
    for turn in turns:
        said = [m for i in dict.fromkeys(c.sentence.message for c in turn) for m in by_message.get(i, ())]
        if turn[0].sentence.role == "agent":
            checked = next((m for m in said if m.tag == "checked" and m.score >= _SURE and m.is_cased), None)
            asking = next((clause for clause in turn if clause.does("ask_name")), None)
            asked = asking or (None if any(clause.does("ask") for clause in turn) else asked)
            about_another = not asking and any(_ABOUT_A_PERSON.search(c.text) for c in turn if c.does("ask"))
            continue
        if checked and says_yes(turn):
            name = _updated(name, checked.finding)
        for mention in said:
            if asked and _answers(mention):
                name, asked = _updated(name, mention.finding, bool(_ASKS_SURNAME.search(asked.text))), None
            elif _is_volunteered(mention, name, about_another):
                name = _updated(name, mention.finding)
    return name


def _answers(mention: Mention) -> bool:
    """Asked for a name, a customer who says little else has probably given it, however odd it looks."""
    is_the_whole_reply = 2 * (mention.end - mention.start) >= len(mention.sentence.text)
    return mention.score >= _SURE or is_the_whole_reply


def _is_volunteered(mention: Mention, known: Finding | None, about_another: bool) -> bool:
    is_full = " " in str(mention.finding.value)
    if mention.tag != "own":
        return mention.score >= _SURE and is_full and not known and not about_another
    if not known:
        return mention.score >= (_SURE if is_full else _VERY_SURE)
    # "Call me Jo" does not replace a full name, but a correction does.
    replaces = is_full or " " not in str(known.value) or _CORRECTS.search(mention.sentence.text)
    return mention.score >= _VERY_SURE and bool(replaces)


def _updated(known: Finding | None, new: Finding, is_surname: bool = False) -> Finding:
    """A correction replaces the name, a surname completes it, and a part of it changes nothing."""
    if not known:
        return new
    old_words, new_words = str(known.value).casefold().split(), str(new.value).casefold().split()
    if set(new_words) < set(old_words):
        return known
    if is_surname and len(old_words) == 1 and old_words[0] not in new_words:
        return Finding(f"{known.value} {new.value}", new.quote)
    return new


def _in_sentence(sentence: Sentence, encoded: Encoded, chances: Floats) -> Iterator[Mention]:
    text = sentence.text
    by_letter = np.zeros((len(text), len(TAGS)), np.float32)
    for (start, end), row in zip(encoded.offsets.tolist(), chances, strict=True):
        by_letter[start:end] = row
    # Thai has no spaces, so there a name ends where its tokens do.
    spans = encoded.offsets.tolist() if _THAI.search(text) else [word.span() for word in _WORD.finditer(text)]
    words = []
    for start, end in spans:
        piece = text[start:end]
        start, end = end - len(piece.lstrip()), start + len(piece.rstrip(".-'’ "))
        if start < end and (_THAI.search(piece) or _NAME_WORD.fullmatch(text, start, end)):
            words.append((start, end, float(by_letter[start:end, 1:].sum() / (end - start))))
    least = max(_SURE_WHEN_ASKED, max((score for *_, score in words), default=0) * 0.4)
    runs: list[list[int]] = []
    for start, end, _ in (word for word in words if word[2] >= least):
        if runs and _joins(text, runs[-1][1], start):
            runs[-1][1] = end
        else:
            runs.append([start, end])
    for start, end in runs:
        start = title.end() if (title := _TITLE.match(text, start, end)) else start
        end = particle.start() if (particle := _PARTICLE.search(text, start, end)) else end
        start = echo.end() if (echo := _SURNAME_FIRST.match(text, start, end)) else start
        end = code.start() if (code := _CODE.search(text, start, end)) else end
        if end - start > 1 and not _SPELLED_OUT.search(text, start, end):
            totals = by_letter[start:end].sum(axis=0)
            score = float(1 - totals[0] / totals.sum())
            yield Mention(
                sentence, start, start + len(text[start:end].rstrip()), TAGS[totals[1:].argmax() + 1], score
            )


def _joins(text: str, end: int, start: int) -> bool:
    """Whether two words of a name have only space between them, or the full stop of an initial."""
    gap = text[end:start].strip()
    return not gap or (gap == "." and not text[end - 2 : end - 1].strip())
