"""One turn's hold on its documents: what it read, what it will write, and whether it has run before."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Self

from regulars.clock import DAY
from regulars.errors import StateError
from regulars.state.activity import Activity
from regulars.state.leases import Hold, Leases
from regulars.storage import keys
from regulars.storage.contract import ABSENT, Change, Delete, Put

DELIVERIES_KEPT = 500
DELIVERIES_SECONDS = 7 * DAY

_ENTRY_BYTES = 13  # a digest and a space
_ABOUT_A_MESSAGE = frozenset({"messageUpdate", "messageDelete", "messageReaction"})
_EXPIRY_MARGIN = 10.0


@lru_cache(maxsize=4_096)
def _built_in_keys(agent: str, channel: str, conversation: str, user: str) -> tuple[str, str, str]:
    of_user = keys.bucket_key(channel, "users", user)
    of_conversation = keys.bucket_key(channel, "conversations", conversation)
    private = f"{of_conversation}/users/{keys.escape(user)}"
    return (
        keys.state_key(agent, of_user),
        keys.state_key(agent, of_conversation),
        keys.state_key(agent, private),
    )


class Transaction:
    """Holds an activity's user, conversation and private documents, and any `others`, until it commits.

    The ids that a conversation has handled are a document of their own, leased and committed with the
    buckets. So a bucket's body holds only its properties, and is written only when they change.
    """

    def __init__(self, leases: Leases, agent: str, activity: Activity, others: Sequence[str] = ()) -> None:
        self.user, self.conversation, self.private = _built_in_keys(
            agent, activity.channel_id, activity.conversation_id, activity.user_id
        )
        self._deliveries = f"{self.conversation}#delivered"
        self.keys = (self.user, self.conversation, self.private, *others)
        self._storage = leases.storage
        self._hold = Hold(leases, (self.user, self.conversation, *others), (self.private, self._deliveries))
        self._delivery = _digest(activity) if activity.id else None
        self._user_prefix = self.user[: self.user.rindex("/") + 1]
        self._changes: dict[str, Change] = {}

    async def __aenter__(self) -> Self:
        self._documents = (await self._hold.__aenter__()).documents
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._hold.__aexit__()

    @property
    def is_redelivery(self) -> bool:
        return self._delivery is not None and self._delivery in (self.read(self._deliveries) or b"")

    def read(self, key: str) -> bytes | None:
        if change := self._changes.get(key):
            return change.body if isinstance(change, Put) else None
        document = self._documents.get(key)
        return document.body if document else None

    def write(self, key: str, body: bytes, expires_after: float | None = None) -> None:
        """Stage a new body, or with an empty one, a deletion."""
        now = self._storage.clock()
        document = self._documents.get(key)
        expect: str | None = document.version if document else ABSENT
        if document and document.expires_at is not None and document.expires_at < now + _EXPIRY_MARGIN:
            expect = None  # expiring in mid-turn is no conflict, and the lease still fences the write
        expires_at = None if expires_after is None else now + expires_after
        self._changes[key] = Put(key, body, expect, expires_at) if body else Delete(key, expect)

    async def erase_user(self) -> None:
        """Delete the user's own and private buckets at once. No other turn of theirs can be running."""
        doomed = [document.key async for document in self._storage.scan(self._user_prefix)]
        await self._storage.commit([Delete(key) for key in doomed])
        self._changes = {key: change for key, change in self._changes.items() if not self._is_users(key)}

    async def commit(self) -> None:
        if any(change.expect == ABSENT and self._is_users(key) for key, change in self._changes.items()):
            await self._check_not_forgotten()
        if self._delivery and not self.is_redelivery:
            # Last, so that a store which commits in steps never records a turn that it has not saved.
            earlier = (self.read(self._deliveries) or b'""')[1:-1]
            kept = (earlier + self._delivery)[-DELIVERIES_KEPT * _ENTRY_BYTES :]
            self.write(self._deliveries, b'"%b"' % kept, DELIVERIES_SECONDS)
        await self._hold.commit(list(self._changes.values()))

    async def _check_not_forgotten(self) -> None:
        """A new bucket has no version to fence it, yet may hold a copy of what `forget` has just erased."""
        now = self._storage.clock()
        loaded = [
            key
            for key, document in self._documents.items()
            if self._is_users(key) and (document.expires_at or now + DAY) > now + _EXPIRY_MARGIN
        ]
        if loaded and len(await self._storage.read(loaded)) < len(loaded):
            raise StateError("the turn's state was not saved: the user's state was erased meanwhile")

    def _is_users(self, key: str) -> bool:
        return key.startswith(self._user_prefix)


def _digest(activity: Activity) -> bytes:
    """An edit or a reaction carries its message's id, so only its time tells it from the one before."""
    when = activity.get("timestamp") if activity.type in _ABOUT_A_MESSAGE else None
    delivery = ascii((activity.type, activity.user_id, activity.id, when)).encode()
    return hashlib.blake2s(delivery, digest_size=6).hexdigest().encode() + b" "
