import asyncio
import sys

from regulars.storage import open_storage

WORKER = """
import asyncio, random, sys
from regulars.errors import ConflictError
from regulars.storage import ABSENT, Put, open_storage

async def main(storage):
    async with storage:
        for _ in range(15):
            while not (lease := await storage.acquire(["leased", "unused"], 60)):
                await asyncio.sleep(random.uniform(0, 0.03))
            found = lease.documents.get("leased")
            await storage.release(lease, [Put("leased", b"%d" % (int(found.body if found else 0) + 1))])
            while True:
                found = await storage.get("swapped")
                count, version = (int(found.body), found.version) if found else (0, ABSENT)
                try:
                    await storage.commit([Put("swapped", b"%d" % (count + 1), version, due_at=count)])
                    break
                except ConflictError:
                    pass
            await storage.purge()

storage = open_storage(sys.argv[1])
print("ready", flush=True)
sys.stdin.read()
asyncio.run(main(storage))
"""


async def test_processes_create_a_store_at_once_and_lose_no_update(shared_storage_url):
    pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
    command = (sys.executable, "-c", WORKER, shared_storage_url)
    workers = [await asyncio.create_subprocess_exec(*command, **pipes) for _ in range(4)]
    for worker in workers:
        await worker.stdout.readline()
    for worker in workers:
        worker.stdin.close()
    assert [await worker.wait() for worker in workers] == [0] * 4
    async with open_storage(shared_storage_url) as storage:
        assert {found.key: found.body async for found in storage.scan("")} == {
            "leased": b"60",
            "swapped": b"60",
        }
        assert [found.key for found in await storage.due("")] == ["swapped"]
