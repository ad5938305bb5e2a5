"""One turn at a time for each key, first come first served.

Within a process, turns stand in a line for each key and are woken when they reach the front of them all.
The one in front takes the store's lease, which is all or nothing, so no order of keys can deadlock.
"""

import asyncio
import contextlib
import random
import time
from collections import deque
from collections.abc import Sequence

from regulars.errors import ConfigError, ConflictError, LeaseTimeoutError, StateError, StorageError
from regulars.state.claims import Claim, Runs
from regulars.storage.contract import Change, Document, Lease, Storage

_FIRST_POLL = 0.002
_LONGEST_POLL = 0.05


class Leases:
    """What the holds of one process share."""

    def __init__(self, storage: Storage, *, lease_seconds: float, wait_seconds: float) -> None:
        if not (lease_seconds > 0 and wait_seconds >= 0):
            raise ConfigError("lease_seconds must be above 0, and wait_seconds at least 0")
        self.storage = storage
        self.lease_seconds = lease_seconds
        self.wait_seconds = wait_seconds
        self.lines: dict[str, deque[Hold]] = {}
        self.runs = Runs()


class Hold:
    """Exclusive use of `keys`, as a context manager. Nothing is written unless `commit` is called.

    `covered` are leased too, but nobody wants one without one of `keys`, so they need no line.
    """

    documents: dict[str, Document]

    def __init__(self, leases: Leases, keys: Sequence[str], covered: Sequence[str] = ()) -> None:
        self._leases = leases
        self._storage = leases.storage
        self._keys = keys
        self._all_keys = sorted({*keys, *covered})
        self._lease: Lease | None = None
        self._looked_at: float | None = None
        self._at_front: asyncio.Future[None] | None = None
        self._renewal: asyncio.TimerHandle | asyncio.Task[None] | None = None

    async def __aenter__(self) -> "Hold":
        self._task = asyncio.current_task()
        self._since = time.time()
        for key in self._keys:
            self._leases.lines.setdefault(key, deque()).append(self)
        try:
            deadline = time.monotonic() + self._leases.wait_seconds
            if not self._is_at_front():
                await self._wait_in_line()
            await self._acquire(deadline)
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await self._give_up()
        finally:
            if self._looked_at is not None:
                self._leases.runs.pause(self._keys, self._looked_at)
            self._leave_lines()

    async def commit(self, changes: Sequence[Change]) -> None:
        lease, self._lease = self._lease, None
        assert lease, "a hold commits once"
        self._stop_renewing()
        try:
            await self._storage.release(lease, changes)
        except ConflictError:
            raise StateError(
                "the turn's state was not saved: it was erased meanwhile, or the turn stalled until its lease "
                "ran out and another turn took over"
            ) from None

    def _is_at_front(self) -> bool:
        lines = self._leases.lines
        return all(lines[key][0] is self for key in self._keys)

    async def _wait_in_line(self) -> None:
        fronts = (self._leases.lines[key][0] for key in self._keys)
        if any(front is not self and front._task is self._task for front in fronts):
            raise StateError(
                "a turn cannot wait for a bucket that it holds itself; start a task for the other"
            )
        self._at_front = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(self._leases.wait_seconds):
                await self._at_front
        except TimeoutError:
            raise self._timed_out() from None

    def _leave_lines(self) -> None:
        lines = self._leases.lines
        fronts = []
        for key in self._keys:
            lines[key].remove(self)
            if lines[key]:
                fronts.append(lines[key][0])
            else:
                del lines[key]
        for hold in fronts:
            if hold._at_front and not hold._at_front.done() and hold._is_at_front():
                hold._at_front.set_result(None)

    async def _acquire(self, deadline: float) -> None:
        """Take the lease. One round trip does it, unless another process holds a key or was waiting first."""
        looked_at = self._leases.runs.resume(self._keys)
        if looked_at is None:
            await self._try_unless_outranked()
        else:
            await self._try()
        if not self._lease:
            await self._poll(deadline)
        self._looked_at = looked_at or time.monotonic()

    async def _try_unless_outranked(self) -> None:
        """Look for claims while asking for the lease, so that looking costs no round trip of its own."""
        outranked = asyncio.create_task(Claim(self._storage, self._keys, self._since).is_outranked())
        try:
            await self._try()
            if await outranked:
                await self._give_up()
        finally:
            outranked.cancel()

    async def _poll(self, deadline: float) -> None:
        claim = Claim(self._storage, self._keys, self._since)
        pause = _FIRST_POLL
        try:
            while not self._lease:
                if time.monotonic() >= deadline:
                    raise self._timed_out()
                await asyncio.sleep(pause * random.uniform(0.5, 1))
                pause = min(pause * 1.5, _LONGEST_POLL)
                if not await claim.is_outranked():
                    await self._try()
                    if not self._lease:
                        await claim.stake()
        finally:
            await claim.withdraw()

    async def _try(self) -> None:
        self._lease = await self._storage.acquire(self._all_keys, self._leases.lease_seconds)
        if self._lease:
            self.documents = self._lease.documents
            # Most turns end before this fires, and so cost a timer instead of a task.
            self._renewal = asyncio.get_running_loop().call_later(
                self._leases.lease_seconds / 3, self._start_renewing, self._lease
            )

    async def _give_up(self) -> None:
        lease, self._lease = self._lease, None
        if lease:
            self._stop_renewing()
            with contextlib.suppress(StorageError):  # it runs out anyway, and the first error matters more
                await self._storage.release(lease)

    def _start_renewing(self, lease: Lease) -> None:
        self._renewal = asyncio.create_task(self._keep_renewing(lease))

    async def _keep_renewing(self, lease: Lease) -> None:
        seconds = self._leases.lease_seconds
        while True:
            try:
                await self._storage.renew(lease, seconds)
            except ConflictError:
                return  # the commit is fenced, and will say so
            except StorageError:
                await asyncio.sleep(seconds / 10)
            else:
                await asyncio.sleep(seconds / 3)

    def _stop_renewing(self) -> None:
        if self._renewal:
            self._renewal.cancel()

    def _timed_out(self) -> LeaseTimeoutError:
        return LeaseTimeoutError(
            f"other turns held this turn's buckets for more than {self._leases.wait_seconds:g} seconds"
        )
