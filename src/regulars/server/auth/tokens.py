"""Random, signed secrets. A made-up one is refused by its signature, and so costs no read of the store."""

import base64
import hashlib
import hmac
import secrets
from contextlib import suppress
from typing import Literal, Self

import msgspec
from cryptography.fernet import Fernet, InvalidToken

from regulars.errors import ConflictError
from regulars.storage import ABSENT, Put, Storage

Kind = Literal["key", "link", "session", "panel"]

_SECRET_KEY = "service/secret"


class Tokens:
    def __init__(self, secret: bytes) -> None:
        self._keyed = hashlib.blake2b(key=secret, digest_size=8)

    @classmethod
    async def open(cls, storage: Storage) -> Self:
        while (document := await storage.get(_SECRET_KEY)) is None:
            with suppress(ConflictError):  # another process made it first
                await storage.commit([Put(_SECRET_KEY, msgspec.json.encode(secrets.token_bytes(32)), ABSENT)])
        return cls(msgspec.json.decode(document.body, type=bytes))

    def mint(self, kind: Kind) -> str:
        return self._signed(f"rg_{kind}_{secrets.token_hex(20)}")

    def kind_of(self, token: str) -> str | None:
        """None unless it was minted on this store."""
        if token.isascii() and hmac.compare_digest(token, self._signed(token.rpartition("_")[0])):
            return token.split("_")[1]
        return None

    def digest(self, *parts: str) -> str:
        """Stands for ids, and tells nothing of them to someone without the store's secret."""
        keyed = self._keyed.copy()
        keyed.update(msgspec.json.encode(parts))
        return keyed.hexdigest()

    def _signed(self, text: str) -> str:
        # The label keeps a customer's digest, which the audit trail shows, from ever being a signature.
        return f"{text}_{self.digest('signature', text)}"


def fingerprint(token: str) -> str:
    """What the store keeps in a token's place. A token is random, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode()).hexdigest()


def seal(token: str, data: bytes) -> bytes:
    """Encrypt data so that only the holder of `token` can read or change it."""
    return _cipher(token).encrypt(data)


def unseal(token: str, sealed: bytes) -> bytes | None:
    """Return what `seal` was given, or None if it has been changed since."""
    try:
        return _cipher(token).decrypt(sealed)
    except InvalidToken:
        return None


def _cipher(token: str) -> Fernet:
    # Not the plain hash: the store has that, as the token's fingerprint.
    return Fernet(base64.urlsafe_b64encode(hmac.digest(token.encode(), b"seal", "sha256")))
