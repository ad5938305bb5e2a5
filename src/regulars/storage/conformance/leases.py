"""Checks of leases, and that a holder who was paused can overwrite nothing."""

import asyncio

from regulars.errors import ConflictError, InputError
from regulars.storage.conformance.tools import bodies, granted, raises, set_clock
from regulars.storage.contract import ABSENT, MAX_BODY_BYTES, Change, Delete, Lease, Put, Storage


async def _lapsed(storage: Storage, *keys: str) -> Lease:
    lease = await granted(storage, *keys, seconds=0.01)
    await asyncio.sleep(0.03)
    return lease


async def check_a_lease_reads_and_commits(storage: Storage) -> None:
    await storage.commit([Put(key, b"1", due_at=0) for key in ("kept", "changed", "deleted")])
    await storage.commit([Put("expired", b"1", expires_at=1)])
    keys = ("kept", "changed", "deleted", "expired", "new", "unused")
    before = await storage.read(keys)
    lease = await granted(storage, *keys)
    assert (lease.keys, lease.documents) == (keys, before)
    assert await storage.read(keys) == before
    assert set(await bodies(storage)) == set(before)
    change = Put("changed", b"2", before["changed"].version)
    await storage.release(lease, [change, Delete("deleted"), Put("new", b"2", ABSENT)])
    assert await bodies(storage) == {"kept": b"1", "changed": b"2", "new": b"2"}
    assert list(await storage.due("")) == [before["kept"]]
    await granted(storage, *keys)


async def check_a_lease_takes_all_its_keys_or_none(storage: Storage) -> None:
    lease = await granted(storage, "b")
    assert await storage.acquire(["a", "b", "c"], 60) is None
    await granted(storage, "a", "c")
    await storage.release(lease)
    await granted(storage, "b", "b")
    await storage.release(await granted(storage))
    assert await storage.purge() == 0


async def check_leases_lose_no_update(storage: Storage) -> None:
    async def increment(keys: list[str], patience: float) -> None:
        while not (lease := await storage.acquire(keys, 60)):
            await asyncio.sleep(patience)
        count = int(lease.documents["n"].body) if lease.documents else 0
        await asyncio.sleep(0.001)
        await storage.release(lease, [Put("n", b"%d" % (count + 1))])

    await asyncio.gather(*(increment(["n", "m"] if n % 2 else ["m", "n"], 0.005 + n / 100) for n in range(8)))
    assert await bodies(storage) == {"n": b"8"}


async def check_a_lease_runs_out_by_real_time(storage: Storage) -> None:
    await granted(storage, "held")
    set_clock(storage, 1e12)
    await storage.purge()
    assert await storage.acquire(["held"], 60) is None
    set_clock(storage, 0)
    await _lapsed(storage, "lapsed")
    await granted(storage, "lapsed")


async def check_a_late_holder_goes_on_if_nobody_came(storage: Storage) -> None:
    renewed, released = await _lapsed(storage, "a"), await _lapsed(storage, "b")
    await storage.purge()
    await storage.renew(renewed, 60)
    assert await storage.acquire(["a"], 60) is None
    await storage.release(renewed, [Put("a", b"1", ABSENT)])
    await storage.release(released, [Put("b", b"1", ABSENT)])
    assert await bodies(storage) == {"a": b"1", "b": b"1"}


async def check_a_replaced_holder_writes_nothing(storage: Storage) -> None:
    paused = await _lapsed(storage, "a", "b")
    current = await granted(storage, "b")
    with raises(ConflictError):
        await storage.renew(paused, 0.01)
    with raises(ConflictError):
        await storage.release(paused, [Put("a", b"1"), Put("b", b"1")])
    await storage.release(paused)
    assert await bodies(storage) == {}
    assert await storage.acquire(["b"], 60) is None
    await granted(storage, "a")
    await storage.release(current, [Put("b", b"2", ABSENT)])


async def check_a_replaced_holder_cannot_undo_a_deletion(storage: Storage) -> None:
    paused = await _lapsed(storage, "k")
    for change in (Put("k", b"2"), Delete("k")):
        await storage.release(await granted(storage, "k"), [change])
    with raises(ConflictError):
        await storage.release(paused, [Put("k", b"1", ABSENT)])
    assert await storage.get("k") is None


async def check_a_lease_binds_only_other_leases(storage: Storage) -> None:
    await storage.commit([Put("k", b"1")])
    change: Change
    for change in (Put("k", b"2"), Delete("k")):
        lease = await granted(storage, "k")
        await storage.commit([change])
        assert await storage.acquire(["k"], 60) is None
        with raises(ConflictError):
            await storage.release(lease, [Put("k", b"3", lease.documents["k"].version)])
        assert await bodies(storage) == ({"k": b"2"} if isinstance(change, Put) else {})
    lease = await granted(storage, "k", "other")
    version, _ = await storage.commit([Put("k", b"4"), Put("other", b"4")])
    await storage.release(lease, [Put("k", b"5", version)])
    assert await bodies(storage) == {"k": b"5", "other": b"4"}


async def check_a_refused_release_saves_nothing_and_frees(storage: Storage) -> None:
    refusals: list[tuple[Put, type[Exception]]] = [
        (Put("b", b"1", "stale"), ConflictError),
        (Put("b", b"1" * (MAX_BODY_BYTES + 1)), InputError),
        (Put("not leased", b"1"), InputError),
    ]
    for put, error in refusals:
        lease = await granted(storage, "a", "b")
        with raises(error):
            await storage.release(lease, [Put("a", b"1"), put])
    assert await bodies(storage) == {}
    await granted(storage, "a", "b")


async def check_purge_covers_leased_documents(storage: Storage) -> None:
    set_clock(storage, 0)
    await storage.release(await granted(storage, "a", "b"), [Put(key, b"1", expires_at=10) for key in "ab"])
    lease = await granted(storage, "a")
    set_clock(storage, 10)
    assert await storage.purge() == 2
    assert await storage.acquire(["a"], 60) is None
    await storage.release(lease, [Put("a", b"2", ABSENT, expires_at=20)])
    set_clock(storage, 20)
    assert await storage.purge() == 1
