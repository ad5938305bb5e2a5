"""Typed documents, and changes to several of them that start over when another writer got there first."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from regulars.errors import ConflictError, StorageError, TooLargeError
from regulars.storage.contract import ABSENT, Change, Delete, Document, Put, Storage

MAX_TRIES = 200


class Stored(Struct, omit_defaults=True):
    """A document of memory's. Its methods tell the store how to file it."""

    def expires_at(self) -> float | None:
        return None

    def due_at(self) -> float | None:
        return None

    def related(self) -> tuple[str, ...]:
        return ()

    def is_empty(self) -> bool:
        """An empty document is deleted, not written."""
        return False

    @classmethod
    def upgrade(cls, fields: dict[str, Any]) -> None:
        """Change the JSON of an earlier format, which does not decode, into today's."""


S = TypeVar("S", bound=Stored)
T = TypeVar("T")
R = TypeVar("R")


@cache
def _decoder(shape: type) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(shape)


def decode(document: Document, shape: type[S]) -> S:
    try:
        with suppress(msgspec.ValidationError):
            value: S = _decoder(shape).decode(document.body)
            return value
        fields = _decoder(dict).decode(document.body)
        shape.upgrade(fields)
        return msgspec.convert(fields, shape)
    except (msgspec.DecodeError, AttributeError, LookupError, TypeError, ValueError):
        raise StorageError(f"the stored document {document.key} is damaged") from None


class Transaction:
    """Reads documents once, and commits changes to them only if they are still as read.

    Blob and Cosmos DB apply the changes one by one, in the order they were first made, and a crash can
    stop them anywhere. So every step orders its changes to be harmless half done, and safe to repeat.
    """

    __slots__ = ("_changed", "_documents", "_unguarded", "_values", "storage")

    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self._documents: dict[str, Document | None] = {}
        self._values: dict[str, Any] = {}
        self._changed: dict[str, None] = {}
        self._unguarded: set[str] = set()

    async def load(self, *keys: str) -> None:
        """Read documents, with those related to them."""
        if missing := [key for key in keys if key not in self._documents]:
            found = await self.storage.read_related(missing)
            for document in found.values():
                missing += document.related
            for key in missing:
                self._documents.setdefault(key, found.get(key))

    def exists(self, key: str) -> bool:
        return self._documents[key] is not None

    def get(self, key: str, shape: type[S]) -> S | None:
        """A loaded document. Changes to it are saved only after `put`."""
        if key not in self._values:
            document = self._documents[key]
            self._values[key] = document and decode(document, shape)
        value: S | None = self._values[key]
        return value

    def open(self, key: str, shape: type[S]) -> S:
        """A loaded document, or a blank one."""
        if (value := self.get(key, shape)) is None:
            value = self._values[key] = shape()
        return value

    async def fetch(self, key: str, shape: type[S]) -> S | None:
        await self.load(key)
        return self.get(key, shape)

    def put(self, key: str, value: Stored | None) -> None:
        """Write or, with None, delete. A key that was not loaded is changed whatever it holds."""
        self._values[key] = value
        self._changed[key] = None

    def overwrite(self, key: str, value: Stored) -> None:
        """Like `put`, whatever another writer has done since it was loaded."""
        self.put(key, value)
        self._unguarded.add(key)

    def put_first(self, key: str, value: Stored) -> None:
        """Like `put`, before every other change, for a document that leads to them."""
        self._values[key] = value
        self._changed = {key: None} | self._changed

    async def commit(self) -> None:
        if changes := [change for key in self._changed if (change := self._change(key))]:
            await self.storage.commit(changes)

    def _change(self, key: str) -> Change | None:
        old, value = self._documents.get(key), self._values[key]
        expect: str | None = old.version if old else ABSENT
        if key not in self._documents or key in self._unguarded:
            expect = None
        if value is None or value.is_empty():
            return None if expect == ABSENT else Delete(key, expect)
        body = msgspec.json.encode(value)
        if old and old.body == body:
            return None
        return Put(key, body, expect, value.expires_at(), value.due_at(), value.related())


async def transact(storage: Storage, step: Callable[[Transaction], Awaitable[R]]) -> R:
    """Run `step` and commit its changes, again and again until no other writer comes between."""
    for attempt in range(MAX_TRIES):
        transaction = Transaction(storage)
        result = await step(transaction)
        try:
            await transaction.commit()
        except ConflictError:
            await asyncio.sleep(random.uniform(0, min(0.002 * attempt, 0.1)))
        else:
            return result
    raise StorageError("too many writers are changing one customer at once; try again")


async def transact_each(
    storage: Storage, step: Callable[[Transaction, T], Awaitable[R]], items: Sequence[T]
) -> list[R]:
    """Run `step` for each item: in one commit where that works, which saves a disk flush for each."""
    if storage.atomic and len(items) > 1:
        transaction = Transaction(storage)
        results = [await step(transaction, item) for item in items]
        with suppress(ConflictError, TooLargeError):
            await transaction.commit()
            return results

    async def one(item: T) -> R:
        return await transact(storage, lambda transaction: step(transaction, item))

    return [await one(item) for item in items]
