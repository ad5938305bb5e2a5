"""Everything that takes memory away: expiry, the switch, opting out and `forget`."""

from regulars.memory.customers import user_state
from regulars.memory.customers.customer import Customer
from regulars.memory.customers.identity import Who
from regulars.memory.customers.records import ChannelRecord, Record, shape_of
from regulars.memory.documents import Transaction, transact_each
from regulars.memory.keyspace import Keyspace
from regulars.memory.promises import reminders
from regulars.memory.queue.transcript import Transcript, discard, wipe_all


async def expire(space: Keyspace, transaction: Transaction, key: str) -> int:
    if (record := await transaction.fetch(key, shape_of(key))) is None:
        return 0
    transaction.put(key, record)
    return record.expire(space.storage.clock())


async def set_switch(space: Keyspace, transaction: Transaction, *, on: bool) -> None:
    await transaction.load(space.switch_key)
    switch = space.switch(transaction)
    switch.set(paused=not on, now=space.stamp())
    transaction.put(space.switch_key, switch)


async def drop_queue(space: Keyspace) -> None:
    """Delete every transcript. One that a crash leaves behind is refused when its turn comes."""

    async def drop(transaction: Transaction, key: str) -> None:
        if transcript := await transaction.fetch(key, Transcript):
            await discard(transaction, key, transcript, "off")

    cursor = None
    while True:
        documents, cursor = await space.storage.page(space.queue, cursor=cursor)
        await transact_each(space.storage, drop, [document.key for document in documents])
        if cursor is None:
            return


async def set_opted_out(space: Keyspace, transaction: Transaction, who: Who, *, opted_out: bool) -> None:
    """Each linked record keeps the choice, so that it outlasts the links."""
    customer, now = await Customer.load(transaction, who), space.stamp()
    customer.require_one()
    records = dict(customer.records)
    if not opted_out:
        reminders.look_again(space, customer)
        parted = {key for record in records.values() for key in record.opted_out_with} - records.keys()
        await transaction.load(*parted)
        others = {key: transaction.open(key, shape_of(key)) for key in parted}
        # They go first, so that a repeat after a crash still finds them.
        records = {key: r for key, r in others.items() if records.keys() & r.opted_out_with} | records
    for key, record in records.items():
        if opted_out:
            await wipe_all(transaction, record.pending, "opted_out")
            record.pending = {}
            record.drop_request_events()
        record.pause(paused=opted_out, now=now, together=records)
        transaction.put(key, record)


async def forget(space: Keyspace, transaction: Transaction, who: Who) -> list[str]:
    """Erase a customer, and return the prefixes of their state."""
    customer = await Customer.load(transaction, who)
    records: dict[str, Record] = {key: transaction.open(key, ChannelRecord) for key in customer.addresses()}
    records |= customer.records
    prefixes = user_state.prefixes(space, customer, shared=True)
    for prefix in prefixes:
        async for document in space.storage.scan(prefix):
            transaction.put(document.key, None)
    await wipe_all(transaction, [key for record in records.values() for key in record.pending], "forgotten")

    # The way to the rest goes last, so that a repeat after a crash finds whatever is left.
    now, opted_out = customer.after_all_known(space.stamp()), customer.has_opted_out
    order = sorted(records, key=lambda key: (key == who.home, key == customer.contact_key))
    for key in order:
        transaction.put(key, records[key])
    if customer.is_identified:
        reminders.announce(space, customer, order[-1], "customer.forgotten")
    for key in order:
        if opted_out and key in customer.records:
            records[key].pause(paused=True, now=now, together=customer.records)
        records[key].erase(now)
    return prefixes
