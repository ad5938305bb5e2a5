"""A store on PostgreSQL, shared by any number of machines. Its SQL is in postgres.sql."""

import asyncio
import re
import time
from collections.abc import Iterable, Sequence
from importlib.resources import files
from typing import Any

import asyncpg
import msgspec

from regulars.clock import Clock
from regulars.errors import ConfigError, StorageError
from regulars.storage import rules
from regulars.storage.contract import Change, Document, Lease, Put, Storage

_NAME = "the PostgreSQL database"
_CONNECTIONS = 10
_CONNECT_SECONDS = 10.0
_STATEMENT_SECONDS = 30.0

_SQL: dict[str, str] = dict(
    re.findall(
        r"(?ms)^-- name: (\w+)\n(.*?)(?=^-- name: |\Z)", (files(__package__) / "postgres.sql").read_text()
    )
)

_FAILURES = (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError, OSError)
_CAUSES = {  # by SQLSTATE, or its class
    "08": "is unreachable",
    "25006": "is read-only",
    "28": "refused the user name or password",
    "3D000": "does not exist: create it first",
    "3F000": "lacks the schema that search_path names: create it first",
    "42501": "denies this user a privilege that it needs",
    "42704": "does not know a setting that the URL names",
    "42": "holds regulars_ tables that were altered, or that another program made",
    "53100": "cannot grow: the disk is full",
    "53": "is out of connections or memory",
    "55P03": "is busy: another program holds a lock",
    "57014": "is busy: a statement timed out",
    "57": "is starting or shutting down",
    "XX": "is damaged",
}


class PostgresStorage(Storage):
    """Keeps its own few connections, as asyncpg's pool spends about a round trip on lending one."""

    atomic = True

    def __init__(self, url: str, *, clock: Clock = time.time) -> None:
        super().__init__(clock=clock)
        self._url = url
        self._idle: list[asyncpg.Connection[Any]] = []
        self._slots = asyncio.Semaphore(_CONNECTIONS)
        self._is_open = False

    async def open(self) -> None:
        self._is_open = True
        await self._fetch("format")

    async def close(self) -> None:
        self._is_open = False
        self._drop_idle()

    async def read(self, keys: Sequence[str]) -> dict[str, Document]:
        rules.check_keys(keys)
        return _documents(await self._fetch("read", keys, self.clock()))

    async def read_related(self, keys: Sequence[str]) -> dict[str, Document]:
        rules.check_keys(keys)
        return _documents(await self._fetch("read_related", keys, self.clock()))

    async def commit(self, changes: Sequence[Change]) -> list[str]:
        rules.check_changes(changes)
        versions = rules.new_versions(changes)
        if changes and not await self._value("commit", self.clock(), *_columns(changes, versions)):
            raise rules.changed()
        return versions

    async def page(
        self, prefix: str, *, cursor: str | None = None, limit: int = 100
    ) -> tuple[Sequence[Document], str | None]:
        rules.check_listing(prefix, limit)
        rows = await self._fetch("page", *rules.key_range(prefix, cursor), self.clock(), limit)
        return list(_documents(rows).values()), rows[-1]["key"] if len(rows) == limit else None

    async def due(self, prefix: str, *, limit: int = 100) -> Sequence[Document]:
        rules.check_listing(prefix, limit)
        query = "due_on_shelf" if rules.on_one_shelf(prefix) else "due_anywhere"
        rows = await self._fetch(query, rules.shelf(prefix), prefix, self.clock(), limit)
        return list(_documents(rows).values())

    async def purge(self) -> int:
        await self._fetch("purge_leases", rules.LEASE_GRACE)
        now, total = self.clock(), 0
        while count := await self._value("purge", now):
            total += count
        return total

    async def acquire(self, keys: Sequence[str], seconds: float) -> Lease | None:
        rules.check_keys(keys)
        token = rules.new_token()
        rows = await self._fetch("acquire", sorted(set(keys)), token, seconds, self.clock())
        return Lease(token, tuple(keys), _documents(rows[1:])) if rows else None

    async def renew(self, lease: Lease, seconds: float) -> None:
        keys = sorted(set(lease.keys))
        if await self._value("renew", keys, lease.token, seconds) < len(keys):
            raise rules.replaced()

    async def release(self, lease: Lease, changes: Sequence[Change] = ()) -> None:
        await rules.check_release(self, lease, changes)
        keys = sorted(set(lease.keys))
        if not changes:
            await self._fetch("free", keys, lease.token)
            return
        columns = _columns(changes, rules.new_versions(changes))
        applied = await self._value("release", keys, lease.token, self.clock(), *columns)
        if not applied:
            raise rules.replaced() if applied is None else rules.changed()

    async def _value(self, query: str, *values: object) -> Any:
        return (await self._fetch(query, *values))[0][0]

    async def _fetch(self, query: str, *values: object) -> list[Any]:
        if not self._is_open:
            raise StorageError(f"{_NAME} is not open: use the storage with `async with`")
        async with self._slots:
            while self._idle and self._idle[-1].is_closed():
                self._idle.pop()
            connection = None
            try:
                connection = self._idle.pop() if self._idle else await self._connect()
                rows = await connection.fetch(_SQL[query], *values)
                if self._is_open:
                    self._idle.append(connection)
                    connection = None
                return rows
            except _FAILURES as error:
                self._drop_idle()  # after a restart or a failover, the others are no better
                raise _explain(error) from None
            finally:
                if connection:  # it failed or was cancelled in mid-statement, so it is never used again
                    connection.terminate()

    async def _connect(self) -> "asyncpg.Connection[Any]":
        try:
            connection: asyncpg.Connection[Any] = await asyncpg.connect(
                self._url,
                timeout=_CONNECT_SECONDS,
                command_timeout=_STATEMENT_SECONDS,
                max_cached_statement_lifetime=0,
            )
        except (ValueError, IndexError, OverflowError):  # the message can quote the password
            raise ConfigError(
                "storage: the PostgreSQL URL is malformed; percent-encode any @ : / ? # in its password"
            ) from None
        try:
            await _prepare(connection, may_create=self.may_create)
        except BaseException:
            connection.terminate()
            raise
        return connection

    def _drop_idle(self) -> None:
        while self._idle:
            self._idle.pop().terminate()


async def _prepare(connection: "asyncpg.Connection[Any]", *, may_create: bool) -> None:
    if connection.get_settings().server_encoding not in ("UTF8", "SQL_ASCII"):
        raise StorageError(f"{_NAME} cannot hold every key: create it with ENCODING 'UTF8'")
    await connection.execute(_SQL["session"])
    if not await connection.fetchval(_SQL["is_set_up"]):
        if not may_create:
            raise rules.missing("the PostgreSQL store")
        await connection.execute(_SQL["lock_setup"])
        if not await connection.fetchval(_SQL["is_set_up"]):
            await connection.execute(_SQL["schema"])  # one transaction
        await connection.execute(_SQL["unlock_setup"])
    found = await connection.fetchval(_SQL["format"])
    if not isinstance(found, int):
        raise StorageError(f"{_NAME} {_CAUSES['42']}")
    rules.check_format(found, _NAME)


def _explain(error: Exception) -> StorageError:
    """Name the cause in our own words: the server's can quote a key, and the client's a password."""
    if isinstance(error, TimeoutError):
        return StorageError(f"{_NAME} did not answer in time")
    state = getattr(error, "sqlstate", None) or "08"
    cause = _CAUSES.get(state) or _CAUSES.get(state[:2], "refused a statement")
    return StorageError(f"{_NAME} {cause} ({type(error).__name__})")


def _documents(rows: Iterable[Any]) -> dict[str, Document]:
    return {
        key: Document(key, body, version, expires_at, due_at, tuple(related or ()))
        for key, body, version, expires_at, due_at, related in rows
    }


def _columns(changes: Sequence[Change], versions: Sequence[str]) -> Iterable[Sequence[object]]:
    """The arrays that `regulars_commit` takes, in key order."""
    return zip(*sorted(map(_row, changes, versions)), strict=True)


def _row(change: Change, version: str) -> tuple[Any, ...]:
    if not isinstance(change, Put):
        return change.key, change.expect, None, version, None, None, None, None
    related = msgspec.json.encode(change.related).decode() if change.related else None
    shelf = None if change.due_at is None else rules.shelf(change.key)
    return change.key, change.expect, change.body, version, change.expires_at, change.due_at, related, shelf
