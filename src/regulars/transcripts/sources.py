"""Opens files, folders and standard input, and tells each one's format by its content."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import IO

from regulars.errors import InputError
from regulars.transcripts import documents, sheets
from regulars.transcripts.customers import Customers
from regulars.transcripts.drafts import NOT_TEXT, TOO_DEEP, Draft
from regulars.transcripts.entries import BadRecord, Entry
from regulars.transcripts.formats import activities, labelled, labels, rows
from regulars.transcripts.lines import Line, bounded, read_lines
from regulars.transcripts.options import ReadOptions

_SUFFIXES = (".jsonl", ".ndjson", ".json", ".transcript", ".vcon", ".csv", ".tsv", ".txt")
_HEAD_LINES = 30
_UNKNOWN = (
    "no known format, and nothing says who spoke; text needs labels such as Agent: and Customer:, "
    "and CSV with unusual headings needs --column text=NAME --column role=NAME"
)


def read_paths(
    paths: Iterable[str | Path], options: ReadOptions | None = None
) -> Iterator[Entry | BadRecord]:
    """Read files, folders and `-` for standard input. A bad record or file never stops the rest.

    JSON Lines is read a line at a time. Only a fault in `options.customers` raises, before anything is read.
    """
    options = options or ReadOptions()
    customers = Customers(options)
    for path in map(Path, paths):
        if str(path) == "-":
            yield from _read(sys.stdin.buffer, "<stdin>", options, customers)
        else:
            yield from _read_path(path, options, customers)


def read_bytes(data: bytes, name: str, options: ReadOptions | None = None) -> Iterator[Entry | BadRecord]:
    """Read an upload, as `read_paths` would a file of that name."""
    options = options or ReadOptions()
    return _read(io.BytesIO(data), name, options, Customers(options))


def _read_path(path: Path, options: ReadOptions, customers: Customers) -> Iterator[Entry | BadRecord]:
    failures: list[OSError] = []
    files = _files_in(path, failures) if os.path.isdir(path) else [path]  # noqa: PTH112 (this one never raises)
    for file in files:
        try:
            with file.open("rb") as stream:
                yield from _read(stream, _printable(file), options, customers)
        except OSError as error:
            yield BadRecord(_printable(file), f"cannot be read: {error.strerror}")
    for failure in failures:
        yield BadRecord(_printable(failure.filename), f"cannot be read: {failure.strerror}")
    if not files and not failures:
        yield BadRecord(_printable(path), f"the folder has no file ending in {', '.join(_SUFFIXES)}")


def _files_in(folder: Path, failures: list[OSError]) -> list[Path]:
    files: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=failures.append):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += (Path(parent, n) for n in names if n.lower().endswith(_SUFFIXES) and not n.startswith("."))
    return sorted(files)


def _printable(path: str | Path) -> str:
    return os.fsencode(path).decode(errors="replace")


def _read(
    stream: IO[bytes], name: str, options: ReadOptions, customers: Customers
) -> Iterator[Entry | BadRecord]:
    is_empty = True
    try:
        for draft in _drafts(read_lines(stream, options.encoding), name, options):
            is_empty = False
            yield _finish(draft, name, customers)
    except InputError as error:
        yield BadRecord(name, str(error))
    except UnicodeError:
        yield BadRecord(name, NOT_TEXT)
    except RecursionError:
        yield BadRecord(name, TOO_DEEP)
    else:
        if is_empty:
            yield BadRecord(name, "the file holds no messages")


def _finish(draft: Draft, file: str, customers: Customers) -> Entry | BadRecord:
    with draft.reading():
        if not draft.fault:
            customers.complete(draft, file)
            return Entry(draft.place, draft.conversation())
    assert draft.fault
    return draft.fault


def _drafts(lines: Iterator[Line], name: str, options: ReadOptions) -> Iterator[Draft]:
    lines = dropwhile(lambda line: not line[1].strip(), lines)
    seen = list(bounded(islice(lines, _HEAD_LINES)))
    if not seen:
        return
    if seen[0][1].startswith("```"):
        raise InputError("the file starts with a Markdown code fence; delete the ``` lines around it")
    head = [text for _, text in seen if text.strip()] + ([""] if len(seen) < _HEAD_LINES else [])
    everything = chain(seen, lines)
    if documents.is_json_lines(head):
        yield from documents.read_json_lines(everything, name, options)
    elif documents.starts_json(head[0]):
        yield from documents.read_document(everything, name, options)
    elif head[0].count("\0") > 2:
        raise InputError("not UTF-8 text; unpack it or save it as CSV, or pass --encoding, such as utf-16")
    else:
        yield from _read_text(seen, bounded(everything), name, options)


def _read_text(seen: list[Line], lines: Iterator[Line], name: str, options: ReadOptions) -> Iterator[Draft]:
    for number, text in seen:
        if labels.is_turn(text, options) and not name.lower().endswith((".csv", ".tsv")):
            break
        if separator := sheets.separator_of(text, rows.headings(options)):
            yield from _read_sheet((line for line in lines if line[0] >= number), separator, name, options)
            return
    drafts = list(labelled.read(lines, name, options))
    if not drafts:
        raise InputError(_UNKNOWN)
    yield from drafts


def _read_sheet(lines: Iterator[Line], separator: str, name: str, options: ReadOptions) -> Iterator[Draft]:
    table = sheets.rows(lines, separator)
    _, headings = next(table)
    named = [heading for heading in headings if heading]
    if len(set(named)) < len(named):
        raise InputError("two columns have the same heading; rename one")
    width = len(headings) - next(n for n, heading in enumerate(reversed(headings)) if heading)
    records: list[rows.Row] = []
    for number, cells in table:
        if cells != headings:  # files joined with `cat` repeat them
            fits = len(cells) >= width and not any(cells[width:])
            records.append((f"{name}:{number}", dict(zip(headings, cells, strict=False)) if fits else None))
    if activities.is_dataverse_row(headings):
        yield from activities.read_dataverse(((p, cells or {"content": ""}) for p, cells in records), options)
    else:
        yield from rows.read(records, options)
