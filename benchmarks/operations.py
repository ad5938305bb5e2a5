"""Each other operation on SQLite through each interface, for customers of 1 and 1,000 conversations."""

import asyncio
import itertools
import statistics
import subprocess
import sys
import tempfile
import time

import httpx
from rich.console import Console
from rich.table import Table

from benchmarks.customers import LINES, STARTER, caller, filled
from benchmarks.service import serving
from regulars import Sidecar
from regulars.server import Keys
from tests.scripted import talk

HISTORIES = (1, 1_000)
SECONDS = 0.5

_numbers = itertools.count()


def through_the_library(memory, who):
    live, sidecar = memory.conversation(who, who.user), Sidecar(memory, who, who.user)

    async def integration_turn():
        sidecar.capture("customer", "Any news on my refund?")
        await sidecar.instructions()

    return {
        "Recall": lambda: memory.recall(who),
        "Instructions": lambda: memory.instructions(who),
        "Profile, with evidence": lambda: memory.profile(who),
        "Export": lambda: memory.export(who),
        "Correct a value": lambda: memory.correct(who, "MembershipTier", "silver"),
        "Queue a conversation": lambda: memory.remember(talk(who, "Hello.", id=str(next(_numbers)))),
        "Add a live message": lambda: live.add("customer", "Any news on my refund?"),
        "An integration's turn": integration_turn,
    }


def through_http(client, who):
    def post(route, **fields):
        async def send():
            body = {name: value() if callable(value) else value for name, value in fields.items()}
            (await client.post(route, json={"channel": "voice", "user": who.user} | body)).raise_for_status()

        return send

    messages = [{"role": "customer", "text": "Hello."}]
    return {
        "Recall": post("recall"),
        "Instructions": post("instructions"),
        "Profile, with evidence": post("profile"),
        "Export": post("export"),
        "Correct a value": post("correct", variable="MembershipTier", value="silver"),
        "Queue a conversation": post("conversations", id=lambda: str(next(_numbers)), messages=messages),
        "Add a live message": post("live/messages", id=who.user, messages=messages),
    }


def through_the_command(url, who):
    def command(*arguments):
        async def run():
            options = ["--phone", who.user, "--config", STARTER, "--storage", url]
            subprocess.run(
                [sys.executable, "-m", "regulars", *arguments, *options], check=True, capture_output=True
            )

        return run

    return {
        "Recall": command("recall", "--json"),
        "Instructions": command("render"),
        "Profile, with evidence": command("recall"),
        "Export": command("export"),
        "Correct a value": command("correct", "MembershipTier", "silver"),
    }


async def median_ms(operation):
    times, deadline = [], time.monotonic() + SECONDS
    while len(times) < 3 or (time.monotonic() < deadline and len(times) < 50):
        started = time.perf_counter()
        await operation()
        times.append((time.perf_counter() - started) * 1e3)
    return statistics.median(times)


async def with_history(memory, size):
    """A new customer, who has said something different in each of `size` conversations."""
    who, backfill, now = caller(1_000 + next(_numbers)), memory.backfill(), time.time()
    await backfill.add(
        [talk(who, *LINES, f"promised: refund for order {n:05}", ended=now - 600 - n) for n in range(size)]
    )
    await backfill.finish()
    return who


async def main():
    figures = {}

    async def measure(operations):
        for who in customers:
            for name, operation in operations(who).items():
                figures.setdefault(name, []).append(f"{await median_ms(operation):,.2f}")
            await memory.conversation(who, who.user).end()
            await memory.drain()

    with tempfile.TemporaryDirectory() as folder:
        url = f"sqlite:///{folder}/regulars.db"
        async with filled(url, 1_000) as memory:
            _, key = await (await Keys.open(memory.storage)).create("admin")
            customers = [await with_history(memory, size) for size in HISTORIES]
            await measure(lambda who: through_the_library(memory, who))
            with serving(url) as port:
                base, headers = f"http://127.0.0.1:{port}/v1/agents/shop/", {"Authorization": f"Bearer {key}"}
                async with httpx.AsyncClient(base_url=base, headers=headers, trust_env=False) as client:
                    await measure(lambda who: through_http(client, who))
            await measure(lambda who: through_the_command(url, who))

    columns = [f"{way}, {size:,}" for way in ("Library", "HTTP", "Command") for size in HISTORIES]
    table = Table("Operation", *columns, title="Median ms, by the customer's number of conversations")
    for name, row in figures.items():
        table.add_row(name, *row)
    Console(width=140).print(table)


if __name__ == "__main__":
    asyncio.run(main())
