"""How long an agent's queue is. Counting reads all of it, so the longer it is, the longer a count is kept."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from datetime import datetime

from msgspec import Struct

from regulars.clock import moment
from regulars.memory import Memory

_ALWAYS_RECOUNTED = 100
_READS_PER_SECOND = 200
_WAIT_SECONDS = 0.25


class QueueCount(Struct, frozen=True, rename="camel"):
    """`paused` says why the extractor cannot be used, while that keeps conversations queued."""

    live: int
    queued: int
    failed: int
    oldest_queued_at: datetime | None
    counted_at: datetime
    paused: str | None


class QueueDepth:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._last: QueueCount | None = None
        self._counting: asyncio.Task[QueueCount] | None = None
        self._kept_until = 0.0

    async def count(self) -> QueueCount:
        """The last count, if a new one is not due or is slow to come."""
        if self._counting is None or (self._counting.done() and time.monotonic() >= self._kept_until):
            self._counting = asyncio.create_task(self._count())
        await asyncio.wait([self._counting], timeout=_WAIT_SECONDS if self._last else None)
        return self._last if self._last and not self._counting.done() else self._counting.result()

    async def close(self) -> None:
        if self._counting:
            self._counting.cancel()
            with suppress(asyncio.CancelledError, Exception):
                await self._counting

    async def _count(self) -> QueueCount:
        states: Counter[str] = Counter()
        oldest = paused = None
        async for waiting in self._memory.queue():
            states[waiting.state] += 1
            if waiting.state == "queued":
                oldest = min(oldest or waiting.accepted_at, waiting.accepted_at)
                paused = paused or (None if waiting.failures else waiting.error)
            await asyncio.sleep(0)  # a local store never suspends, and recalls are waiting
        self._kept_until = time.monotonic() + (states.total() - _ALWAYS_RECOUNTED) / _READS_PER_SECOND
        now = moment(self._memory.storage.clock())
        self._last = QueueCount(states["live"], states["queued"], states["failed"], oldest, now, paused)
        return self._last
