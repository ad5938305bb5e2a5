"""Joining and parting a channel identity and a contact."""

from regulars.errors import TooLargeError
from regulars.memory.customers.customer import Customer
from regulars.memory.customers.identity import Who
from regulars.memory.customers.records import ChannelRecord
from regulars.memory.documents import Transaction
from regulars.memory.keyspace import Keyspace
from regulars.memory.promises import reminders
from regulars.memory.queue.transcript import wipe_all

MAX_LINKS = 100


async def assign(space: Keyspace, transaction: Transaction, who: Who) -> None:
    """The application's own `link`, which unlike a conversation's can give an identity a fresh start."""
    await link(await Customer.load_to_change(space, transaction, who), space.stamp(), explicit=True)


async def link(customer: Customer, at: float, *, explicit: bool = False) -> None:
    """Join the channel identity to the contact, if the identity names both."""
    who, contact = customer.who, customer.contact
    if not (who.contact_key and who.channel_key and who.address and contact):
        return
    if who.channel_key in contact.members or len(contact.members) < MAX_LINKS:
        contact.members[who.channel_key] = who.address
    elif explicit:  # a conversation needs no link: its contact id already says whose it is
        raise TooLargeError(f"a contact has at most {MAX_LINKS} channel identities; unlink some")
    customer.home()
    await note_holder(customer, at, explicit=explicit)


async def note_holder(customer: Customer, at: float, *, explicit: bool = False) -> None:
    """Tell the channel identity whose it was then. If it was another's too, what it held is withheld."""
    who, transaction = customer.who, customer.transaction
    if not (who.contact_key and who.channel_key):
        return
    channel = transaction.open(who.channel_key, ChannelRecord)
    listed = set(channel.pending)
    (channel.assign if explicit else channel.seen_with)(who.contact_key, at)
    await wipe_all(transaction, listed - channel.pending.keys(), "unidentified")
    transaction.put(who.channel_key, channel)


async def unlink(space: Keyspace, transaction: Transaction, who: Who) -> bool:
    customer = await Customer.load(transaction, who)
    contact = customer.contact
    if not (contact and who.contact_key and who.channel_key and who.channel_key in contact.members):
        return False
    reminders.look_again(space, customer)
    listed = set(contact.pending)
    contact.unlink(who.channel_key, space.stamp())
    await wipe_all(transaction, listed - contact.pending.keys(), "unlinked")
    transaction.put(who.contact_key, contact)
    return True
