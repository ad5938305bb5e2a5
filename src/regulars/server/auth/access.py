"""Who is calling: the holder of a key, or of a pass that a key was used to make.

A pass is a sign-in link, a console session or a panel token. It expires, and it dies with its key.
"""

import time
from datetime import datetime
from typing import Literal

import msgspec
from msgspec import Struct

from regulars.clock import MINUTE
from regulars.conversation import Identity
from regulars.errors import ConflictError
from regulars.server.auth.keys import Key, Keys
from regulars.server.auth.tokens import Kind, fingerprint, seal, unseal
from regulars.storage import Delete, Put

LINK_SECONDS = 15 * MINUTE
SESSION_SECONDS = 12 * 60 * MINUTE
TRUST_SECONDS = 1.0
"""How long a process goes by what it last read, and so how long a revoked key can still work."""

Via = Literal["key", "console", "panel", "platform"]


class Panel(Struct, frozen=True):
    """The one customer that a panel token opens."""

    agent: str
    identity: Identity
    expires: float
    forgotten_at: datetime | None = None
    """When they had last been forgotten. The panel ends if that happens again."""


class Caller(Struct, frozen=True):
    """`id` tells the holders of one key's passes apart, so that each has a rate of their own."""

    key: Key
    via: Via
    id: str
    panel: Panel | None = None


class _Pass(Struct):
    key: str
    sealed: bytes


class Access:
    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._storage = keys.storage
        self._trusted: dict[str, Caller | None] = {}
        self._trusted_until = 0.0

    async def authenticate(self, token: str) -> Caller | None:
        if (now := time.monotonic()) > self._trusted_until:
            self._trusted, self._trusted_until = {}, now + TRUST_SECONDS
        trusted = self._trusted  # an answer that is slow to come must not land in the next second's
        if token not in trusted:
            if (kind := self._keys.tokens.kind_of(token)) is None:
                return None
            trusted[token] = await self._look_up(token, kind)
        return trusted[token]

    async def revoke(self, id: str) -> None:
        await self._keys.revoke(id)
        self._trusted = {}

    async def link(self, key: Key) -> str:
        """The token of a sign-in link."""
        return await self._issue("link", key, LINK_SECONDS)

    async def panel(self, key: Key, panel: Panel) -> str:
        """Return the token of a panel."""
        seconds = panel.expires - self._storage.clock()
        return await self._issue("panel", key, seconds, msgspec.json.encode(panel))

    async def sign_in(self, secret: str) -> tuple[str, Key] | None:
        """A session for a key or a link's token, which this uses up."""
        kind = self._keys.tokens.kind_of(secret)
        key = await self._keys.find(secret) if kind == "key" else None
        if kind == "link" and (document := await self._storage.get(_place(secret))):
            try:
                await self._storage.commit([Delete(document.key, document.version)])
            except ConflictError:
                return None
            key = await self._keys.get(msgspec.json.decode(document.body, type=_Pass).key)
        return (await self._issue("session", key, SESSION_SECONDS), key) if key else None

    async def sign_out(self, session: str) -> None:
        await self._storage.commit([Delete(_place(session))])
        self._trusted = {}

    async def _issue(self, kind: Kind, key: Key, seconds: float, contents: bytes = b"") -> str:
        # The contents name a customer. Only the token unseals them, so the store alone names nobody.
        token = self._keys.tokens.mint(kind)
        body = msgspec.json.encode(_Pass(key.id, seal(token, contents)))
        await self._storage.commit([Put(_place(token), body, expires_at=self._storage.clock() + seconds)])
        return token

    async def _look_up(self, token: str, kind: str) -> Caller | None:
        if kind == "key":
            key = await self._keys.find(token)
            return Caller(key, "key", key.id) if key else None
        if kind == "link" or (document := await self._storage.get(_place(token))) is None:
            return None
        held = msgspec.json.decode(document.body, type=_Pass)
        if (key := await self._keys.get(held.key)) is None:
            return None
        if kind == "session":
            return Caller(key, "console", document.key)
        if (contents := unseal(token, held.sealed)) is None:
            return None
        return Caller(key, "panel", document.key, msgspec.json.decode(contents, type=Panel))


def _place(token: str) -> str:
    return f"service/passes/{fingerprint(token)}"
