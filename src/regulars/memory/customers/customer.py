"""One customer, across the records that are linked at this moment."""

from typing import Literal

from msgspec.structs import replace

from regulars.clock import HOUR
from regulars.conversation import is_placeholder
from regulars.errors import InputError, MemoryOffError
from regulars.memory.customers.households import is_second_person
from regulars.memory.customers.identity import OWN, Address, Who
from regulars.memory.customers.merge import merge
from regulars.memory.customers.records import ChannelRecord, ContactRecord, Pending, Record
from regulars.memory.customers.visits import NAME_SLOT, Visit, conversation_id
from regulars.memory.documents import Transaction
from regulars.memory.keyspace import TICK, Keyspace

Refusal = Literal["unidentified", "group", "off", "opted_out", "forgotten", "unlinked", "too_old"]
"""Why a conversation is not remembered."""


class Customer:
    """A view of loaded records. Changes to them are saved through the same transaction."""

    __slots__ = ("channel", "contact", "contact_key", "records", "transaction", "who")

    def __init__(self, transaction: Transaction, who: Who) -> None:
        self.transaction = transaction
        self.who = who
        self.channel = transaction.open(who.channel_key, ChannelRecord) if who.channel_key else None
        if self.channel and self.channel.contact_key:
            self._drop_placeholder_link(self.channel, self.channel.contact_key)
        self.contact_key = who.contact_key or self._linked_contact()
        self.contact = transaction.open(self.contact_key, ContactRecord) if self.contact_key else None

        self.records: dict[str, Record] = {}
        if self.contact_key and self.contact:
            self.records[self.contact_key] = self.contact
            for key in self.contact.members:
                member = transaction.open(key, ChannelRecord)
                if member.contact_key == self.contact_key:
                    self.records[key] = member
        if who.channel_key and self.channel and self._owns(self.channel):
            self.records[who.channel_key] = self.channel

    @classmethod
    async def load(cls, transaction: Transaction, who: Who) -> "Customer":
        await transaction.load(*who.keys)
        return cls(transaction, who)

    @classmethod
    async def load_to_change(cls, space: Keyspace, transaction: Transaction, who: Who) -> "Customer":
        await transaction.load(space.switch_key, *who.keys)
        if space.is_off(transaction):
            raise MemoryOffError("memory is off, so nothing can be stored")
        return cls(transaction, who)

    def _drop_placeholder_link(self, channel: ChannelRecord, contact_key: str) -> None:
        """Format 1 took an id such as `null` for a contact, and linked strangers through it."""
        contact_id = self.transaction.open(contact_key, ContactRecord).contact_id
        if contact_id and is_placeholder(contact_id):
            channel.contact_key = None

    def _linked_contact(self) -> str | None:
        if self.channel and (key := self.channel.contact_key):
            contact = self.transaction.open(key, ContactRecord)
            return key if self.who.channel_key in contact.members else None
        return None

    def _owns(self, channel: ChannelRecord) -> bool:
        """With a contact id, an identity that no contact has claimed counts as the link it is about to be.

        So does one that was seen with this contact and never linked, as happens while it has opted out.
        """
        if self.who.contact_key is None or channel.contact_key is None:
            return not (channel.shared or (channel.several_names and self.who.contact_key))
        was_unlinked = self.contact is not None and self.who.channel_key in self.contact.unlinked_at
        return channel.contact_key == self.who.contact_key and not was_unlinked

    @property
    def is_identified(self) -> bool:
        """False for a shared number that comes without a contact id."""
        return bool(self.records)

    @property
    def has_opted_out(self) -> bool:
        for record in self.records.values():  # noqa: SIM110 (a generator would cost 2% of a recall)
            if record.opt_outs and record.opt_outs.since is not None:
                return True
        return False

    @property
    def shares_number(self) -> bool:
        """Whether two people use the number, and no contact id tells them apart."""
        return bool(self.channel and self.channel.several_names and not self.channel.shared)

    def require_one(self) -> None:
        if not self.is_identified:
            raise InputError("that identity is shared by several contacts; name the customer by contact id")

    def addresses(self) -> dict[str, Address]:
        """Their channel identities by key: the linked ones, and those that they share with other contacts."""
        who = self.who
        named = {who.channel_key: who.address} if who.channel_key and who.address else {}
        listed = (self.contact.members if self.contact else {}) | named
        return {
            key: address
            for key, address in listed.items()
            if key in self.records or self.transaction.open(key, ChannelRecord).shared
        }

    def visits(self, now: float, *, so_far: bool = True) -> list[Visit]:
        """Their memory, merged and newest first. `so_far` includes what live conversations have said."""
        parts: list[list[Visit]] = []
        for record in self.records.values():
            parts += record.parts.values()
            if record.pending and so_far:
                parts += [[pending.so_far] for pending in record.pending.values() if pending.so_far]
        unexpired = [visit for visits in parts for visit in visits if visit.expires > now]
        return merge(unexpired)[0] if len(parts) > 1 else unexpired

    def pending(self, now: float) -> dict[str, Pending]:
        """Their transcripts that have yet to be extracted, by key."""
        waiting: dict[str, Pending] = {}
        for record in self.records.values():
            if record.pending:  # seldom so, and every recall passes here
                waiting |= {key: p for key, p in record.pending.items() if p.expires > now and not p.failed}
        return waiting

    def after_all_known(self, now: float) -> float:
        """Return `now`, or a later time if a server with a faster clock has stored a later start."""
        starts = [0.0]
        for record in self.records.values():
            starts += [visit.started for visits in record.parts.values() for visit in visits]
            starts += [pending.started for pending in record.pending.values()]
        return max(now, max(starts) + TICK)

    def was_just_forgotten(self, at: float) -> bool:
        """Whether `at` is within an hour of a `forget`, and so may be in the call that asked for it."""
        channel = self.channel if self.channel and not self.channel.shared else None
        records = filter(None, (channel, self.contact if self.who.contact_key else None))
        return any(record.forgotten_at and at <= record.forgotten_at + HOUR for record in records)

    def has_removed(self, conversation: str) -> bool:
        id = conversation_id(conversation)
        visits = (visit for record in self.records.values() for visit in record.parts.get(OWN, ()))
        return any(id in visit.removed for visit in visits)

    def refusal(self, started: float, ended: float) -> Refusal | None:
        """Why a conversation of that time may not enter their memory, if it may not."""
        if not self.is_identified:
            return "unidentified"
        if any(r.opt_outs and r.opt_outs.overlaps(started, ended) for r in self.records.values()):
            return "opted_out"
        if self.channel and not self.channel.shared and started <= self.channel.forgotten_at:
            return "forgotten"
        if self.who.contact_key and self.contact:
            if started <= self.contact.forgotten_at:
                return "forgotten"
            return "unlinked" if started <= self.contact.unlinked_at.get(self.who.part, 0) else None
        return "unidentified" if self.channel and started <= self.channel.fresh_since else None

    def remember(self, visit: Visit, now: float) -> int:
        """Merge a conversation into the part that it came through, and count the items pushed out."""
        if self.channel and self.who.channel_key and is_second_person(visit, self.visits(now)):
            self.channel.several_names = True
            self.transaction.put(self.who.channel_key, self.channel)
            for key, record in self.records.items():
                record.edit(self._without_callers_name)
                self.transaction.put(key, record)
        visit = self._without_callers_name(visit) if self.shares_number else visit
        dropped = self.home().add(visit, now, self.who.part)
        self.note_address()
        return dropped

    def _without_callers_name(self, visit: Visit) -> Visit:
        """Nobody can tell which of the names that were given on a shared number is the account holder's."""
        name, address = visit.latest.get(NAME_SLOT), self.who.address
        if not (name and name.quote and visit.by_caller_id and address and visit.user == address.user):
            return visit
        return replace(visit, latest={slot: f for slot, f in visit.latest.items() if slot != NAME_SLOT})

    def note_address(self) -> None:
        """Let the records say whose they are, for lists and webhooks that start from a record."""
        if self.channel and self.channel.parts:
            self.channel.address = self.who.address
        if self.contact and self.who.contact_id:
            self.contact.contact_id = self.who.contact_id

    def home(self) -> Record:
        """The record that keeps what they say, marked to be saved."""
        record = self.records[self.who.home]
        if isinstance(record, ContactRecord):
            record.contact_id = self.who.contact_id
        self.transaction.put(self.who.home, record)
        return record
