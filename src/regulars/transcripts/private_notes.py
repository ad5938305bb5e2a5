"""Tells a help desk's private note, which the customer never saw, from a reply."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache

from regulars.transcripts.fields import FALSE, TRUE, as_flag, plain

_EXTRAS = "meta|metadata|attributes|properties|customfields|extras?|additionalkwargs"
# Help desks make their own headings from the same few words: `is_private_comment`, `jsdPublic`.
_AROUND = f"(?:{_EXTRAS}|is|jsd|ticket|comments?|notes?|message|reply|only|flag|to|customers?)*"
_HIDDEN = "(?:private|internal)"
_NOTE = rf"(?:comment)?{_HIDDEN}(?:notes?|comments?|only|users)?|(?:work|agent)?notes?|whisper"
_MARKS = {
    re.compile(heading): re.compile(value)
    for heading, value in {
        rf"{_AROUND}{_HIDDEN}{_AROUND}|isnote": "|".join(TRUE),
        rf"{_AROUND}(?:public|published|visible){_AROUND}": "|".join(FALSE - {""}),
        rf"{_AROUND}(?:visibility|privacy|visibleto)": rf"{_NOTE}|(?:agents?|staff)(?:only)?",
        rf"(?:{_AROUND}|part)(?:type|kind)|element": _NOTE,
    }.items()
}


def is_visibility(heading: str) -> bool:
    """Whether a column or field of this name may mark a private note."""
    return bool(_marks_under(heading))


def is_private(flags: Mapping[str, object], record: Mapping[str, object]) -> bool:
    """Whether the flags of `VISIBILITY`, or any other of a row's cells or a message's fields, mark a note."""
    if as_flag(flags.get("private"), "private") or as_flag(flags.get("public"), "public") is False:
        return True
    return any(
        mark.fullmatch(plain(str(value).removesuffix(".0")))
        for heading, value in _fields(record)
        for mark in _marks_under(heading)
    )


def _fields(record: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """Its own fields and those in its metadata, but not its author's or an attachment's."""
    records = [record]
    while records:
        for heading, value in records.pop().items():
            yield heading, value
            if _holds_extras(heading) and isinstance(extras := _parsed(value), dict):
                records.append(extras)


def _parsed(value: object) -> object:
    """A table's cell holds metadata as JSON, or as Python prints it."""
    if isinstance(value, str):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                return parse(value) if value.startswith("{") else None
    return value


@lru_cache(maxsize=256)
def _holds_extras(heading: str) -> bool:
    return bool(re.fullmatch(f"(?:message|custom)?(?:{_EXTRAS})", plain(heading)))


@lru_cache(maxsize=256)
def _marks_under(heading: str) -> list[re.Pattern[str]]:
    return [mark for name, mark in _MARKS.items() if name.fullmatch(plain(heading))]
