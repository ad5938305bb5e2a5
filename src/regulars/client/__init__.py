"""Other ways to reach memory: through the service, and from synchronous code."""

from regulars.client.opening import open_memory
from regulars.client.remote import RemoteMemory
from regulars.client.sync import SyncConversation, SyncMemory, SyncSidecar

__all__ = ["RemoteMemory", "SyncConversation", "SyncMemory", "SyncSidecar", "open_memory"]
