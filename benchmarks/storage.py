"""Each storage operation in a large store against the same in a store of 1,000 documents.

python -m benchmarks.storage [DOCUMENTS]
"""

import asyncio
import hashlib
import random
import sys
import tempfile
from functools import partial

from benchmarks.harness import Comparison, interleave, print_ratios
from regulars.storage import Put, open_storage
from tests import servers

SMALL = 1_000
LATER = 1e12
CUSTOMERS = "memory/shop/customers/"


def key(number):
    return CUSTOMERS + hashlib.sha256(str(number).encode()).hexdigest()[:32]


def customer(number):
    return Put(
        key(number), b'"%s"' % random.randbytes(500).hex().encode(), None, LATER + number, LATER + number
    )


async def fill(storage, size):
    for start in range(0, size, 5_000):
        await storage.commit([customer(number) for number in range(start, min(start + 5_000, size))])
    await storage.commit([Put(f"memory/shop/queue/{number}", b"{}", due_at=-number) for number in range(5)])


async def read(storage, size):
    await storage.read_related(["memory/shop/switch", key(random.randrange(size))])


async def commit(storage, size):
    await storage.commit([customer(random.randrange(size))])


async def turn(storage, size):
    put = customer(random.randrange(size))
    await storage.release(await storage.acquire([put.key, "state/shop/unused"], 5), [put])


async def poll(storage, size):
    await storage.due("memory/shop/queue/")
    await storage.due(CUSTOMERS)


async def purge(storage, size):
    await storage.purge()


async def compare(name, large_url, small_url, size):
    async with open_storage(large_url) as large, open_storage(small_url) as small:
        await fill(large, size)
        await fill(small, SMALL)
        rows = []
        for job in (read, commit, turn, poll, purge):
            times = await interleave(partial(job, large, size), partial(job, small, SMALL), seconds=1)
            rows.append(Comparison(f"{name}, {job.__name__}", f"{SMALL:,} documents", *times, 1 / 1.5))
        return rows


async def main(size):
    with tempfile.TemporaryDirectory() as folder:
        rows = await compare("SQLite", f"sqlite:///{folder}/large.db", f"sqlite:///{folder}/small.db", size)
    try:
        with servers.postgres() as server:
            rows += await compare("PostgreSQL", server.new_url(), server.new_url(), size)
    except servers.UnavailableError as reason:
        print(f"Skipped: {reason}")
    print_ratios(f"{size:,} documents of 1 KB", rows)


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 200_000))
