"""`regulars serve` on SQLite: recall beside an empty route, and its p99 while a backlog is extracted.

Run it with `python -m benchmarks.service`, on Linux. The empty route is `GET /health`, which passes through
Litestar's router. Recall has a short way past that, so the table also shows recall without it.
"""

import asyncio
import itertools
import json
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import msgspec

from benchmarks.harness import Comparison, print_ratios
from regulars import Conversation, Memory, Message
from regulars.cli.agent import BUNDLED, STARTER
from regulars.server import Keys

CUSTOMERS = 100
CONNECTIONS = 16
STEADY_RATE = 500
"""Recalls a second."""
BURST_SECONDS = 0.5
BURSTS = 12
ROUNDS = 5
STEADY_SECONDS = 3
BACKLOG = 1_000


class Client:
    """Bare sockets, so that the server is the bottleneck and the client takes little of the machine."""

    def __init__(self, port: int, key: str) -> None:
        self._port = port
        self._key = key

    def request(self, line: str, body: object = None) -> bytes:
        if body is None:
            return f"{line} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
        content = json.dumps(body)
        headers = f"Host: localhost\r\nAuthorization: Bearer {self._key}\r\nContent-Length: {len(content)}"
        return f"{line} HTTP/1.1\r\n{headers}\r\n\r\n{content}".encode()

    def flat_out(self, requests: Iterator[bytes], expected: bytes) -> tuple[float, float]:
        """µs of wall time and of the server's CPU for each request, with every connection kept busy."""
        with ExitStack() as stack:
            connections = [stack.enter_context(self._connect()) for _ in range(CONNECTIONS)]
            count, cpu, started = CONNECTIONS, self._server_cpu(), time.perf_counter()
            for connection in connections:
                connection.sendall(next(requests))
            while time.perf_counter() - started < BURST_SECONDS:
                for connection in connections:
                    _receive(connection, expected)
                    connection.sendall(next(requests))
                count += CONNECTIONS
            for connection in connections:
                _receive(connection, expected)
            return (time.perf_counter() - started) / count * 1e6, (self._server_cpu() - cpu) / count * 1e6

    def steady(self, requests: Iterator[bytes], expected: bytes) -> tuple[float, float]:
        """The median and p99 in µs. A request that a slow answer held up is timed from when it was due."""
        with self._connect() as connection:
            latencies, started = [], time.perf_counter()
            for number in range(STEADY_SECONDS * STEADY_RATE):
                if (due := started + number / STEADY_RATE) > (now := time.perf_counter()):
                    time.sleep(due - now)
                    due = time.perf_counter()
                connection.sendall(next(requests))
                _receive(connection, expected)
                latencies.append((time.perf_counter() - due) * 1e6)
        return statistics.median(latencies), statistics.quantiles(latencies, n=100)[-1]

    def _connect(self) -> socket.socket:
        return socket.create_connection(("127.0.0.1", self._port))

    def _server_cpu(self) -> float:
        with closing(HTTPConnection("127.0.0.1", self._port)) as connection:
            connection.request("GET", "/metrics", headers={"Authorization": f"Bearer {self._key}"})
            metrics = connection.getresponse().read().decode()
        return float(re.findall(r"^process_cpu_seconds_total (.+)", metrics, re.MULTILINE)[0])


def _receive(connection: socket.socket, expected: bytes) -> None:
    answer = connection.recv(65_536)
    while not answer.endswith(b"}"):
        answer += connection.recv(65_536) or sys.exit("the server closed the connection")
    if expected not in answer:
        sys.exit(f"an unexpected answer: {answer!r}")


def conversations() -> Iterator[Conversation]:
    """The demo's, each of a new customer, and with every message made unique so that no cache helps."""
    lines = (BUNDLED / "conversations.jsonl").read_bytes().splitlines()
    bundled = [msgspec.json.decode(line, type=Conversation).messages for line in lines]
    for number, messages in enumerate(itertools.cycle(bundled)):
        unique = [Message(message.role, f"{message.text} ({number})") for message in messages]
        yield Conversation(unique, channel="voice", user=_phone(number))


def _phone(number: int) -> str:
    return f"+1415555{number:04}"


@contextmanager
def serving(storage: str) -> Iterator[int]:
    command = ["serve", "--config", str(STARTER), "--storage", storage, "--port", "0", "--rate", "100000000"]
    with subprocess.Popen([sys.executable, "-m", "regulars", *command], stderr=subprocess.PIPE) as server:
        try:
            assert server.stderr
            greeting = server.stderr.readline().decode()
            yield int((re.search(r":(\d+)$", greeting) or sys.exit(greeting))[1])
        finally:
            server.terminate()


async def queued(memory: Memory) -> int:
    return len([waiting async for waiting in memory.queue()])


def recalls(client: Client, route: str) -> tuple[Iterator[bytes], bytes]:
    callers = [client.request(route, {"channel": "voice", "user": _phone(n)}) for n in range(CUSTOMERS)]
    return itertools.cycle(callers), b'"status":"known"'


def throughput(client: Client, route: str) -> list[Comparison]:
    nothings = itertools.repeat(client.request("GET /health")), b'"status":"ok"'
    loads = [recalls(client, route), recalls(client, f"{route}/"), nothings]  # a final slash takes the router
    _warm_up, *bursts = [[client.flat_out(*load) for load in loads] for _ in range(BURSTS + 1)]
    recall, routed, empty = (_medians(figures) for figures in zip(*bursts, strict=True))
    print(f"Flat out: {1e6 / recall[0]:,.0f} recalls a second.")
    return [
        Comparison("Authenticated recall, flat out", "an empty route", recall[0], empty[0], 0.5),
        Comparison("The server's CPU for each", "an empty route", recall[1], empty[1], 0.5),
        Comparison("The same, through the router", "an empty route", routed[1], empty[1]),
    ]


async def latency(
    client: Client, route: str, memory: Memory, supply: Iterator[Conversation]
) -> list[Comparison]:
    idle, busy, extracted, load = [], [], 0, recalls(client, route)
    for _ in range(ROUNDS):
        idle.append(client.steady(*load))
        await memory.backfill().add(list(itertools.islice(supply, BACKLOG)))
        full = await queued(memory)
        while (before := await queued(memory)) == full:  # until the server is extracting it
            await asyncio.sleep(0.2)
        busy.append(client.steady(*load))
        extracted += before - (await queued(memory) or sys.exit("the backlog ran out; raise BACKLOG"))
        for on in (False, True):  # drops the rest
            await memory.switch(on=on, confirm=True)
        await asyncio.sleep(2)  # for the batches that are under way
    pace = extracted / (ROUNDS * STEADY_SECONDS)
    print(f"Steady: {STEADY_RATE} recalls a second, with and without {pace:.0f} extractions a second.")
    calm, loaded = _medians(idle), _medians(busy)
    return [
        Comparison("Recall's median with a backlog", "with none", loaded[0], calm[0]),
        Comparison("Recall's p99 with a backlog", "with none", loaded[1], calm[1], 0.5),
    ]


def _medians(rounds: Iterable[tuple[float, float]]) -> list[float]:
    return [statistics.median(figures) for figures in zip(*rounds, strict=True)]


async def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        storage = f"sqlite:///{Path(folder) / 'regulars.db'}"
        async with Memory.open(STARTER, storage, worker=False) as memory:
            _, key = await (await Keys.open(memory.storage)).create("admin")
            supply, backfill = conversations(), memory.backfill()
            await backfill.add(list(itertools.islice(supply, CUSTOMERS)))
            await backfill.finish()
            with serving(storage) as port:
                await memory.remember(next(supply))
                while await queued(memory):  # until the server has its model
                    await asyncio.sleep(0.2)
                client, route = Client(port, key), f"POST /v1/agents/{memory.agent.name}/recall"
                rows = throughput(client, route) + await latency(client, route, memory, supply)
    print_ratios("The service", rows)


if __name__ == "__main__":
    asyncio.run(main())
