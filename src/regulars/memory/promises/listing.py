"""What is due and overdue across customers, at a cost that follows what is listed."""

from contextlib import suppress
from datetime import date, timedelta

from msgspec import Struct

from regulars.clock import local_date
from regulars.errors import ConflictError, InputError
from regulars.memory.documents import Transaction, decode
from regulars.memory.keyspace import Keyspace
from regulars.memory.promises.reminders import (
    MAX_DAYS_AHEAD,
    Reminder,
    customer_of,
    listed_from,
    open_requests,
)
from regulars.memory.recall.context import OpenIntent
from regulars.memory.recall.release import Release
from regulars.memory.reports import Channel, channels_of, contact_id_of

MAX_LISTED = 1_000


class Promise(Struct, frozen=True, rename="camel"):
    """An open request that has a due date, and whose it is."""

    contact_id: str | None
    channels: list[Channel]
    request: OpenIntent


async def promises(space: Keyspace, release: Release, days: int, limit: int) -> list[Promise]:
    if not (0 <= days <= MAX_DAYS_AHEAD and 1 <= limit <= MAX_LISTED):
        raise InputError(f"days is 0 to {MAX_DAYS_AHEAD}, and limit is 1 to {MAX_LISTED:,}")
    last_day = local_date(space.storage.clock(), None, space.agent.timezone) + timedelta(days)
    found: dict[tuple[str, str], tuple[date, Promise]] = {}
    followed: set[str] = set()
    size = limit
    while True:
        documents = await space.storage.due(space.promises, limit=size)
        wanted = [document for document in documents if (document.due_at or 0) <= listed_from(last_day)]
        fresh = {d.key: decode(d, Reminder).record for d in wanted if d.key not in followed}
        followed |= fresh.keys()

        transaction = Transaction(space.storage)
        await transaction.load(*fresh)  # before the records, so that a change in between is a conflict
        await transaction.load(*fresh.values())
        for key in fresh:
            found |= await _follow(space, release, transaction, key)
        with suppress(ConflictError):  # the reminders stay as they were, which is safe
            await transaction.commit()

        # A reminder that has not been followed is no earlier than the last one that has.
        reached = listed_from(last_day) if len(wanted) < size else wanted[-1].due_at or 0
        certain = [each for each in found.values() if listed_from(each[0]) <= reached]
        if len(wanted) < size or len(certain) >= limit:
            return [promise for _, promise in sorted(certain, key=lambda e: (e[0], e[1].request.at))[:limit]]
        size *= 2


async def _follow(
    space: Keyspace, release: Release, transaction: Transaction, key: str
) -> dict[tuple[str, str], tuple[date, Promise]]:
    """Return the promises of a reminder's customer, and set the reminder by the earliest."""
    if (reminder := transaction.get(key, Reminder)) is None:
        return {}
    customer, now = await customer_of(transaction, reminder.record), space.storage.clock()
    whose = contact_id_of(customer), channels_of(customer)
    found = {
        (customer.contact_key or reminder.record, r.id): (r.due, Promise(*whose, release.open_intent(r, now)))
        for r in open_requests(release, customer, now)
        if r.due and not customer.has_opted_out
    }
    if not reminder.may_be_ahead(space):
        reminder.at = min((listed_from(due) for due, _ in found.values()), default=0)
        transaction.put(key, reminder if found else None)
    return found
