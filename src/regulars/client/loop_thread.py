"""An event loop on a thread of its own, which holds one async context open for synchronous callers."""

import asyncio
import concurrent.futures.thread  # so that its exit hook is registered before ours, and runs after it
import os
import threading
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import Any, Generic, TypeVar

from regulars.errors import ConfigError

T = TypeVar("T")


class LoopThread(Generic[T]):
    """Creating it enters the context, or raises what that did. `value` is what the context gave."""

    def __init__(self, context: AbstractAsyncContextManager[T]) -> None:
        self._pid = os.getpid()
        self._opened: concurrent.futures.Future[T] = concurrent.futures.Future()
        self._stop = asyncio.Event()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._hold(context)), name="regulars-loop", daemon=True
        )
        self._thread.start()
        self.value = self._opened.result()
        # By the time of `atexit`, asyncio can no longer start the threads that closing needs.
        threading._register_atexit(self.close)  # type: ignore[attr-defined]

    def run(self, work: Callable[[], object]) -> Any:
        """Call `work` on the loop, and wait for its result, which it awaits if need be."""
        if os.getpid() != self._pid:
            raise ConfigError("this memory was opened before a fork; use it first in the worker process")
        if self._stop.is_set():
            raise ConfigError("this memory is closed")

        async def call() -> object:
            return await result if isinstance(result := work(), Awaitable) else result

        return asyncio.run_coroutine_threadsafe(call(), self._loop).result()

    def close(self) -> None:
        if os.getpid() == self._pid and not self._stop.is_set():
            self._loop.call_soon_threadsafe(self._stop.set)
            self._thread.join()

    async def _hold(self, context: AbstractAsyncContextManager[T]) -> None:
        self._loop = asyncio.get_running_loop()
        try:
            async with context as value:
                self._opened.set_result(value)
                await self._stop.wait()
        except Exception as error:
            if self._opened.done():
                raise
            self._opened.set_exception(error)
