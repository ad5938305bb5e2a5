"""A store that lives and dies with its process, for tests."""

import heapq
import time
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Sequence
from itertools import count, islice, takewhile

from regulars.clock import Clock
from regulars.storage import rules
from regulars.storage.contract import ABSENT, Change, Delete, Document, Lease, Put, Storage


class MemoryStorage(Storage):
    atomic = True

    def __init__(self, *, clock: Clock = time.time) -> None:
        super().__init__(clock=clock)
        self._documents: dict[str, Document] = {}
        self._holders: dict[str, Lease] = {}
        self._held_until: dict[str, float] = {}  # by token; a lease that is replaced leaves it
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
                    self._store(Delete(key))
                else:
                    heapq.heappush(self._expiring, (document.expires_at, key))
        return before - len(self._documents)

    async def acquire(self, keys: Sequence[str], seconds: float) -> Lease | None:
        rules.check_keys(keys)
        now = time.monotonic()
        if taken := self._holders.keys() & keys:
            holders = [self._holders[key] for key in taken]
            if any(self._held_until[holder.token] > now for holder in holders):
                return None
            for holder in holders:
                self._free(holder)
        lease = Lease(next(self._tokens), tuple(keys), self._read(keys))
        self._holders |= dict.fromkeys(keys, lease)
        self._held_until[lease.token] = now + seconds
        return lease

    async def renew(self, lease: Lease, seconds: float) -> None:
        if lease.token not in self._held_until:
            raise rules.replaced()
        self._held_until[lease.token] = time.monotonic() + seconds

    async def release(self, lease: Lease, changes: Sequence[Change] = ()) -> None:
        await rules.check_release(self, lease, changes)
        if not self._free(lease) and changes:
            raise rules.replaced()
        self._apply(changes)

    def _free(self, lease: Lease) -> bool:
        """End a lease, or return False if it has been ended."""
        if self._held_until.pop(lease.token, None) is None:
            return False
        for key in lease.keys:
            self._holders.pop(key, None)
        return True

    def _read(self, keys: Sequence[str]) -> dict[str, Document]:
        now = self.clock()
        return {key: d for key in keys if (d := self._documents.get(key)) and rules.is_live(d, now)}

    def _apply(self, changes: Sequence[Change]) -> list[str]:
        for change in changes:
            if change.expect is not None and change.expect != self._version(change.key):
                raise rules.changed()
        return list(map(self._store, changes))

    def _version(self, key: str) -> str:
        found = self._documents.get(key)
        return found.version if found and rules.is_live(found, self.clock()) else ABSENT

    def _store(self, change: Change) -> str:
        key = change.key
        old = self._documents.get(key)
        if old and old.due_at is not None:
            shelf = self._shelves[rules.shelf(key)]
            del shelf[bisect_left(shelf, (old.due_at, key))]
        if not isinstance(change, Put):
            if old:
                del self._documents[key], self._keys[bisect_left(self._keys, key)]
            return ABSENT
        new = self._documents[key] = rules.stored(change, next(self._tokens))
        if not old:
            insort(self._keys, key)
        if new.due_at is not None:
            insort(self._shelves[rules.shelf(key)], (new.due_at, key))
        if new.expires_at is not None:
            indexed = old.expires_at if old else None
            if indexed is None or new.expires_at < indexed:
                heapq.heappush(self._expiring, (new.expires_at, key))
        return new.version
