"""Checks of reading, writing, compare-and-swap, expiry and limits."""

import asyncio
import math

from regulars.errors import ConflictError, InputError, TooLargeError
from regulars.storage.conformance.tools import ODD_KEYS, bodies, raises, set_clock
from regulars.storage.contract import (
    ABSENT,
    MAX_BODY_BYTES,
    MAX_KEY_BYTES,
    MAX_RELATED_BYTES,
    Change,
    Delete,
    Document,
    Put,
    Storage,
)


async def check_a_document_comes_back_as_written(storage: Storage) -> None:
    body = '{"b":  1.10, "a": "é😀\\u0000\\n", "a": 12345678901234567890123}\n'.encode()
    set_clock(storage, 0)
    [version] = await storage.commit([Put("k", body, None, 1e9 + 0.1234567, -3.6e9, ("z", "a/é"))])
    expected = Document("k", body, version, 1e9 + 0.1234567, -3.6e9, ("z", "a/é"))
    assert await storage.read(["k", "missing", "k"]) == {"k": expected}
    [version] = await storage.commit([Put("k", b"0")])
    assert await storage.get("k") == Document("k", b"0", version)


async def check_empty_requests_do_nothing(storage: Storage) -> None:
    assert await storage.read([]) == await storage.read_related([]) == {}
    assert await storage.commit([]) == []
    assert await storage.commit([Delete("a"), Delete("b", ABSENT)]) == [ABSENT, ABSENT]
    assert await storage.purge() == 0
    assert await bodies(storage) == {}


async def check_a_stale_version_conflicts(storage: Storage) -> None:
    [old] = await storage.commit([Put("k", b"1", ABSENT)])
    [new] = await storage.commit([Put("k", b"2", old)])
    stale: list[Change] = [Put("k", b"3", old), Put("k", b"3", ABSENT), Delete("k", old), Delete("k", ABSENT)]
    for change in [*stale, Put("other", b"3", new), Delete("other", new)]:
        with raises(ConflictError):
            await storage.commit([change])
    assert await bodies(storage) == {"k": b"2"}
    assert await storage.commit([Delete("k", new)]) == [ABSENT]
    assert await storage.get("k") is None


async def check_a_version_never_repeats(storage: Storage) -> None:
    changes: list[Change] = [Put("k", b"1"), Put("k", b"1"), Delete("k"), Put("k", b"1")]
    assert len({(await storage.commit([change]))[0] for change in changes}) == 4


async def check_a_conflict_stops_a_commit(storage: Storage) -> None:
    with raises(ConflictError):
        await storage.commit([Put("z", b"1"), Put("m", b"1", "stale"), Put("a", b"1")])
    assert await bodies(storage) == ({} if storage.atomic else {"z": b"1"})


async def check_versions_follow_the_order_of_changes(storage: Storage) -> None:
    keys = [f"k{n * 7 % 30}" for n in range(30)]
    versions = await storage.commit([Put(key, b"1") for key in keys])
    documents = await storage.read(keys)
    assert [documents[key].version for key in keys] == versions


async def check_one_of_many_racers_wins(storage: Storage) -> None:
    async def write(body: bytes, expect: str) -> bool:
        try:
            await storage.commit([Put("k", body, expect)])
        except ConflictError:
            return False
        return True

    version = ABSENT
    for _ in range(3):
        wins = await asyncio.gather(*(write(b"%d" % n, version) for n in range(8)))
        document = await storage.get("k")
        assert document
        assert wins == [document.body == b"%d" % n for n in range(8)]
        version = document.version


async def check_unconditional_writes_never_conflict(storage: Storage) -> None:
    orders = ["ab", "ba"] * 3
    await asyncio.gather(*(storage.commit([Put(key, b"1") for key in keys]) for keys in orders))
    assert await bodies(storage) == {"a": b"1", "b": b"1"}


async def check_expiry_is_immediate(storage: Storage) -> None:
    set_clock(storage, 99.999)
    [version] = await storage.commit([Put("k", b"1", expires_at=100, due_at=0)])
    assert await storage.get("k")
    set_clock(storage, 100)
    assert await storage.read(["k"]) == await storage.read_related(["k"]) == {}
    assert await bodies(storage) == {}
    assert not await storage.due("")
    for change in (Put("k", b"2", version), Delete("k", version)):
        with raises(ConflictError):
            await storage.commit([change])
    await storage.commit([Put("k", b"3", ABSENT)])
    assert await storage.purge() == 0
    assert await bodies(storage) == {"k": b"3"}


async def check_purge_deletes_what_expired_and_no_more(storage: Storage) -> None:
    set_clock(storage, 0)
    await storage.commit([Put(key, b"1", expires_at=100) for key in ("same", "later", "sooner", "never")])
    await storage.commit([Put("later", b"1", None, 200), Put("sooner", b"1", None, 50), Put("never", b"1")])
    for now, purged, left in [(49, 0, 4), (50, 1, 3), (100, 1, 2), (199, 0, 2), (200, 1, 1), (1e12, 0, 1)]:
        set_clock(storage, now)
        assert await storage.purge() == purged
        set_clock(storage, 0)
        assert len(await bodies(storage)) == left


async def check_related_documents_are_followed(storage: Storage) -> None:
    links = {
        "a": ("b", "missing"),
        "b": ("a", "c", "expired"),
        "c": ("c", 'd "é"'),
        'd "é"': (),
        "apart": ("a",),
    }
    await storage.commit([Put(key, b"1", related=related) for key, related in links.items()])
    await storage.commit([Put("expired", b"1", expires_at=1, related=("apart",))])
    assert await storage.read_related(["a", "none"]) == await storage.read(["a", "b", "c", 'd "é"'])


async def check_odd_keys_stay_apart(storage: Storage) -> None:
    expected = {key: b"%d" % n for n, key in enumerate(ODD_KEYS)}
    await storage.commit([Put(key, body, ABSENT) for key, body in expected.items()])
    assert {key: document.body for key, document in (await storage.read(ODD_KEYS)).items()} == expected
    assert await bodies(storage) == expected


async def check_the_largest_document_fits(storage: Storage) -> None:
    key = "\x01é" * (MAX_KEY_BYTES // 3) + "//"
    body = b'"' + b'\\"' * (MAX_BODY_BYTES // 2 - 1) + b'"'
    related = tuple(f"{n:\x01>999}" for n in range(MAX_RELATED_BYTES // 1_000))
    [version] = await storage.commit([Put(key, body, due_at=0, related=related)])
    expected = Document(key, body, version, None, 0, related)
    assert await storage.get(key) == expected
    assert list(await storage.due(key)) == [expected]


async def check_bad_input_writes_nothing(storage: Storage) -> None:
    too_large = [
        Put("k", b"1" * (MAX_BODY_BYTES + 1)),
        Put("é" * (MAX_KEY_BYTES // 2) + "k", b"1"),
        Put("k", b"1", related=("r" * 1_000,) * (MAX_RELATED_BYTES // 1_000)),
    ]
    for put in too_large:
        with raises(TooLargeError):
            await storage.commit([Put("first", b"1"), put])
    times = [Put("k", b"1", due_at=math.nan), Put("k", b"1", expires_at=math.inf)]
    for put in [*times, Put("first", b"2"), Put("", b"1"), Put("a\0b", b"1"), Put("\ud800", b"1")]:
        with raises(InputError):
            await storage.commit([Put("first", b"1"), put])
    for operation in (storage.get, storage.page, storage.due):
        with raises(InputError):
            await operation("a\0b")
    assert await bodies(storage) == {}


async def check_cancellation_leaves_the_store_usable(storage: Storage) -> None:
    for steps in range(12):
        task = asyncio.create_task(storage.commit([Put(f"a{steps}", b"1"), Put(f"b{steps}", b"1")]))
        for _ in range(steps):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        [version] = await storage.commit([Put("k", b"%d" % steps)])
        assert await storage.get("k") == Document("k", b"%d" % steps, version)
        assert not storage.atomic or len(await storage.read([f"a{steps}", f"b{steps}"])) != 1
