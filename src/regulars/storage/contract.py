"""The contract that every back end keeps: versioned JSON documents, expiry, paging and leases."""

import asyncio
import contextvars
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from typing import ClassVar, Self

from msgspec import Struct

from regulars.clock import MINUTE, Clock
from regulars.errors import StorageError, safe_text

log = logging.getLogger("regulars.storage")

MAX_BODY_BYTES = 1_500_000
MAX_KEY_BYTES = 2_000
MAX_RELATED_BYTES = 50_000

FORMAT = 1
"""The layout that this release writes. Every store records it, and a newer one is refused."""

ABSENT = ""
"""The version of a document that does not exist, or has expired."""

_PURGE_SECONDS = MINUTE
_LAST_PURGE_SECONDS = 2.0


class Document(Struct, frozen=True):
    """A stored JSON value. `version` is opaque, and no key ever has the same one twice."""

    key: str
    body: bytes
    version: str
    expires_at: float | None = None
    due_at: float | None = None
    related: tuple[str, ...] = ()


class Put(Struct, frozen=True):
    """Write a document if its version is still `expect`, or whatever it is if that is None.

    From `expires_at` on it is absent, and `purge` deletes it. From `due_at` on, which may be negative,
    `due` lists it. `related` names the documents that `read_related` fetches along with it.
    """

    key: str
    body: bytes
    expect: str | None = None
    expires_at: float | None = None
    due_at: float | None = None
    related: tuple[str, ...] = ()


class Delete(Struct, frozen=True):
    """Delete a document if its version is still `expect`, or whatever it is if that is None."""

    key: str
    expect: str | None = None


Change = Put | Delete


class Lease(Struct):
    """Exclusive use of some keys, with their documents as they were when it was granted."""

    token: str
    keys: tuple[str, ...]
    documents: dict[str, Document]


class Storage(ABC):
    """A store of documents. Use it with `async with`, on one event loop; a failure is a `StorageError`.

    A write that is cancelled, or whose connection breaks, may still have landed.
    """

    atomic: ClassVar[bool]
    """Whether the changes of one commit land together."""

    may_create = True
    """Whether `open` makes a store that does not exist. Otherwise it raises `StorageError`."""

    _purging: asyncio.Task[None] | None = None

    def __init__(self, *, clock: Clock = time.time) -> None:
        self.clock = clock

    async def __aenter__(self) -> Self:
        await self.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            if purging := self._purging:
                self._purging = None
                purging.cancel()
                await asyncio.wait([purging])
                await self._try_purge(_LAST_PURGE_SECONDS)  # a short program does its share
        finally:
            await self.close()

    @abstractmethod
    async def open(self) -> None:
        """Connect, create what is missing, and refuse a store of a newer format."""

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    async def read(self, keys: Sequence[str]) -> dict[str, Document]:
        """The documents that exist among `keys`."""

    @abstractmethod
    async def commit(self, changes: Sequence[Change]) -> list[str]:
        """Apply changes to distinct keys durably, and return each key's new version.

        A version that is not as expected raises `ConflictError`. An `atomic` store then applies none of
        the changes; any other applies them in order and stops there.
        """

    @abstractmethod
    async def page(
        self, prefix: str, *, cursor: str | None = None, limit: int = 100
    ) -> tuple[Sequence[Document], str | None]:
        """Up to `limit` documents whose keys start with `prefix`, and the next page's cursor, if any.

        The order is the store's own. A page may be short, or empty, and still have a cursor.
        """

    @abstractmethod
    async def due(self, prefix: str, *, limit: int = 100) -> Sequence[Document]:
        """The documents under `prefix` that are due, earliest first.

        It costs what is due when `prefix` is three folders deep, as in `memory/shop/queue/`.
        """

    @abstractmethod
    async def purge(self) -> int:
        """Delete expired documents and count them, and wipe what earlier deletions left in local files."""

    @abstractmethod
    async def acquire(self, keys: Sequence[str], seconds: float) -> Lease | None:
        """Lease all of `keys` and read them, or lease none if one is taken. It never waits.

        A lease binds only other leases, runs out by real time, and need not survive a power cut.
        """

    @abstractmethod
    async def renew(self, lease: Lease, seconds: float) -> None:
        """Extend a lease, or raise `ConflictError` if another has replaced it."""

    @abstractmethod
    async def release(self, lease: Lease, changes: Sequence[Change] = ()) -> None:
        """Commit changes to leased keys and end the lease.

        If another lease has replaced this one, or a version is not as expected, the changes raise
        `ConflictError`. Whatever the holder still held is freed either way. A store that is not `atomic`
        writes the keys side by side, so a failure or a race at that moment can leave only some written.
        """

    async def get(self, key: str) -> Document | None:
        return (await self.read([key])).get(key)

    async def read_related(self, keys: Sequence[str]) -> dict[str, Document]:
        """Like `read`, with the documents that those name as `related`, and theirs in turn."""
        documents: dict[str, Document] = {}
        asked = set(keys)
        while keys:
            found = await self.read(keys)
            documents |= found
            keys = list({key for document in found.values() for key in document.related} - asked)
            asked.update(keys)
        return documents

    async def scan(self, prefix: str) -> AsyncIterator[Document]:
        """Every document under `prefix`, a page at a time."""
        cursor = None
        while True:
            documents, cursor = await self.page(prefix, cursor=cursor)
            for document in documents:
                yield document
            if cursor is None:
                return

    def keep_purging(self) -> None:
        """From now on, purge once a minute, and once more as `async with` ends."""
        if self._purging is None or self._purging.done():
            self._purging = asyncio.create_task(self._purge_for_ever(), context=contextvars.Context())

    async def _purge_for_ever(self) -> None:
        while True:
            await asyncio.sleep(_PURGE_SECONDS)
            await self._try_purge(None)

    async def _try_purge(self, seconds: float | None) -> None:
        try:
            async with asyncio.timeout(seconds):
                await self.purge()
        except (StorageError, TimeoutError) as error:
            log.warning("deleting what has expired is put off: %s", safe_text(error))
