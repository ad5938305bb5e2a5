"""The stored records of customers: one for each channel identity, and one for each contact.

What is said with a contact id is kept in the contact's record, and anything else in the channel
identity's own. Nothing ever moves between them: a link holds only while both records name each other,
so one compare-and-swap makes or breaks it on any back end.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any

import msgspec
from msgspec import Struct

from regulars.clock import YEAR
from regulars.memory.customers.format1 import upgrade_record
from regulars.memory.customers.identity import OWN, Address
from regulars.memory.customers.merge import merge
from regulars.memory.customers.requests import trim
from regulars.memory.customers.visits import Visit
from regulars.memory.documents import Stored
from regulars.memory.keyspace import Pauses

MAX_MEMORY_BYTES = 850_000
"""Leaves room in a document for the longest list of pending transcripts."""


class Pending(Struct, frozen=True, array_like=True):
    """A transcript of this customer's that is live, queued or failed."""

    started: float
    ended: float
    expires: float
    part: str = OWN
    failed: bool = False
    so_far: Visit | None = None
    """What it had said when its customer turned up elsewhere. Kept apart, so that it can be taken back."""


class Delivery(Struct, omit_defaults=True):
    """An event on its way to the webhook whose address has this digest."""

    id: str
    webhook: str
    body: str
    expires: float
    request: str | None = None
    not_before: float = 0
    failures: int = 0


class Record(Stored):
    parts: dict[str, list[Visit]] = {}
    pending: dict[str, Pending] = {}
    state_prefixes: dict[str, str] = {}
    """Where the application keeps their user state, each with the part that it came through."""
    opt_outs: Pauses | None = None
    opted_out_with: list[str] = []
    """The records that opted out together, and so opt in together, even once `forget` has parted them."""
    forgotten_at: float = 0
    dropped: int = 0
    outbox: list[Delivery] = []
    """Kept here, so that an event is stored together with its change, and erased with its customer."""
    overdue: dict[str, float] = {}
    """Digests of the promises that have been announced as overdue, each with its expiry."""

    @classmethod
    def upgrade(cls, fields: dict[str, Any]) -> None:
        upgrade_record(fields)

    def add(self, visit: Visit, now: float, part: str = OWN) -> int:
        """Merge a visit in, and count the items that it pushed out."""
        self.expire(now)
        self.parts[part] = [visit, *self.parts.get(part, ())]
        dropped = 0
        for name in list(self.parts) if visit.corrector else [part]:
            merged, entries = merge(
                self.parts[name], elsewhere=self.parts.get(OWN, []) if name != OWN else ()
            )
            self.parts[name], requests = trim(merged)
            dropped += entries + requests
        self.parts = {name: visits for name, visits in self.parts.items() if visits}
        dropped += self._make_room()
        self.dropped += dropped
        return dropped

    def edit(self, change: Callable[[Visit], Visit]) -> None:
        self.parts = {part: list(map(change, visits)) for part, visits in self.parts.items()}

    def _make_room(self) -> int:
        """With raised limits or many channels, even bounded memory could outgrow a document."""
        dropped = 0
        while len(msgspec.json.encode(self.parts)) > MAX_MEMORY_BYTES:
            longest = max(self.parts.values(), key=len)
            oldest = longest[-max(len(longest) // 20, 1) :]
            del longest[-len(oldest) :]
            dropped += sum(
                sum(bool(m.open) for m in v.mentions) + sum(map(len, v.entries.values())) for v in oldest
            )
        return dropped

    def expire(self, now: float) -> int:
        """Delete what has expired, and count the visits."""
        before = sum(map(len, self.parts.values()))
        parts = {part: [v for v in visits if v.expires > now] for part, visits in self.parts.items()}
        self.parts = {part: visits for part, visits in parts.items() if visits}
        self.pending = {key: pending for key, pending in self.pending.items() if pending.expires > now}
        if self.forgotten_at + YEAR <= now:  # whatever started before it is too old by now
            self.forgotten_at = 0
        self.outbox = [delivery for delivery in self.outbox if delivery.expires > now]
        self.overdue = {mark: expires for mark, expires in self.overdue.items() if expires > now}
        if not self.parts:
            self.dropped = 0
        return before - sum(map(len, self.parts.values()))

    def pause(self, *, paused: bool, now: float, together: Iterable[str] = ()) -> None:
        opt_outs = self.opt_outs or Pauses()
        opt_outs.set(paused=paused, now=now)
        self.opt_outs = None if opt_outs.is_empty() else opt_outs
        self.opted_out_with = sorted({*self.opted_out_with, *together}) if paused else []

    def erase(self, now: float) -> None:
        """Keep only the choice to opt out, and the time before which nothing may come back."""
        self.parts, self.pending, self.state_prefixes, self.dropped = {}, {}, {}, 0
        self.forgotten_at, self.overdue = max(now, self.forgotten_at), {}
        self.drop_request_events()

    def drop_request_events(self) -> None:
        self.outbox = [delivery for delivery in self.outbox if delivery.request is None]

    def due_at(self) -> float | None:
        times = [visit.expires for visits in self.parts.values() for visit in visits]
        times += [pending.expires for pending in self.pending.values()]
        times += [delivery.expires for delivery in self.outbox] + list(self.overdue.values())
        times += [self.forgotten_at + YEAR] if self.forgotten_at else []
        return min(times, default=None)

    def is_empty(self) -> bool:
        return self == type(self)()


class ChannelRecord(Record):
    contact_key: str | None = None
    """The contact that it was seen with. It stays after `unlink`, to notice a second one."""
    shared: bool = False
    """It was seen with two contacts, so by itself it identifies nobody."""
    assigned_at: float = 0
    """When the application last linked it."""
    fresh_since: float = 0
    """A conversation that started by then may have been an earlier holder's."""
    several_names: bool = False
    """Two people gave their names on it, so by itself it releases only parameters."""
    address: Address | None = None
    """Kept only while it holds visits."""

    def expire(self, now: float) -> int:
        expired = super().expire(now)
        self.address = self.address if self.parts else None
        return expired

    def seen_with(self, contact_key: str, started: float) -> None:
        """A conversation that started then carried both this identity and that contact's id."""
        if contact_key == self.contact_key or self.shared or started <= self.fresh_since:
            return
        if started < self.assigned_at:  # news of an earlier holder arrives after the explicit link
            self._start_afresh(self.assigned_at)
        elif self.contact_key is None and not self.several_names:
            self.contact_key = contact_key
        else:
            self.contact_key, self.shared = None, True
            self._withhold(before=math.inf)

    def assign(self, contact_key: str, now: float) -> None:
        """The application says that it is this contact's from now on."""
        if self.shared or self.contact_key not in (None, contact_key):
            self._start_afresh(now)
            self.opt_outs, self.opted_out_with = None, []
        elif self.several_names and self.contact_key is None:
            self._start_afresh(now)
        self.contact_key, self.shared, self.assigned_at = contact_key, False, now

    def erase(self, now: float) -> None:
        super().erase(now)
        self.contact_key, self.assigned_at, self.fresh_since = None, 0, 0
        self.several_names, self.address = False, None

    def related(self) -> tuple[str, ...]:
        return (self.contact_key,) if self.contact_key else ()

    def _start_afresh(self, since: float) -> None:
        self.fresh_since, self.several_names = since, False
        self._withhold(before=since)

    def _withhold(self, before: float) -> None:
        """Nobody can tell whose it was any more."""
        visits = [visit for visit in self.parts.get(OWN, ()) if visit.started > before]
        self.parts, self.state_prefixes = {OWN: visits} if visits else {}, {}
        self.address = self.address if visits else None
        self.pending = {key: pending for key, pending in self.pending.items() if pending.started > before}


class ContactRecord(Record):
    contact_id: str | None = None
    members: dict[str, Address] = {}
    unlinked_at: dict[str, float] = {}

    def unlink(self, channel_key: str, now: float) -> None:
        self.members.pop(channel_key, None)
        self.parts.pop(channel_key, None)
        self.pending = {key: pending for key, pending in self.pending.items() if pending.part != channel_key}
        self.state_prefixes = {key: part for key, part in self.state_prefixes.items() if part != channel_key}
        self.unlinked_at[channel_key] = now

    def erase(self, now: float) -> None:
        super().erase(now)
        self.contact_id, self.members, self.unlinked_at = None, {}, {}

    def related(self) -> tuple[str, ...]:
        return tuple(self.members)


def shape_of(key: str) -> type[Record]:
    return ContactRecord if key.rsplit("/", 2)[1] == "contact" else ChannelRecord
