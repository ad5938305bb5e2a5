"""All that the routes share, opened and closed in order."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Self

from regulars.errors import StorageError
from regulars.extraction.contract import Extractor
from regulars.server import limits
from regulars.server.access import Access
from regulars.server.agents import Agents, Definition, Hosted
from regulars.server.audit import Audit
from regulars.server.keys import Keys
from regulars.server.limits import Rate
from regulars.server.trial import Trial, Upload, try_out
from regulars.storage import Storage, open_storage

log = logging.getLogger("regulars.server")

TICK_SECONDS = 1.0


class Rates:
    def __init__(self, per_key: int) -> None:
        self.key = Rate(per_key, "requests with one key")
        self.person = Rate(limits.PERSON_RATE, "requests in one session or panel")
        self.trials = Rate(limits.TRY_RATE, "trials with one key")
        self.failures = Rate(limits.FAILURE_RATE, "failed authentications from one address")


@dataclass(frozen=True)
class Service:
    storage: Storage
    keys: Keys
    access: Access
    agents: Agents
    audit: Audit
    rates: Rates

    @classmethod
    @asynccontextmanager
    async def open(
        cls, definitions: Sequence[Definition], storage: str | Storage, extractor: Extractor | None, rate: int
    ) -> AsyncIterator[Self]:
        async with AsyncExitStack() as stack:
            if isinstance(storage, str):
                storage = await stack.enter_async_context(open_storage(storage))
            keys = await Keys.open(storage)
            agents = Agents(storage, extracts=True, extractor=extractor)
            stack.push_async_callback(agents.close)
            await agents.open(definitions)
            audit = Audit(storage, keys.tokens)
            await stack.enter_async_context(repeating(audit.save, "the audit trail is not saved yet"))
            await stack.enter_async_context(repeating(agents.refresh, "definitions may be out of date"))
            yield cls(storage, keys, Access(keys), agents, audit, Rates(rate))

    async def check_storage(self) -> None:
        await self.storage.get("service/ready")

    async def try_out(self, hosted: Hosted, upload: Upload) -> Trial:
        return await try_out(hosted, upload)


@asynccontextmanager
async def repeating(chore: Callable[[], Awaitable[object]], consequence: str) -> AsyncIterator[None]:
    """Do a chore every second, and once more at the end. It is never cut short, so it loses nothing."""
    stop = asyncio.Event()

    async def repeat() -> None:
        failing = is_last = False
        while not is_last:
            with suppress(TimeoutError):
                is_last = await asyncio.wait_for(stop.wait(), TICK_SECONDS)
            try:
                await chore()
                failing = False
            except StorageError as error:
                if is_last or not failing:
                    log.warning("%s: %s", consequence, error)
                failing = True

    task = asyncio.create_task(repeat())
    try:
        yield
    finally:
        stop.set()
        await task
