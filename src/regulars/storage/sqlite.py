"""The default store: one SQLite file, shared safely by the processes of one machine."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from regulars.clock import Clock
from regulars.errors import StorageError
from regulars.storage import rules
from regulars.storage.contract import ABSENT, FORMAT, Change, Document, Lease, Put, Storage
from regulars.storage.sqlite_file import SqliteFile

_APPLICATION_ID = int.from_bytes(b"RGLR")
_PURGE_BATCH = 500

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS documents (
    key TEXT NOT NULL PRIMARY KEY,
    version TEXT NOT NULL,
    expires_at REAL,
    due_at REAL,
    shelf TEXT,
    related BLOB,
    body BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS expiring ON documents (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS coming_due ON documents (shelf, due_at) WHERE due_at IS NOT NULL;
CREATE TABLE IF NOT EXISTS leases (key TEXT PRIMARY KEY, token TEXT NOT NULL, until REAL NOT NULL) WITHOUT ROWID;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_IDENTIFY = """
SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
FROM pragma_application_id, pragma_user_version
"""

_SELECT = "SELECT key, body, version, expires_at, due_at, related FROM documents"
_LIVE = "(expires_at IS NULL OR expires_at > ?)"
_UNDER = "key >= ? AND key < ?"
_PAGE = f"{_SELECT} WHERE {_UNDER} AND {_LIVE} ORDER BY key LIMIT ?"
_DUE = f"due_at <= ? AND {_UNDER} AND {_LIVE} ORDER BY due_at LIMIT ?"
_DUE_ON_SHELF = f"{_SELECT} INDEXED BY coming_due WHERE shelf = ? AND {_DUE}"
_DUE_ANYWHERE = f"{_SELECT} INDEXED BY coming_due WHERE shelf >= ? AND {_DUE}"
_VERSION = f"SELECT version FROM documents WHERE key = ? AND {_LIVE}"
_PUT = """
INSERT INTO documents VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
ON CONFLICT (key) DO UPDATE SET version = ?2, expires_at = ?3, due_at = ?4, shelf = ?5, related = ?6, body = ?7
"""
_DELETE = "DELETE FROM documents WHERE key = ?"
_PURGE = "DELETE FROM documents WHERE rowid IN (SELECT rowid FROM documents WHERE expires_at <= ? LIMIT ?)"


class SqliteStorage(Storage):
    atomic = True

    def __init__(self, path: Path, *, clock: Clock = time.time) -> None:
        super().__init__(clock=clock)
        self._file = SqliteFile(path, self._prepare)

    async def open(self) -> None:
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
        documents = await self._file.read(lambda db: _documents(db.execute(_PAGE, values)))
        return documents, documents[-1].key if len(documents) == limit else None

    async def due(self, prefix: str, *, limit: int = 100) -> Sequence[Document]:
        rules.check_listing(prefix, limit)
        now = self.clock()
        query = _DUE_ON_SHELF if rules.on_one_shelf(prefix) else _DUE_ANYWHERE
        values = (rules.shelf(prefix), now, *rules.key_range(prefix), now, limit)
        return await self._file.read(lambda db: _documents(db.execute(query, values)))

    async def purge(self) -> int:
        now = self.clock()

        def purge_some(db: Connection) -> int:
            db.execute("DELETE FROM leases WHERE until < ?", (time.time() - rules.LEASE_GRACE,))
            return db.execute(_PURGE, (now, _PURGE_BATCH)).rowcount

        total = 0
        while count := await self._file.write(purge_some):
            total += count
            await self._file.wipe_log()
        await self._file.wipe_log()
        return total

    async def acquire(self, keys: Sequence[str], seconds: float) -> Lease | None:
        rules.check_keys(keys)
        marks = _marks(keys)

        def take(db: Connection) -> Lease | None:
            now, token = time.time(), rules.new_token()
            if db.execute(
                f"SELECT 1 FROM leases WHERE key IN ({marks}) AND until > ?", (*keys, now)
            ).fetchall():
                return None
            db.executemany("REPLACE INTO leases VALUES (?, ?, ?)", [(k, token, now + seconds) for k in keys])
            return Lease(token, tuple(keys), _read(db, keys, self.clock()))

        return await self._file.write_quickly(take)

    async def renew(self, lease: Lease, seconds: float) -> None:
        extend = f"UPDATE leases SET until = ? WHERE token = ? AND key IN ({_marks(lease.keys)})"
        count = await self._file.write_quickly(
            lambda db: db.execute(extend, (time.time() + seconds, lease.token, *lease.keys)).rowcount
        )
        if count < len(set(lease.keys)):
            raise rules.replaced()

    async def release(self, lease: Lease, changes: Sequence[Change] = ()) -> None:
        await rules.check_release(self, lease, changes)

        def free(db: Connection) -> bool:
            delete = f"DELETE FROM leases WHERE token = ? AND key IN ({_marks(lease.keys)})"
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
        application, found_format, tables = db.execute(_IDENTIFY).fetchone()
        if application != _APPLICATION_ID and (application or tables):
            raise StorageError(f"{self._file.name} belongs to another program: name a new file")
        if application:
            rules.check_format(found_format, self._file.name)
        db.execute("PRAGMA journal_mode = WAL").fetchall()
        if not application:
            db.executescript(_SCHEMA)


def _marks(keys: Sequence[str]) -> str:
    return ("?," * len(keys))[:-1]


def _size(changes: Sequence[Change]) -> int:
    return sum(len(change.body) for change in changes if isinstance(change, Put)) + 4_096 * len(changes)


def _documents(rows: Iterable[Any]) -> list[Document]:
    return [
        Document(
            key, body, version, expires_at, due_at, tuple(related.decode().split("\0")) if related else ()
        )
        for key, body, version, expires_at, due_at, related in rows
    ]


def _read(db: Connection, keys: Sequence[str], now: float) -> dict[str, Document]:
    rows = db.execute(f"{_SELECT} WHERE key IN ({_marks(keys)}) AND {_LIVE}", (*keys, now))
    return {document.key: document for document in _documents(rows)}


def _read_related(db: Connection, keys: Sequence[str], now: float) -> dict[str, Document]:
    documents = _read(db, keys, now)
    asked = set(keys)
    while wanted := {key for document in documents.values() for key in document.related} - asked:
        asked |= wanted
        documents |= _read(db, list(wanted), now)
    return documents


def _apply(db: Connection, changes: Sequence[Change], now: float) -> list[str]:
    """Check every version before the first write, so that a conflict leaves nothing to undo."""
    for change in changes:
        if change.expect is not None:
            found = db.execute(_VERSION, (change.key, now)).fetchone()
            if change.expect != (found[0] if found else ABSENT):
                raise rules.changed()
    versions = rules.new_versions(changes)
    for change, version in zip(changes, versions, strict=True):
        if isinstance(change, Put):
            shelf = None if change.due_at is None else rules.shelf(change.key)
            related = "\0".join(change.related).encode() or None
            db.execute(
                _PUT, (change.key, version, change.expires_at, change.due_at, shelf, related, change.body)
            )
        else:
            db.execute(_DELETE, (change.key,))
    return versions
