"""What an agent remembers of its customers, and the rules for releasing it."""

from regulars.memory.api import Memory
from regulars.memory.capture.backfill import Backfill
from regulars.memory.capture.intake import Outcome
from regulars.memory.capture.live import LiveConversation
from regulars.memory.capture.sidecar import Sidecar
from regulars.memory.customers.contacts import ContactReader, ContactRow
from regulars.memory.customers.corrections import RequestChange
from regulars.memory.interface import AgentMemory
from regulars.memory.promises.listing import Promise
from regulars.memory.recall.context import Context, Entry, Evidence, OpenIntent, Unconfirmed
from regulars.memory.reports import Channel, Profile, Receipt, Waiting
from regulars.memory.stats import Counts

__all__ = [
    "AgentMemory",
    "Backfill",
    "Channel",
    "ContactReader",
    "ContactRow",
    "Context",
    "Counts",
    "Entry",
    "Evidence",
    "LiveConversation",
    "Memory",
    "OpenIntent",
    "Outcome",
    "Profile",
    "Promise",
    "Receipt",
    "RequestChange",
    "Sidecar",
    "Unconfirmed",
    "Waiting",
]
