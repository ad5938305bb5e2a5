"""Requests that format 1 closed or repeated across linked records, as release 0.1.0 stored them.

On a call, a customer asked about a lamp, their address, a kettle and a boiler. A chat settled the lamp
and the kettle, asked about the address again, and raised a contract and a router. Another chat settled
the boiler, a call the contract, and a person the router. A third chat, about a toaster, is still open. Two
strangers were both sent with the contact id "null".
"""

import json
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from regulars import Memory, open_storage
from regulars.storage import Put
from regulars.testing import ManualClock
from tests.scripted import AGENT, CHAT, OTHER_PHONE, ScriptedExtractor, intents, say, stored


@asynccontextmanager
async def opened(file, storage_url):
    lines = map(json.loads, file.read_text().splitlines())
    puts = [
        Put(**line | {"body": line["body"].encode(), "related": tuple(line["related"])}) for line in lines
    ]
    async with open_storage(storage_url, clock=ManualClock(1_800_003_660.0)) as storage:
        await storage.commit(puts)
        async with Memory.open(AGENT, storage, extractor=ScriptedExtractor(), worker=False) as memory:
            yield memory


@pytest.fixture
async def memory(storage_url):
    async with opened(Path(__file__).with_name("linked-customer-1.jsonl"), storage_url) as memory:
        yield memory


async def test_what_was_closed_stays_closed_and_what_was_repeated_stays_one(memory):
    context = await memory.recall(CHAT)
    assert intents(context) == ["new toaster", "change my address"]
    assert "Four things are pending" not in context.past_conversation_summary

    async with memory.conversation(CHAT, "live") as chat:
        await chat.add("customer", "my account is 31926819")
    await say(memory, CHAT, "closes: address")
    assert intents(await memory.recall(CHAT)) == ["new toaster"]
    assert "31926819" not in await stored(memory.storage)


async def test_strangers_who_shared_a_placeholder_are_parted(memory):
    assert (await memory.recall(OTHER_PHONE)).status == "new"
    await say(memory, OTHER_PHONE, "name: Tom", contact_id="C-8")
    assert (await memory.recall(OTHER_PHONE)).customer_name == "Tom"
