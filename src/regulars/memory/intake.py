"""Decides whether a conversation may be remembered, dates it, and queues it."""

from typing import Literal

import msgspec
from msgspec import Struct

from regulars.clock import MINUTE, YEAR
from regulars.conversation import Conversation, Message
from regulars.errors import InputError, TooLargeError
from regulars.extraction.contract import Extraction
from regulars.memory.customer import Customer, Refusal
from regulars.memory.documents import Stored, Transaction
from regulars.memory.identity import Identifier, Who
from regulars.memory.space import Space
from regulars.memory.transcript import Definition, Transcript, list_with_owner
from regulars.memory.visits import expiry
from regulars.storage.contract import MAX_BODY_BYTES

MAX_AHEAD = 5 * MINUTE
MAX_PENDING = 5_000
_MAX_ENCODED = MAX_BODY_BYTES - 200_000  # leaves room for the definition

Outcome = Literal["queued", "duplicate"] | Refusal


class Seen(Stored):
    """That a conversation id has counted. It outlives the memory, so that a replay revives nothing."""

    started: float
    ended: float
    revision: int
    contact_key: str | None = None

    def expires_at(self) -> float:
        return self.ended + YEAR


class Arrival(Struct, frozen=True):
    """A valid conversation of an identified customer, with its secrets removed."""

    id: str
    who: Who
    span: tuple[float, float] | None
    messages: list[Message]
    known: Extraction
    batch: str | None


def seen_key(space: Space, who: Who, conversation: str) -> str:
    return f"{space.prefix}seen/{space.digest(who.keys[-1].rsplit('/', 1)[1], conversation)}"


def definition_of(space: Space) -> Definition:
    return Definition(space.agent.parameters, space.agent.retention_days)


def refusal_of(space: Space, customer: Customer, transcript: Transcript) -> Refusal | None:
    """Why a transcript may not be remembered. It is asked on arrival, and again on the way into memory."""
    now = space.storage.clock()
    switch = space.switch(customer.transaction)
    waited = (transcript.accepted, max(now, transcript.accepted))
    if switch.overlaps(transcript.started, transcript.ended) or switch.overlaps(*waited):
        return "off"
    if expiry(transcript.ended, transcript.definition.retention_days) <= now:
        return "too_old"
    return customer.refusal(transcript.started, transcript.ended)


def prepare(
    space: Space, identifier: Identifier, conversation: Conversation, batch: str | None
) -> Arrival | Refusal:
    """All that can be decided without the store. Bad input raises `InputError`."""
    from regulars.extraction.pipeline import known_values
    from regulars.extraction.redaction import redact

    known = known_values(conversation, space.agent)
    span = conversation.span
    if span and span[1] > space.storage.clock() + MAX_AHEAD:
        raise InputError("the conversation is dated more than five minutes ahead; check its time zone")
    if conversation.has_several_customers:
        return "group"
    if (who := identifier.customer(conversation.identity)) is None:
        return "unidentified"
    messages = redact([Message(message.role, message.text) for message in conversation.messages])
    if len(msgspec.json.encode(messages)) > _MAX_ENCODED:
        raise TooLargeError(f"a conversation's messages take at most {_MAX_ENCODED:,} bytes as JSON")
    return Arrival(conversation.effective_id, who, span, messages, known, batch)


async def admit(space: Space, transaction: Transaction, arrival: Arrival) -> tuple[Outcome, str]:
    """Queue an arrival unless a rule forbids it. Returns the outcome and the transcript's key."""
    who, revision, now = arrival.who, len(arrival.messages), space.stamp()
    ledger = seen_key(space, who, arrival.id)
    key = space.queue + space.digest(ledger.rsplit("/", 1)[1], who.contact_id, revision)
    await transaction.load(space.switch_key, ledger, key, *who.keys)
    customer, seen = Customer(transaction, who), transaction.get(ledger, Seen)

    started, ended = arrival.span or ((seen.started, seen.ended) if seen else (now, now))
    started = min(started, now, seen.started if seen else now)
    ended = max(ended, seen.ended) if seen else ended
    transcript = Transcript(
        arrival.id, definition_of(space), started, ended, now, "queued", who, arrival.messages
    )
    transcript.known, transcript.batch = arrival.known, arrival.batch
    transcript.urgent = arrival.batch is None and arrival.span is not None and now - ended < MAX_AHEAD
    counted = Seen(started, ended, max(revision, seen.revision if seen else 0), who.contact_key)

    if refusal := refusal_of(space, customer, transcript):
        if not (arrival.span or seen) and customer.is_identified:
            transaction.put(ledger, counted)  # or a replay would get a later date, and pass
        return refusal, key
    if waiting := transaction.get(key, Transcript):
        if seen and arrival.batch in (None, waiting.batch) and waiting.state != "failed":
            return "duplicate", key
        transcript, transcript.batch = waiting, arrival.batch
        transcript.make_ready()
    elif seen and revision <= seen.revision and who.contact_key in (None, seen.contact_key):
        return "duplicate", key
    elif len(customer.records[who.home].pending) >= MAX_PENDING:
        raise TooLargeError(f"a customer has at most {MAX_PENDING:,} conversations waiting for extraction")

    customer.link(started)
    await list_with_owner(transaction, key, transcript, listed=True)
    transaction.put(key, transcript)
    transaction.put(ledger, counted)  # last: once it counts, a retry would not queue it again
    return "queued", key
