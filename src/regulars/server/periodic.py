"""Small jobs that run every second beside the requests."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from regulars.errors import StorageError
from regulars.server.problems import log_unexpected

log = logging.getLogger("regulars.server")

TICK_SECONDS = 1.0


@asynccontextmanager
async def repeating(job: Callable[[], Awaitable[object]], consequence: str) -> AsyncIterator[None]:
    """Do a job every second, and once more at the end. It is never cut short, so it loses nothing."""
    stop = asyncio.Event()

    async def repeat() -> None:
        failing = is_last = False
        while not is_last:
            with suppress(TimeoutError):
                is_last = await asyncio.wait_for(stop.wait(), TICK_SECONDS)
            try:
                await job()
                failing = False
            except StorageError as error:
                if is_last or not failing:
                    log.warning("%s: %s", consequence, error)
                failing = True
            except Exception as error:  # or one fault would end the job for as long as the service runs
                if not failing:
                    log_unexpected(error)
                failing = True

    task = asyncio.create_task(repeat())
    try:
        yield
    finally:
        stop.set()
        await task
