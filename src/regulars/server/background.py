"""Extraction and expiry in a child process, which the service starts and restarts.

On a thread, the Python around each extraction would hold the interpreter's lock for longer than ten recalls
take. The child is one more worker on the shared queue, so its death loses nothing. The two exchange lines of
JSON, and the child ends when its input does, which also happens if the service is killed.
"""

import asyncio
import itertools
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Self

import msgspec
from msgspec import Struct

from regulars import errors
from regulars.errors import ExtractorUnavailableError, RegularsError
from regulars.schema import LLM
from regulars.server.agents import Agents, Definition
from regulars.server.periodic import repeating
from regulars.server.problems import log_unexpected
from regulars.server.trial import Trial, Upload, try_out
from regulars.storage import open_storage

log = logging.getLogger("regulars.server")

FINISH_SECONDS = 10
"""How long a stopping child goes on extracting. What is left stays queued for the next start."""

_NICENESS = 10
_RESTART_SECONDS = 1.0
_MAX_LINE_BYTES = 100_000_000


class _Setup(Struct):
    storage: str
    definitions: Sequence[Definition]
    llms: dict[str, LLM]


class _Wake(Struct, tag=True):
    agent: str


class _Try(Struct, tag=True):
    number: int
    agent: str
    upload: Upload


class _Reply(Struct):
    """A trial, or the class and message of the error that it raised."""

    number: int
    trial: Trial | None = None
    error: tuple[str, str] = ("", "")


class Background:
    """The service's end."""

    def __init__(self, storage: str, definitions: Sequence[Definition], llms: dict[str, LLM]) -> None:
        self.restarts = 0
        self._setup = _Setup(storage, definitions, llms)
        self._folder = Path.cwd()  # a SQLite URL may be relative
        self._numbers = itertools.count()
        self._replies: dict[int, asyncio.Future[_Reply]] = {}
        self._stopping = False

    async def __aenter__(self) -> Self:
        await self._start()
        self._supervisor = asyncio.create_task(self._supervise())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._stopping = True
        self._input.close()
        try:
            await asyncio.wait_for(self._supervisor, 2 * FINISH_SECONDS)
        except TimeoutError:
            log.warning("the extraction process did not stop in time; what it held stays queued")
        finally:
            if self._child.returncode is None:
                self._child.kill()
                await self._child.wait()

    def wake(self, agent: str) -> None:
        # A child that is behind with its input is busy or stuck, and needs no more of these.
        if self._is_running and not self._input.transport.get_write_buffer_size():
            self._send(_Wake(agent))

    async def try_out(self, agent: str, upload: Upload) -> Trial:
        if not self._is_running:
            raise ExtractorUnavailableError("the extraction process is restarting")
        number = next(self._numbers)
        self._replies[number] = asyncio.get_running_loop().create_future()
        try:
            self._send(_Try(number, agent, upload))
            reply = await self._replies[number]
        finally:
            del self._replies[number]
        if reply.trial is None:
            raise getattr(errors, reply.error[0], RegularsError)(reply.error[1])
        return reply.trial

    @property
    def _is_running(self) -> bool:
        return self._child.returncode is None and not self._input.is_closing()

    def _send(self, message: Struct) -> None:
        self._input.write(msgspec.json.encode(message) + b"\n")

    async def _start(self) -> None:
        self._child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-c", f"from {__name__} import main; main()"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            cwd=self._folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            limit=_MAX_LINE_BYTES,
        )
        assert self._child.stdin
        self._input = self._child.stdin
        self._send(self._setup)  # not an argument, as any user can read those and a URL may hold a password

    async def _supervise(self) -> None:
        while True:
            await self._hand_out_replies()
            status = await self._child.wait()
            if not self._stopping:
                log.error("the extraction process ended with status %d, and is started again", status)
                await asyncio.sleep(_RESTART_SECONDS)
            if self._stopping:
                return
            self.restarts += 1
            try:
                await self._start()
            except OSError as error:
                log.error("the extraction process cannot be started: %s", error.strerror)
            if self._stopping:
                self._input.close()

    async def _hand_out_replies(self) -> None:
        assert self._child.stdout
        with suppress(msgspec.DecodeError):  # it died half way through a line
            async for line in self._child.stdout:
                reply = msgspec.json.decode(line, type=_Reply)
                if (waiting := self._replies.get(reply.number)) and not waiting.done():
                    waiting.set_result(reply)
        self._input.close()
        for waiting in self._replies.values():
            if not waiting.done():
                waiting.set_exception(ExtractorUnavailableError("the extraction process ended; try again"))


def main() -> None:
    """The child's end."""
    for number in (signal.SIGINT, signal.SIGTERM):  # a terminal or systemd sends them to both processes
        signal.signal(number, signal.SIG_IGN)
    _make_way()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that no library's printing lands among the replies
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    try:
        asyncio.run(_work(msgspec.json.decode(sys.stdin.buffer.readline(), type=_Setup), replies))
    except RegularsError as error:
        sys.exit(f"error: {error}")


def _make_way() -> None:
    """Leave the service a core. A low priority is second best: on a busy machine it starves extraction."""
    if hasattr(os, "sched_setaffinity") and len(cores := sorted(os.sched_getaffinity(0))) > 1:
        os.sched_setaffinity(0, cores[1:])
    elif hasattr(os, "nice"):
        os.nice(_NICENESS)


async def _work(setup: _Setup, replies: BinaryIO) -> None:
    async with (
        open_storage(setup.storage) as storage,
        Agents(storage, setup.definitions, setup.llms) as agents,
        repeating(agents.poll, "definitions may be out of date"),
    ):
        trials: set[asyncio.Task[None]] = set()
        while (line := await asyncio.to_thread(sys.stdin.buffer.readline)).endswith(b"\n"):
            order = msgspec.json.decode(line, type=_Wake | _Try)
            if isinstance(order, _Try):
                trials.add(trial := asyncio.create_task(_answer(agents, order, replies)))
                trial.add_done_callback(trials.discard)
            else:
                with suppress(RegularsError):
                    (await agents.get(order.agent)).memory.wake()
        with suppress(TimeoutError):
            async with asyncio.timeout(FINISH_SECONDS):
                await asyncio.gather(*(each.memory.drain() for each in agents.all()), return_exceptions=True)


async def _answer(agents: Agents, order: _Try, replies: BinaryIO) -> None:
    try:
        hosted = await agents.get(order.agent, fresh=True)
        reply = _Reply(order.number, await try_out(agents, hosted, order.upload))
    except RegularsError as error:
        reply = _Reply(order.number, error=(type(error).__name__, str(error)))
    except Exception as error:
        log_unexpected(error)
        reply = _Reply(order.number, error=("ExtractionError", f"the trial raised {type(error).__name__}"))
    replies.write(msgspec.json.encode(reply) + b"\n")
    replies.flush()
