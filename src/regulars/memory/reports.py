"""What people are shown: a customer's file, everything held on them, and the queue."""

from collections.abc import AsyncIterator
from datetime import datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct

from regulars.clock import moment
from regulars.memory.customers import user_state
from regulars.memory.customers.customer import Customer
from regulars.memory.customers.identity import Who
from regulars.memory.customers.records import ChannelRecord
from regulars.memory.customers.visits import Fact, Visit
from regulars.memory.documents import Transaction, decode
from regulars.memory.keyspace import Keyspace
from regulars.memory.queue.transcript import Transcript, all_messages
from regulars.memory.recall.context import Basis, Context
from regulars.memory.recall.release import Release
from regulars.storage.keys import key_of_state


class Channel(Struct, frozen=True):
    """A channel identity of a customer's. A shared one identifies nobody without a contact id."""

    channel: str
    user: str
    shared: bool


class Profile(Struct, frozen=True, rename="camel"):
    """What a human agent sees. While memory is off, that is all it says."""

    context: Context
    contact_id: str | None = None
    channels: list[Channel] = []
    opted_out: bool = False
    failed: int = 0
    """How many of their conversations could not be extracted."""
    held: bool = False
    """Whether `forget` would find anything, such as user state, which the context does not show."""
    forgotten_at: datetime | None = None


class Receipt(Struct, frozen=True, rename="camel"):
    """Whom an erasure or a choice was about, and whether anything was `held` on them before it.

    It is false only if the identity is `shared` by several contacts, each to be named by their id.
    """

    contact_id: str | None
    channels: list[Channel]
    held: bool
    shared: bool = False

    def __bool__(self) -> bool:
        return not self.shared


class Waiting(Struct, frozen=True, rename="camel"):
    """A conversation that has not been extracted yet. `id` is what `Memory.retry` takes."""

    id: str
    conversation: str
    state: Literal["live", "queued", "failed"]
    accepted_at: datetime
    expires_at: datetime
    error: str | None
    failures: int = 0
    """The tries that count against it. With an `error` and none of these, the extractor is at fault."""


async def profile(space: Keyspace, release: Release, who: Who, basis: Basis | None) -> Profile:
    """With a `basis`, the context holds only what may be released on it."""
    transaction = Transaction(space.storage)
    await transaction.load(space.switch_key, *who.keys)
    if space.is_off(transaction):
        return Profile(Context("off"))
    customer = Customer(transaction, who)
    context = release.to_speaker(customer, space.storage.clock(), basis, evidence=True)
    failed = sum(
        pending.failed for record in customer.records.values() for pending in record.pending.values()
    )
    forgotten = max((record.forgotten_at for record in customer.records.values()), default=0)
    return Profile(
        context,
        contact_id_of(customer),
        channels_of(customer),
        customer.has_opted_out,
        failed,
        held=await _holds_anything(space, customer),
        forgotten_at=moment(forgotten) if forgotten else None,
    )


async def receipt(space: Keyspace, transaction: Transaction, who: Who) -> Receipt:
    customer = await Customer.load(transaction, who)
    held = await _holds_anything(space, customer)
    return Receipt(contact_id_of(customer), channels_of(customer), held, not customer.is_identified)


async def _holds_anything(space: Keyspace, customer: Customer) -> bool:
    now, records = space.storage.clock(), customer.records.values()
    if any(not visit.is_only_removals for visit in customer.visits(now)) or any(r.pending for r in records):
        return True
    if customer.contact and customer.contact.members:
        return True
    for prefix in user_state.prefixes(space, customer, shared=False):
        async for _ in space.storage.scan(prefix):
            return True
    return False


async def export(space: Keyspace, release: Release, who: Who) -> dict[str, Any]:
    transaction = Transaction(space.storage)
    customer, now = await Customer.load(transaction, who), space.storage.clock()
    records = customer.records.values()
    held = [
        visit for record in records for part in record.parts.values() for visit in part if visit.expires > now
    ]
    transcripts = []
    for key in [key for record in records for key in record.pending]:
        if transcript := await transaction.fetch(key, Transcript):
            messages = await all_messages(transaction, transcript)
            waiting = msgspec.to_builtins(_waiting(key, transcript))
            transcripts.append(waiting | {"messages": messages, "known": transcript.known})
    state = {
        name: msgspec.json.decode(document.body)
        for prefix in user_state.prefixes(space, customer, shared=False)
        async for document in space.storage.scan(prefix)
        if (name := key_of_state(space.agent.name, document.key))
    }
    context = release.context(customer.visits(now), now, evidence=True)
    context.pending = bool(transcripts)
    everything: dict[str, Any] = msgspec.to_builtins(
        {
            "contactId": contact_id_of(customer),
            "channels": channels_of(customer),
            "held": await _holds_anything(space, customer),
            "optedOut": customer.has_opted_out,
            "memory": context,
            "conversations": [_held(visit) for visit in sorted(held, key=lambda visit: visit.ended)],
            "droppedItems": sum(record.dropped for record in records),
            "transcripts": transcripts,
            "unsentEvents": [msgspec.json.decode(each.body) for record in records for each in record.outbox],
            "state": state,
        }
    )
    return everything


async def queue(space: Keyspace) -> AsyncIterator[Waiting]:
    async for document in space.storage.scan(space.queue):
        yield _waiting(document.key, decode(document, Transcript))


def _waiting(key: str, transcript: Transcript) -> Waiting:
    accepted, expires = moment(transcript.accepted), moment(transcript.expires_at())
    id, error, failures = key.rpartition("/")[2], transcript.error, transcript.failures
    return Waiting(id, transcript.conversation, transcript.state, accepted, expires, error, failures)


def contact_id_of(customer: Customer) -> str | None:
    return customer.who.contact_id or (customer.contact.contact_id if customer.contact else None)


def channels_of(customer: Customer) -> list[Channel]:
    return [
        Channel(address.channel, address.user, record.shared or record.several_names)
        for key, address in customer.addresses().items()
        for record in [customer.transaction.open(key, ChannelRecord)]
    ]


def _held(visit: Visit) -> dict[str, object]:
    """A visit in full, with what today's schema no longer releases."""

    def quoted(fact: Fact) -> dict[str, object]:
        return {"value": fact.value, "quote": fact.quote}

    values = {slot: [fact] for slot, fact in visit.latest.items()} | visit.entries
    return {
        "conversation": visit.conversation,
        "channel": visit.channel,
        "user": visit.user,
        "correctedBy": visit.corrector,
        "startedAt": moment(visit.started),
        "endedAt": moment(visit.ended),
        "expiresAt": moment(visit.expires),
        "values": {slot: [quoted(fact) for fact in facts] for slot, facts in values.items()},
        "takenBack": visit.cleared,
        "openIntents": [{"id": m.id, "text": m.text, "quote": m.quote} for m in visit.mentions if m.open],
        "requests": visit.mentions,
        "summary": " ".join(visit.summaries.values()),
        "notes": [quoted(note) for note in visit.notes],
    }
