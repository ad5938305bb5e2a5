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
from regulars.memory.recall.context import Context, Release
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


class Waiting(Struct, frozen=True, rename="camel"):
    """A conversation that has not been extracted yet. `id` is what `Memory.retry` takes."""

    id: str
    conversation: str
    state: Literal["live", "queued", "failed"]
    accepted_at: datetime
    expires_at: datetime
    error: str | None


async def profile(space: Keyspace, release: Release, who: Who) -> Profile:
    transaction = Transaction(space.storage)
    await transaction.load(space.switch_key, *who.keys)
    if space.is_off(transaction):
        return Profile(Context("off"))
    customer = Customer(transaction, who)
    context = customer.context(release, space.storage.clock(), None, evidence=True)
    return Profile(context, _contact_id(customer), _channels(customer), customer.has_opted_out)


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
    everything: dict[str, Any] = msgspec.to_builtins(
        {
            "contactId": _contact_id(customer),
            "channels": _channels(customer),
            "optedOut": customer.has_opted_out,
            "memory": release.context(customer.visits(now), None, pending=bool(transcripts), evidence=True),
            "conversations": [_held(visit) for visit in sorted(held, key=lambda visit: visit.ended)],
            "droppedItems": sum(record.dropped for record in records),
            "transcripts": transcripts,
            "state": state,
        }
    )
    return everything


async def queue(space: Keyspace) -> AsyncIterator[Waiting]:
    async for document in space.storage.scan(space.queue):
        yield _waiting(document.key, decode(document, Transcript))


def _waiting(key: str, transcript: Transcript) -> Waiting:
    accepted, expires = moment(transcript.accepted), moment(transcript.expires_at())
    return Waiting(
        key.rpartition("/")[2], transcript.conversation, transcript.state, accepted, expires, transcript.error
    )


def _contact_id(customer: Customer) -> str | None:
    return customer.who.contact_id or (customer.contact.contact_id if customer.contact else None)


def _channels(customer: Customer) -> list[Channel]:
    return [
        Channel(address.channel, address.user, customer.transaction.open(key, ChannelRecord).shared)
        for key, address in customer.addresses().items()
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
        "openIntents": [{"id": i.id, "text": i.text, "quote": i.quote} for i in visit.intents],
        "summary": visit.summary,
        "notes": [quoted(note) for note in visit.notes],
        "topics": visit.topics,
    }
