"""Which conversation ids have counted. It outlives the memory, so that a replay revives nothing."""

from regulars.clock import YEAR
from regulars.memory.customers.customer import Customer
from regulars.memory.customers.identity import channel_key, forms
from regulars.memory.documents import Stored
from regulars.memory.keyspace import Keyspace


class Seen(Stored):
    started: float
    ended: float
    revision: int
    authenticated: bool = False
    """A call that passed the application's check stays so, even if it is sent again without saying it."""

    def expires_at(self) -> float:
        return self.ended + YEAR


def seen_key(space: Keyspace, record_key: str, conversation: str) -> str:
    return f"{space.prefix}seen/{space.digest(record_key.removeprefix(space.customers), conversation)}"


def _keys(space: Keyspace, customer: Customer, conversation: str) -> dict[str, str]:
    """An id is noted for the channel identity and for the contact, since it may return by either."""
    owners = filter(None, (customer.who.channel_key, customer.contact_key))
    return {owner: seen_key(space, owner, conversation) for owner in owners}


async def look_up(space: Keyspace, customer: Customer, conversation: str) -> dict[str, Seen]:
    """What is noted of an id, by the key of the record that it was noted for."""
    keys = _keys(space, customer, conversation)
    if address := customer.who.address:  # format 1 may have noted it under the number's other form
        owners = (channel_key(space, address.channel, user) for user in forms(address.channel, address.user))
        keys |= {owner: seen_key(space, owner, conversation) for owner in owners if owner not in keys}
    await customer.transaction.load(*keys.values())
    return {owner: seen for owner, key in keys.items() if (seen := customer.transaction.get(key, Seen))}


def note(space: Keyspace, customer: Customer, conversation: str, seen: Seen) -> None:
    for key in _keys(space, customer, conversation).values():
        customer.transaction.overwrite(key, seen)
