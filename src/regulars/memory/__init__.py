"""What an agent remembers of its customers, and the rules for releasing it."""

from regulars.memory.api import Memory
from regulars.memory.backfill import Backfill
from regulars.memory.context import Context, Entry, Evidence, OpenIntent
from regulars.memory.intake import Outcome
from regulars.memory.live import LiveConversation
from regulars.memory.reports import Channel, Profile, Waiting
from regulars.memory.sidecar import Sidecar

__all__ = [
    "Backfill",
    "Channel",
    "Context",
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
