"""Opens files, folders, archives and standard input."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from regulars.errors import InputError
from regulars.transcripts import archives, contents, workbooks
from regulars.transcripts.customers import Customers
from regulars.transcripts.drafts import NOT_TEXT, TOO_DEEP, Draft
from regulars.transcripts.entries import BadRecord, Entry
from regulars.transcripts.lines import first_bytes, read_lines
from regulars.transcripts.options import ReadOptions

SUFFIXES = (
    ".jsonl", ".ndjson", ".json", ".transcript", ".vcon", ".csv", ".tsv", ".xlsx", ".txt", ".srt", ".vtt",
    ".gz", ".zip",
)  # fmt: skip
"""The files that are read in a folder or an archive."""

_MAX_NESTING = 3

_Found = Iterator[Entry | BadRecord]
OnUnread = Callable[[str], object]


def read_paths(
    paths: Iterable[str | Path], options: ReadOptions | None = None, *, on_unread: OnUnread | None = None
) -> Iterator[Entry | BadRecord]:
    """Read files, folders and `-` for standard input. A bad record or file never stops the rest.

    `on_unread` gets the place of each file of another kind in a folder or archive, such as a recording, and
    of each sheet that is no table of messages.
    JSON Lines is read a line at a time. Only a fault in `options.customers` raises, before anything is read.
    """
    reader = _Reader(options or ReadOptions(), on_unread)
    for path in map(Path, paths):
        yield from (
            reader.read_file(sys.stdin.buffer, "<stdin>") if str(path) == "-" else reader.read_path(path)
        )


def read_bytes(
    data: bytes, name: str, options: ReadOptions | None = None, *, on_unread: OnUnread | None = None
) -> Iterator[Entry | BadRecord]:
    """Read an upload, as `read_paths` would a file of that name."""
    return _Reader(options or ReadOptions(), on_unread).read_file(io.BytesIO(data), name)


class _Reader:
    def __init__(self, options: ReadOptions, on_unread: OnUnread | None) -> None:
        self._options = options
        self._customers = Customers(options)
        self._on_unread = on_unread or (lambda place: None)

    def read_path(self, path: Path) -> _Found:
        failures: list[OSError] = []
        is_folder = os.path.isdir(path)  # noqa: PTH112 (this one never raises)
        files = [path]
        if is_folder:
            files = [file for file in _files_in(path, failures) if self._is_wanted(_printable(file))]
        for file in files:
            try:
                with file.open("rb") as stream:
                    yield from self.read_file(stream, _printable(file))
            except OSError as error:
                yield BadRecord(_printable(file), f"cannot be read: {error.strerror}")
        for failure in failures:
            yield BadRecord(_printable(failure.filename), f"cannot be read: {failure.strerror}")
        if not files and not failures:
            yield BadRecord(_printable(path), f"the folder has no file ending in {', '.join(SUFFIXES)}")

    def read_file(
        self, stream: IO[bytes], name: str, unpacker: archives.Unpacker | None = None, depth: int = 0
    ) -> _Found:
        is_empty = True
        try:
            for found in self._read_content(stream, name, unpacker, depth):
                is_empty = False
                yield found
        except InputError as error:
            yield BadRecord(name, str(error))
        except UnicodeError:
            yield BadRecord(name, NOT_TEXT)
        except RecursionError:
            yield BadRecord(name, TOO_DEEP)
        else:
            if is_empty:
                yield BadRecord(name, "the file holds no messages")

    def _read_content(
        self, stream: IO[bytes], name: str, unpacker: archives.Unpacker | None, depth: int
    ) -> _Found:
        if not first_bytes(stream).startswith((archives.GZIP, archives.ZIP)):
            drafts = contents.read_text(read_lines(stream, self._options.encoding), name, self._options)
            yield from (self._finish(draft, name) for draft in drafts)
            return
        if depth == _MAX_NESTING:
            raise InputError(f"archives are nested over {_MAX_NESTING} deep; unpack them first")
        data = stream.read(archives.MAX_BYTES + 1)
        unpacker = unpacker or archives.Unpacker(len(data))
        if data.startswith(archives.GZIP):
            yield from self.read_file(io.BytesIO(unpacker.gunzip(data)), name, unpacker, depth + 1)
            return
        archive = unpacker.open_zip(data)
        if workbooks.MARK in archive.namelist():
            yield from self._read_workbook(unpacker.repack(archive), name)
            return
        if "[Content_Types].xml" in archive.namelist():
            raise InputError("an Office document is read only if it is .xlsx; save it as text")
        files = [each for each in archive.infolist() if not (each.is_dir() or _is_hidden(each.filename))]
        members = [each for each in files if self._is_wanted(f"{name}/{each.filename}")]
        for member, content in zip(members, unpacker.read(archive, members), strict=True):
            yield from self.read_file(io.BytesIO(content), f"{name}/{member.filename}", unpacker, depth + 1)

    def _read_workbook(self, data: bytes, name: str) -> _Found:
        sheets = {number: sheet for number, sheet in enumerate(workbooks.sheets(data), 1) if sheet}
        tables = {number: contents.headed_rows(sheet, self._options) for number, sheet in sheets.items()}
        if sheets and not any(tables.values()):
            raise InputError("no sheet has the usual headings; pass --column text=NAME --column role=NAME")
        for number, table in tables.items():
            place = f"{name}, sheet {number}"
            if not table:
                self._on_unread(place)
                continue
            try:
                drafts = contents.read_table(iter(table), place, self._options)
                yield from (self._finish(draft, name) for draft in drafts)
            except InputError as error:
                yield BadRecord(place, str(error))

    def _is_wanted(self, place: str) -> bool:
        if not (is_wanted := place.lower().endswith(SUFFIXES)):
            self._on_unread(place)
        return is_wanted

    def _finish(self, draft: Draft, file: str) -> Entry | BadRecord:
        with draft.reading():
            if not draft.fault:
                self._customers.complete(draft, file)
                return Entry(draft.place, draft.conversation())
        assert draft.fault
        return draft.fault


def _files_in(folder: Path, failures: list[OSError]) -> list[Path]:
    files: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=failures.append):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        files += (Path(parent, name) for name in names if not _is_hidden(name))
    return sorted(files)


def _is_hidden(path: str) -> bool:
    """Excel marks the lock of an open workbook with `~$`, and macOS adds a folder to each archive."""
    return any(
        part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in PurePosixPath(path).parts
    )


def _printable(path: str | Path) -> str:
    return os.fsencode(path).decode(errors="replace")
