"""API keys, stored as hashes."""

import re
from datetime import datetime
from typing import Literal, Self

import msgspec
from msgspec import Struct

from regulars.clock import moment
from regulars.errors import InputError, NotFoundError
from regulars.server.auth.tokens import Tokens, fingerprint
from regulars.storage import ABSENT, Delete, Put, Storage

Role = Literal["admin", "runtime", "desk"]

MAX_NAME = 64

_PREFIX = "service/keys/"
_ID_LENGTH = 12


class Key(Struct, frozen=True, rename="camel"):
    """All about a key except its secret. With an `agent`, it reaches that agent alone."""

    id: str
    name: str
    role: Role
    agent: str | None
    created_at: datetime

    def reaches(self, agent: str) -> bool:
        return self.agent in (None, agent)


class _Stored(Struct):
    key: Key
    fingerprint: str


class Keys:
    """The keys of every service on one store."""

    def __init__(self, storage: Storage, tokens: Tokens) -> None:
        self.storage = storage
        self.tokens = tokens

    @classmethod
    async def open(cls, storage: Storage) -> Self:
        return cls(storage, await Tokens.open(storage))

    async def create(self, role: Role, *, name: str = "", agent: str | None = None) -> tuple[Key, str]:
        """A new key and its secret, which cannot be shown again."""
        for field, text in {"name": name, "agent": agent or ""}.items():
            if len(text) > MAX_NAME or not text.isprintable():
                raise InputError(f"a key's {field} is at most {MAX_NAME} characters on one line")
        if agent == "":
            raise InputError("a key's agent must not be empty; leave it out to reach every agent")
        secret = self.tokens.mint("key")
        hashed = fingerprint(secret)
        key = Key(hashed[:_ID_LENGTH], name, role, agent, moment(self.storage.clock()))
        await self.storage.commit([Put(_PREFIX + key.id, msgspec.json.encode(_Stored(key, hashed)), ABSENT)])
        return key, secret

    async def all(self) -> list[Key]:
        keys = [msgspec.json.decode(doc.body, type=_Stored).key async for doc in self.storage.scan(_PREFIX)]
        return sorted(keys, key=lambda key: key.created_at)

    async def revoke(self, id: str) -> None:
        """End a key, and the sessions and panel tokens that were made with it."""
        if await self.get(id) is None:
            raise NotFoundError("there is no key with that id; `regulars key list` shows them")
        await self.storage.commit([Delete(_PREFIX + id)])

    async def get(self, id: str) -> Key | None:
        stored = await self._stored(id) if re.fullmatch(f"[0-9a-f]{{{_ID_LENGTH}}}", id) else None
        return stored.key if stored else None

    async def find(self, secret: str) -> Key | None:
        hashed = fingerprint(secret)
        stored = await self._stored(hashed[:_ID_LENGTH])
        return stored.key if stored and stored.fingerprint == hashed else None

    async def _stored(self, id: str) -> _Stored | None:
        document = await self.storage.get(_PREFIX + id)
        return msgspec.json.decode(document.body, type=_Stored) if document else None
