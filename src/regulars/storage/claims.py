"""Fairness between processes. Only a turn's place in line rests on this, never its safety.

A lease goes to whoever asks first, which would always be the process that has just given it up. So a turn
that has to wait stores a claim beside each key, and younger turns stand back until it has been served.
"""

import asyncio
import contextlib
import time
from collections.abc import Sequence

import msgspec

from regulars.errors import StorageError
from regulars.storage.contract import Delete, Put, Storage

_CLAIM_SECONDS = 2.0
PATIENCE = 0.05
"""How long a turn waits before it stakes a claim, and a process keeps a key before it looks for one."""

_decode = msgspec.json.Decoder(tuple[float, float]).decode


class Claim:
    """A waiting turn's place in line, by the time it arrived."""

    def __init__(self, storage: Storage, keys: Sequence[str], since: float) -> None:
        self._storage = storage
        self._keys = [f"{key}#waiting" for key in keys]
        self._since = since
        self._staked: dict[str, str] = {}
        self._stake_at = time.monotonic() + PATIENCE

    async def is_outranked(self, by: float = 0) -> bool:
        """Whether a turn that arrived more than `by` seconds before this one is waiting."""
        documents = await self._storage.read(self._keys)
        now = time.time()
        claims = (_decode(document.body) for document in documents.values())
        # A claim that is not fresh is a dead process's, or that of a machine whose clock is wrong.
        return any(since + by < self._since and abs(now - at) < _CLAIM_SECONDS for since, at in claims)

    async def stake(self) -> None:
        """Store the claim, or refresh it, if it is time to."""
        if time.monotonic() < self._stake_at:
            return
        self._stake_at = time.monotonic() + _CLAIM_SECONDS / 4
        body = msgspec.json.encode((self._since, time.time()))
        expires_at = self._storage.clock() + _CLAIM_SECONDS
        versions = await self._storage.commit([Put(key, body, None, expires_at) for key in self._keys])
        self._staked = dict(zip(self._keys, versions, strict=True))

    async def withdraw(self) -> None:
        await asyncio.gather(*(self._delete(key, version) for key, version in self._staked.items()))

    async def _delete(self, key: str, version: str) -> None:
        with contextlib.suppress(StorageError):  # an older turn's claim replaced it, or it will lapse
            await self._storage.commit([Delete(key, version)])
