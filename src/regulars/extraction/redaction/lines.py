"""One message, read for the values in it and the words that name them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from regulars.extraction.digits import numbers_in
from regulars.extraction.redaction import forms, wording
from regulars.extraction.redaction.wording import Cue
from regulars.extraction.redaction_state import Kind
from regulars.extraction.text import fold

MARK = "[redacted]"

Span = tuple[int, int]

_MARKS = re.compile(re.escape(MARK))
_MARKUP = re.compile(
    r"(?m)(?<=\n)\d\d?[.)](?= [^\d])"  # a list's numbering
    r"|</?(?:spell|say-as|break|speak|prosody|span|strong|em|[bip])(?: [^<>]{0,80})?/?>"
)
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]++@[a-z0-9-]++\.[a-z]{2}[a-z.]*+|(?<!\S)@\w++")
_TOKEN = re.compile(r"[a-z0-9]++(?:(?:[-_+]|[!$%&*@^]++)[a-z0-9]++)*+(?:[$&@^]++|!++(?= [a-z]))?")
_LETTER_AND_DIGIT = re.compile(r"(?=.*?\d).*?[a-z]")
_ORDINAL = re.compile(r"(?<!\d)\d\d?(?:st|nd|rd|th|er)\b")
_NOT_A_DIGIT = re.compile(r"\D+")
_IN_A_DATE = re.compile(rf"[\s,./-]{{0,3}}(?:(?:{wording.OWNER}|the|ปี|พ\.ศ\.)\s?){{0,2}}")
_PART_OF_A_DATE = re.compile(r"(?:\d\d?\W+)?(?:\d\d?|(?:19|20|24|25)\d\d)|\D{1,60}")
_SENTENCE_END = re.compile(r"[.!?](?=\s|$)|\n")


class Value(NamedTuple):
    """A number, a code of letters and digits, a date in words, or the mark that a secret left."""

    start: int
    end: int
    digits: str
    form: Literal["number", "code", "date", "mark"]


class Line:
    """A message's folded text, in which every character is where it is in `written`."""

    def __init__(
        self,
        written: str,
        *,
        by_agent: bool,
        subject: Kind | None = None,
        banking: bool = False,
        health: bool = False,
    ) -> None:
        self.written, self.by_agent = written, by_agent
        self.text = _MARKUP.sub(lambda markup: " " * len(markup[0]), fold(written))
        addresses = [found.span() for found in _ADDRESS.finditer(self.text)] if "@" in self.text else []
        readable = _covered(
            self.text, [span for span in addresses if not forms.holds_a_card(self.text[slice(*span)])]
        )
        self.moves_money = wording.moves_money(readable)
        self.cues = wording.cues_in(readable, subject, banking=banking or self.moves_money, health=health)
        self.values = _values(readable)

    @cached_property
    def is_bare(self) -> bool:
        """Whether it holds nothing but values and the words that go with any answer."""
        edges = [0, *(edge for value in self.values for edge in value[:2]), len(self.text)]
        return all(self.is_filler(*gap) for gap in zip(edges[::2], edges[1::2], strict=True))

    def is_filler(self, start: int, end: int) -> bool:
        return bool(wording.ONLY_FILLER.fullmatch(self.text, start, max(start, end)))

    def sentence_at(self, at: int) -> Span:
        ends = self._sentence_ends
        index = bisect_right(ends, at)
        return ends[index - 1] if index else 0, ends[index] if index < len(ends) else len(self.text)

    def cues_between(self, start: int, end: int) -> list[Cue]:
        return self.cues[bisect_left(self.cues, (start,)) : bisect_left(self.cues, (end,))]

    @cached_property
    def _sentence_ends(self) -> list[int]:
        return [end.end() for end in _SENTENCE_END.finditer(self.text)]


def _values(text: str) -> list[Value]:
    values = [Value(*mark.span(), "", "mark") for mark in _MARKS.finditer(text)]
    if any(map(str.isdecimal, text)):
        for find in (forms.spaced_codes_in, _TOKEN.finditer):
            codes = [code for code in find(text) if _LETTER_AND_DIGIT.match(code[0])]
            codes = [code for code in codes if not wording.DATE_WORD.fullmatch(code[0])]
            values += [Value(*code.span(), _NOT_A_DIGIT.sub("", code[0]), "code") for code in codes]
            text = _covered(text, [code.span() for code in codes])
    numbers = [Value(*number, "number") for number in numbers_in(_ORDINAL.sub(_cover, text), misheard=True)]
    return sorted([*values, *_with_dates(text, numbers)])


def _with_dates(text: str, numbers: list[Value]) -> Iterator[Value]:
    """Join the numbers around a month's name into one value."""
    spoken = [number[:2] for number in numbers if not text[number.end - 1].isdecimal()]  # `sept` is also 7
    date_words = list(wording.DATE_WORD.finditer(_covered(text, spoken)))
    months = {word.start() for word in date_words if word["month"]}
    if not date_words:
        yield from numbers
        return
    runs: list[list[Value]] = []
    for part in sorted([*numbers, *(Value(*word.span(), "", "date") for word in date_words)]):
        if part.form == "number" and (len(part.digits) > 6 or not _PART_OF_A_DATE.fullmatch(text, *part[:2])):
            yield part
        elif runs and len(runs[-1]) < 5 and _IN_A_DATE.fullmatch(text, runs[-1][-1].end, part.start):
            runs[-1].append(part)
        else:
            runs.append([part])
    for run in runs:
        has_a_month = len(run) > 1 and any(part.start in months for part in run)
        if has_a_month or sum(part.form == "date" for part in run) > 1:  # `the third of the sixth`
            yield Value(run[0].start, run[-1].end, "".join(part.digits for part in run), "date")
        else:
            yield from (part for part in run if part.form == "number")


def _cover(found: re.Match[str]) -> str:
    return "¤" * len(found[0])


def _covered(text: str, spans: Iterable[Span]) -> str:
    """Return the text with these spans, which are in order, made unreadable."""
    kept, reached = [], 0
    for start, end in spans:
        kept += [text[reached:start], "¤" * (end - start)]
        reached = end
    return "".join([*kept, text[reached:]])
