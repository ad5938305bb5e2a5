"""Opens files, folders and standard input."""

import io
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from regulars.conversation import Conversation
from regulars.errors import InputError
from regulars.transcripts.entries import BadRecord, Entry
from regulars.transcripts.options import ReadOptions


def read_paths(
    paths: Iterable[str | Path], options: ReadOptions | None = None
) -> Iterator[Entry | BadRecord]:
    """Read files, folders and `-` for standard input. A bad record never stops the rest."""
    for path in map(Path, paths):
        if str(path) == "-":
            yield from _read(sys.stdin.buffer, "<stdin>", options or ReadOptions())
            continue
        for file in sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]:
            try:
                with file.open("rb") as stream:
                    yield from _read(stream, str(file), options or ReadOptions())
            except OSError as error:
                yield BadRecord(str(file), f"cannot be read: {error.strerror}")


def read_bytes(data: bytes, name: str, options: ReadOptions | None = None) -> Iterator[Entry | BadRecord]:
    """Read an upload. `name` only labels the places."""
    return _read(io.BytesIO(data), name, options or ReadOptions())


def _read(lines: Iterable[bytes], name: str, options: ReadOptions) -> Iterator[Entry | BadRecord]:
    given = msgspec.to_builtins(options)
    given["contactId"] = given.pop("contact_id")
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield Entry(
                    f"{name}:{number}", Conversation.from_dict(given | msgspec.json.decode(line, type=dict))
                )
            except (InputError, msgspec.DecodeError) as error:
                yield BadRecord(f"{name}:{number}", str(error))
