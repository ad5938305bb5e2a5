"""Everything that takes memory away: expiry, the switch, opting out, `unlink` and `forget`."""

from regulars.memory.customer import Customer
from regulars.memory.documents import Transaction, transact_each
from regulars.memory.identity import Address, Who
from regulars.memory.records import ChannelRecord, Record, shape_of
from regulars.memory.space import Space
from regulars.memory.transcript import Transcript, discard, wipe
from regulars.storage.contract import MAX_KEY_BYTES
from regulars.storage.keys import user_state_prefix


async def expire(space: Space, transaction: Transaction, key: str) -> int:
    if (record := await transaction.fetch(key, shape_of(key))) is None:
        return 0
    transaction.put(key, record)
    return record.expire(space.storage.clock())


async def set_switch(space: Space, transaction: Transaction, *, on: bool) -> None:
    await transaction.load(space.switch_key)
    switch = space.switch(transaction)
    switch.set(paused=not on, now=space.stamp())
    transaction.put(space.switch_key, switch)


async def drop_queue(space: Space) -> None:
    """Delete every transcript. One that a crash leaves behind is refused when its turn comes."""

    async def drop(transaction: Transaction, key: str) -> None:
        if transcript := await transaction.fetch(key, Transcript):
            await discard(transaction, key, transcript)

    cursor = None
    while True:
        documents, cursor = await space.storage.page(space.queue, cursor=cursor)
        await transact_each(space.storage, drop, [document.key for document in documents])
        if cursor is None:
            return


async def set_opted_out(space: Space, transaction: Transaction, who: Who, *, opted_out: bool) -> None:
    """Each linked record keeps the choice, so that it outlasts the links."""
    now = space.stamp()
    for key, record in (await Customer.load(transaction, who)).records.items():
        record.pause(paused=opted_out, now=now)
        transaction.put(key, record)
        for transcript_key in list(record.pending) if opted_out else ():
            if transcript := await transaction.fetch(transcript_key, Transcript):
                await discard(transaction, transcript_key, transcript)


async def unlink(space: Space, transaction: Transaction, who: Who) -> bool:
    contact = (await Customer.load(transaction, who)).contact
    if not (contact and who.contact_key and who.channel_key in contact.members and who.channel_key):
        return False
    contact.unlink(who.channel_key, space.stamp())
    transaction.put(who.contact_key, contact)
    return True


def addresses(customer: Customer) -> dict[str, Address]:
    """Their channel identities by key, shared ones included, but none that has gone to another contact."""
    who = customer.who
    named = {who.channel_key: who.address} if who.channel_key and who.address else {}
    listed = (customer.contact.members if customer.contact else {}) | named
    return {
        key: address
        for key, address in listed.items()
        if key in customer.records
        or customer.transaction.open(key, ChannelRecord).contact_key in (None, customer.contact_key)
    }


def state_prefixes(space: Space, customer: Customer) -> set[str]:
    agent = space.agent.name
    by_address = {user_state_prefix(agent, a.channel, a.user) for a in addresses(customer).values()}
    prefixes = by_address.union(*(record.state_prefixes for record in customer.records.values()))
    return {prefix for prefix in prefixes if len(prefix.encode()) <= MAX_KEY_BYTES}  # none is under a longer


async def forget(space: Space, transaction: Transaction, who: Who) -> bool:
    """Erase a customer. False if `who` is only a shared number, behind which there is no one customer."""
    customer = await Customer.load(transaction, who)
    records: dict[str, Record] = {key: transaction.open(key, ChannelRecord) for key in addresses(customer)}
    records |= customer.records
    for prefix in state_prefixes(space, customer):
        async for document in space.storage.scan(prefix):
            transaction.put(document.key, None)
    for key in [key for record in records.values() for key in record.pending]:
        if transcript := await transaction.fetch(key, Transcript):
            wipe(transaction, key, transcript)

    # The way to the rest goes last, so that a repeat after a crash finds whatever is left.
    now, opted_out = space.stamp(), customer.has_opted_out
    for key in sorted(records, key=lambda key: (key == who.home, key == customer.contact_key)):
        if opted_out and key in customer.records:
            records[key].pause(paused=True, now=now)
        records[key].erase(now)
        transaction.put(key, records[key])
    return customer.is_identified
