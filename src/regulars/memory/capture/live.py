"""A conversation while it goes on."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import suppress
from typing import Any, Self

from regulars.clock import MINUTE
from regulars.conversation import VOICE, Identity, Message, Role, check_ids
from regulars.errors import InputError
from regulars.memory.capture.session import Ending, Pointer, Session
from regulars.memory.core import Core
from regulars.memory.customers import user_state
from regulars.memory.customers.customer import Customer
from regulars.memory.customers.identity import channel_of
from regulars.memory.documents import Transaction, transact
from regulars.memory.recall.context import Context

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
        check_ids(id=id, channel=channel)
        self.id = id or secrets.token_hex(8)
        self.identity = identity
        self._core = core
        self._channel = channel_of(Identity(channel or identity.channel)).lower()
        self._state_owner = state_owner
        self._is_group = False
        self._was_identified = False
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

    async def _add(
        self, identity: Identity, messages: Sequence[Message], place: tuple[str, int] | None = None
    ) -> None:
        is_a_strangers = any(m.role == "customer" for m in messages) and not self._core.identifier.customer(
            identity
        )

        async def add(session: Session) -> None:
            if is_a_strangers:
                session.sign_out()
            await session.add(session.unsaved(*place, messages) if place else messages)

        await self._update(add, identity)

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

    async def recall(self, *, evidence: bool = False) -> Context:
        """The customer's context. The first time, it waits up to a second for what they said elsewhere."""
        core, session = self._core, await self._update()
        if session.live.group:
            return Context("unidentified", reason="group") if await core.is_on() else Context("off")
        context = await core.recall(self.identity, evidence=evidence, own=session.key)
        if context.pending and not session.live.caught_up:
            await core.catch_up(self.identity, CATCH_UP_SECONDS, own=session.key)
            await self._update(_mark_caught_up)
            context = await core.recall(self.identity, evidence=evidence, own=session.key)
        return context

    async def instructions(self, child: str | None = None) -> str:
        """The root's instructions, or a child's, with the customer's memory filled in."""
        return self._core.render(await self.recall(), child)

    async def end(self) -> None:
        """Queue it for extraction. The next message under its id starts a new conversation."""

        async def step(transaction: Transaction) -> Ending | None:
            session = await Session.find(self._core.space, transaction, self._pointer_key)
            if session is None:
                if (pointer := transaction.get(self._pointer_key, Pointer)) and not pointer.transcript:
                    transaction.put(self._pointer_key, None)  # it went idle, and now will not resume
                return None
            if not session.live.signed_out:
                await self._bring_up_to_date(session, self.identity)
            return await session.end()

        if ending := await transact(self._core.storage, step):
            self._ended(ending)

    def _ended(self, ending: Ending) -> None:
        if ending.queued:
            self._core.accepted(ending.queued)
        elif ending.skipped_as:
            self._core.stats.count(ending.skipped_as)

    def in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run `work` off the reply path. Closing the `Memory` waits for it."""
        return self._core.spawn(work)

    async def _update(
        self, change: Callable[[Session], Awaitable[None]] | None = None, identity: Identity | None = None
    ) -> Session:
        core, speaker = self._core, identity or self.identity

        async def step(transaction: Transaction) -> Session | Ending:
            session = await Session.find(core.space, transaction, self._pointer_key)
            if session and session.idle_at <= core.storage.clock():
                return await session.end(idle=True)
            who = core.identifier.customer(speaker)
            if session and who and await session.is_over_for(who, writing=identity is not None):
                return await session.end()
            session = session or Session.begin(
                core.space, transaction, self._pointer_key, self._idle_seconds()
            )
            await self._bring_up_to_date(session, speaker)
            if change:
                await change(session)
            session.save()
            return session

        while isinstance(session := await transact(core.storage, step), Ending):
            self._ended(session)
        if session.transcript.owner:
            core.expect_work()
        return session

    async def _bring_up_to_date(self, session: Session, identity: Identity) -> None:
        space, identifier, transaction = self._core.space, self._core.identifier, session.transaction
        if self._is_group or space.switch(transaction).overlaps(session.transcript.started, space.stamp()):
            await session.mute("group" if self._is_group else "off")
        if who := identifier.customer(identity):
            self._was_identified = True
            await session.identify(who, self.id)
            if self._state_owner:
                user_state.register(space, await Customer.load(transaction, who), *self._state_owner)
        elif self._was_identified:
            session.sign_out()
        elif identity.user:
            with suppress(InputError):  # a withheld number tells nothing
                await session.note_unidentified(identifier.subject(identity))

    def _idle_seconds(self) -> float:
        agent = self._core.space.agent
        return (agent.voice_idle_minutes if self._channel == VOICE else agent.idle_minutes) * MINUTE


async def _mark_caught_up(session: Session) -> None:
    session.live.caught_up = True
