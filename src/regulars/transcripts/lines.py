"""Numbered lines of text, within the limits of size."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from typing import IO

from regulars.errors import TooLargeError

Line = tuple[int, str]

MAX_CHARACTERS = 256_000_000
"""In one line, and in a file that has to be held whole. JSON Lines has no limit on the file."""

_COLOUR = re.compile(r"\x1b\[[\d;]{0,16}m")
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e]")


def first_bytes(stream: IO[bytes]) -> bytes:
    """The few bytes that mark a file's kind, left in the stream, which may be a pipe."""
    if isinstance(stream, io.BufferedReader):
        return stream.peek(4)[:4]
    start = stream.read(4)
    stream.seek(-len(start), io.SEEK_CUR)
    return start


def read_lines(stream: IO[bytes], encoding: str) -> Iterator[Line]:
    if first_bytes(stream).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and encoding == "utf-8":
        encoding = "utf-16"  # as Excel's "Unicode text" and PowerShell write
    # A byte that is not text is let through, so that it spoils its own conversation and not the whole file.
    text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
    try:
        for number, line in enumerate(iter(lambda: text.readline(MAX_CHARACTERS + 1), ""), 1):
            if len(line) > MAX_CHARACTERS:
                raise TooLargeError(f"line {number} is longer than {MAX_CHARACTERS:,} characters")
            yield number, line.removeprefix("\ufeff")  # files joined with `cat` keep their byte order marks
    finally:
        if not stream.closed:
            text.detach()  # the stream is the caller's to close


def bounded(lines: Iterable[Line]) -> Iterator[Line]:
    total = 0
    for line in lines:
        total += len(line[1])
        if total > MAX_CHARACTERS:
            raise TooLargeError(
                f"the file is over {MAX_CHARACTERS:,} characters; split it, or use JSON Lines"
            )
        yield line


def tidy(text: str) -> str:
    """Without a terminal's colours, and with ordinary spaces for those that do not break."""
    return _COLOUR.sub("", text).replace("\u202f", " ").replace("\xa0", " ")


def without_marks(text: str) -> str:
    """Without the invisible marks of direction that phones put around names and numbers."""
    return _DIRECTION_MARKS.sub("", text)
