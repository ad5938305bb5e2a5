"""Recall and remember among many customers, against the same among 1,000.

python -m benchmarks.scale [CUSTOMERS]
"""

import argparse
import asyncio
import itertools
import random
import subprocess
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


async def compare(name, large_url, small_url, size, settle, evict=None):
    """`settle` brings the large store to its steady state, and gives its bytes."""
    async with filled(large_url, size) as large, filled(small_url, SMALL) as small:
        await large.purge()
        print(f"{name}: {settle() / size:,.0f} bytes a customer with one conversation, indexes included")

        async def row(job, label, target):
            times = await interleave(partial(job, large, size), partial(job, small, SMALL))
            return Comparison(f"{name}, {label}", f"{SMALL:,} customers", *times, target)

        rows = [await row(job, job.__name__, 1 / SLOWDOWN) for job in (recall, remember, poll)]
        if evict:
            evict()
            rows.append(await row(recall, "recall from disk", None))
        return rows


async def main(size=1_000_000):
    with tempfile.TemporaryDirectory() as folder:
        urls = (f"sqlite:///{folder}/{name}.db" for name in ("large", "small"))
        file = Path(folder, "large.db")

        # Other programs do this, since closing a file drops the locks that SQLite holds on it here.
        def read_into_cache():
            subprocess.run(["cat", file], stdout=subprocess.DEVNULL, check=True)
            return file.stat().st_size

        def drop_from_cache():
            subprocess.run(["dd", f"if={file}", "iflag=nocache", "count=0", "status=none"], check=True)

        rows = await compare("SQLite", *urls, size, read_into_cache, drop_from_cache)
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
