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
from contextvars import ContextVar
from typing import Self

from regulars.errors import ConfigError, ConflictError, LeaseTimeoutError, StateError, StorageError
from regulars.storage.claims import PATIENCE, Claim
from regulars.storage.contract import Change, Document, Lease, Storage

LEASE_SECONDS = 5.0
WAIT_SECONDS = 120.0

_FIRST_POLL = 0.002
_USUAL_POLL = 0.05
_LONGEST_POLL = 0.5
_SAME_BURST = 0.25
"""Turns that arrived this close together are not worth handing a key to another process and back."""

_entered: ContextVar[tuple["Hold", ...]] = ContextVar("regulars.holds", default=())


class _Line(deque["Hold"]):
    """The turns of this process that want a key. The one in front holds it, or is asking for it."""

    freed_at = 0.0
    run_since = 0.0
    """Since when this process has used the key back to back without looking for others' claims."""


class Leases:
    """What the holds of one process share: their lines, and one timer that renews and tidies up."""

    def __init__(
        self, storage: Storage, *, lease_seconds: float = LEASE_SECONDS, wait_seconds: float = WAIT_SECONDS
    ) -> None:
        if not (lease_seconds > 0 and wait_seconds >= 0):
            raise ConfigError("lease_seconds must be above 0, and wait_seconds at least 0")
        self.storage = storage
        self.lease_seconds = lease_seconds
        self.wait_seconds = wait_seconds
        self._lines: dict[str, _Line] = {}
        self._ticking_on: asyncio.AbstractEventLoop | None = None

    def join(self, hold: "Hold", keys: Sequence[str], loop: asyncio.AbstractEventLoop) -> list[_Line]:
        lines = []
        for key in keys:
            if (line := self._lines.get(key)) is None:
                line = self._lines[key] = _Line()
            line.append(hold)
            lines.append(line)
        if self._ticking_on is not loop:
            self._schedule(loop)
        return lines

    def _schedule(self, loop: asyncio.AbstractEventLoop) -> None:
        self._ticking_on = loop
        loop.call_later(self.lease_seconds / 10, self._tick, loop)

    def _tick(self, loop: asyncio.AbstractEventLoop) -> None:
        now = time.monotonic()
        self._lines = {
            key: line for key, line in self._lines.items() if line or now - line.freed_at < PATIENCE
        }
        for line in self._lines.values():
            if line:
                line[0].renew_if_due(now)
        self._ticking_on = None
        if self._lines:
            self._schedule(loop)


class Hold:
    """Exclusive use of `keys`, as a context manager. Nothing is written unless `release` is given it.

    `covered` are leased too, but nobody wants one without one of `keys`, so they need no line.
    """

    documents: dict[str, Document]
    granted_at: float
    """By `time.monotonic`."""
    has_refused_its_own_task = False
    """Whether its own task has asked for one of its keys, and so had to do without."""
    _lease: Lease | None = None
    _at_front: asyncio.Future[None] | None = None
    _renewal: asyncio.Task[None] | None = None

    def __init__(self, leases: Leases, keys: tuple[str, ...], covered: tuple[str, ...] = ()) -> None:
        self._leases = leases
        self._storage = leases.storage
        self._keys = keys
        self._covered = covered

    async def __aenter__(self) -> Self:
        loop = asyncio.get_running_loop()
        self._task = asyncio.current_task(loop)
        # A task inherits the holds of the one that started it, but may well wait for them.
        outer = _entered.get()
        self._outer = outer if outer and outer[0]._task is self._task else ()
        _entered.set((*self._outer, self))
        self._arrived = now = time.monotonic()
        self._lines = self._leases.join(self, self._keys, loop)
        try:
            if not self._is_at_front():
                await self._wait_in_line()
                now = time.monotonic()
            await (self._try_unless_outranked() if self._has_had_long_run(now) else self._try())
            if not self._lease:
                await self._poll()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            if self._lease:
                await self._give_up()
        finally:
            _entered.set(self._outer)
            now = time.monotonic()
            for line in self._lines:
                line.remove(self)
                line.freed_at = now
                if line:
                    line[0]._wake_if_at_front()

    async def release(self, changes: Sequence[Change]) -> None:
        """Commit changes, and end the lease."""
        lease, self._lease = self._lease, None
        assert lease, "a hold is released once"
        if self._renewal:
            self._renewal.cancel()
        try:
            await self._storage.release(lease, changes)
        except ConflictError:
            raise StateError(
                "the turn's state was not saved: it was erased meanwhile, or the turn stalled until its "
                "lease ran out and another turn took over"
            ) from None

    def renew_if_due(self, now: float) -> None:
        is_renewing = self._renewal and not self._renewal.done()
        if self._lease and not is_renewing and now - self._renewed_at > self._leases.lease_seconds / 4:
            self._renewal = asyncio.create_task(self._renew(self._lease, now))

    async def _renew(self, lease: Lease, now: float) -> None:
        with contextlib.suppress(StorageError):  # the next tick tries again, and the commit is fenced anyway
            await self._storage.renew(lease, self._leases.lease_seconds)
            self._renewed_at = now

    def _is_at_front(self) -> bool:
        for line in self._lines:  # noqa: SIM110 (a generator would cost 2% of a turn)
            if line[0] is not self:
                return False
        return True

    def _wake_if_at_front(self) -> None:
        if self._at_front and not self._at_front.done() and self._is_at_front():
            self._at_front.set_result(None)

    async def _wait_in_line(self) -> None:
        self._refuse_to_wait_for_itself()
        self._at_front = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(self._leases.wait_seconds):
                await self._at_front
        except TimeoutError:
            raise self._timed_out() from None

    def _refuse_to_wait_for_itself(self) -> None:
        for hold in self._outer:
            if any(key in hold._keys + hold._covered for key in self._keys):
                hold.has_refused_its_own_task = True
                raise StateError(
                    "a turn cannot wait for a bucket that it holds itself; start a task for the other"
                )

    def _has_had_long_run(self, now: float) -> bool:
        """Whether this process has kept a key so long that another may starve. If so, a new run starts."""
        is_long = False
        for line in self._lines:
            if now - line.freed_at > PATIENCE:
                line.run_since = now
            elif now - line.run_since > PATIENCE:
                line.run_since, is_long = now, True
        return is_long

    async def _try(self) -> None:
        self.granted_at = self._renewed_at = time.monotonic()
        self._lease = await self._storage.acquire(
            sorted(self._keys + self._covered), self._leases.lease_seconds
        )
        if self._lease:
            self.documents = self._lease.documents

    async def _try_unless_outranked(self) -> None:
        """A turn that has not had to queue asks for the lease while it looks, and so loses no round trip."""
        outranked = asyncio.create_task(self._claim().is_outranked(by=_SAME_BURST))
        try:
            if self._at_front and await outranked:
                return
            await self._try()
            if await outranked and self._lease:
                await self._give_up()
        finally:
            outranked.cancel()

    async def _poll(self) -> None:
        self._refuse_to_wait_for_itself()
        claim, pause = self._claim(), _FIRST_POLL
        try:
            while not self._lease:
                if time.monotonic() - self._arrived >= self._leases.wait_seconds:
                    raise self._timed_out()
                await asyncio.sleep(pause * random.uniform(0.5, 1))
                started = time.monotonic()
                if not await claim.is_outranked():
                    await self._try()
                    if not self._lease:
                        await claim.stake()
                # Asking a slow store less often leaves it to the turn that holds the lease.
                longest = min(max(_USUAL_POLL, 8 * (time.monotonic() - started)), _LONGEST_POLL)
                pause = min(pause * 2, longest)
        finally:
            await claim.withdraw()

    async def _give_up(self) -> None:
        with contextlib.suppress(StorageError):  # the lease runs out anyway, and the first error matters more
            await self.release(())

    def _claim(self) -> Claim:
        return Claim(self._storage, self._keys, since=time.time() - (time.monotonic() - self._arrived))

    def _timed_out(self) -> LeaseTimeoutError:
        return LeaseTimeoutError(
            f"other turns held this turn's buckets for more than {self._leases.wait_seconds:g} seconds"
        )
