"""The running parts that a `Memory` and its live conversations share, from start to close."""

import asyncio
import time
from collections import deque
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from typing import Any

from regulars.conversation import Conversation, Identity
from regulars.errors import InputError, StorageError
from regulars.extraction.contract import Extractor
from regulars.memory.capture import intake
from regulars.memory.customers.customer import Customer
from regulars.memory.customers.identity import Identifier, locate
from regulars.memory.documents import Transaction, transact
from regulars.memory.keyspace import Keyspace
from regulars.memory.periodic import Sweeper
from regulars.memory.promises.webhooks import Sender
from regulars.memory.queue import jobs
from regulars.memory.queue.transcript import Transcript
from regulars.memory.queue.worker import Worker
from regulars.memory.recall.context import Context
from regulars.memory.recall.instructions import render, template_of
from regulars.memory.recall.release import Release
from regulars.memory.stats import Stats

_FINISH_SECONDS = 60
_POLL_SECONDS = 0.02


class Core:
    def __init__(self, space: Keyspace, extractor: Extractor | None) -> None:
        self.space = space
        self.storage = space.storage
        self.identifier = Identifier(space)
        self.release = Release(space.agent)
        self.stats = Stats(space)
        self.worker = Worker(space, self.stats, extractor)
        self.sweeper = Sweeper(space, self.stats)
        self.sender = Sender(space, self.release)
        self._background: list[asyncio.Task[None]] = []
        self._writes: set[asyncio.Task[None]] = set()
        self._accepted: deque[str] = deque(maxlen=64)

    def start(self) -> None:
        self._background = [
            asyncio.create_task(self.worker.run()),
            asyncio.create_task(self.sweeper.run()),
            asyncio.create_task(self.sender.run()),
        ]

    async def close(self) -> None:
        """Finish what this process accepted last, so that a short program leaves memory behind it."""
        try:
            await self.settle()
            if self._background:
                with suppress(StorageError):
                    await self._wait_for(list(self._accepted), _FINISH_SECONDS, unless_failing=True)
        finally:
            for task in self._background:
                task.cancel()
            await asyncio.gather(*self._background, return_exceptions=True)
            await self.worker.close()
            await self.sender.close()
        with suppress(StorageError):  # programs too short for housekeeping do their share
            await self.stats.save()
            await self.sweeper.sweep(pages=1)

    def spawn(self, write: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(write)
        self._writes.add(task)
        task.add_done_callback(self._writes.discard)
        return task

    async def settle(self) -> None:
        """Wait for what is being captured in the background."""
        if self._writes:
            await asyncio.wait(self._writes)

    async def accept(
        self, conversations: Sequence[Conversation], batch: str | None = None
    ) -> list[intake.Outcome | InputError]:
        """Take in finished conversations. Those of a `batch` are left for its backfill to see through."""
        admitted = await intake.accept(self.space, self.identifier, conversations, batch)
        for outcome, key in admitted:
            if outcome == "queued" and batch is None:
                self.accepted(key)
            elif outcome != "queued" and not isinstance(outcome, InputError):
                self.stats.count(outcome)
        return [outcome for outcome, _ in admitted]

    def accepted(self, key: str) -> None:
        """A transcript has been queued here: wake the worker, and have `close` wait for it."""
        self._accepted.append(key)
        self.worker.wake()

    def expect_work(self) -> None:
        if self._background:
            self.worker.warm()

    async def is_on(self) -> bool:
        transaction = Transaction(self.storage)
        await transaction.load(self.space.switch_key)
        return not self.space.is_off(transaction)

    async def recall(self, identity: Identity, *, evidence: bool = False, own: str = "") -> Context:
        """One read of the store, or two for a number with two forms.

        The asker's `own` transcript does not count as pending.
        """
        transaction, space = Transaction(self.storage), self.space
        who = self.identifier.customer(identity, hopeful=True)
        who = who and await locate(space, transaction, who)
        await transaction.load(space.switch_key, *(who.keys if who else ()))
        if who and who.channel_key and not transaction.exists(who.channel_key):
            who = self.identifier.customer(identity)  # no record vouches for the number, so check it
            who = who and await locate(space, transaction, who)
            await transaction.load(*(who.keys if who else ()))
        if space.is_off(transaction):
            return Context("off")
        if who is None:
            return Context("unidentified", reason=self.identifier.why_unidentified(identity))
        customer, now = Customer(transaction, who), self.storage.clock()
        return self.release.to_speaker(customer, now, who.basis, evidence=evidence, own=own)

    def render(self, context: Context, child: str | None) -> str:
        return render(template_of(self.space.agent, child), self.space.agent, context)

    async def catch_up(self, identity: Identity, seconds: float, *, own: str = "") -> None:
        """Have what the customer said lately extracted first, and wait for it that long at most."""
        if (who := self.identifier.customer(identity)) is None:
            return

        async def step(transaction: Transaction) -> list[str]:
            customer = await Customer.load(transaction, await locate(self.space, transaction, who))
            return await jobs.prioritise(self.space, transaction, customer, own=own)

        deadline = time.monotonic() + seconds
        keys = await transact(self.storage, step)
        await self._wait_for(keys, deadline - time.monotonic())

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
