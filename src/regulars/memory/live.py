"""A conversation while it goes on."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any, Self

from regulars.clock import MINUTE
from regulars.conversation import VOICE, Conversation, Identity, Message, Role
from regulars.errors import InputError
from regulars.memory.context import Context
from regulars.memory.core import Core
from regulars.memory.documents import Transaction, transact
from regulars.memory.identity import channel_of
from regulars.memory.session import Session
from regulars.storage.keys import user_state_prefix

CATCH_UP_SECONDS = 1.0


class LiveConversation:
    """A handle on a live conversation, from `Memory.conversation`.

    The conversation itself is in storage under its channel and id, so any process can make another
    handle on it. It ends with `end`, on leaving `async with`, or when it has been idle.
    """

    def __init__(
        self,
        core: Core,
        identity: Identity,
        id: str | None,
        channel: str | None,
        state_owner: tuple[str, str] | None,
    ) -> None:
        Conversation([], id, channel)  # holds both to a conversation's limits
        self.id = id or secrets.token_hex(8)
        self.identity = identity
        self._core = core
        self._channel = channel_of(Identity(channel or identity.channel))
        self._state_owner = state_owner
        self._pointer_key = core.space.live + core.space.digest(self._channel, self.id)

    async def __aenter__(self) -> Self:
        await self._update()
        return self

    async def __aexit__(self, *_: object) -> None:
        # A caller who hangs up often arrives here as a cancellation.
        await asyncio.shield(self.in_background(self.end()))

    async def add(self, role: Role, text: str, *, speaker: str | None = None) -> None:
        """Store a message durably, with its secrets removed. Two customer `speaker`s make it a group."""
        await self.extend([Message(role, text, speaker=speaker)])

    async def extend(self, messages: Sequence[Message]) -> None:
        """Like `add`, for several messages in one write."""
        for message in messages:
            if message.role not in ("customer", "agent") or not isinstance(message.text, str):
                raise InputError('a message has the role "customer" or "agent", and a string as its text')
        await self._update(lambda session: session.add(messages))

    async def identify(self, identity: Identity) -> None:
        """The customer has signed in: they get their memory from now on, and all of this is theirs."""
        self.identity = identity
        await self._update()

    async def mark_group(self) -> None:
        """There are several customers in it, so it releases and remembers nothing."""
        await self._update(lambda session: session.mute(group=True))

    async def recall(self, *, evidence: bool = False) -> Context:
        """The customer's context. The first time, it waits up to a second for what they said elsewhere."""
        core, session = self._core, await self._update()
        if session.live.group:
            return Context("unidentified" if await core.is_on() else "off")
        context = await core.recall(self.identity, evidence=evidence, but=session.key)
        if context.pending and not session.live.caught_up:
            await core.catch_up(self.identity, CATCH_UP_SECONDS, but=session.key)
            await self._update(_mark_caught_up)
            context = await core.recall(self.identity, evidence=evidence, but=session.key)
        return context

    async def instructions(self, child: str | None = None) -> str:
        """The root's instructions, or a child's, with the customer's memory filled in."""
        return self._core.render(await self.recall(), child)

    async def end(self) -> None:
        """Queue it for extraction. The next message under its id starts a new conversation."""

        async def step(transaction: Transaction) -> str | None:
            session = await Session.find(self._core.space, transaction, self._pointer_key)
            if session is None:
                return None
            await self._bring_up_to_date(session)
            if await session.end():
                return session.key
            return None

        if key := await transact(self._core.storage, step):
            self._core.accepted(key)

    def in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run `work` off the reply path. Closing the `Memory` waits for it."""
        return self._core.spawn(work)

    async def _update(self, change: Callable[[Session], Awaitable[None]] | None = None) -> Session:
        core = self._core

        async def step(transaction: Transaction) -> Session | None:
            session = await Session.find(core.space, transaction, self._pointer_key)
            if session and session.idle_at <= core.storage.clock():
                await session.end()
                return None
            session = session or Session.begin(
                core.space, transaction, self._pointer_key, self._idle_seconds()
            )
            await self._bring_up_to_date(session)
            if change:
                await change(session)
            session.save()
            return session

        while (session := await transact(core.storage, step)) is None:
            core.worker.wake()
        if session.transcript.owner:
            core.expect_work()
        return session

    async def _bring_up_to_date(self, session: Session) -> None:
        space = self._core.space
        if space.switch(session.transaction).overlaps(session.transcript.started, space.stamp()):
            await session.mute()
        if who := self._core.identifier.customer(self.identity):
            prefix = self._state_owner and user_state_prefix(space.agent.name, *self._state_owner)
            await session.identify(who, self.id, prefix)

    def _idle_seconds(self) -> float:
        agent = self._core.space.agent
        return (agent.voice_idle_minutes if self._channel == VOICE else agent.idle_minutes) * MINUTE


async def _mark_caught_up(session: Session) -> None:
    session.live.caught_up = True
