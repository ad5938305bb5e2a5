"""Runs the service under uvicorn until it is told to stop."""

import asyncio
import os
import signal
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from regulars.config import DEFAULT_STORAGE, AgentSource
from regulars.errors import RegularsError
from regulars.server import limits
from regulars.server.app import create_app
from regulars.server.llms import LLMSource
from regulars.server.welcome import welcome
from regulars.storage import Storage

_GRACE_SECONDS = 15
_KEEP_ALIVE_SECONDS = 75  # outlasts a pause between turns, and the minute that many proxies keep a connection


async def serve(
    agents: Sequence[AgentSource] = (),
    storage: str | Storage = DEFAULT_STORAGE,
    *,
    llms: LLMSource | None = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    rate: int = limits.KEY_RATE,
) -> None:
    """Serve until SIGINT or SIGTERM, and then finish what was accepted. Port 0 takes any free one.

    The first start on a store with no admin key makes one, and prints it with a sign-in link.
    """
    app = create_app(agents, storage, llms=llms, rate=rate)
    # Uvicorn's own access log would show whatever a client put in a URL.
    config = uvicorn.Config(
        app,
        lifespan="off",
        http=_BoundedHttp,
        ws="none",
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    with _listen(host, port) as listener, _outlasting_signals() as stopped:
        async with app:
            shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
            await welcome(app, f"http://{shown}:{listener.getsockname()[1]}")
            if not stopped.is_set():
                await uvicorn.Server(config).serve([listener])


class _BoundedHttp(HttpToolsProtocol):
    """Uvicorn's fast parser would keep headers of any size, from anyone."""

    _head_bytes: int | None = 0

    def data_received(self, data: bytes) -> None:
        if self._head_bytes is not None:
            self._head_bytes += len(data)
        super().data_received(data)
        if (self._head_bytes or 0) > limits.MAX_HEAD_BYTES:
            self.send_400_response(f"The URL and headers take at most {limits.MAX_HEAD_BYTES:,} bytes.")

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        super().on_message_complete()


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise RegularsError(
            f"cannot listen on {host}:{port}: {reason}; choose another --port or --host"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


@contextmanager
def _outlasting_signals() -> Iterator[asyncio.Event]:
    """Uvicorn raises a signal again once it has stopped, which would end the process before the app closes.

    A further signal, while the app closes, has its usual effect.
    """
    stopped = asyncio.Event()

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def stop(*_: object) -> None:
        stopped.set()
        restore()

    usual = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stopped
    finally:
        restore()
