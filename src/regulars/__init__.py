"""Memory and state for customer-service agents."""

from regulars.client import RemoteMemory, SyncMemory, SyncSidecar
from regulars.conversation import Conversation, Identity, Message
from regulars.errors import RegularsError
from regulars.memory import Context, Memory, Sidecar
from regulars.schema import Agent, Child, Parameter
from regulars.state import Activity, AgentApplication, Bucket, Turn, TurnState
from regulars.storage import Storage, open_storage

__all__ = [
    "Activity",
    "Agent",
    "AgentApplication",
    "Bucket",
    "Child",
    "Context",
    "Conversation",
    "Identity",
    "Memory",
    "Message",
    "Parameter",
    "RegularsError",
    "RemoteMemory",
    "Sidecar",
    "Storage",
    "SyncMemory",
    "SyncSidecar",
    "Turn",
    "TurnState",
    "open_storage",
]
