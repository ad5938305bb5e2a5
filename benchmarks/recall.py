"""Recall, with the switch, identity and expiry checked, against listing one customer in LangGraph's store."""

import asyncio
import random
import tempfile

from langgraph.store.base import PutOp
from langgraph.store.postgres import PostgresStore
from langgraph.store.sqlite import SqliteStore

from benchmarks.customers import LINES, caller, filled
from benchmarks.harness import Comparison, interleave, print_ratios
from regulars import Identity
from tests import servers
from tests.scripted import talk

CUSTOMERS = 1_000
LINKED = 100


async def compare(name, url, their_store, target):
    async with filled(url, CUSTOMERS) as memory:
        chats = [Identity.chat(f"u{number}", authenticated=True) for number in range(LINKED)]
        for number, chat in enumerate(chats):
            await memory.link(caller(number), f"C-{number}")
            await memory.remember(talk(chat, "summary: Asked for news.", contact_id=f"C-{number}"))
        await memory.drain()

        with their_store as store:
            store.setup()
            for number in range(CUSTOMERS):
                store.batch([PutOp((caller(number).user,), str(n), {"text": t}) for n, t in enumerate(LINES)])

            async def theirs():
                assert len(store.search((caller(random.randrange(CUSTOMERS)).user,))) == len(LINES)

            async def alone():
                assert (await memory.recall(caller(random.randrange(LINKED, CUSTOMERS)))).customer_name

            async def linked():
                assert (await memory.recall(random.choice(chats))).customer_name

            one, two, listing = await interleave(alone, linked, theirs)
    return [
        Comparison(f"{name}, a caller", "LangGraph sync search", one, listing, target),
        Comparison(f"{name}, two linked channels", "LangGraph sync search", two, listing),
    ]


async def main():
    with tempfile.TemporaryDirectory() as folder:
        theirs = SqliteStore.from_conn_string(f"{folder}/theirs.db")
        rows = await compare("SQLite", f"sqlite:///{folder}/ours.db", theirs, 2)
    with servers.postgres() as server:
        theirs = PostgresStore.from_conn_string(server.new_url())
        rows += await compare("PostgreSQL", server.new_url(), theirs, 1.5)
    print_ratios("Recall", rows)


if __name__ == "__main__":
    asyncio.run(main())
