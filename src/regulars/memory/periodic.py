"""What happens with nobody asking: idle conversations end, and what has expired is deleted."""

import asyncio
import itertools
import logging
import time
from collections.abc import Awaitable, Callable
from functools import partial

from regulars.clock import MINUTE
from regulars.errors import safe_text
from regulars.memory.capture.session import Ending, end_if_idle
from regulars.memory.customers import retention
from regulars.memory.documents import Transaction, transact_each
from regulars.memory.keyspace import Keyspace
from regulars.memory.queue.transcript import check_page
from regulars.memory.stats import Stats

log = logging.getLogger("regulars.memory")

_SWEEP_SECONDS = 2
_SWEEP_PAGE = 100


class Sweeper:
    def __init__(self, space: Keyspace, stats: Stats) -> None:
        self._storage = space.storage
        self._stats = stats
        self._tasks: dict[str, Callable[[Transaction, str], Awaitable[int | Ending | None]]] = {
            space.live: partial(end_if_idle, space),
            space.customers: partial(retention.expire, space),
            space.pages: check_page,
        }

    async def run(self) -> None:
        """Sweep whenever something is due, until cancelled."""
        purged = time.monotonic()
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            try:
                await self._stats.save()
                if time.monotonic() - purged > MINUTE or await self._is_anything_due():
                    await self.sweep()
                    purged = time.monotonic()
            except Exception as error:
                log.warning("expiry is put off: %s", safe_text(error))

    async def _is_anything_due(self) -> bool:
        """Azure bills each request, so there nothing is asked between the sweeps of each minute."""
        return self._storage.atomic and any([await self._storage.due(each, limit=1) for each in self._tasks])

    async def sweep(self, *, pages: int | None = None) -> int:
        """End idle conversations and delete what has expired. Returns how much was deleted."""
        deleted = 0
        for prefix, task in self._tasks.items():
            for _ in itertools.islice(itertools.count(), pages):
                due = [document.key for document in await self._storage.due(prefix, limit=_SWEEP_PAGE)]
                for result in await transact_each(self._storage, task, due):
                    if isinstance(result, int):
                        deleted += result
                    elif result and result.skipped_as:
                        self._stats.count(result.skipped_as)
                if len(due) < _SWEEP_PAGE:
                    break
        return deleted + await self._storage.purge()
