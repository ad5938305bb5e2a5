"""One agent's part of a store: its keys, its secret, its switch and its sense of time."""

import hashlib
import secrets
from typing import Self

import msgspec

from regulars.clock import YEAR
from regulars.errors import StorageError
from regulars.memory.documents import Stored, Transaction, transact
from regulars.schema import Agent
from regulars.storage.contract import Storage
from regulars.storage.keys import memory_prefix

FORMAT = 2

TICK = 1e-6


class Manifest(Stored):
    format: int
    secret: bytes


class Pauses(Stored):
    """When memory was off, for a whole agent or for a customer who opted out."""

    since: float | None = None
    past: list[tuple[float, float]] = []

    def set(self, *, paused: bool, now: float) -> None:
        if paused and self.since is None:
            self.since = now
        elif not paused and self.since is not None:
            self.past = [period for period in self.past if period[1] > now - YEAR] + [(self.since, now)]
            self.since = None

    def overlaps(self, started: float, ended: float) -> bool:
        """Whether it is off now, or was at any moment of that time."""
        return self.since is not None or any(start <= ended and started <= end for start, end in self.past)

    def is_empty(self) -> bool:
        return self.since is None and not self.past


class Keyspace:
    def __init__(self, agent: Agent, storage: Storage, secret: bytes) -> None:
        self.agent = agent
        self.storage = storage
        self.prefix = memory_prefix(agent.name)
        self.switch_key = f"{self.prefix}switch"
        self.customers = f"{self.prefix}customers/"
        self.queue = f"{self.prefix}queue/"
        self.pages = f"{self.prefix}pages/"
        self.live = f"{self.prefix}live/"
        self.promises = f"{self.prefix}promises/"
        self.webhooks = f"{self.prefix}webhooks/"
        self._keyed = hashlib.blake2b(key=secret, digest_size=16)
        self._last = 0.0

    @classmethod
    async def open(cls, agent: Agent, storage: Storage) -> Self:
        key = f"{memory_prefix(agent.name)}manifest"

        async def read_or_make(transaction: Transaction) -> Manifest:
            if (manifest := await transaction.fetch(key, Manifest)) is None:
                manifest = Manifest(FORMAT, secrets.token_bytes(32))
                transaction.put(key, manifest)
            elif (
                manifest.format < FORMAT
            ):  # an earlier release would drop what it does not know, so shut it out
                manifest.format = FORMAT
                transaction.put(key, manifest)
            return manifest

        manifest = await transact(storage, read_or_make)
        if manifest.format > FORMAT:
            raise StorageError(f"this memory has format {manifest.format}, which needs a newer Regulars")
        return cls(agent, storage, manifest.secret)

    def digest(self, *parts: str | int | None) -> str:
        """Stands for ids in a key, so that no number shows in a blob's name or in a log."""
        keyed = self._keyed.copy()
        keyed.update(msgspec.json.encode(parts))
        return keyed.hexdigest()

    def stamp(self) -> float:
        """Now, but later than the last stamp, so that events of one instant keep their order."""
        now = self.storage.clock()
        self._last = self._last + TICK if now <= self._last < now + 1 else now
        return self._last

    def switch(self, transaction: Transaction) -> Pauses:
        return transaction.open(self.switch_key, Pauses)

    def is_off(self, transaction: Transaction) -> bool:
        switch = transaction.get(self.switch_key, Pauses)
        return switch is not None and switch.since is not None
