"""What every back end decides alike: limits, versions, and how keys are grouped for `due`."""

import math
import os
from collections.abc import Collection, Sequence

from regulars.errors import ConflictError, InputError, StorageError, TooLargeError
from regulars.storage.contract import (
    ABSENT,
    FORMAT,
    MAX_BODY_BYTES,
    MAX_KEY_BYTES,
    MAX_RELATED_BYTES,
    Change,
    Document,
    Lease,
    Put,
    Storage,
)

LEASE_GRACE = 3_600.0
"""How long a lease that ran out is kept for a slow holder before `purge` clears it."""

_PAST_ANY_KEY = "\U0010ffff" * (MAX_KEY_BYTES // 4 + 1)


def check_prefix(prefix: str) -> None:
    try:
        size = len(prefix) if prefix.isascii() else len(prefix.encode())
    except UnicodeEncodeError:
        raise InputError("a storage key is not valid Unicode") from None
    if size > MAX_KEY_BYTES:
        raise TooLargeError(f"a storage key has {size:,} bytes, and the limit is {MAX_KEY_BYTES:,}")
    if "\0" in prefix:
        raise InputError("a storage key holds a NUL character")


def check_keys(keys: Collection[str]) -> None:
    joined = "".join(keys)
    if joined.isascii() and len(joined) <= MAX_KEY_BYTES and "\0" not in joined and all(keys):
        return  # the usual case, told at a glance, as every turn and recall passes here
    for key in keys:
        if not key:
            raise InputError("a storage key is empty")
        check_prefix(key)


def check_listing(prefix: str, limit: int) -> None:
    check_prefix(prefix)
    if limit < 1:
        raise InputError("a listing's limit must be at least 1")


def check_changes(changes: Sequence[Change]) -> None:
    """Refuse what any back end could not hold, before anything is written."""
    keys = {change.key for change in changes}
    check_keys(keys)
    if len(keys) < len(changes):
        raise InputError("a commit changes one key twice")
    for change in changes:
        if isinstance(change, Put):
            _check_put(change)


def _check_put(put: Put) -> None:
    if len(put.body) > MAX_BODY_BYTES:
        raise TooLargeError(f"a document has {len(put.body):,} bytes, and the limit is {MAX_BODY_BYTES:,}")
    if not (math.isfinite(put.expires_at or 0) and math.isfinite(put.due_at or 0)):
        raise InputError("a document's expires_at and due_at must be finite")
    if put.related:
        check_keys(put.related)
        if len("\0".join(put.related).encode()) > MAX_RELATED_BYTES:
            raise TooLargeError(f"a document's related keys pass the limit of {MAX_RELATED_BYTES:,} bytes")


async def check_release(storage: Storage, lease: Lease, changes: Sequence[Change]) -> None:
    """Like `check_changes`, for keys that `acquire` has checked. A refusal frees the lease."""
    unchanged = set(lease.keys)
    try:
        for change in changes:
            if change.key not in unchanged:
                raise InputError("a release changes a key that was not leased, or one key twice")
            unchanged.remove(change.key)
            if isinstance(change, Put):
                _check_put(change)
    except InputError:
        await storage.release(lease)
        raise


def missing(store: str) -> StorageError:
    return StorageError(f"no such database: {store} does not exist or was never used; check the storage URL")


def check_format(found: int, store: str) -> None:
    if found > FORMAT:
        raise StorageError(f"{store} has format {found}, and this release reads {FORMAT}: upgrade regulars")


def changed() -> ConflictError:
    return ConflictError("a document changed since it was read")


def replaced() -> ConflictError:
    return ConflictError("the lease ran out, and another has replaced it")


def new_token() -> str:
    """A version or a lease's token. Being random, it needs no counter that outlives a deletion."""
    return os.urandom(8).hex()


def new_versions(changes: Sequence[Change]) -> list[str]:
    return [new_token() if isinstance(change, Put) else ABSENT for change in changes]


def stored(put: Put, version: str) -> Document:
    return Document(put.key, put.body, version, put.expires_at, put.due_at, put.related)


def is_live(document: Document, now: float) -> bool:
    return document.expires_at is None or document.expires_at > now


def shelf(key: str) -> str:
    """A key's first three folders. Due times are indexed by shelf, so one backlog slows no other poll."""
    return key[: len(key) - len(key.split("/", 3)[-1])]


def on_one_shelf(prefix: str) -> bool:
    return prefix.count("/") >= 3


def key_range(prefix: str, after: str | None = None) -> tuple[str, str]:
    """The bounds, in UTF-8 order, of the keys that start with `prefix` and follow `after`."""
    return max(prefix, f"{after}\x01") if after else prefix, prefix + _PAST_ANY_KEY
