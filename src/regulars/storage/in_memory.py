"""A store that lives and dies with its process, for tests."""

import heapq
import time
from collections.abc import Sequence

from regulars.clock import Clock
from regulars.storage import rules
from regulars.storage.contract import ABSENT, Change, Document, Lease, Put, Storage


class MemoryStorage(Storage):
    atomic = True

    def __init__(self, *, clock: Clock = time.time) -> None:
        super().__init__(clock=clock)
        self._documents: dict[str, Document] = {}
        self._leases: dict[str, tuple[str, float]] = {}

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
        after = cursor or ""
        keys = heapq.nsmallest(limit, (k for k in self._documents if k > after and k.startswith(prefix)))
        return list(self._read(keys).values()), keys[-1] if len(keys) == limit else None

    async def due(self, prefix: str, *, limit: int = 100) -> Sequence[Document]:
        rules.check_listing(prefix, limit)
        now = self.clock()
        due = (
            (d.due_at, key)
            for key, d in self._documents.items()
            if d.due_at is not None and d.due_at <= now and key.startswith(prefix) and rules.is_live(d, now)
        )
        return [self._documents[key] for _, key in heapq.nsmallest(limit, due)]

    async def purge(self) -> int:
        now = self.clock()
        expired = [key for key, document in self._documents.items() if not rules.is_live(document, now)]
        for key in expired:
            del self._documents[key]
        return len(expired)

    async def acquire(self, keys: Sequence[str], seconds: float) -> Lease | None:
        rules.check_keys(keys)
        now = time.monotonic()
        for key in keys:
            if (held := self._leases.get(key)) and held[1] > now:
                return None
        lease = Lease(rules.new_token(), tuple(keys), self._read(keys))
        self._leases |= dict.fromkeys(keys, (lease.token, now + seconds))
        return lease

    async def renew(self, lease: Lease, seconds: float) -> None:
        if not all(self._holds(lease, key) for key in lease.keys):
            raise rules.replaced()
        self._leases |= dict.fromkeys(lease.keys, (lease.token, time.monotonic() + seconds))

    async def release(self, lease: Lease, changes: Sequence[Change] = ()) -> None:
        await rules.check_release(self, lease, changes)
        held = {key for key in lease.keys if self._holds(lease, key)}
        for key in held:
            del self._leases[key]
        if changes and not held.issuperset(lease.keys):
            raise rules.replaced()
        self._apply(changes)

    def _holds(self, lease: Lease, key: str) -> bool:
        return key in self._leases and self._leases[key][0] == lease.token

    def _read(self, keys: Sequence[str]) -> dict[str, Document]:
        now = self.clock()
        return {key: d for key in keys if (d := self._documents.get(key)) and rules.is_live(d, now)}

    def _apply(self, changes: Sequence[Change]) -> list[str]:
        now = self.clock()
        for change in changes:
            found = self._documents.get(change.key)
            if change.expect not in (None, found.version if found and rules.is_live(found, now) else ABSENT):
                raise rules.changed()
        versions = rules.new_versions(changes)
        for change, version in zip(changes, versions, strict=True):
            if isinstance(change, Put):
                self._documents[change.key] = rules.stored(change, version)
            else:
                self._documents.pop(change.key, None)
        return versions
