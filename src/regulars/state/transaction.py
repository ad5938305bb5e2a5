"""One turn's hold on its documents: what it read, what it will write, and whether it has run before."""

import hashlib
from functools import lru_cache

import msgspec

from regulars.clock import DAY, MINUTE
from regulars.errors import StateError
from regulars.state.activity import INVOKE, INVOKE_RESPONSE, Activity
from regulars.storage import erasure, keys
from regulars.storage.contract import ABSENT, Change, Delete, Put
from regulars.storage.leases import Hold, Leases

DELIVERIES_KEPT = 500
DELIVERIES_SECONDS = 7 * DAY
ANSWER_SECONDS = 60 * MINUTE

_ABOUT_A_MESSAGE = frozenset({"messageUpdate", "messageDelete", "messageReaction"})
_EXPIRY_MARGIN = 10.0
_EXPIRY_STEP = 60 * MINUTE
"""The record of deliveries expires on the hour, so that most turns leave the index of expiry alone."""


@lru_cache(maxsize=4_096)
def _built_in_keys(agent: str, channel: str, conversation: str, user: str) -> tuple[str, str, str, str]:
    of_user = keys.bucket_key(channel, "users", user)
    of_conversation = keys.bucket_key(channel, "conversations", conversation)
    private = f"{of_conversation}/users/{keys.escape(user)}"
    return (
        keys.state_key(agent, of_user),
        keys.state_key(agent, of_conversation),
        keys.state_key(agent, private),
        keys.state_key(agent, of_conversation) + "#delivered",
    )


class Transaction(Hold):
    """Holds an activity's user, conversation and private documents, and any `others`, until it commits.

    The ids that a conversation has handled are a document of their own, leased and committed with the
    buckets. So a bucket's body holds only its properties, and is written only when they change.
    """

    def __init__(self, leases: Leases, agent: str, activity: Activity, others: tuple[str, ...] = ()) -> None:
        user, conversation, private, self._deliveries = _built_in_keys(
            agent, activity.channel_id, activity.conversation_id, activity.user_id
        )
        self._delivery = _digest(activity) if activity.id else None
        self.answer_key = None
        """Where an invoke's answer is kept: beside the private bucket, so that it is erased with that."""
        covered: tuple[str, ...] = (private, self._deliveries)
        if self._delivery and activity.type == INVOKE:
            self.answer_key = f"{private}#answer-{self._delivery.decode().strip()}"
            covered += (self.answer_key,)
        super().__init__(leases, (user, conversation, *others), covered)
        self.keys = (user, conversation, private, *others)
        self._user_prefix = user.removesuffix(keys.OWN_BUCKET)
        self._changes: dict[str, Change] = {}

    def deliver(self) -> bool:
        """Stage the record that this activity was handled, or return False if it has been before."""
        if self._delivery:
            earlier = self.read(self._deliveries) or b'""'
            if self._delivery in earlier:
                return False
            kept = earlier[1:-1][-(DELIVERIES_KEPT - 1) * len(self._delivery) :]
            expires_at = (self._storage.clock() // _EXPIRY_STEP + 1) * _EXPIRY_STEP + DELIVERIES_SECONDS
            # Only a holder of the lease writes it, so its version does not matter.
            body = b'"%b%b"' % (kept, self._delivery)
            self._changes[self._deliveries] = Put(self._deliveries, body, None, expires_at)
        return True

    def keep_answer(self, reply: Activity | None) -> str | None:
        """Stage the `invokeResponse` that a redelivery must get too. Return its key, if it is one."""
        if not (self.answer_key and reply and reply.type == INVOKE_RESPONSE):
            return None
        try:
            self.write(self.answer_key, msgspec.json.encode(reply.value), ANSWER_SECONDS)
        except TypeError as error:
            raise StateError(f"the answer to an invoke cannot be saved as JSON: {error}") from None
        return self.answer_key

    def first_answer(self) -> dict[str, object] | None:
        """The `invokeResponse` that the first delivery got, if it is still kept."""
        body = self.answer_key and self.read(self.answer_key)
        return {"type": INVOKE_RESPONSE, "value": msgspec.json.decode(body)} if body else None

    def read(self, key: str) -> bytes | None:
        if change := self._changes.get(key):
            return change.body if isinstance(change, Put) else None
        document = self.documents.get(key)
        return document.body if document else None

    def write(self, key: str, body: bytes, expires_after: float | None = None) -> None:
        """Stage a new body, or with an empty one, a deletion."""
        now = self._storage.clock()
        document = self.documents.get(key)
        expect: str | None = document.version if document else ABSENT
        if document and document.expires_at is not None and document.expires_at < now + _EXPIRY_MARGIN:
            expect = None  # expiring in mid-turn is no conflict, and the lease still fences the write
        expires_at = None if expires_after is None else now + expires_after
        self._changes[key] = Put(key, body, expect, expires_at) if body else Delete(key, expect)

    async def erase_user(self) -> None:
        """Delete the user's own and private buckets at once. No other turn of theirs can be running."""
        await erasure.erase_now(self._storage, self._user_prefix)
        self._changes = {key: change for key, change in self._changes.items() if not self._is_users(key)}

    async def commit(self) -> None:
        self._storage.keep_purging()
        for key, change in self._changes.items():
            if not change.expect and self._is_users(key):
                if await self._was_forgotten():
                    raise StateError("the turn's state was not saved: the user's state was erased meanwhile")
                break
        await self.release(list(self._changes.values()))

    async def _was_forgotten(self) -> bool:
        """A new bucket has no version to fence it, yet may hold a copy of what `forget` has just erased."""
        now = self._storage.clock()
        loaded = [
            key
            for key, document in self.documents.items()
            if self._is_users(key) and (document.expires_at or now + DAY) > now + _EXPIRY_MARGIN
        ]
        if loaded and len(await self._storage.read(loaded)) < len(loaded):
            return True
        return await erasure.was_erased_during(self, self._storage, self._user_prefix)

    def _is_users(self, key: str) -> bool:
        return key.startswith(self._user_prefix)


def _digest(activity: Activity) -> bytes:
    """An edit or a reaction carries its message's id, so only its time tells it from the one before."""
    when = activity.get("timestamp") if activity.type in _ABOUT_A_MESSAGE else None
    delivery = ascii((activity.type, activity.user_id, activity.id, when)).encode()
    return hashlib.blake2s(delivery, digest_size=6).hexdigest().encode() + b" "
