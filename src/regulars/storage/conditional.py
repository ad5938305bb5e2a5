"""The contract, built on a service that offers only conditional writes to one record at a time.

A lease is a label on the record that it guards. Taking it changes the record's ETag, which fences out the
last holder, and the write that saves a turn also frees it: a turn is three round trips. An absent key is
held by an empty record, which goes when the lease does.
"""

import asyncio
import contextlib
import time
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from regulars.errors import ConflictError, StorageError
from regulars.storage import rules
from regulars.storage.contract import ABSENT, Change, Document, Lease, Put, Storage

T = TypeVar("T")

_SAVE_SECONDS = 2.0  # a lease with less left than this is renewed before its changes are written


class Record(Struct, frozen=True):
    """What the service holds for a key: a document, which may have expired, a lease, both or neither."""

    key: str
    etag: str | None = None
    document: Document | None = None
    holder: str | None = None
    until: float = 0.0

    @property
    def is_empty(self) -> bool:
        return self.document is None and self.holder is None


class _Lease(Lease):
    records: list[Record]
    """As last seen, so that the next write needs no read first."""


class ConditionalStorage(Storage):
    atomic = False

    @abstractmethod
    async def _load(self, key: str) -> Record: ...

    @abstractmethod
    async def _save(self, old: Record, new: Record) -> Record | None:
        """Make `old` into `new`, deleting it if that is empty, or return None if it has changed."""

    async def read(self, keys: Sequence[str]) -> dict[str, Document]:
        rules.check_keys(keys)
        return self._live(await self._load_all(keys))

    async def commit(self, changes: Sequence[Change]) -> list[str]:
        rules.check_changes(changes)
        versions = rules.new_versions(changes)
        records = await self._load_all(change.key for change in changes)
        for record, change, version in zip(records, changes, versions, strict=True):
            await self._update(record, partial(self._changed, change, version))
        return versions

    async def acquire(self, keys: Sequence[str], seconds: float) -> Lease | None:
        rules.check_keys(keys)
        lease = _Lease(rules.new_token(), tuple(keys), {}, await self._load_all(keys))

        def take(record: Record) -> Record:
            if record.holder != lease.token and record.until > time.time():
                raise rules.replaced()
            return replace(record, holder=lease.token, until=time.time() + seconds)

        if any(record.until > time.time() for record in lease.records):
            return None
        try:
            await self._update_leased(lease, take)
        except ConflictError:
            await self.release(lease)
            return None
        lease.documents = self._live(lease.records)
        return lease

    async def renew(self, lease: Lease, seconds: float) -> None:
        def extend(record: Record) -> Record:
            return replace(_held(record, lease), until=time.time() + seconds)

        await self._update_leased(_ours(lease), extend)

    async def release(self, lease: Lease, changes: Sequence[Change] = ()) -> None:
        await rules.check_release(self, lease, changes)
        saving = asyncio.create_task(self._release(_ours(lease), changes))
        try:
            await asyncio.shield(saving)
        except asyncio.CancelledError:  # stopping now would leave only some of the keys written
            with contextlib.suppress(StorageError):
                await asyncio.shield(saving)
            raise

    async def _release(self, lease: _Lease, changes: Sequence[Change]) -> None:
        pending = {change.key: (change, rules.new_token()) for change in changes}

        def finish(record: Record) -> Record:
            if record.key not in pending:
                return _freed(record) if record.holder == lease.token else record
            change, version = pending[record.key]
            if record.document and record.document.version == version:
                return record  # the write landed, and only its answer was lost
            return _freed(self._changed(change, version, _held(record, lease)))

        try:
            if changes:
                await self._confirm(lease, changes)
            await self._update_leased(lease, finish)
        except ConflictError:
            with contextlib.suppress(StorageError):
                await self.release(lease)
            raise

    async def _confirm(self, lease: _Lease, changes: Sequence[Change]) -> None:
        """The keys are written side by side, so refuse beforehand what would fail on only some of them."""
        expected = {change.key: change.expect for change in changes}

        def is_as_expected(record: Record) -> bool:
            return expected.get(record.key) in (None, self._version(record))

        soon = time.time() + _SAVE_SECONDS
        if not all(record.until > soon and is_as_expected(record) for record in lease.records):
            await self.renew(lease, 2 * _SAVE_SECONDS)  # which also brings the records up to date
            if not all(map(is_as_expected, lease.records)):
                raise rules.changed()

    async def _sweep(self, record: Record) -> bool:
        """Drop what has run out in a record, and say whether that included its document."""
        dropped = False

        def sweep(record: Record) -> Record:
            nonlocal dropped
            dropped = record.document is not None and self._version(record) == ABSENT
            if dropped:
                record = replace(record, document=None)
            return _freed(record) if record.until < time.time() - rules.LEASE_GRACE else record

        await self._update(record, sweep)
        return dropped

    async def _update(self, record: Record, edit: Callable[[Record], Record]) -> Record:
        """Save an edit. If another write got in first, edit what that left."""
        while (edited := edit(record)) != record:
            if saved := await self._save(record, edited):
                return saved
            record = await self._load(record.key)
        return record

    async def _update_leased(self, lease: _Lease, edit: Callable[[Record], Record]) -> None:
        async def update(index: int) -> None:
            lease.records[index] = await self._update(lease.records[index], edit)

        await together(map(update, range(len(lease.records))))

    async def _load_all(self, keys: Iterable[str]) -> list[Record]:
        return await together(map(self._load, dict.fromkeys(keys)))

    def _changed(self, change: Change, version: str, record: Record) -> Record:
        if record.document and record.document.version == version:
            return record  # the write landed, and only its answer was lost
        if change.expect not in (None, self._version(record)):
            raise rules.changed()
        return replace(record, document=rules.stored(change, version) if isinstance(change, Put) else None)

    def _version(self, record: Record) -> str:
        document = record.document
        return document.version if document and rules.is_live(document, self.clock()) else ABSENT

    def _live(self, records: Iterable[Record]) -> dict[str, Document]:
        now = self.clock()
        return {r.key: r.document for r in records if r.document and rules.is_live(r.document, now)}


async def together(steps: Iterable[Awaitable[T]]) -> list[T]:
    """Run steps side by side, and let all of them end before raising the first failure."""
    results = []
    for result in await asyncio.gather(*steps, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


def _ours(lease: Lease) -> _Lease:
    if not isinstance(lease, _Lease):
        raise TypeError("this lease is not one that this store granted")
    return lease


def _held(record: Record, lease: Lease) -> Record:
    if record.holder != lease.token:
        raise rules.replaced()
    return record


def _freed(record: Record) -> Record:
    return replace(record, holder=None, until=0.0)
