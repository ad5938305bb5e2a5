"""The audit trail: which key did what, to a customer who is named only by a keyed digest.

Entries wait in the process and are written a batch at a time, so that a recall never waits for a write.
A store lists in an order of its own, so batches are filed by minute, and each day lists its minutes.
Recalls outnumber all else by far, so they are filed apart, and a reader who leaves them out reads none.
"""

import asyncio
import heapq
import logging
import secrets
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from datetime import UTC, datetime
from typing import Literal

import msgspec
from msgspec import Struct

from regulars import phone
from regulars.clock import DAY, MINUTE
from regulars.conversation import VOICE, Identity
from regulars.memory import Channel
from regulars.memory.customers.identity import channel_of
from regulars.schema import Agent
from regulars.server.auth.access import Caller, Via
from regulars.server.auth.keys import Role
from regulars.server.auth.tokens import Tokens
from regulars.storage import Put, Storage
from regulars.storage.keys import escape

log = logging.getLogger("regulars.server")

RETENTION_DAYS = 90
MAX_UNSAVED = 200_000

_BATCH = 2_000
_MINUTES_PER_PAGE = 100  # bounds the work of one request whose filter matches little

Action = Literal[
    "recall", "view", "correct", "close_intent", "link", "unlink", "opt_out", "opt_in", "export", "forget",
    "panel", "switch_on", "switch_off", "define", "delete", "retry", "set_request", "add_note", "reword",
    "remove", "forget_conversation", "load_contacts", "list_promises", "authenticate",
]  # fmt: skip

_Like = tuple[str, Action, str, Via, str | None, str | None]
"""The agent, action, key, way in and digests, which the actions of one entry share."""


class AuditEntry(Struct, rename="camel", gc=False):
    """`count` actions that were alike, the first of them at `at`.

    `linked` has the digests of the customer's other identities at that time, which outlast a `forget`.
    """

    at: datetime
    action: Action
    key: str
    key_name: str
    role: Role
    via: Via
    customer: str | None
    contact: str | None
    count: int
    linked: tuple[str, ...] = ()


class AuditPage(Struct, frozen=True):
    """Newest first. `next` is the `before` of the following page."""

    entries: list[AuditEntry]
    next: datetime | None


class Audit:
    def __init__(self, storage: Storage, tokens: Tokens) -> None:
        self.dropped = 0
        self._storage = storage
        self._tokens = tokens
        self._unsaved: dict[_Like, AuditEntry] = {}
        self._saving = asyncio.Lock()

    def record(
        self,
        agent: Agent,
        caller: Caller,
        action: Action,
        identity: Identity | None = None,
        linked: Sequence[Identity] = (),
    ) -> None:
        key, digests = caller.key, self._digests(agent, identity) if identity else (None, None)
        like = (agent.name, action, key.id, caller.via, *digests)
        if entry := self._unsaved.get(like):
            entry.count += 1
        elif len(self._unsaved) < MAX_UNSAVED:
            at = datetime.fromtimestamp(self._storage.clock(), UTC)
            others = tuple(sorted(self._all_digests(agent, linked).difference(digests))) if linked else ()
            self._unsaved[like] = AuditEntry(
                at, action, key.id, key.name, key.role, caller.via, *digests, 1, others
            )
        else:
            if not self.dropped:
                log.error("the store has refused the audit trail for so long that entries are being dropped")
            self.dropped += 1

    async def save(self) -> None:
        """Write what waits. What the store refuses goes on waiting."""
        async with self._saving:
            waiting, self._unsaved = self._unsaved, {}
            batches = defaultdict(list)
            for number, (like, entry) in enumerate(waiting.items()):
                shelf = _shelf(like[0], recalls=entry.action == "recall")
                batches[shelf, int(entry.at.timestamp() // MINUTE), number // _BATCH].append(like)
            try:
                for (shelf, minute, _), likes in batches.items():
                    await self._write(shelf, minute, [waiting[like] for like in likes])
                    for like in likes:
                        del waiting[like]
            finally:
                for like, entry in waiting.items():
                    entry.count += newer.count if (newer := self._unsaved.get(like)) else 0
                    self._unsaved[like] = entry

    async def read(
        self, agent: Agent, *, limit: int, before: datetime | None, about: Sequence[Identity], recalls: bool
    ) -> AuditPage:
        """The entries that name any identity in `about`, or all of them if it is empty."""
        await self.save()
        latest = self._storage.clock() + MINUTE
        until = min(before.timestamp(), latest) if before else latest
        wanted = self._all_digests(agent, about)
        shelves = {_shelf(agent.name, recalls=False), _shelf(agent.name, recalls=recalls)}
        entries: list[AuditEntry] = []
        minutes_read = 0
        async for minute in self._minutes(shelves, until):
            async for batch in self._batches(shelves, minute):
                entries += (
                    entry
                    for entry in batch
                    if entry.at.timestamp() < until
                    and (not about or not wanted.isdisjoint((entry.customer, entry.contact, *entry.linked)))
                )
                entries = _newest(entries, limit)
            minutes_read += 1
            if len(entries) >= limit:
                return AuditPage(entries, entries[-1].at)
            if minutes_read == _MINUTES_PER_PAGE:
                return AuditPage(entries, datetime.fromtimestamp(minute * MINUTE, UTC))
        return AuditPage(entries, None)

    async def _write(self, shelf: str, minute: int, entries: list[AuditEntry]) -> None:
        expires = (minute + 1) * MINUTE + RETENTION_DAYS * DAY
        listing = f"{shelf}minutes/{int(minute * MINUTE // DAY)}/{minute}"
        batch = f"{shelf}entries/{minute}/{secrets.token_hex(8)}"
        await self._storage.commit(
            [Put(listing, b"{}", None, expires), Put(batch, msgspec.json.encode(entries), None, expires)]
        )

    async def _minutes(self, shelves: set[str], until: float) -> AsyncIterator[int]:
        """Those before `until` in which anything happened, newest first."""
        for day in range(int(until // DAY), int(self._storage.clock() // DAY) - RETENTION_DAYS - 1, -1):
            listed = {
                int(document.key.rpartition("/")[2])
                for shelf in shelves
                async for document in self._storage.scan(f"{shelf}minutes/{day}/")
            }
            for minute in sorted(listed, reverse=True):
                if minute * MINUTE < until:
                    yield minute

    async def _batches(self, shelves: set[str], minute: int) -> AsyncIterator[list[AuditEntry]]:
        for shelf in shelves:
            async for document in self._storage.scan(f"{shelf}entries/{minute}/"):
                yield msgspec.json.decode(document.body, type=list[AuditEntry])
                await asyncio.sleep(0)  # a local store never suspends, and recalls are waiting

    def _all_digests(self, agent: Agent, identities: Sequence[Identity]) -> set[str]:
        return {digest for identity in identities for digest in self._digests(agent, identity) if digest}

    def _digests(self, agent: Agent, identity: Identity) -> tuple[str | None, str | None]:
        channel, user, contact = channel_of(identity).lower(), identity.user, identity.contact_id
        if user and channel == VOICE and not (user[0] == "+" and user[1:].isdecimal()):
            user = phone.e164(user, agent.region, international=identity.international)
        return (
            self._tokens.digest("customer", agent.name, channel, user) if user else None,
            self._tokens.digest("contact", agent.name, contact) if contact else None,
        )


def identities(contact_id: str | None, channels: Sequence[Channel]) -> list[Identity]:
    """Return every way to name a customer alone, from what their profile or a receipt says."""
    own = [Identity(each.channel, each.user) for each in channels if not each.shared]
    return [Identity(contact_id=contact_id), *own]


def _shelf(agent: str, *, recalls: bool) -> str:
    return f"audit/{escape(agent)}/{'recalls/' if recalls else ''}"


def _newest(entries: list[AuditEntry], limit: int) -> list[AuditEntry]:
    """The newest `limit`, and any of the same instant as the last, which the next page would skip."""
    oldest = min(heapq.nlargest(limit, (entry.at for entry in entries)), default=None)
    kept = [entry for entry in entries if oldest and entry.at >= oldest]
    return sorted(kept, key=lambda entry: entry.at)[::-1]
