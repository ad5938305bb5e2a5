"""`RemoteMemory`: the service's memory, for a process that has no database and no model."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import date
from types import NoneType
from typing import Any, Self, TypeVar

import msgspec
from msgspec import Struct

from regulars.client.connection import Connection
from regulars.conversation import Conversation, Identity, Message, Value
from regulars.errors import MemoryOffError, RegularsError
from regulars.memory import Context, Outcome, Profile, Promise, Receipt, RequestChange
from regulars.memory.customers.identity import Identifier
from regulars.memory.interface import ConversationHandle
from regulars.memory.keyspace import Keyspace
from regulars.memory.recall.instructions import render, template_of
from regulars.schema import Agent
from regulars.storage import open_storage

T = TypeVar("T")

REFRESH_SECONDS = 30.0
"""How soon a change to the agent's instructions reaches an open client."""


class _Accepted(Struct):
    outcome: Outcome


class _Rendered(Struct):
    instructions: str
    context: Context


class RemoteMemory:
    """Stands in for `Memory`, whose methods say what these do. The key's role decides which it may call.

    A service that cannot be reached raises `StorageError`, and a key that it refuses `ConfigError`.
    """

    def __init__(self, connection: Connection, agent: Agent) -> None:
        self._connection = connection
        self._writes: set[asyncio.Task[None]] = set()
        self._adopt(agent)

    @classmethod
    @asynccontextmanager
    async def open(cls, url: str, key: str | None = None, **options: Any) -> AsyncIterator[Self]:
        """Open the agent at `url`, such as `https://regulars.internal/v1/agents/shop`.

        `key` defaults to `REGULARS_KEY`. `options` go to `httpx.AsyncClient`, as `timeout` and `verify` do.
        Closing waits for what is being captured in the background.
        """
        connection = await Connection.open(url, key, options)
        try:
            memory = cls(connection, await connection.get("client", Agent))
            refreshing = asyncio.create_task(memory._refresh())
            try:
                yield memory
            finally:
                refreshing.cancel()
                await asyncio.wait([refreshing, *memory._writes])
        finally:
            await connection.close()

    # For the agent

    async def recall(self, identity: Identity, *, wait: float = 0, evidence: bool = False) -> Context:
        """The service waits 10 seconds at most."""
        return await self._ask("recall", Context, identity, wait=max(0, min(wait, 10)), evidence=evidence)

    def speaker(self, identity: Identity) -> Identity | None:
        return self._identifier.proven(identity)

    async def instructions(self, identity: Identity, child: str | None = None) -> str:
        return (await self._ask("instructions", _Rendered, identity, child=child)).instructions

    def render(self, context: Context, child: str | None = None) -> str:
        return render(template_of(self.agent, child), self.agent, context)

    def conversation(
        self,
        identity: Identity,
        id: str | None = None,
        *,
        channel: str | None = None,
        state_owner: tuple[str, str] | None = None,
    ) -> ConversationHandle:
        return _RemoteConversation(self, identity, id, channel, state_owner)

    async def remember(self, conversation: Conversation) -> Outcome:
        return (await self._connection.post("conversations", conversation, _Accepted)).outcome

    # For the application. A `runtime` key's changes are the application's, and any other's a human agent's.

    async def profile(self, identity: Identity) -> Profile:
        return await self._ask("profile", Profile, identity)

    async def correct(
        self, identity: Identity, variable: str, value: Value | None, *, replacing: Value | None = None
    ) -> None:
        await self._ask("correct", NoneType, identity, variable=variable, value=value, replacing=replacing)

    async def set_request(
        self,
        identity: Identity,
        reference: str,
        *,
        text: str | None = None,
        promise: str | None = None,
        due: date | None = None,
        close: bool = False,
    ) -> RequestChange:
        fields = {"reference": reference, "text": text, "promise": promise, "due": due, "close": close}
        return await self._ask("requests", RequestChange, identity, **fields)

    async def close_intent(self, identity: Identity, intent: str) -> None:
        await self._ask("close-intent", NoneType, identity, intent=intent)

    async def add_note(self, identity: Identity, text: str) -> None:
        await self._ask("notes", NoneType, identity, text=text)

    async def reword(self, identity: Identity, item: str, value: Value) -> None:
        await self._ask("reword", NoneType, identity, item=item, value=value)

    async def remove(self, identity: Identity, item: str) -> None:
        await self._ask("remove", NoneType, identity, item=item)

    async def promises(self, *, days: int = 0, limit: int = 100) -> list[Promise]:
        return await self._connection.get("promises", list[Promise], days=days, limit=limit)

    async def link(self, identity: Identity, contact_id: str) -> None:
        await self._ask("link", NoneType, identity, contactId=contact_id)

    async def unlink(self, identity: Identity, contact_id: str) -> bool:
        return (await self._ask("unlink", dict[str, bool], identity, contactId=contact_id))["unlinked"]

    async def export(self, identity: Identity) -> dict[str, Any]:
        return await self._ask("export", dict[str, Any], identity)

    async def forget(self, identity: Identity) -> Receipt:
        await self._settle()
        try:
            return await self._ask("forget", Receipt, identity, confirm=True)
        except MemoryOffError:  # erasing works while memory is off, so this 409 is for a shared identity
            return Receipt(None, (await self.profile(identity)).channels, held=True, shared=True)

    async def forget_conversation(self, identity: Identity, conversation: str) -> Receipt:
        await self._settle()
        return await self._ask(
            "forget-conversation", Receipt, identity, conversation=conversation, confirm=True
        )

    async def opt_out(self, identity: Identity) -> Receipt:
        return await self._ask("opt-out", Receipt, identity)

    async def opt_in(self, identity: Identity) -> Receipt:
        return await self._ask("opt-in", Receipt, identity)

    async def is_on(self) -> bool:
        return (await self._connection.get("switch", dict[str, bool]))["on"]

    async def _ask(self, path: str, shape: type[T], identity: Identity, **fields: object) -> T:
        return await self._connection.post(path, msgspec.to_builtins(identity) | fields, shape)

    def _adopt(self, agent: Agent) -> None:
        self.agent = agent
        # Whether an identity names anyone needs only the definition, so this keyspace has no real store.
        self._identifier = Identifier(Keyspace(agent, open_storage("memory://"), b""))

    async def _refresh(self) -> None:
        while True:
            await asyncio.sleep(REFRESH_SECONDS)
            with suppress(RegularsError):  # the last definition serves until the service is back
                if (agent := await self._connection.get("client", Agent)) != self.agent:
                    self._adopt(agent)

    def _spawn(self, write: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(write)
        self._writes.add(task)
        task.add_done_callback(self._writes.discard)
        return task

    async def _settle(self) -> None:
        if self._writes:
            await asyncio.wait(self._writes)


class _RemoteConversation(ConversationHandle):
    def __init__(
        self,
        memory: RemoteMemory,
        identity: Identity,
        id: str | None,
        channel: str | None,
        state_owner: tuple[str, str] | None,
    ) -> None:
        super().__init__(identity, id, channel, state_owner)
        self._memory = memory

    async def recall(self, *, evidence: bool = False) -> Context:
        return (await self._ask("instructions", _Rendered, self.identity, evidence=evidence)).context

    async def instructions(self, child: str | None = None) -> str:
        return (await self._ask("instructions", _Rendered, self.identity, child=child)).instructions

    async def end(self) -> None:
        await self._ask("end", NoneType, self.identity)

    def in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        return self._memory._spawn(work)

    async def _add(
        self, identity: Identity, messages: Sequence[Message], place: tuple[str, int] | None = None
    ) -> None:
        writer, first = place or (None, 0)
        await self._ask("messages", NoneType, identity, messages=messages, writer=writer, first=first)

    async def _update(self) -> None:
        await self._add(self.identity, [])

    async def _ask(self, path: str, shape: type[T], identity: Identity, **fields: object) -> T:
        self._was_identified |= self._memory.speaker(identity) is not None
        fields |= {"id": self.id, "conversationChannel": self._channel, "stateOwner": self._state_owner}
        fields |= {"group": self._is_group, "wasIdentified": self._was_identified}
        return await self._memory._ask(f"live/{path}", shape, identity, **fields)
