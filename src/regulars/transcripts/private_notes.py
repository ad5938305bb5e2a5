"""Tells a help desk's private note, which the customer never saw, from a reply."""

import re
from collections.abc import Mapping
from functools import lru_cache

from regulars.transcripts.fields import FALSE, TRUE, as_flag, plain

# Help desks make their own headings from the same few words: `is_private_comment`, `jsdPublic`.
_AROUND = "(?:is|jsd|ticket|comments?|notes?|message|reply|only|flag|to|customers?)*"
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
        for heading, value in record.items()
        for mark in _marks_under(heading)
    )


@lru_cache(maxsize=256)
def _marks_under(heading: str) -> list[re.Pattern[str]]:
    return [mark for name, mark in _MARKS.items() if name.fullmatch(plain(heading))]
