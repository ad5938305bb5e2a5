"""Takes in many conversations: all of them are queued first, so that an interruption loses no work."""

import asyncio
import secrets
from collections import Counter
from collections.abc import Callable, Sequence

from regulars.conversation import Conversation
from regulars.errors import InputError
from regulars.memory.core import Core
from regulars.memory.documents import Transaction, decode, transact_each
from regulars.memory.intake import Arrival, Outcome, admit, prepare
from regulars.memory.jobs import Result
from regulars.memory.transcript import Transcript

_POLL_SECONDS = 0.25


async def accept(
    core: Core, conversations: Sequence[Conversation], batch: str | None = None
) -> list[Outcome | InputError]:
    """Durably queue those that may be remembered, and say for each what became of it."""

    def prepare_one(conversation: Conversation) -> Arrival | Outcome | InputError:
        try:
            return prepare(core.space, core.identifier, conversation, batch)
        except InputError as error:
            return error

    async def admit_one(
        transaction: Transaction, item: Arrival | Outcome | InputError
    ) -> tuple[Outcome | InputError, str]:
        try:
            return await admit(core.space, transaction, item) if isinstance(item, Arrival) else (item, "")
        except InputError as error:
            return error, ""

    prepared = await asyncio.to_thread(lambda: [prepare_one(each) for each in conversations])
    admitted = await transact_each(core.storage, admit_one, prepared)
    for outcome, key in admitted:
        if outcome == "queued" and batch is None:
            core.accepted(key)
        elif outcome != "queued" and not isinstance(outcome, InputError):
            core.tally.count(outcome)
    return [outcome for outcome, _ in admitted]


class Backfill:
    """One run of `add` and then `finish`, from `Memory.backfill`. `counts` says what has become of them.

    Running the same conversations again extracts only those that an interruption left.
    """

    def __init__(self, core: Core) -> None:
        self.counts: Counter[str] = Counter()
        self._core = core
        self._batch = secrets.token_hex(4)

    async def add(self, conversations: Sequence[Conversation]) -> list[Outcome | InputError]:
        """Queue some in one commit, and say for each what became of it. A hundred is about right."""
        outcomes = await accept(self._core, conversations, self._batch)
        self.counts.update("invalid" if isinstance(outcome, InputError) else outcome for outcome in outcomes)
        return outcomes

    async def finish(self, on_progress: Callable[[], None] = lambda: None) -> None:
        """Extract until none is queued. If the extractor is away this raises, and they stay queued."""

        def count(result: Result) -> None:
            if result.batch == self._batch:
                self._move(1, result.outcome)
                on_progress()

        worker = self._core.worker
        worker.listeners.append(count)
        try:
            await worker.drain()
            while self.counts["queued"] and (left := await self._left())["queued"]:
                await asyncio.sleep(_POLL_SECONDS)  # for a retry, or for another process's worker
                await worker.drain()
        finally:
            worker.listeners.remove(count)
        if self.counts["queued"]:  # other workers took these
            self._move(left["failed"] - self.counts["failed"], "failed")
            self._move(self.counts["queued"], "remembered" if await self._core.is_on() else "off")

    def _move(self, number: int, outcome: str) -> None:
        self.counts["queued"] -= number
        self.counts[outcome] += number

    async def _left(self) -> Counter[str]:
        states: Counter[str] = Counter()
        async for document in self._core.storage.scan(self._core.space.queue):
            if (transcript := decode(document, Transcript)).batch == self._batch:
                states[transcript.state] += 1
        return states
