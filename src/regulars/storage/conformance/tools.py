"""What the checks share."""

from collections.abc import Iterator
from contextlib import contextmanager

from regulars.storage.contract import Lease, Storage

ODD_KEYS = [
    *("a", "A", "a ", " a", "a.", "a/", "a//", "a//b", "a/b", "a\\b", "/", ".", "..", "a/../b", "format"),
    *(
        "%",
        "a%",
        "a%2Fb",
        "a=2Fb",
        "a!b",
        "a~",
        "_",
        "a_b",
        "*",
        "a*47b",
        "?",
        "a#b",
        "a+b",
        "'",
        '"',
        "{a,b}",
    ),
    *("NULL", "\t", "a\nb", "\x01", "\x7f", "é", "e\u0301", "É", "ß", "ก", "\uffff", "😀", "\U0010ffff" * 2),
]


@contextmanager
def raises(expected: type[Exception]) -> Iterator[None]:
    try:
        yield
    except expected:
        return
    raise AssertionError(f"{expected.__name__} was not raised")


def set_clock(storage: Storage, now: float) -> None:
    storage.clock = lambda: now


async def bodies(storage: Storage, prefix: str = "") -> dict[str, bytes]:
    return {document.key: document.body async for document in storage.scan(prefix)}


async def granted(storage: Storage, *keys: str, seconds: float = 60) -> Lease:
    lease = await storage.acquire(keys, seconds)
    assert lease is not None
    return lease
