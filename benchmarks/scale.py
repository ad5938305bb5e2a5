"""Recall and remember among many customers, against the same among 1,000.

python -m benchmarks.scale [CUSTOMERS]
"""

import argparse
import asyncio
import itertools
import random
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.customers import LINES, caller, filled
from benchmarks.harness import Comparison, interleave, print_ratios
from tests import servers
from tests.scripted import talk

SMALL = 1_000
SLOWDOWN = 1.5

_ids = itertools.count()


async def recall(memory, size):
    assert (await memory.recall(caller(random.randrange(size)))).customer_name


async def remember(memory, size):
    """Queued, extracted and merged."""
    conversation = talk(caller(random.randrange(size)), *LINES, id=str(next(_ids)))
    assert await memory.remember(conversation) == "queued"
    await memory.drain()


async def poll(memory, size):
    """The queue and expiry, with nothing due."""
    await memory.drain()


async def compare(name, large_url, small_url, size, measure_bytes):
    async with filled(large_url, size) as large, filled(small_url, SMALL) as small:
        await large.purge()
        print(
            f"{name}: {measure_bytes() / size:,.0f} bytes a customer with one conversation, indexes included"
        )
        rows = []
        for job in (recall, remember, poll):
            times = await interleave(partial(job, large, size), partial(job, small, SMALL))
            rows.append(Comparison(f"{name}, {job.__name__}", f"{SMALL:,} customers", *times, 1 / SLOWDOWN))
        return rows


async def main(size=1_000_000):
    with tempfile.TemporaryDirectory() as folder:
        urls = (f"sqlite:///{folder}/{name}.db" for name in ("large", "small"))
        rows = await compare("SQLite", *urls, size, lambda: Path(folder, "large.db").stat().st_size)
    with servers.postgres() as server:

        def database_size():
            server.execute("VACUUM ANALYZE")  # as autovacuum would have, had the store grown over weeks
            server.execute("CHECKPOINT")
            return int(server.execute("SELECT pg_database_size('postgres')"))

        rows += await compare("PostgreSQL", server.new_url(), server.new_url(), size, database_size)
    print_ratios(f"{size:,} customers", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", type=int, nargs="?", default=1_000_000, metavar="CUSTOMERS")
    asyncio.run(main(parser.parse_args().size))
