"""An application's buckets from outside a turn, by `KEY` or `KEY#Property`."""

from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import unquote

from regulars.errors import ConflictError, InputError, NotFoundError
from regulars.state.buckets import Bucket
from regulars.storage import keys
from regulars.storage.contract import ABSENT, Delete, Document, Put, Storage
from regulars.storage.leases import LEASE_SECONDS, WAIT_SECONDS, Hold, Leases

DEFAULT_NAME = "default"


class StateStore:
    """The state of the application called `name`. In a KEY, an id's `%`, `/` and `#` are percent-encoded."""

    def __init__(
        self,
        storage: Storage,
        name: str = DEFAULT_NAME,
        *,
        lease_seconds: float = LEASE_SECONDS,
        wait_seconds: float = WAIT_SECONDS,
    ) -> None:
        self.storage = storage
        self.name = name
        self.leases = Leases(storage, lease_seconds=lease_seconds, wait_seconds=wait_seconds)

    async def list(self, prefix: str = "") -> AsyncIterator[str]:
        """The KEY of every bucket that starts with `prefix`."""
        # Private buckets are stored under their user, so only the channel narrows the scan.
        channel = prefix.partition("/")[0]
        async for document in self.storage.scan(keys.state_prefix(self.name) + channel):
            key = keys.key_of_state(self.name, document.key)
            if key and key.startswith(prefix):
                yield key

    async def get(self, address: str) -> Any:
        """A bucket as a dict, or one property's value. What is not there raises `NotFoundError`."""
        stored, name = self._locate(address)
        document = await self.storage.get(stored)
        bucket = _open(document.body if document else None, name)
        return dict(bucket) if name is None else bucket[name]

    async def read(self, key: str) -> Document:
        """A bucket's JSON, with the version that `write` takes."""
        if (document := await self.storage.get(self._locate(key)[0])) is None:
            raise _no_bucket()
        return document

    async def write(self, key: str, body: bytes | None, expect: str | None) -> str:
        """Replace a bucket between turns, or with None delete it, and give its new version.

        `expect` is as in `Put`, and another version raises `ConflictError`.
        """
        stored, _ = self._locate(key)
        async with Hold(self.leases, (stored,)) as hold:
            held = hold.documents.get(stored) or Document(stored, b"", ABSENT)
            if expect not in (None, held.version):
                raise ConflictError("the bucket changed since you read it")
            change = (
                Put(stored, body, held.version, held.expires_at) if body else Delete(stored, held.version)
            )
            (version,) = await self.storage.commit([change])
        return version

    async def delete(self, address: str) -> None:
        """Delete a bucket or one property, between turns. What is not there raises `NotFoundError`."""
        stored, name = self._locate(address)
        async with Hold(self.leases, (stored,)) as hold:
            if not (document := hold.documents.get(stored)):
                raise _no_bucket()
            body = None
            if name is not None:
                bucket = _open(document.body, name)
                del bucket[name]
                body = bucket.close()
            version = document.version
            await hold.release(
                [Put(stored, body, version, document.expires_at) if body else Delete(stored, version)]
            )

    def _locate(self, address: str) -> tuple[str, str | None]:
        key, has_property, name = address.partition("#")
        if not key:
            raise InputError("an address is KEY or KEY#Property, such as webchat/users/ada#Language")
        key = keys.bucket_key(*map(unquote, key.split("/")))
        return keys.state_key(self.name, key), name if has_property else None


def _open(body: bytes | None, name: str | None) -> Bucket:
    if body is None:
        raise _no_bucket()
    bucket = Bucket(body)
    if name is not None and name not in bucket:
        raise NotFoundError(f"the bucket has no property {name!r}")
    return bucket


def _no_bucket() -> NotFoundError:
    return NotFoundError("there is no bucket with that key")
