"""The default store: one SQLite file, shared safely by the processes of one machine."""

import functools
import time
from collections.abc import Sequence
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from regulars.clock import Clock
from regulars.errors import StorageError
from regulars.storage import rules
from regulars.storage import sqlite_sql as sql
from regulars.storage.contract import ABSENT, Change, Document, Lease, Put, Storage
from regulars.storage.sqlite_file import SqliteFile

_PURGE_BATCH = 500


class SqliteStorage(Storage):
    atomic = True

    def __init__(self, path: Path, *, clock: Clock = time.time) -> None:
        super().__init__(clock=clock)
        self._path = path
        self._file = SqliteFile(path, self._prepare)

    async def open(self) -> None:
        if not (self.may_create or self._path.exists()):
            raise rules.missing(str(self._path))
        await self._file.open()

    async def close(self) -> None:
        await self._file.close()

    async def read(self, keys: Sequence[str]) -> dict[str, Document]:
        rules.check_keys(keys)
        return await self._file.read(lambda db: _read(db, keys, self.clock()))

    async def read_related(self, keys: Sequence[str]) -> dict[str, Document]:
        rules.check_keys(keys)
        return await self._file.read(lambda db: _read_related(db, keys, self.clock()))

    async def commit(self, changes: Sequence[Change]) -> list[str]:
        rules.check_changes(changes)
        if not changes:
            return []
        return await self._file.write(lambda db: _apply(db, changes, self.clock()), _size(changes))

    async def page(
        self, prefix: str, *, cursor: str | None = None, limit: int = 100
    ) -> tuple[Sequence[Document], str | None]:
        rules.check_listing(prefix, limit)
        values = (*rules.key_range(prefix, cursor), self.clock(), limit)
        documents = await self._file.read(lambda db: list(map(_document, db.execute(sql.PAGE, values))))
        return documents, documents[-1].key if len(documents) == limit else None

    async def due(self, prefix: str, *, limit: int = 100) -> Sequence[Document]:
        rules.check_listing(prefix, limit)
        now = self.clock()
        query = sql.DUE_ON_SHELF if rules.on_one_shelf(prefix) else sql.DUE_ANYWHERE
        values = (rules.shelf(prefix), now, *rules.key_range(prefix), now, limit)
        return await self._file.read(lambda db: list(map(_document, db.execute(query, values))))

    async def purge(self) -> int:
        now = self.clock()

        def purge_some(db: Connection) -> int:
            db.execute(sql.PURGE_LEASES, (time.time() - rules.LEASE_GRACE,))
            return db.execute(sql.PURGE, (now, _PURGE_BATCH)).rowcount

        total = 0
        while count := await self._file.write(purge_some):
            total += count
            await self._file.wipe_log()
        await self._file.wipe_log()
        return total

    async def acquire(self, keys: Sequence[str], seconds: float) -> Lease | None:
        rules.check_keys(keys)

        def take(db: Connection) -> Lease | None:
            now, token = time.time(), rules.new_token()
            if db.execute(_each(sql.TAKEN, len(keys)), (now, *keys)).fetchall():
                return None
            db.executemany(sql.TAKE, [(k, token, now + seconds) for k in keys])
            return Lease(token, tuple(keys), _read(db, keys, self.clock()))

        return await self._file.write_quickly(take)

    async def renew(self, lease: Lease, seconds: float) -> None:
        extend = _each(sql.RENEW, len(lease.keys))
        count = await self._file.write_quickly(
            lambda db: db.execute(extend, (time.time() + seconds, lease.token, *lease.keys)).rowcount
        )
        if count < len(set(lease.keys)):
            raise rules.replaced()

    async def release(self, lease: Lease, changes: Sequence[Change] = ()) -> None:
        await rules.check_release(self, lease, changes)

        def free(db: Connection) -> bool:
            delete = _each(sql.FREE, len(lease.keys))
            return db.execute(delete, (lease.token, *lease.keys)).rowcount == len(set(lease.keys))

        def free_and_apply(db: Connection) -> None:
            if not free(db):
                raise rules.replaced()
            _apply(db, changes, self.clock())

        if changes:
            await self._file.write(free_and_apply, _size(changes))
        else:
            await self._file.write_quickly(free)

    def _prepare(self, db: Connection) -> None:
        application, found_format, tables = db.execute(sql.IDENTIFY).fetchone()
        if application != sql.APPLICATION_ID and (application or tables):
            raise StorageError(f"{self._file.name} belongs to another program: name a new file")
        if application:
            rules.check_format(found_format, self._file.name)
        db.execute("PRAGMA journal_mode = WAL").fetchall()
        if not application:
            db.executescript(sql.SCHEMA)


@functools.lru_cache(64)
def _each(statement: str, keys: int) -> str:
    return statement.format(keys=", ".join("?" * keys))


def _size(changes: Sequence[Change]) -> int:
    return sum(len(change.body) for change in changes if isinstance(change, Put)) + 4_096 * len(changes)


def _document(row: Any) -> Document:
    key, body, version, expires_at, due_at, related = row
    return Document(
        key, body, version, expires_at, due_at, tuple(related.decode().split("\0")) if related else ()
    )


def _read(db: Connection, keys: Sequence[str], now: float) -> dict[str, Document]:
    return {row[0]: _document(row) for row in db.execute(_each(sql.READ, len(keys)), (now, *keys))}


def _read_related(db: Connection, keys: Sequence[str], now: float) -> dict[str, Document]:
    documents = found = _read(db, keys, now)
    while wanted := [key for document in found.values() for key in document.related if key not in documents]:
        found = _read(db, wanted, now)
        documents = documents | found
    return documents


def _apply(db: Connection, changes: Sequence[Change], now: float) -> list[str]:
    """Check every version before the first write, so that a conflict leaves nothing to undo."""
    for change in changes:
        if change.expect is not None:
            found = db.execute(sql.VERSION, (change.key, now)).fetchone()
            if change.expect != (found[0] if found else ABSENT):
                raise rules.changed()
    versions = rules.new_versions(changes)
    for change, version in zip(changes, versions, strict=True):
        if isinstance(change, Put):
            _put(db, change, version)
        else:
            db.execute(sql.DELETE, (change.key,))
    return versions


def _put(db: Connection, put: Put, version: str) -> None:
    size = len(put.body)
    step = max(64, 1 << size.bit_length() >> 3)
    least = (size // step + 1) * step  # at most a quarter more, so that a body can grow in its slot
    fitting = (least, 2 * least)
    if found := (
        db.execute(sql.OWN_SLOT, (put.key, *fitting)).fetchone()
        or db.execute(sql.FREE_SLOT, fitting).fetchone()
    ):
        slot, capacity = found
        db.execute(sql.FILL_SLOT, (put.body.ljust(capacity, b"\0"), slot))
    else:
        slot, capacity = db.execute(sql.ADD_SLOT, (put.body.ljust(least, b"\0"),)).lastrowid, least
    shelf = None if put.due_at is None else rules.shelf(put.key)
    related = "\0".join(put.related).encode() or None
    db.execute(sql.PUT, (put.key, version, put.expires_at, put.due_at, slot, capacity, size, shelf, related))
