"""The running parts behind one `Memory`: recall, the worker and the housekeeping."""

import asyncio
import itertools
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

from regulars.clock import MINUTE
from regulars.conversation import Identity
from regulars.errors import StorageError, safe_text
from regulars.extraction.contract import Extractor
from regulars.memory import jobs, retention
from regulars.memory.context import Context, Release
from regulars.memory.customer import Customer
from regulars.memory.documents import Transaction, transact, transact_each
from regulars.memory.identity import Identifier
from regulars.memory.instructions import render, template_of
from regulars.memory.session import end_if_idle
from regulars.memory.space import Space
from regulars.memory.tally import Tally
from regulars.memory.transcript import Transcript, check_page
from regulars.memory.worker import Worker

log = logging.getLogger("regulars.memory")

FINISH_SECONDS = 60
_SWEEP_SECONDS = 2
_SWEEP_PAGE = 100
_POLL_SECONDS = 0.02


class Core:
    def __init__(self, space: Space, extractor: Extractor | None) -> None:
        self.space = space
        self.storage = space.storage
        self.identifier = Identifier(space)
        self.release = Release(space.agent)
        self.tally = Tally(space)
        self.worker = Worker(space, self.tally, extractor)
        self._chores: dict[str, Callable[[Transaction, str], Awaitable[int | None]]] = {
            space.live: partial(end_if_idle, space),
            space.customers: partial(retention.expire, space),
            space.pages: check_page,
        }
        self._background: list[asyncio.Task[None]] = []
        self._writes: set[asyncio.Task[None]] = set()
        self._accepted: deque[str] = deque(maxlen=64)

    def start(self) -> None:
        self._background = [asyncio.create_task(self.worker.run()), asyncio.create_task(self._keep_house())]

    async def close(self) -> None:
        """Finish what this process accepted last, so that a short program leaves memory behind it."""
        try:
            await self.settle()
            if self._background:
                with suppress(StorageError):
                    await self._wait_for(list(self._accepted), FINISH_SECONDS, unless_failing=True)
        finally:
            for task in self._background:
                task.cancel()
            await asyncio.gather(*self._background, return_exceptions=True)
            await self.worker.close()
        with suppress(StorageError):  # programs too short for housekeeping do their share
            await self.tally.save()
            await self.sweep(pages=1)

    def spawn(self, write: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(write)
        self._writes.add(task)
        task.add_done_callback(self._writes.discard)
        return task

    async def settle(self) -> None:
        """Wait for what is being captured in the background."""
        if self._writes:
            await asyncio.wait(self._writes)

    def accepted(self, key: str) -> None:
        self._accepted.append(key)
        self.worker.wake()

    def expect_work(self) -> None:
        if self._background:
            self.worker.warm()

    async def is_on(self) -> bool:
        transaction = Transaction(self.storage)
        await transaction.load(self.space.switch_key)
        return self.space.switch(transaction).since is None

    async def recall(self, identity: Identity, *, evidence: bool = False, but: str = "") -> Context:
        """One read of the store. `but` is the asker's own transcript, which does not count as pending."""
        transaction, space = Transaction(self.storage), self.space
        who = self.identifier.customer(identity, hopeful=True)
        await transaction.load(space.switch_key, *(who.keys if who else ()))
        if who and who.channel_key and not transaction.exists(who.channel_key):
            who = self.identifier.customer(identity)
            await transaction.load(*(who.keys if who else ()))
        if space.switch(transaction).since is not None:
            return Context("off")
        if who is None or not (customer := Customer(transaction, who)).is_identified:
            return Context("unidentified")
        if customer.has_opted_out:
            return Context("off")
        now = self.storage.clock()
        pending = bool(customer.pending(now).keys() - {but})
        return self.release.context(customer.visits(now), who.basis, pending=pending, evidence=evidence)

    def render(self, context: Context, child: str | None) -> str:
        return render(template_of(self.space.agent, child), self.space.agent, context)

    async def catch_up(self, identity: Identity, seconds: float, *, but: str = "") -> None:
        """Have what the customer said lately extracted first, and wait for it that long at most."""
        if (who := self.identifier.customer(identity)) is None:
            return

        async def step(transaction: Transaction) -> list[str]:
            return await jobs.hurry(self.space, transaction, await Customer.load(transaction, who), but=but)

        deadline = time.monotonic() + seconds
        keys = await transact(self.storage, step)
        await self._wait_for(keys, deadline - time.monotonic())

    async def sweep(self, *, pages: int | None = None) -> int:
        """End idle conversations and delete what has expired. Returns how much was deleted."""
        deleted = 0
        for prefix, chore in self._chores.items():
            for _ in itertools.islice(itertools.count(), pages):
                due = [document.key for document in await self.storage.due(prefix, limit=_SWEEP_PAGE)]
                deleted += sum(filter(None, await transact_each(self.storage, chore, due)))
                if len(due) < _SWEEP_PAGE:
                    break
        return deleted + await self.storage.purge()

    async def _wait_for(self, keys: list[str], seconds: float, *, unless_failing: bool = False) -> None:
        self.worker.wake()
        deadline = time.monotonic() + seconds
        while keys and time.monotonic() < deadline:
            transaction = Transaction(self.storage)
            await transaction.load(*keys)
            keys = [
                key
                for key in keys
                if (transcript := transaction.get(key, Transcript))
                and transcript.due_at() is not None
                and not (unless_failing and transcript.error)
            ]
            if unless_failing and self.worker.is_paused:
                return
            if keys:
                await asyncio.sleep(_POLL_SECONDS)

    async def _keep_house(self) -> None:
        purged = time.monotonic()
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            try:
                await self.tally.save()
                anything_due = any([await self.storage.due(prefix, limit=1) for prefix in self._chores])
                if anything_due or time.monotonic() - purged > MINUTE:
                    await self.sweep()
                    purged = time.monotonic()
            except Exception as error:
                log.warning("expiry is put off: %s", safe_text(error))
