"""What the integrations share."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from contextvars import ContextVar
from typing import Any

from regulars.client import SyncSidecar
from regulars.client.opening import is_url, open_memory
from regulars.config import DEFAULT_FILE, DEFAULT_STORAGE, AgentSource
from regulars.conversation import Identity
from regulars.errors import StorageError
from regulars.memory import AgentMemory, Context, Memory, Sidecar
from regulars.schema import Agent, fold
from regulars.storage import Storage

log = logging.getLogger("regulars.memory")

OPEN_SECONDS = 3.0

AnySidecar = Sidecar | SyncSidecar

# A remembered value holds no line break, so none can end the block.
_BLOCK = re.compile(r"\n{0,2}<regulars>\n.*?\n</regulars>", re.DOTALL)

_delegating: ContextVar[AnySidecar | None] = ContextVar("delegating", default=None)


class _NoDefinition(Memory):
    """Stands in for a service that is away, and that alone has the agent's instructions."""

    def render(self, context: Context, child: str | None = None) -> str:
        return ""


@asynccontextmanager
async def open_call(
    identity: Identity,
    config: AgentSource = DEFAULT_FILE,
    storage: str | Storage = DEFAULT_STORAGE,
    **options: Any,
) -> AsyncIterator[Sidecar]:
    """Open memory for one call, as a voice worker with a process for each call must, and end it on exit.

    If the store is down or slow, the call goes on without it. `options` go to `Memory.open`, or to
    `RemoteMemory.open` if `config` is the agent's URL.
    """
    memory: AgentMemory
    async with AsyncExitStack() as stack:
        try:
            async with asyncio.timeout(OPEN_SECONDS):
                memory = await stack.enter_async_context(open_memory(config, storage, **options))
        except (StorageError, TimeoutError) as error:
            log.warning(
                "opening failed, and the conversation goes on without it: %s", str(error) or "timed out"
            )
            kind, agent = (_NoDefinition, Agent("unreachable")) if is_url(config) else (Memory, config)
            memory = await stack.enter_async_context(kind.open(agent, "memory://", worker=False))
        call = Sidecar(memory, identity)
        stack.push_async_callback(call.end)
        yield call


def from_carrier(number: str | None, *, international: bool = True, **known: Any) -> Identity:
    """SIP trunks and telephony APIs send a number with its country code, but many leave out the plus."""
    return Identity.voice(number, international=international, **known)


def instructions_for(name: str | None, memory: AgentMemory, context: Context) -> str:
    """Those of the child that has the name of a framework's agent, or else the root's."""
    is_child = any(fold(child.name) == fold(name or "") for child in memory.agent.descendants())
    return memory.render(context, name if is_child else None)


def join(*instructions: str | None) -> str:
    return "\n\n".join(filter(None, instructions))


def with_block(own: str, remembered: str) -> str:
    """`own` with `remembered` in place of any memory that it holds.

    Tags mark it, since text that a framework keeps may be copied, or used again for another customer.
    """
    return join(_BLOCK.sub("", own), remembered and f"<regulars>\n{remembered}\n</regulars>")


def as_update(remembered: str) -> str:
    """A block for a model whose instructions cannot change, and which so still has the last block."""
    return with_block("", join("This replaces the earlier <regulars> notes.", remembered))


@contextmanager
def delegating(chat: AnySidecar) -> Iterator[None]:
    """An agent that is run in here talks to another agent, whose words must not pass for the customer's."""
    token = _delegating.set(chat)
    try:
        yield
    finally:
        _delegating.reset(token)


def is_delegate(chat: AnySidecar) -> bool:
    """A tool may have made a `Sidecar` of its own on the same conversation."""
    outer = _delegating.get()
    return outer is not None and outer.memory is chat.memory and outer.conversation.id == chat.conversation.id
