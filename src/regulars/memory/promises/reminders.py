"""Leaves reminders and events when a customer's requests change, in the same commit as the change."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, time

import msgspec

from regulars.clock import DAY, MINUTE, YEAR, moment
from regulars.memory.customers.customer import Customer
from regulars.memory.customers.identity import Who
from regulars.memory.customers.records import ChannelRecord, Delivery, shape_of
from regulars.memory.customers.requests import TrackedRequest
from regulars.memory.documents import Stored, Transaction
from regulars.memory.keyspace import Keyspace
from regulars.memory.recall.release import Release
from regulars.memory.reports import channels_of, contact_id_of
from regulars.schema import Event

MAX_DAYS_AHEAD = 14
MAX_OUTBOX = 100
DELIVERY_SECONDS = 4 * DAY


class Reminder(Stored):
    """Says when to look at a record, for its promises or for its webhooks. It names nobody.

    It is written before the record, and may be early but never late. Whoever follows it puts it right.
    """

    record: str
    at: float
    written: float
    expires: float

    def due_at(self) -> float:
        return self.at

    def expires_at(self) -> float:
        return self.expires

    def may_be_ahead(self, space: Keyspace) -> bool:
        """Whether the change that it was written for may have yet to land."""
        return not space.storage.atomic and space.storage.clock() < self.written + MINUTE


def listed_from(due: date) -> float:
    """Return the time of a promise's reminder. The store lists those whose time has come, earliest first."""
    return datetime.combine(due, time(), UTC).timestamp() - (MAX_DAYS_AHEAD + 1) * DAY


def open_requests(release: Release, customer: Customer, now: float) -> list[TrackedRequest]:
    """Return the open requests of finished conversations, since a live one can still be taken back."""
    return [request for request in release.requests(customer.visits(now, so_far=False)) if request.open]


async def customer_of(transaction: Transaction, record_key: str) -> Customer:
    await transaction.load(record_key)
    if isinstance(record := transaction.open(record_key, shape_of(record_key)), ChannelRecord):
        return Customer(transaction, Who(record.address, record_key))
    return Customer(transaction, Who(contact_key=record_key))


@contextmanager
def watching(space: Keyspace, release: Release, customer: Customer, record_key: str) -> Iterator[None]:
    """Follow up whatever the block does to the customer's requests, through the record that it changes."""
    now, transaction = space.storage.clock(), customer.transaction
    before = open_requests(release, customer, now)
    yield
    after = open_requests(release, customer, now)
    if dues := [request.due for request in (*before, *after) if request.due]:
        _remind(space, transaction, space.promises, record_key, listed_from(min(dues)))
    if not space.agent.webhooks:
        return
    if space.storage.atomic:  # one outbox then serves all their channels, and keeps the events in order
        record_key = customer.contact_key or record_key
    was_open, is_open = ({id for request in each for id in request.ids} for each in (before, after))
    known = {id: request for request in release.requests(customer.visits(now)) for id in request.ids}
    outbox = customer.records[record_key].outbox
    for request in before:
        if request.id not in known:  # it was removed, so its words go too
            outbox[:] = [delivery for delivery in outbox if delivery.request != request.id]
            announce(
                space,
                customer,
                record_key,
                "request.closed",
                {"id": request.id, "reference": request.reference},
            )
        elif request.ids.isdisjoint(is_open):
            announce(space, customer, record_key, "request.closed", describe(release, known[request.id], now))
    for request in after:
        if request.ids.isdisjoint(was_open):
            announce(space, customer, record_key, "request.opened", describe(release, request, now))
    if dues:  # to work out when the next one falls overdue
        _remind(space, transaction, space.webhooks, record_key, now)


def look_again(space: Keyspace, customer: Customer) -> None:
    """Have the customer's promises looked at afresh, after a change that may have brought some back."""
    for key, record in customer.records.items():
        mentions = [m for visits in record.parts.values() for visit in visits for m in visit.mentions]
        if dues := [due for m in mentions for due in (m.due, m.earlier and m.earlier.due) if due]:
            _remind(space, customer.transaction, space.promises, key, listed_from(min(dues)))
            if space.agent.webhooks:
                _remind(space, customer.transaction, space.webhooks, key, space.storage.clock())


def describe(release: Release, request: TrackedRequest, now: float) -> dict[str, object]:
    shown = release.open_intent(request, now)
    fields = ("id", "text", "reference", "promise", "due", "since")
    source = request.steps[-1].visit.corrector or "extracted"
    return {field: getattr(shown, field) for field in fields} | {"source": source}


def announce(
    space: Keyspace,
    customer: Customer,
    record_key: str,
    event: Event,
    request: dict[str, object] | None = None,
    id: str | None = None,
) -> None:
    """Put an event in a record's outbox, once for each webhook that wants it."""
    if not (webhooks := [webhook for webhook in space.agent.webhooks if event in webhook.events]):
        return
    now, transaction = space.storage.clock(), customer.transaction
    data = {
        "agent": space.agent.name,
        "contactId": contact_id_of(customer),
        "channels": channels_of(customer),
    }
    payload = {
        "type": event,
        "timestamp": moment(now),
        "data": data | ({"request": request} if request else {}),
    }
    body, id = msgspec.json.encode(payload).decode(), f"msg_{id or secrets.token_hex(16)}"
    expires = now + min(DELIVERY_SECONDS, space.agent.retention_days * DAY)
    about = str(request["id"]) if request else None
    record = transaction.open(record_key, shape_of(record_key))
    record.outbox += [Delivery(id, space.digest(webhook.url), body, expires, about) for webhook in webhooks]
    del record.outbox[:-MAX_OUTBOX]
    _remind(space, transaction, space.webhooks, record_key, now)
    transaction.put(record_key, record)


def _remind(space: Keyspace, transaction: Transaction, prefix: str, record_key: str, at: float) -> None:
    now = space.storage.clock()
    expires = now + YEAR  # no item lasts longer
    transaction.put_first(prefix + space.digest(record_key), Reminder(record_key, at, now, expires))
