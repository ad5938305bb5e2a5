"""Takes transcripts off the queue and extracts them, a batch at a time."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from regulars.errors import ExtractionError, ExtractorUnavailableError, RegularsError, StorageError, safe_text
from regulars.extraction.contract import Extraction, Extractor
from regulars.memory.documents import Transaction, decode, transact_each
from regulars.memory.keyspace import Keyspace
from regulars.memory.queue import jobs
from regulars.memory.queue.jobs import Job, Result
from regulars.memory.queue.transcript import URGENT_BEFORE, Transcript
from regulars.memory.stats import Stats
from regulars.storage.contract import Document

log = logging.getLogger("regulars.memory")

BATCH = 16
LANES = 2
"""Batches under way at once, so that one's storage and Python work overlaps the other's model time."""

MAX_PAUSE_SECONDS = 30
_LOOK_AHEAD = 256
_IDLE_POLL_SECONDS = 15.0


class Worker:
    def __init__(self, space: Keyspace, stats: Stats, extractor: Extractor | None) -> None:
        self.listeners: list[Callable[[Result], None]] = []
        self.wake_another: Callable[[], None] = lambda: None
        self._space = space
        self._stats = stats
        self._extractor = extractor
        self._owns_extractor = extractor is None
        self._batches: set[asyncio.Task[Exception | None]] = set()
        self._warming: asyncio.Task[None] | None = None
        self._dispatching = asyncio.Lock()
        self._woken = asyncio.Event()
        self._pause_seconds = 0.0
        self._paused_until = 0.0

    @property
    def is_paused(self) -> bool:
        return time.monotonic() < self._paused_until

    @property
    def extractor(self) -> Extractor:
        if self._extractor is None:
            from regulars.extraction.pipeline import open_extractor

            self._extractor = open_extractor(self._space.agent)
        return self._extractor

    def wake(self) -> None:
        self._woken.set()
        self.wake_another()

    def warm(self) -> None:
        """Load the model while a conversation goes on, so that it is ready when that ends."""

        async def warm() -> None:
            with suppress(RegularsError):  # the first extraction reports it
                await (await asyncio.to_thread(lambda: self.extractor)).warm()

        self._warming = self._warming or asyncio.create_task(warm())

    async def run(self) -> None:
        """Work until cancelled, and pause for longer and longer while the store or the model is away."""
        # Azure bills each request, so there it looks less and less often while nothing wakes it.
        shortest, longest = (0.25, 0.25) if self._space.storage.atomic else (1.0, _IDLE_POLL_SECONDS)
        poll = shortest
        while True:
            self._woken.clear()
            if not self.is_paused:
                try:
                    await self._dispatch()
                except Exception as error:
                    self._pause(error)
            with suppress(TimeoutError):
                async with asyncio.timeout(poll):
                    await self._woken.wait()
            poll = shortest if self._woken.is_set() or self.is_paused else min(1.2 * poll, longest)

    async def drain(self) -> None:
        """Work until nothing is due. Raises if the store or the model is away."""
        while await self._dispatch() or self._batches:
            if self._batches:
                done, _ = await asyncio.wait(self._batches, return_when=asyncio.FIRST_COMPLETED)
                if error := next(filter(None, (batch.result() for batch in done)), None):
                    raise error

    async def close(self) -> None:
        """Stop. A job that is cut short is taken up again when its claim runs out."""
        tasks = [*self._batches, *filter(None, [self._warming])]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if self._extractor and self._owns_extractor:
            await self._extractor.close()

    async def _dispatch(self) -> bool:
        """Start as many batches as there is room and work for. One lane is kept for urgent work."""
        progressed = False
        async with self._dispatching:
            while len(self._batches) <= LANES:
                claimed = await self._claim(urgent_only=len(self._batches) == LANES)
                if not claimed:
                    break
                progressed = True
                self._report([result for result in claimed if isinstance(result, Result)])
                if batch := [job for job in claimed if isinstance(job, Job)]:
                    task = asyncio.create_task(self._work(batch))
                    self._batches.add(task)
                    task.add_done_callback(self._batches.discard)
                    task.add_done_callback(lambda _: self.wake())
                await asyncio.sleep(0)
        return progressed

    async def _claim(self, *, urgent_only: bool) -> list[Job | Result]:
        storage = self._space.storage
        # The head of the queue can be all of one customer, whose conversations go one by one.
        for limit in (BATCH, _LOOK_AHEAD):
            due = await storage.due(self._space.queue, limit=limit)
            if urgent := [document for document in due if (document.due_at or 0) < URGENT_BEFORE]:
                due = urgent
            elif urgent_only:
                break
            outcomes = await transact_each(storage, partial(jobs.claim, self._space), _choose(due))
            if (claimed := [outcome for outcome in outcomes if outcome]) or len(due) < limit:
                return claimed
        return []

    async def _work(self, batch: list[Job]) -> Exception | None:
        space = self._space

        async def settle(
            transaction: Transaction, pair: tuple[Job, Extraction | ExtractionError]
        ) -> Result | None:
            job, answer = pair
            if isinstance(answer, ExtractionError):
                return await jobs.fail(space, transaction, job, answer)
            return await jobs.finish(space, transaction, job, answer)

        heartbeat = asyncio.create_task(self._keep_claims(batch))
        try:
            answers = await self._extract(batch)
            self._report(await transact_each(space.storage, settle, list(zip(batch, answers, strict=True))))
            outage = next(
                (answer for answer in answers if isinstance(answer, ExtractorUnavailableError)), None
            )
        except Exception as error:
            return self._pause(error)
        finally:
            heartbeat.cancel()
        if outage:
            return self._pause(outage)
        self._pause_seconds = 0
        return None

    def _pause(self, error: Exception) -> Exception:
        if not self.is_paused:
            self._pause_seconds = min(max(2 * self._pause_seconds, 0.5), MAX_PAUSE_SECONDS)
            self._paused_until = time.monotonic() + self._pause_seconds
            log.warning("extraction pauses, and conversations stay queued: %s", safe_text(error))
        return error

    async def _extract(self, batch: list[Job]) -> Sequence[Extraction | ExtractionError]:
        from regulars.extraction.pipeline import extract, overlay

        try:
            extractor = self._extractor or await asyncio.to_thread(lambda: self.extractor)
            answers = await extract(extractor, [job.task for job in batch])
        except RegularsError as error:
            return [ExtractorUnavailableError(str(error))] * len(batch)
        except Exception as error:
            if len(batch) > 1:
                return [answer for job in batch for answer in await self._extract([job])]
            return [ExtractionError(f"the extractor raised {safe_text(error)}")]
        return [
            overlay(answer, known)
            if (known := job.transcript.known) and isinstance(answer, Extraction)
            else answer
            for job, answer in zip(batch, answers, strict=True)
        ]

    async def _keep_claims(self, batch: list[Job]) -> None:
        while True:
            await asyncio.sleep(jobs.CLAIM_SECONDS / 3)
            with suppress(StorageError):
                await transact_each(self._space.storage, partial(jobs.renew, self._space), batch)

    def _report(self, results: Sequence[Result | None]) -> None:
        for result in filter(None, results):
            self._stats.count(result.outcome, result.filled, result.dropped)
            self._stats.take_back_failure(result.failed_at)
            if result.outcome == "failed":
                log.warning("a conversation could not be extracted; `regulars queue` shows why")
            for listener in self.listeners:
                listener(result)


def _choose(due: Sequence[Document]) -> list[str]:
    """A batch of different customers. A transcript whose worker died again and again goes alone."""
    chosen: dict[str | None, str] = {}
    for document in due:
        transcript = decode(document, Transcript)
        if transcript.claims > 1:
            return list(chosen.values()) or [document.key]
        chosen.setdefault(transcript.owner.home if transcript.owner else None, document.key)
        if len(chosen) == BATCH:
            break
    return list(chosen.values())
