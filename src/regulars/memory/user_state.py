"""Which turn state is a customer's own, so that `export` and `forget` reach it."""

from contextlib import AsyncExitStack, suppress

from regulars.errors import StateError, TooLargeError
from regulars.memory.customer import Customer
from regulars.memory.identity import OWN
from regulars.memory.space import Space
from regulars.storage.contract import MAX_KEY_BYTES, Delete, Storage
from regulars.storage.keys import OWN_BUCKET, user_state_prefix
from regulars.storage.leases import LEASE_SECONDS, Hold, Leases

_WAIT_SECONDS = LEASE_SECONDS + 1


def register(space: Space, customer: Customer, channel: str, user: str) -> None:
    """Note that the application keeps this customer's state under these ids, whether memory is on or not."""
    who, prefix = customer.who, user_state_prefix(space.agent.name, channel, user)
    is_obvious = (
        not who.contact_key and who.address and (who.address.channel, who.address.user) == (channel, user)
    )
    if customer.is_identified and not is_obvious:
        record = customer.records[who.home]
        record.state_prefixes[prefix] = who.part
        customer.transaction.put(who.home, record)


def prefixes(space: Space, customer: Customer, *, shared: bool) -> list[str]:
    """`shared` adds the state of identities that other contacts use too."""
    addresses = {
        key: address for key, address in customer.addresses().items() if shared or key in customer.records
    }
    found = {
        user_state_prefix(space.agent.name, channel, address.user)
        for address in addresses.values()
        for channel in (address.channel, address.channel.lower())
    }
    for record in customer.records.values():
        for prefix, part in record.state_prefixes.items():
            # An identity that is not listed was never linked, as happens while memory is off.
            is_unlisted = not (customer.contact and part in customer.contact.members)
            if part == OWN or part in addresses or is_unlisted:
                found.add(prefix)
    return sorted(prefix for prefix in found if len(prefix.encode()) <= MAX_KEY_BYTES)  # no key is longer


async def erase_stragglers(storage: Storage, prefix: str) -> None:
    """Delete what a turn saved while its user's state was being erased.

    Every turn leases its user's own bucket, so this waits for the one in flight. A turn that outlasts the
    wait, or is the caller, has yet to commit, and notices then that its state was erased.
    """
    async with AsyncExitStack() as stack:
        with suppress(StateError, TooLargeError):
            hold = Hold(Leases(storage, wait_seconds=_WAIT_SECONDS), (prefix + OWN_BUCKET,))
            await stack.enter_async_context(hold)
        await storage.commit([Delete(document.key) async for document in storage.scan(prefix)])
