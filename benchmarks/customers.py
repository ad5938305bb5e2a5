"""Stores full of customers, and an extractor that takes no time, for measuring everything but the model."""

import time
from contextlib import asynccontextmanager

from regulars import Identity, Memory
from regulars.cli.agent import STARTER
from regulars.memory.customers.identity import Identifier
from regulars.memory.keyspace import Keyspace
from regulars.memory.queue.duplicates import seen_key
from regulars.storage import Put
from tests.scripted import ScriptedExtractor, talk

LINES = [
    "name: Nadia Okafor",
    "MembershipTier: gold",
    "ServiceAction: refund",
    "promised: refund for the blender",
    "summary: Refund for the blender: promised within three days. Order 48213977.",
]
"""What a customer has said: five items, as the alternatives are given five records."""


class Instant(ScriptedExtractor):
    async def extract(self, tasks):
        answers = await super().extract(tasks)
        self.tasks.clear()
        return answers


def caller(number):
    return Identity.voice(f"+1415{2_000_000 + number}")


@asynccontextmanager
async def filled(url, size):
    """Memory with `size` callers. The first is remembered for real, and the rest are copies."""
    async with Memory.open(STARTER, url, extractor=Instant(), worker=False) as memory:
        await memory.remember(talk(caller(0), *LINES, id="first", ended=time.time() - 3600))
        await memory.drain()
        space = await Keyspace.open(memory.agent, memory.storage)
        identifier = Identifier(space)

        def keys(number):
            who = identifier.customer(caller(number), hopeful=True)
            return who.home, seen_key(space, who.home, "first")

        originals = [await memory.storage.get(key) for key in keys(0)]
        for start in range(1, size, 2_500):
            await memory.storage.commit(
                [
                    Put(key, original.body, None, original.expires_at, original.due_at)
                    for number in range(start, min(start + 2_500, size))
                    for key, original in zip(keys(number), originals, strict=True)
                ]
            )
        yield memory
