"""Checks of `page` and `due`."""

from regulars.storage.conformance.tools import ODD_KEYS, bodies, set_clock
from regulars.storage.contract import Delete, Put, Storage


async def _due(storage: Storage, prefix: str, limit: int = 100) -> list[str]:
    return [document.key for document in await storage.due(prefix, limit=limit)]


async def check_a_prefix_is_literal(storage: Storage) -> None:
    await storage.commit([Put(key, b"1", due_at=n) for n, key in enumerate(ODD_KEYS)])
    for prefix in [
        "",
        "a",
        "A",
        "a/",
        "a%",
        "a=",
        "%",
        "_",
        "a_",
        "*",
        "e",
        "é",
        "\uffff",
        "\U0010ffff",
        "z",
    ]:
        expected = [key for key in ODD_KEYS if key.startswith(prefix)]
        assert sorted(await bodies(storage, prefix)) == sorted(expected)
        assert await _due(storage, prefix) == expected


async def check_long_keys_differ_by_their_ends(storage: Storage) -> None:
    stem = "é" * 900 + "/a/b"
    await storage.commit([Put(stem + end, b"1", due_at=n) for n, end in enumerate(["/1", "/2", "c/1"])])
    assert (
        sorted(await bodies(storage, f"{stem}/"))
        == await _due(storage, f"{stem}/")
        == [f"{stem}/1", f"{stem}/2"]
    )


async def check_pages_give_each_document_once(storage: Storage) -> None:
    keys = [f"p/{n:02}" for n in range(12)]
    await storage.commit([Put(key, b"1") for key in ["o", *keys, "p0"]])
    await storage.commit([Put(f"p/05{n}", b"1", expires_at=1) for n in range(6)])
    for limit in (1, 4, 5, 100):
        seen: list[str] = []
        cursor = None
        while True:
            documents, cursor = await storage.page("p/", cursor=cursor, limit=limit)
            assert len(documents) <= limit
            seen += [document.key for document in documents]
            if cursor is None:
                break
        assert sorted(seen) == keys


async def check_deleting_while_paging_skips_nothing(storage: Storage) -> None:
    await storage.commit([Put(f"p/{n}", b"1") for n in range(10)])
    cursor = None
    while True:
        documents, cursor = await storage.page("p/", cursor=cursor, limit=3)
        await storage.commit([Delete(document.key) for document in documents])
        if cursor is None:
            break
    assert await bodies(storage) == {}


async def check_due_is_earliest_first(storage: Storage) -> None:
    times = [
        -1e300,
        -3.6e9,
        -3.6e9 + 1e-6,
        -1.8e9,
        -1.8e9 + 1e-4,
        -1,
        -1e-9,
        0,
        9,
        10,
        100,
        100.000001,
        1e300,
    ]
    keys = [f"m/a/queue/{n * 5 % 13}" for n in range(13)]
    await storage.commit([Put(key, b"1", due_at=at) for key, at in sorted(zip(keys, times, strict=True))])
    await storage.commit([Put("m/a/queue/never", b"1")])
    set_clock(storage, 100)
    assert await _due(storage, "m/a/queue/") == keys[:11]
    assert await _due(storage, "m/a/queue/", limit=3) == await _due(storage, "m/", limit=3) == keys[:3]


async def check_due_keeps_to_its_prefix(storage: Storage) -> None:
    keys = ["m/a/queue/x/1", "m/b/queue/1", "m/a/queue2/1", "m/a/queue", "m/a/queue/1", "m/a/queue/x/2", "n"]
    await storage.commit([Put(key, b"1", due_at=n) for n, key in enumerate(keys)])
    for prefix in ["", "m/a/", "m/a/queue", "m/a/queue/", "m/a/queue/x/", "m/a/queue/1"]:
        expected = [key for key in keys if key.startswith(prefix)]
        assert await _due(storage, prefix) == expected
        assert await _due(storage, prefix, limit=1) == expected[:1]


async def check_due_follows_every_change(storage: Storage) -> None:
    set_clock(storage, 100)
    later, cleared, deleted, expired, same, sooner = keys = [f"m/a/queue/{n}" for n in range(6)]
    await storage.commit([Put(key, b"1", due_at=n) for n, key in enumerate(keys)])
    await storage.commit([Put(later, b"2", due_at=101), Put(cleared, b"2"), Delete(deleted)])
    await storage.commit(
        [Put(expired, b"2", None, 100, 3), Put(same, b"2", due_at=4), Put(sooner, b"2", due_at=3.5)]
    )
    assert list(await storage.due("m/a/queue/", limit=2)) == [
        await storage.get(sooner),
        await storage.get(same),
    ]
    set_clock(storage, 101)
    assert await _due(storage, "m/a/queue/") == [sooner, same, later]
