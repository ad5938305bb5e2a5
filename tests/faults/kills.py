"""Kills servers, workers and turn handlers under load: nothing acknowledged may be lost or doubled.

python -m tests.faults.kills [--kills 200] [--seed 1]

The seed fixes who is killed and after how long. On PostgreSQL the database also crashes and restarts.
"""

import argparse
import asyncio
import itertools
import logging
import multiprocessing
import os
import random
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import httpx
import msgspec
import uvicorn

from regulars import AgentApplication, Identity, Memory, RegularsError, open_storage
from regulars.server import create_app
from regulars.state import StateStore
from regulars.testing import Chat
from tests import servers
from tests.scripted import AGENT, ScriptedExtractor, talk

PER_CUSTOMER = 8
CHATS = 40
KILLS_PER_DATABASE_CRASH = 25


def slow_extractor():
    extractor = ScriptedExtractor()
    extractor.seconds = 0.02
    return extractor


async def serve(url, port):
    app = create_app([AGENT], url, extractor=slow_extractor())
    await uvicorn.Server(uvicorn.Config(app, "127.0.0.1", port, log_level="critical")).serve()


async def work(url):
    async with Memory.open(AGENT, url, extractor=slow_extractor()):
        await asyncio.Event().wait()


async def take_turns(url, receipts):
    async with open_storage(url) as storage:
        app = AgentApplication(storage)

        @app.message()
        async def note(turn, state):
            await asyncio.sleep(0.005)
            for bucket in (state.conversation, state.user):
                bucket["said"] = [*bucket.get("said", []), turn.activity.text]

        async def chat_on(lane):
            for number in itertools.count():
                text, name = f"{os.getpid()}-{lane}-{number}", str(random.randrange(CHATS))
                with suppress(RegularsError):
                    await Chat(app, user=name, conversation=name).say(text)
                    with receipts.open("a") as file:
                        file.write(f"{text}\n")
                await asyncio.sleep(0.02)

        await asyncio.gather(chat_on("a"), chat_on("b"))


def run_role(role, *arguments):
    logging.disable()
    with suppress(RegularsError):  # it started while the database was down, and will be replaced
        asyncio.run(role(*arguments))


class Fleet:
    def __init__(self, roles):
        self.roles = roles
        self.context = multiprocessing.get_context("forkserver")
        self.context.set_forkserver_preload(["regulars.server", "regulars.extraction.pipeline", "uvicorn"])
        self.processes = [self.start(role) for role in roles]

    def start(self, role):
        process = self.context.Process(target=run_role, args=role)
        process.start()
        return process

    def kill(self, victim):
        self.processes[victim].kill()
        self.processes[victim].join()
        self.processes = [
            process if process.is_alive() else self.start(role)
            for process, role in zip(self.processes, self.roles, strict=True)
        ]

    def stop(self):
        for process in self.processes:
            process.kill()
            process.join()


def customer(number):
    return Identity.chat(f"u{number // PER_CUSTOMER}", authenticated=True)


async def post_conversations(ports, secret, numbers, acknowledged):
    """Like a real client, it sends a conversation again until some server acknowledges it."""
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {secret}"}, trust_env=False) as client:
        for number in numbers:
            body = msgspec.to_builtins(talk(customer(number), "Action: refund", id=str(number)))
            for port in itertools.cycle(ports):
                await asyncio.sleep(0.02)
                with suppress(httpx.TransportError):
                    response = await client.post(
                        f"http://127.0.0.1:{port}/v1/agents/shop/conversations", json=body
                    )
                    assert response.status_code in (202, 503), response.text
                    if response.status_code == 202:
                        acknowledged.append(number)
                        break


async def run(url, kills, seed, database=None):
    """Returns how many conversations and turns were acknowledged, having checked them all."""
    chance, ports, acknowledged = random.Random(seed), [servers.free_port() for _ in range(2)], []
    async with create_app([AGENT], url) as app:
        _, secret = await app.keys.create("runtime")
    with tempfile.TemporaryDirectory() as folder:
        receipts = Path(folder, "turns")
        receipts.touch()
        fleet = Fleet(
            [*((serve, url, port) for port in ports), (work, url), *[(take_turns, url, receipts)] * 2]
        )
        numbers = itertools.count()
        clients = [
            asyncio.create_task(post_conversations(order, secret, numbers, acknowledged))
            for order in (ports, ports[::-1])
        ]
        try:
            for kill in range(1, kills + 1):
                before = len(acknowledged)
                async with asyncio.timeout(120):
                    while len(acknowledged) == before:  # so that every kill lands under load
                        await asyncio.sleep(0.05)
                await asyncio.sleep(chance.uniform(0, 0.5))
                if database and kill % KILLS_PER_DATABASE_CRASH == 1:
                    await asyncio.to_thread(database.restart, crash=True)
                fleet.kill(chance.randrange(len(fleet.roles)))
        finally:
            for client in clients:
                client.cancel()
            outcomes = await asyncio.gather(*clients, return_exceptions=True)
            fleet.stop()
        assert all(isinstance(outcome, asyncio.CancelledError) for outcome in outcomes), outcomes
        turns = receipts.read_text().split()
    await check_conversations(url, acknowledged)
    await check_turns(url, turns)
    return len(acknowledged), len(turns)


async def check_conversations(url, acknowledged):
    async with Memory.open(AGENT, url, extractor=ScriptedExtractor()) as memory:
        async with asyncio.timeout(120):
            while [waiting async for waiting in memory.queue()]:
                await asyncio.sleep(0.5)
        remembered = Counter()
        for identity in {customer(number) for number in acknowledged}:
            context = await memory.recall(identity, evidence=True)
            remembered.update(int(item.conversation) for item in context.evidence)
    assert [number for number in acknowledged if remembered[number] != 1] == []


async def check_turns(url, acknowledged):
    kept = Counter()
    async with open_storage(url) as storage:
        state = StateStore(storage)
        async for key in state.list("test/users/"):
            said = await state.get(f"{key}#said")
            assert said == await state.get(f"{key.replace('users', 'conversations')}#said")
            kept.update(said)
    assert [text for text in acknowledged if kept[text] != 1] == []


async def main(kills, seed):
    with tempfile.TemporaryDirectory() as folder, servers.postgres() as database:
        stores = [
            ("SQLite", f"sqlite:///{folder}/regulars.db", None),
            ("PostgreSQL", database.new_url(), database),
        ]
        for name, url, crashing in stores:
            conversations, turns = await run(url, kills, seed, crashing)
            print(
                f"{name}: {kills} kills; {conversations:,} conversations and {turns:,} turns, each kept once"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    asyncio.run(main(**vars(parser.parse_args())))
