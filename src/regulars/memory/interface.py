"""What an agent needs of memory, whether that runs in this process or behind the service."""

import asyncio
import secrets
from abc import ABC, abstractmethod
from collections.abc import Coroutine, Sequence
from typing import Any, Protocol, Self, runtime_checkable

from regulars.conversation import Identity, Message, Role, check_ids
from regulars.memory.customers.identity import channel_of
from regulars.memory.recall.context import Context
from regulars.memory.reports import Receipt
from regulars.schema import Agent


@runtime_checkable
class AgentMemory(Protocol):
    """A `Memory` or a `RemoteMemory`, as `Sidecar` and the integrations use it."""

    agent: Agent

    def conversation(
        self,
        identity: Identity,
        id: str | None = None,
        *,
        channel: str | None = None,
        state_owner: tuple[str, str] | None = None,
    ) -> "ConversationHandle": ...

    def speaker(self, identity: Identity) -> Identity | None: ...

    def render(self, context: Context, child: str | None = None) -> str: ...

    async def forget(self, identity: Identity) -> Receipt: ...


class ConversationHandle(ABC):
    """A handle on a live conversation, from `Memory.conversation`.

    The conversation itself is in storage under its channel and id, so any process can make another
    handle on it. It ends with `end`, on leaving `async with`, or when it has been idle.
    """

    def __init__(
        self, identity: Identity, id: str | None, channel: str | None, state_owner: tuple[str, str] | None
    ) -> None:
        check_ids(id=id, channel=channel)
        self.id = id or secrets.token_hex(8)
        self.identity = identity
        self._channel = channel_of(Identity(channel or identity.channel)).lower()
        self._state_owner = state_owner
        self._is_group = False
        self._was_identified = False

    async def __aenter__(self) -> Self:
        await self._update()
        return self

    async def __aexit__(self, *_: object) -> None:
        # A caller who hangs up often arrives here as a cancellation.
        await asyncio.shield(self.in_background(self.end()))

    async def add(self, role: Role, text: str, *, speaker: str | None = None) -> None:
        """Store a message durably, with its secrets removed. Two customer `speaker`s make it a group."""
        await self.extend([Message(role, text, speaker=speaker)])

    async def add_tool_call(self, name: str, *, ok: bool) -> None:
        """Store that the agent called a tool. What a tool failed to do is not remembered as done."""
        await self.extend([Message.tool(name, ok=ok)])

    async def extend(self, messages: Sequence[Message]) -> None:
        """Like `add`, for several messages in one write."""
        await self._add(self.identity, messages)

    async def extend_once(
        self, identity: Identity, writer: str, first: int, messages: Sequence[Message]
    ) -> None:
        """Like `extend`, for a `writer` that numbers its messages, and so can try a failed write again."""
        await self._add(identity, messages, (writer, first))

    async def identify(self, identity: Identity) -> None:
        """The customer has signed in: they get their memory from now on, and all of this is theirs.

        An identity that identifies nobody signs them out, and what is said from then on is not kept.
        """
        self.identity = identity
        await self._update()

    async def mark_group(self) -> None:
        """There are several customers in it, so it releases and remembers nothing."""
        self._is_group = True
        await self._update()

    def stand_in(self, *, is_group: bool, was_identified: bool) -> Self:
        """Take over what a client's handle knows, as the service does for each of its requests."""
        self._is_group, self._was_identified = is_group, was_identified
        return self

    @abstractmethod
    async def recall(self, *, evidence: bool = False) -> Context:
        """The customer's context. The first time, it waits up to a second for what they said elsewhere."""

    @abstractmethod
    async def instructions(self, child: str | None = None) -> str:
        """The root's instructions, or a child's, with the customer's memory filled in."""

    @abstractmethod
    async def end(self) -> None:
        """Queue it for extraction. The next message under its id starts a new conversation."""

    @abstractmethod
    def in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run `work` off the reply path. Closing the memory waits for it."""

    @abstractmethod
    async def _add(
        self, identity: Identity, messages: Sequence[Message], place: tuple[str, int] | None = None
    ) -> None:
        """Store messages that were said under `identity`. `place` is their writer and first number."""

    @abstractmethod
    async def _update(self) -> object:
        """Begin the stored conversation if need be, and tell it what this handle knows."""
