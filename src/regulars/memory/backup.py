"""A backup of a running store, and a restore that keeps the store's later erasures and opt-outs.

A backup is gzipped JSON Lines, the same for every back end: a header, a line for each document, and a count.
"""

import gzip
import itertools
import os
import re
import tempfile
import zlib
from collections.abc import AsyncIterator, Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

import msgspec
from msgspec import Struct

from regulars.errors import InputError, StorageError
from regulars.memory.customers.identity import channel_key, forms
from regulars.memory.customers.records import ChannelRecord, ContactRecord, Record, shape_of
from regulars.memory.documents import decode
from regulars.memory.keyspace import FORMAT, Keyspace, Manifest
from regulars.memory.promises.reminders import Reminder
from regulars.memory.queue.duplicates import Seen
from regulars.memory.queue.transcript import Page, Transcript
from regulars.schema import Agent
from regulars.storage.contract import Change, Delete, Document, Put, Storage

_BATCH = 100
_STAGES: dict[str | None, int] = {"customers": 0, "queue": 1}
_MEMORY_KEY = re.compile(r"memory/[^/]+/([a-z]+)")
_USER_STATE = re.compile(r"state/([^/]+)/([^/]+)/users/([^/]+)/")


class _Header(Struct, tag="regulars backup"):
    format: int
    at: float


class _Saved(Struct, tag="document"):
    document: Document


class _End(Struct, tag="end"):
    documents: int


_read_line = msgspec.json.Decoder(_Header | _Saved | _End).decode


async def back_up(storage: Storage, file: Path) -> int:
    """Write every document to a file that only its owner can read, and count them."""
    if file.exists():
        try:
            _header(file)
        except InputError:
            raise InputError(f"{file} exists and is no backup, so it was left as it is") from None
    count = 0
    try:
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".backup-") as folder:
            (draft := Path(folder, "backup")).touch(mode=0o600)
            with draft.open("wb") as raw:
                with gzip.open(raw, "wb", compresslevel=3) as stream:
                    stream.write(msgspec.json.encode(_Header(FORMAT, storage.clock())) + b"\n")
                    async for document in _documents_of(storage):
                        stream.write(msgspec.json.encode(_Saved(document)) + b"\n")
                        count += 1
                    stream.write(msgspec.json.encode(_End(count)) + b"\n")
                raw.flush()
                os.fsync(raw.fileno())
            draft.replace(file)
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror}") from None
    return count


async def _documents_of(storage: Storage) -> AsyncIterator[Document]:
    """A record that waits for a transcript is read last, or an extraction in between would be in neither."""
    waiting = []
    async for document in storage.scan(""):
        if _kind(document.key) == "customers" and _record(document).pending:
            waiting.append(document.key)
        else:
            yield document
    for start in range(0, len(waiting), _BATCH):
        for document in (await storage.read(waiting[start : start + _BATCH])).values():
            yield document


class Restore:
    """Replaces what a store holds with a backup. Nothing else may write meanwhile. It is safe to repeat.

    A customer whose record shows an erasure, an unlink or an opt-out that the backup lacks stays as they
    are now. So does each agent's switch.
    """

    def __init__(self, file: Path) -> None:
        """Read the file through, and raise `InputError` unless it is a whole backup."""
        self.kept: set[str] = set()
        """The keys of the records that stayed as they were."""
        self._file, self._at = file, _header(file).at
        self._keep: tuple[str, ...] = ()
        self._secrets = {d.key: decode(d, Manifest).secret for d in _read(file) if _kind(d.key) == "manifest"}
        self._erased_state: set[str] = set()
        self._skipped_transcripts: set[str] = set()

    async def into(self, storage: Storage, keep: tuple[str, ...] = ()) -> int:
        """Restore all but the keys that start with one of `keep`, and count the documents written."""
        self._keep = keep
        await self._check_secrets(storage)
        await self._clear(storage)
        count = 0
        # Records decide which transcripts come back, and transcripts which of their pages.
        for stage in (0, 1, 2):
            documents = (d for d in _read(self._file) if _STAGES.get(_kind(d.key), 2) == stage)
            while batch := list(itertools.islice(documents, _BATCH)):
                current = await storage.read(
                    [key for document in batch for key in self._to_compare(storage, document)]
                )
                puts = [
                    Put(d.key, d.body, None, d.expires_at, d.due_at, d.related)
                    for d in batch
                    if self._comes_back(storage, d, current)
                ]
                count += len(await storage.commit(puts))
        await storage.purge()
        return count

    async def _check_secrets(self, storage: Storage) -> None:
        """Each store digests identities with its own secret, so another's erasures match nobody here."""
        for key, manifest in (await storage.read(list(self._secrets))).items():
            if decode(manifest, Manifest).secret != self._secrets[key]:
                async for _ in storage.scan(key.removesuffix("manifest") + "customers/"):
                    raise StorageError(
                        "nothing was restored: the store holds customers of its own and is not the one that "
                        "was backed up; restore into an empty store, and repeat its erasures and opt-outs"
                    )

    async def _clear(self, storage: Storage) -> None:
        cursor = None
        while True:
            documents, cursor = await storage.page("", cursor=cursor)
            await storage.commit([change for document in documents if (change := self._clearing(document))])
            if cursor is None:
                return

    def _clearing(self, document: Document) -> Change | None:
        kind = _kind(document.key)
        if kind in ("manifest", "switch", "promises", "webhooks") or document.key.startswith(self._keep):
            return None
        if kind == "customers" and _erasures(_record(document)):
            return None
        if kind == "seen":  # it may be sent again, but keeps its date, by which an erasure refuses it
            seen = msgspec.structs.replace(decode(document, Seen), revision=-1)
            return Put(document.key, msgspec.json.encode(seen), None, document.expires_at)
        return Delete(document.key)

    def _to_compare(self, storage: Storage, document: Document) -> list[str]:
        if _kind(document.key) in ("customers", "switch"):
            return [document.key]
        return self._owners_of_state(storage, document.key)

    def _comes_back(self, storage: Storage, document: Document, current: dict[str, Document]) -> bool:
        key, kind = document.key, _kind(document.key)
        if key.startswith(self._keep) or (kind == "switch" and key in current):
            return False
        if kind == "customers" and key in current:
            then, now = _record(document), _record(current[key])
            if not _erasures(now) <= _erasures(then):
                self.kept.add(key)
                self._erased_state.update(then.state_prefixes if now.forgotten_at > then.forgotten_at else ())
            return key not in self.kept
        if kind == "queue":
            if (owner := decode(document, Transcript).owner) and self.kept.intersection(owner.keys):
                self._skipped_transcripts.add(key)
            return key not in self._skipped_transcripts
        if kind == "pages":
            return decode(document, Page).transcript not in self._skipped_transcripts
        if kind in ("promises", "webhooks"):
            return decode(document, Reminder).record not in self.kept
        if match := _USER_STATE.match(key):
            owners = [current[owner] for owner in self._owners_of_state(storage, key) if owner in current]
            return match[0] not in self._erased_state and not any(
                _record(owner).forgotten_at >= self._at for owner in owners
            )
        return True

    def _owners_of_state(self, storage: Storage, key: str) -> list[str]:
        """Return the keys that the record can have of the channel identity whose user state this is."""
        if not (match := _USER_STATE.match(key)):
            return []
        agent, channel, user = map(unquote, match.groups())
        manifest = f"memory/{match[1]}/manifest"
        if manifest not in self._secrets:
            return []
        space = Keyspace(Agent(agent), storage, self._secrets[manifest])
        return [channel_key(space, channel, form) for form in forms(channel, user)]


def _erasures(record: Record) -> set[object]:
    """Return a mark for each thing that has taken memory from a record, or kept it out."""
    marks: list[Iterable[object]] = [
        [("forgotten", record.forgotten_at)] * bool(record.forgotten_at),
        [msgspec.json.encode(record.opt_outs)] * bool(record.opt_outs),
        (visit.conversation for visits in record.parts.values() for visit in visits if visit.takes_out),
    ]
    if isinstance(record, ContactRecord):
        marks.append(record.unlinked_at.items())
    elif isinstance(record, ChannelRecord) and any(
        state := (record.shared, record.several_names, record.fresh_since)
    ):
        marks.append([state])
    return set(itertools.chain(*marks))


def _kind(key: str) -> str | None:
    return match[1] if (match := _MEMORY_KEY.match(key)) else None


def _record(document: Document) -> Record:
    return decode(document, shape_of(document.key))


def _header(file: Path) -> _Header:
    if not isinstance(header := next(_lines(file), None), _Header):
        raise InputError(f"{file} is not a backup")
    if header.format > FORMAT:
        raise InputError(f"{file} has format {header.format}, which needs a newer Regulars")
    return header


def _read(file: Path) -> Iterator[Document]:
    count, last = 0, None
    for last in _lines(file):
        if isinstance(last, _Saved):
            count += 1
            yield last.document
    if last != _End(count):
        raise InputError(f"{file} is cut short")


def _lines(file: Path) -> Iterator[_Header | _Saved | _End]:
    try:
        with gzip.open(file) as stream:
            yield from map(_read_line, stream)
    except (gzip.BadGzipFile, EOFError, zlib.error, msgspec.DecodeError):
        raise InputError(f"{file} is damaged, or is not a backup") from None
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
