"""`regulars serve` on SQLite: recall beside an empty route, and its p99 while a backlog is extracted.

Run it with `python -m benchmarks.service`.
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
from collections.abc import Iterator
from contextlib import contextmanager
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
BURST_SECONDS = 0.25
ROUNDS = 5
STEADY_SECONDS = 3
BACKLOG = 1_000


class Client:
    """Bare sockets, so that the server is the bottleneck and the client takes little of the machine."""

    def __init__(self, port: int, key: str) -> None:
        self._key = key
        self._sockets = [socket.create_connection(("127.0.0.1", port)) for _ in range(CONNECTIONS)]

    def request(self, line: str, body: object = None) -> bytes:
        if body is None:
            return f"{line} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
        content = json.dumps(body)
        headers = f"Host: localhost\r\nAuthorization: Bearer {self._key}\r\nContent-Length: {len(content)}"
        return f"{line} HTTP/1.1\r\n{headers}\r\n\r\n{content}".encode()

    def flat_out(self, requests: Iterator[bytes], expected: bytes) -> float:
        """µs for each request, with one always under way on every connection."""
        count, started = 0, time.perf_counter()
        for connection in self._sockets:
            connection.sendall(next(requests))
        while time.perf_counter() - started < BURST_SECONDS:
            for connection in self._sockets:
                _receive(connection, expected)
                connection.sendall(next(requests))
            count += CONNECTIONS
        for connection in self._sockets:
            _receive(connection, expected)
        return (time.perf_counter() - started) / (count + CONNECTIONS) * 1e6

    def steady(self, requests: Iterator[bytes], expected: bytes) -> tuple[float, float]:
        """The median and p99 in µs. A request that a slow answer held up is timed from when it was due."""
        latencies, started = [], time.perf_counter()
        for number in range(STEADY_SECONDS * STEADY_RATE):
            if (due := started + number / STEADY_RATE) > (now := time.perf_counter()):
                time.sleep(due - now)
                due = time.perf_counter()
            self._sockets[0].sendall(next(requests))
            _receive(self._sockets[0], expected)
            latencies.append((time.perf_counter() - due) * 1e6)
        return statistics.median(latencies), statistics.quantiles(latencies, n=100)[-1]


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


async def measure(memory: Memory, supply: Iterator[Conversation], port: int, key: str) -> list[Comparison]:
    await memory.remember(next(supply))
    while await queued(memory):  # until the server has its model
        await asyncio.sleep(0.2)

    client, route = Client(port, key), f"POST /v1/agents/{memory.agent.name}/recall"
    callers = [client.request(route, {"channel": "voice", "user": _phone(n)}) for n in range(CUSTOMERS)]
    recalls = (itertools.cycle(callers), b'"status":"known"')
    nothings = (itertools.repeat(client.request("GET /health")), b'"status":"ok"')
    pairs = [(client.flat_out(*recalls), client.flat_out(*nothings)) for _ in range(4 * ROUNDS + 1)][1:]
    recall, empty = _medians(pairs)

    idle, busy, extracted = [], [], 0
    for _ in range(ROUNDS):
        idle.append(client.steady(*recalls))
        await memory.backfill().add(list(itertools.islice(supply, BACKLOG)))
        before = await queued(memory)
        busy.append(client.steady(*recalls))
        extracted += before - (await queued(memory) or sys.exit("the backlog ran out; raise BACKLOG"))
        for on in (False, True):  # drops the rest
            await memory.switch(on=on, confirm=True)
        await asyncio.sleep(2)  # for the batches that are under way
    pace = extracted / (ROUNDS * STEADY_SECONDS)
    print(f"Flat out: {1e6 / recall:,.0f} recalls a second.")
    print(f"Steady: {STEADY_RATE} recalls a second, with and without {pace:.0f} extractions a second.")
    calm, loaded = _medians(idle), _medians(busy)
    return [
        Comparison("Authenticated recall, flat out", "an empty route", recall, empty, 0.5),
        Comparison("Recall's median with a backlog", "with none", loaded[0], calm[0]),
        Comparison("Recall's p99 with a backlog", "with none", loaded[1], calm[1], 0.5),
    ]


def _medians(rounds: list[tuple[float, float]]) -> list[float]:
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
                print_ratios("The service", await measure(memory, supply, port, key))


if __name__ == "__main__":
    asyncio.run(main())
