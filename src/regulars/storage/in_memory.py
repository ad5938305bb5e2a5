"""A store that lives and dies with its process, for tests."""

import heapq
import math
import time
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Sequence
from itertools import count, islice, takewhile

from regulars.clock import Clock
from regulars.storage import rules
from regulars.storage.contract import ABSENT, Change, Document, Lease, Put, Storage


class MemoryStorage(Storage):
    atomic = True

    def __init__(self, *, clock: Clock = time.time) -> None:
        super().__init__(clock=clock)
        self._documents: dict[str, Document] = {}
        self._leases: dict[str, tuple[str, float]] = {}
        self._tokens = map(str, count())
        self._keys: list[str] = []  # sorted
        self._shelves: defaultdict[str, list[tuple[float, str]]] = defaultdict(list)  # each sorted
        self._expiring: list[tuple[float, str]] = []  # a heap; an entry may be early, but never late

    async def open(self) -> None:
        """There is nothing to connect to."""

    async def close(self) -> None:
        """The documents stay, so a test can open the same object again."""

    async def read(self, keys: Sequence[str]) -> dict[str, Document]:
        rules.check_keys(keys)
        return self._read(keys)

    async def commit(self, changes: Sequence[Change]) -> list[str]:
        rules.check_changes(changes)
        return self._apply(changes)

    async def page(
        self, prefix: str, *, cursor: str | None = None, limit: int = 100
    ) -> tuple[Sequence[Document], str | None]:
        rules.check_listing(prefix, limit)
        start, end = (bisect_left(self._keys, bound) for bound in rules.key_range(prefix, cursor))
        keys = self._keys[start : min(start + limit, end)]
        return list(self._read(keys).values()), keys[-1] if len(keys) == limit else None

    async def due(self, prefix: str, *, limit: int = 100) -> Sequence[Document]:
        rules.check_listing(prefix, limit)
        now = self.clock()
        entries = heapq.merge(*(self._shelves[s] for s in self._shelves if s.startswith(rules.shelf(prefix))))
        come = (self._documents[key] for _, key in takewhile(lambda entry: entry[0] <= now, entries))
        return list(islice((d for d in come if d.key.startswith(prefix) and rules.is_live(d, now)), limit))

    async def purge(self) -> int:
        now, before = self.clock(), len(self._documents)
        while self._expiring and self._expiring[0][0] <= now:
            _, key = heapq.heappop(self._expiring)
            if (document := self._documents.get(key)) and document.expires_at is not None:
                if document.expires_at <= now:
                    self._store(key, None)
                else:
                    heapq.heappush(self._expiring, (document.expires_at, key))
        return before - len(self._documents)

    async def acquire(self, keys: Sequence[str], seconds: float) -> Lease | None:
        rules.check_keys(keys)
        now = time.monotonic()
        for key in keys:
            if key in self._leases and self._leases[key][1] > now:
                return None
        lease = Lease(next(self._tokens), tuple(keys), self._read(keys))
        self._leases |= dict.fromkeys(keys, (lease.token, now + seconds))
        return lease

    async def renew(self, lease: Lease, seconds: float) -> None:
        if len(self._held(lease)) < len(lease.keys):
            raise rules.replaced()
        self._leases |= dict.fromkeys(lease.keys, (lease.token, time.monotonic() + seconds))

    async def release(self, lease: Lease, changes: Sequence[Change] = ()) -> None:
        await rules.check_release(self, lease, changes)
        held = self._held(lease)
        for key in held:
            self._leases.pop(key, None)
        if changes and len(held) < len(lease.keys):
            raise rules.replaced()
        self._apply(changes)

    def _held(self, lease: Lease) -> list[str]:
        return [key for key in lease.keys if key in self._leases and self._leases[key][0] == lease.token]

    def _read(self, keys: Sequence[str]) -> dict[str, Document]:
        now = self.clock()
        return {key: d for key in keys if (d := self._documents.get(key)) and rules.is_live(d, now)}

    def _apply(self, changes: Sequence[Change]) -> list[str]:
        now = self.clock()
        for change in changes:
            found = self._documents.get(change.key)
            if change.expect not in (None, found.version if found and rules.is_live(found, now) else ABSENT):
                raise rules.changed()
        versions = []
        for change in changes:
            document = rules.stored(change, next(self._tokens)) if isinstance(change, Put) else None
            self._store(change.key, document)
            versions.append(document.version if document else ABSENT)
        return versions

    def _store(self, key: str, new: Document | None) -> None:
        old = self._documents.get(key)
        if old and old.due_at is not None:
            shelf = self._shelves[rules.shelf(key)]
            del shelf[bisect_left(shelf, (old.due_at, key))]
        if not new:
            if old:
                del self._documents[key], self._keys[bisect_left(self._keys, key)]
            return
        self._documents[key] = new
        if not old:
            insort(self._keys, key)
        if new.due_at is not None:
            insort(self._shelves[rules.shelf(key)], (new.due_at, key))
        indexed = old.expires_at if old and old.expires_at is not None else math.inf
        if new.expires_at is not None and new.expires_at < indexed:
            heapq.heappush(self._expiring, (new.expires_at, key))
