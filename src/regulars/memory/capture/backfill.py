"""Takes in many conversations: all of them are queued first, so that an interruption loses no work."""

import asyncio
import secrets
from collections import Counter
from collections.abc import Callable, Sequence

from regulars.conversation import Conversation
from regulars.errors import InputError
from regulars.memory.capture.intake import Outcome
from regulars.memory.core import Core
from regulars.memory.documents import decode
from regulars.memory.queue.jobs import Result
from regulars.memory.queue.transcript import Transcript

_POLL_SECONDS = 0.25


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
        outcomes = await self._core.accept(conversations, self._batch)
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
