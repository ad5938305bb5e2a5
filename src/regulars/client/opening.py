"""One argument chooses between memory in this process and memory behind the service."""

from contextlib import AbstractAsyncContextManager
from typing import Any, TypeGuard

from regulars.client.remote import RemoteMemory
from regulars.config import DEFAULT_FILE, DEFAULT_STORAGE, AgentSource
from regulars.errors import ConfigError
from regulars.memory import Memory
from regulars.storage import Storage


def open_memory(
    config: AgentSource = DEFAULT_FILE, storage: str | Storage = DEFAULT_STORAGE, **options: Any
) -> AbstractAsyncContextManager[Memory | RemoteMemory]:
    """`RemoteMemory.open` if `config` is an agent's URL, and otherwise `Memory.open`."""
    if not is_url(config):
        return Memory.open(config, storage, **options)
    if storage != DEFAULT_STORAGE:
        raise ConfigError("give either an agent's URL or a storage; the service has a store of its own")
    return RemoteMemory.open(config, **options)


def is_url(config: AgentSource) -> TypeGuard[str]:
    return isinstance(config, str) and config.startswith(("http://", "https://"))
