"""A conversation while it goes on."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import suppress
from typing import Any

from regulars.clock import MINUTE
from regulars.conversation import VOICE, Identity, Message
from regulars.errors import InputError
from regulars.memory.capture.session import Ending, Pointer, Session
from regulars.memory.core import Core
from regulars.memory.customers import user_state
from regulars.memory.customers.customer import Customer
from regulars.memory.customers.identity import locate
from regulars.memory.documents import Transaction, transact
from regulars.memory.interface import ConversationHandle
from regulars.memory.recall.context import Context

CATCH_UP_SECONDS = 1.0


class LiveConversation(ConversationHandle):
    """A handle that reads and writes the store itself."""

    def __init__(
        self,
        core: Core,
        identity: Identity,
        id: str | None,
        channel: str | None,
        state_owner: tuple[str, str] | None,
    ) -> None:
        super().__init__(identity, id, channel, state_owner)
        self._core = core
        self._pointer_key = core.space.live + core.space.digest(self._channel, self.id)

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

    async def recall(self, *, evidence: bool = False) -> Context:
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
        return self._core.render(await self.recall(), child)

    async def end(self) -> None:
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
            who = who and await locate(core.space, transaction, who)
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
            who = await locate(space, transaction, who)
            self._was_identified = True
            await session.identify(who, self.id)
            if self._state_owner:
                user_state.register(space, await Customer.load(transaction, who), *self._state_owner)
        elif self._was_identified:
            session.sign_out()
        elif identity.user:
            with suppress(InputError):  # a withheld number tells nothing
                await session.note_unidentified(
                    await locate(space, transaction, identifier.subject(identity))
                )

    def _idle_seconds(self) -> float:
        agent = self._core.space.agent
        return (agent.voice_idle_minutes if self._channel == VOICE else agent.idle_minutes) * MINUTE


async def _mark_caught_up(session: Session) -> None:
    session.live.caught_up = True
