"""Random operations give the same answers on each shared back end as in memory."""

import random

import pytest

from regulars.errors import ConflictError
from regulars.storage import ABSENT, Delete, Put, open_storage

KEYS = ["m/a/queue/1", "m/a/queue/2", "m/a/other/1", "m/b", "M"]


async def answers(url, seed):
    chance, now, leases, log = random.Random(seed), 0, [], []

    def plain(documents):
        return [(d.key, d.body, d.expires_at, d.due_at, d.related) for d in documents]

    async def change(key):
        found = await storage.get(key)
        expect = chance.choice([None, ABSENT, "stale", *[found.version if found else ABSENT] * 4])
        expires_at = chance.choice([None, now + chance.randint(0, 20)])
        due_at = chance.choice([None, now + chance.uniform(-10, 10)])
        body = b"%d" % chance.getrandbits(chance.randint(1, 3_000))
        put = Put(key, body, expect, expires_at, due_at, tuple(chance.sample(KEYS, chance.randint(0, 2))))
        return chance.choice([put, put, put, Delete(key, expect)])

    async with open_storage(url, clock=lambda: now) as storage:
        for now in range(100):
            try:
                match chance.choice(["commit", "commit", "acquire", "release", "purge"]):
                    case "commit":
                        await storage.commit([await change(chance.choice(KEYS))])
                    case "acquire":
                        lease = await storage.acquire(chance.sample(KEYS, 2), 300)
                        log.append(lease and sorted(plain(lease.documents.values())))
                        leases += [lease] if lease else []
                    case "release" if leases:
                        lease = leases.pop(0)
                        await storage.release(lease, [await change(lease.keys[0])])
                    case "purge":
                        log.append(await storage.purge())
            except ConflictError:
                log.append(f"conflict at {now}")
            log.append(sorted(plain((await storage.read_related([chance.choice(KEYS)])).values())))
            log.append(plain(await storage.due(chance.choice(["", "m/", "m/a/queue/"]), limit=2)))
    return log


@pytest.mark.parametrize("seed", range(2))
async def test_it_answers_as_the_store_in_memory_does(shared_storage_url, seed):
    assert await answers(shared_storage_url, seed) == await answers("memory://", seed)
