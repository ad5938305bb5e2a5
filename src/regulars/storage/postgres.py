"""A store on PostgreSQL, shared by any number of machines. Its SQL is in postgres.sql."""

import asyncio
import re
import ssl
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
from regulars.storage.postgres_url import MALFORMED, Target, parse_url

_NAME = "the PostgreSQL database"
_CONNECTIONS = 10
_STATEMENT_SECONDS = 30.0

_SQL: dict[str, str] = dict(
    re.findall(
        r"(?ms)^-- name: (\w+)\n(.*?)(?=^-- name: |\Z)", (files(__package__) / "postgres.sql").read_text()
    )
)

_FAILURES = (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError, OSError)
_CAUSES = {  # by SQLSTATE, or its class
    "08": "is unreachable",
    "08P01": "has a pooler that refused the connection: check the database's name, the user and the password",
    "25006": "is read-only",
    "28": "refused the user name or password, or takes no such connection from this host",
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
    """Keeps its own few connections, as asyncpg's pool spends about a round trip on lending one.

    Behind a pooler, the next transaction may run on another session. So there it keeps no prepared
    statement, and makes its settings anew in each transaction, where they reach no other program.
    """

    atomic = True

    def __init__(self, url: str, *, clock: Clock = time.time) -> None:
        super().__init__(clock=clock)
        self._url = url
        self._idle: list[asyncpg.Connection[Any]] = []
        self._slots = asyncio.Semaphore(_CONNECTIONS)
        self._is_open = False
        self._target: Target | None = None
        self._is_pooled = False
        self._begin = _SQL["begin"]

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
                if self._is_pooled:
                    await connection.execute(self._begin)
                rows = await connection.fetch(_SQL[query], *values)
                if connection.is_in_transaction():
                    await connection.execute("COMMIT")
                if self._is_open:
                    self._idle.append(connection)
                    connection = None
                return rows
            except _FAILURES as error:
                self._drop_idle()  # after a restart or a failover, the others are no better
                raise _explain(error, self._target) from None
            finally:
                if connection:  # it failed or was cancelled in mid-statement, so it is never used again
                    connection.terminate()

    async def _connect(self) -> "asyncpg.Connection[Any]":
        was_pooled = self._is_pooled
        try:
            self._target = target = self._target or parse_url(self._url)
            connection: asyncpg.Connection[Any] = await asyncpg.connect(
                target.dsn,
                ssl=target.tls,
                timeout=target.connect_seconds,
                command_timeout=_STATEMENT_SECONDS,
                statement_cache_size=0 if was_pooled else 100,
                max_cached_statement_lifetime=0,
            )
        except ConfigError:
            raise
        except (ValueError, IndexError, OverflowError) as error:
            raise _explain_url(error) from None
        try:
            # A pooler gives its clients process ids of its own, so that it can route their cancellations.
            is_direct = _SQL["is_direct"].format(pid=connection.get_server_pid())
            if was_pooled or await connection.execute(is_direct) == "SELECT 1":
                await self._prepare(connection, target.settings)
                return connection
        except BaseException:
            connection.terminate()
            raise
        connection.terminate()
        self._is_pooled = True
        return await self._connect()

    async def _prepare(self, connection: "asyncpg.Connection[Any]", settings: dict[str, str]) -> None:
        if connection.get_settings().server_encoding not in ("UTF8", "SQL_ASCII"):
            raise StorageError(f"{_NAME} cannot hold every key: create it with ENCODING 'UTF8'")
        if self._is_pooled:
            self._begin = _SQL["begin"] + _configure(settings, local=True)
        else:
            await connection.execute(_configure(settings, local=False))
        await connection.execute(self._begin)
        if not await connection.fetchval(_SQL["is_set_up"]):
            if not self.may_create:
                raise rules.missing("the PostgreSQL store")
            await connection.execute(_SQL["lock_setup"])
            if not await connection.fetchval(_SQL["is_set_up"]):
                await connection.execute(_SQL["schema"])
        found = await connection.fetchval(_SQL["format"])
        await connection.execute("COMMIT")
        if not isinstance(found, int):
            raise StorageError(f"{_NAME} {_CAUSES['42']}")
        rules.check_format(found, _NAME)

    def _drop_idle(self) -> None:
        while self._idle:
            self._idle.pop().terminate()


def _configure(settings: dict[str, str], *, local: bool) -> str:
    """The URL's settings and then our own, for one transaction or for the session, in one round trip."""
    own = [f"SELECT set_config({_literal(name)}, {_literal(to)}, {local});" for name, to in settings.items()]
    return "".join(own) + _SQL["settings"].format(local=local)


def _literal(text: str) -> str:
    return "E'{}'".format(text.replace("\\", "\\\\").replace("'", "''"))


def _explain(error: Exception, target: Target | None) -> StorageError:
    """Name the cause in our own words: the server's can quote a key, and the client's a password."""
    if isinstance(error, TimeoutError):
        return StorageError(f"{_NAME} did not answer in time")
    if isinstance(error, ssl.SSLError):
        return StorageError(f"{_NAME} cannot be reached over TLS ({error.reason or 'bad certificate file'})")
    if isinstance(error, ConnectionError) and "rejected SSL" in str(error):
        return StorageError(f"{_NAME} offers no TLS, which the URL requires")
    state = getattr(error, "sqlstate", None) or "08"
    cause = _CAUSES.get(state) or _CAUSES.get(state[:2], "refused a statement")
    if target and (named := [name for name in target.settings if f'parameter "{name}"' in str(error)]):
        cause = f"does not know a setting that the URL names, or refuses its value: {named[0]}"
    return StorageError(f"{_NAME} {cause} ({type(error).__name__})")


def _explain_url(error: Exception) -> Exception:
    if isinstance(error, ssl.SSLCertVerificationError):
        return StorageError(
            f"{_NAME} has a certificate that cannot be verified ({error.verify_message}); "
            "if its provider has an authority of its own, add sslrootcert=FILE to the URL"
        )
    if re.match(r"`?\w+`? parameter must|root certificate file", str(error)):  # others can quote the password
        return ConfigError(f"storage: {str(error).splitlines()[0]}")
    return ConfigError(MALFORMED)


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
