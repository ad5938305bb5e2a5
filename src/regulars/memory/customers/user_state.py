"""Which turn state is a customer's own, so that `export` and `forget` reach it."""

from regulars.memory.customers.customer import Customer
from regulars.memory.customers.identity import OWN, forms
from regulars.memory.keyspace import Keyspace
from regulars.storage.contract import MAX_KEY_BYTES
from regulars.storage.keys import user_state_prefix


def register(space: Keyspace, customer: Customer, channel: str, user: str) -> None:
    """Note that the application keeps this customer's state under these ids, whether memory is on or not."""
    who, prefix = customer.who, user_state_prefix(space.agent.name, channel, user)
    is_obvious = (
        not who.contact_key and who.address and (who.address.channel, who.address.user) == (channel, user)
    )
    if customer.is_identified and not is_obvious:
        record = customer.records[who.home]
        record.state_prefixes[prefix] = who.part
        customer.transaction.put(who.home, record)


def prefixes(space: Keyspace, customer: Customer, *, shared: bool) -> list[str]:
    """`shared` adds the state of identities that other contacts use too."""
    addresses = {
        key: address for key, address in customer.addresses().items() if shared or key in customer.records
    }
    found = {
        user_state_prefix(space.agent.name, channel, user)
        for address in addresses.values()
        for channel in (address.channel, address.channel.lower())
        for user in forms(address.channel, address.user)
    }
    for record in customer.records.values():
        for prefix, part in record.state_prefixes.items():
            # An identity that is not listed was never linked, as happens while memory is off.
            is_unlisted = not (customer.contact and part in customer.contact.members)
            if part == OWN or part in addresses or is_unlisted:
                found.add(prefix)
    return sorted(prefix for prefix in found if len(prefix.encode()) <= MAX_KEY_BYTES)  # no key is longer
