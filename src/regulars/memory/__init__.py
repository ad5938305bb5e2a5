"""What an agent remembers of its customers, and the rules for releasing it."""

from regulars.memory.api import Memory
from regulars.memory.backfill import Backfill
from regulars.memory.context import Context, Entry, Evidence, OpenIntent
from regulars.memory.intake import Outcome
from regulars.memory.live import LiveConversation
from regulars.memory.reports import Channel, Profile, Waiting
from regulars.memory.sidecar import Sidecar
from regulars.memory.tally import Counts

__all__ = [
    "Backfill",
    "Channel",
    "Context",
    "Counts",
    "Entry",
    "Evidence",
    "LiveConversation",
    "Memory",
    "OpenIntent",
    "Outcome",
    "Profile",
    "Sidecar",
    "Waiting",
]
