"""A file's own headings and speaker labels, to offer to a person when it could not be read without help."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec import Struct

from regulars.errors import InputError
from regulars.transcripts import archives, sheets, workbooks
from regulars.transcripts.fields import MESSAGE, find, plain
from regulars.transcripts.formats.labels import could_be_a_name, is_turn, label_of
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.speakers import side_of

_SAMPLE_BYTES = 200_000
_MOST_NAMES = 30
_LONGEST_NAME = 60
_JSON_FIELD = re.compile(r'"(\w{1,30})"\s*:\s*("(?:[^"\\]|\\.){1,60}")')


class Outline(Struct, frozen=True):
    """`speakers` are the labels that nothing places on a side. Both come from the start of the file."""

    headings: list[str] = []
    speakers: list[str] = []


def outline_of(data: bytes, options: ReadOptions) -> Outline:
    if data.startswith(archives.ZIP):
        return _of_table(_first_sheet(data), options)
    text = data[:_SAMPLE_BYTES].decode(options.encoding, errors="replace").removeprefix("\ufeff").strip()
    if not text or "\0" in text:
        return Outline()
    if re.match(r"\{|\[\s*\{", text):
        return Outline(speakers=_unplaced(_json_labels(text), options))
    if table := _table(lines := text.splitlines(), options):
        return _of_table(table, options)
    labels = filter(None, (label_of(line, options) for line in lines))
    names = (label.name for label in labels if could_be_a_name(label.name, options))
    return Outline(speakers=_unplaced(names, options))


def _of_table(table: list[list[str]], options: ReadOptions) -> Outline:
    headings = table[0] if table else []
    column = find(headings, {"role": plain(options.columns.get("role", "")) or MESSAGE["role"]}).get("role")
    labels = (dict(zip(headings, row, strict=False)).get(column, "") for row in table[1:]) if column else ()
    return Outline(_names(headings), _unplaced(labels, options))


def _first_sheet(data: bytes) -> list[list[str]]:
    with suppress(InputError):  # reading it has reported that
        unpacker = archives.Unpacker(len(data))
        if workbooks.MARK in (archive := unpacker.open_zip(data)).namelist():
            return [cells for _, cells in next(filter(None, workbooks.sheets(unpacker.repack(archive))), [])]
    return []


def _table(lines: list[str], options: ReadOptions) -> list[list[str]]:
    """Return the rows of text that looks like CSV, headings first, or else none."""
    first = re.split("[,;\t|]", lines[0])
    if is_turn(lines[0], options) or ":" in first[0]:
        return []
    rows: list[list[str]] = []
    if separator := sheets.separator_of(lines[0], set(map(plain, first))):
        with suppress(InputError):  # the sample may end inside a quoted cell
            for _, cells in sheets.rows(enumerate(lines, 1), separator):
                rows.append(cells)
    fitting = [cells for cells in rows if len(cells) == len(rows[0])]
    return fitting if 2 * len(fitting) > max(len(rows), 2) else []


def _json_labels(text: str) -> Iterator[str]:
    """By pattern, since the sample of a long document is not valid JSON."""
    roles = MESSAGE["role"].split()
    for name, value in _JSON_FIELD.findall(text):
        if plain(name) in roles:
            with suppress(ValueError):
                yield json.loads(value)


def _unplaced(labels: Iterable[str], options: ReadOptions) -> list[str]:
    return _names(label for label in dict.fromkeys(labels) if not side_of(label, options))


def _names(names: Iterable[str]) -> list[str]:
    usable = (name for name in names if 0 < len(name) <= _LONGEST_NAME and name.isprintable())
    return list(dict.fromkeys(usable))[:_MOST_NAMES]
