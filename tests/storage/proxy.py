"""A loopback proxy that stands in front of an Azure emulator, records requests and injects faults."""

import asyncio
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass

import pytest

from tests.servers import free_port

aiohttp = pytest.importorskip("aiohttp")
web = pytest.importorskip("aiohttp.web")
yarl = pytest.importorskip("yarl")


@dataclass
class Seen:
    method: str
    path: str
    size: int
    at: float
    depth: int
    """Its place in the longest chain of requests that each began after the one before had ended."""


class Proxy:
    def __init__(self, session, upstream):
        self.port = free_port()
        self.seen = []
        self.delay = 0
        self.refuse = lambda request: None
        """Gives a status and headers to answer with, without passing the request on."""
        self.lose = lambda request: False
        """Whether to pass the request on, and then answer 503 as if it had failed."""
        self.rewrite = lambda body: body
        self._session = session
        self._upstream = upstream
        self._depth = 0

    def reset(self):
        self.seen, self._depth = [], 0

    async def handle(self, request):
        body = await request.read()
        seen = Seen(request.method, request.raw_path, len(body), time.monotonic(), self._depth + 1)
        self.seen.append(seen)
        if refusal := self.refuse(seen):
            return web.json_response({"code": "Refused"}, status=refusal[0], headers=refusal[1])
        await asyncio.sleep(self.delay)
        url = yarl.URL(f"http://127.0.0.1:{self._upstream}{request.raw_path}", encoded=True)
        async with self._session.request(
            request.method, url, headers=request.headers, data=body or None
        ) as answer:
            content = self.rewrite(await answer.read())
        self._depth = max(self._depth, seen.depth)
        if self.lose(seen):
            return web.json_response({"code": "Lost"}, status=503)
        framing = ("content-length", "transfer-encoding")
        headers = {name: value for name, value in answer.headers.items() if name.lower() not in framing}
        return web.Response(status=answer.status, headers=headers, body=content)


@asynccontextmanager
async def proxy_to(port):
    async with aiohttp.ClientSession(skip_auto_headers=["Content-Type"]) as session:
        proxy = Proxy(session, port)
        app = web.Application(client_max_size=2**24)
        app.router.add_route("*", "/{path:.*}", proxy.handle)
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", proxy.port).start()
        try:
            yield proxy
        finally:
            await runner.cleanup()
