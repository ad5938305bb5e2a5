"""Decides whether a conversation may be remembered, dates it, and queues it."""

import asyncio
from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec import Struct

from regulars.clock import MINUTE
from regulars.conversation import Conversation, Message
from regulars.errors import InputError, TooLargeError
from regulars.extraction.contract import Extraction
from regulars.memory.customers import links
from regulars.memory.customers.customer import Customer, Refusal
from regulars.memory.customers.identity import Identifier, Who, locate
from regulars.memory.customers.visits import expiry
from regulars.memory.documents import Transaction, transact_each
from regulars.memory.keyspace import Keyspace
from regulars.memory.queue import duplicates
from regulars.memory.queue.transcript import Definition, Transcript, list_pending
from regulars.storage.contract import MAX_BODY_BYTES

MAX_AHEAD = 5 * MINUTE
MAX_PENDING = 5_000
_MAX_ENCODED = MAX_BODY_BYTES - 200_000  # leaves room for the definition

Outcome = Literal["queued", "duplicate"] | Refusal


class Arrival(Struct, frozen=True):
    """A valid conversation of an identified customer, with its secrets removed."""

    id: str
    who: Who
    span: tuple[float, float] | None
    messages: list[Message]
    known: Extraction
    batch: str | None
    utc_offset: int | None
    has_known_start: bool


def definition_of(space: Keyspace) -> Definition:
    return Definition(space.agent.parameters, space.agent.retention_days)


def refusal_of(space: Keyspace, customer: Customer, transcript: Transcript) -> Refusal | None:
    """Why a transcript may not be remembered. It is asked on arrival, and again on the way into memory."""
    now = space.storage.clock()
    switch = space.switch(customer.transaction)
    waited = (transcript.accepted, max(now, transcript.accepted))
    if switch.overlaps(transcript.started, transcript.ended) or switch.overlaps(*waited):
        return "off"
    if expiry(transcript.ended, transcript.definition.retention_days) <= now:
        return "too_old"
    if customer.has_removed(transcript.conversation):
        return "forgotten"
    return customer.refusal(transcript.started, transcript.ended)


async def accept(
    space: Keyspace, identifier: Identifier, conversations: Sequence[Conversation], batch: str | None
) -> list[tuple[Outcome | InputError, str]]:
    """Durably queue those that may be remembered. Gives each one's outcome, and its transcript's key."""

    def prepare(conversation: Conversation) -> Arrival | Outcome | InputError:
        try:
            return _prepare(space, identifier, conversation, batch)
        except InputError as error:
            return error

    async def admit(
        transaction: Transaction, item: Arrival | Outcome | InputError
    ) -> tuple[Outcome | InputError, str]:
        try:
            return await _admit(space, transaction, item) if isinstance(item, Arrival) else (item, "")
        except InputError as error:
            return error, ""

    prepared = await asyncio.to_thread(lambda: [prepare(each) for each in conversations])
    return await transact_each(space.storage, admit, prepared)


def _prepare(
    space: Keyspace, identifier: Identifier, conversation: Conversation, batch: str | None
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
    said = [message.bare() for message in conversation.messages]
    messages = redact(said, space.agent)
    if len(msgspec.json.encode(messages)) > _MAX_ENCODED:
        raise TooLargeError(f"a conversation's messages take at most {_MAX_ENCODED:,} bytes as JSON")
    return Arrival(
        conversation.effective_id,
        who,
        span,
        messages,
        known,
        batch,
        conversation.utc_offset,
        conversation.has_known_start,
    )


async def _admit(space: Keyspace, transaction: Transaction, arrival: Arrival) -> tuple[Outcome, str]:
    """Queue an arrival unless a rule forbids it. Returns the outcome and the transcript's key."""
    who = await locate(space, transaction, arrival.who)
    revision, now = len(arrival.messages), space.stamp()
    key = space.queue + space.digest(*who.keys, arrival.id, revision)
    await transaction.load(space.switch_key, key, *who.keys)
    customer = Customer(transaction, who)
    earlier = await duplicates.look_up(space, customer, arrival.id)
    seen = _dated(arrival, list(earlier.values()), now)

    who = msgspec.structs.replace(who, basis="authentication") if seen.authenticated else who
    transcript = Transcript(arrival.id, definition_of(space), seen.started, seen.ended, now, "queued", who)
    transcript.messages, transcript.known, transcript.batch = arrival.messages, arrival.known, arrival.batch
    transcript.urgent = arrival.batch is None and arrival.span is not None and now - seen.ended < MAX_AHEAD
    transcript.utc_offset = arrival.utc_offset

    refusal = await refuse_arrival(space, customer, transcript)
    if not (refusal or arrival.has_known_start) and customer.was_just_forgotten(min(seen.ended, now)):
        refusal = "forgotten"
    if refusal:
        if not (arrival.span or earlier) and customer.is_identified:
            duplicates.note(space, customer, arrival.id, seen)  # or a replay would get a later date, and pass
        return refusal, key
    has_counted = who.home in earlier and revision <= earlier[who.home].revision
    waiting = transaction.get(key, Transcript)
    # A backfill takes over what an interrupted one left, and sending a failed one again retries it.
    if has_counted and not (
        waiting and (waiting.state == "failed" or arrival.batch not in (None, waiting.batch))
    ):
        await links.link(customer, seen.started)
        return "duplicate", key
    if waiting:
        transcript, transcript.batch = waiting, arrival.batch
        transcript.make_ready()
    elif len(customer.records[who.home].pending) >= MAX_PENDING:
        raise TooLargeError(f"a customer has at most {MAX_PENDING:,} conversations waiting for extraction")

    await links.link(customer, seen.started)
    await list_pending(transaction, key, transcript)
    transaction.put(key, transcript)
    duplicates.note(
        space, customer, arrival.id, seen
    )  # last: once it counts, a retry would not queue it again
    return "queued", key


async def refuse_arrival(space: Keyspace, customer: Customer, transcript: Transcript) -> Refusal | None:
    """Like `refusal_of`. A customer who opted out is not remembered, but may show that a number is shared."""
    refusal = refusal_of(space, customer, transcript)
    if refusal == "opted_out":
        await links.note_holder(customer, transcript.started)
    return refusal


def _dated(arrival: Arrival, earlier: list[duplicates.Seen], now: float) -> duplicates.Seen:
    """An undated conversation has the date on which it was first seen. No replay can make one start later."""
    spans = [(seen.started, seen.ended) for seen in earlier] + ([arrival.span] if arrival.span else [])
    starts, ends = zip(*spans or [(now, now)], strict=True)
    revision = max([len(arrival.messages), *(seen.revision for seen in earlier)])
    authenticated = arrival.who.basis == "authentication" or any(seen.authenticated for seen in earlier)
    return duplicates.Seen(
        max(min(now, *starts), 1), max(ends), revision, authenticated
    )  # in records, time 0 means never
