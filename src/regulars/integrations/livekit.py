"""Memory for LiveKit Agents: `attach` it to a session before the session starts."""

import asyncio
import copy
from contextlib import AsyncExitStack
from typing import Any

from livekit import rtc
from livekit.agents import Agent, AgentSession, ConversationItemAddedEvent
from livekit.agents.llm import ChatMessage
from livekit.agents.llm.chat_context import Instructions

from regulars.conversation import Identity
from regulars.integrations.common import instructions_for, open_call, with_block
from regulars.memory import Context, Sidecar


def caller(participant: rtc.Participant, **known: Any) -> Identity:
    """The customer at the far end of an inbound or outbound SIP call. `known` goes to `Identity.voice`."""
    # Any other kind of participant may be allowed to set its own attributes.
    is_call = participant.kind == rtc.ParticipantKind.PARTICIPANT_KIND_SIP
    return Identity.voice(participant.attributes.get("sip.phoneNumber") if is_call else None, **known)


async def attach(session: AgentSession[Any], identity: Identity, *where: Any, **options: Any) -> "CallMemory":
    """Give every agent of the session the customer's memory, and remember the call.

    `where` and `options` are the arguments of `Memory.open`. Have the job's shutdown call `aclose`.
    """
    async with AsyncExitStack() as stack:
        call = await stack.enter_async_context(open_call(identity, *where, **options))
        return CallMemory(session, call, await call.recall(), stack.pop_all())


class CallMemory:
    """Memory is recalled ahead of need, so no reply waits for it or loses its pre-generated text."""

    def __init__(
        self, session: AgentSession[Any], call: Sidecar, context: Context, stack: AsyncExitStack
    ) -> None:
        self.call = call
        self._session = session
        self._context = context
        self._stack = stack
        self._agent: Agent | None = None
        self._in_background = call.conversation.in_background
        self._refreshing: asyncio.Task[None] | None = None
        session.on("conversation_item_added", self._on_item)
        session.on("close", self._on_close)

    async def identify(self, identity: Identity) -> None:
        """The caller has passed the application's own check."""
        self._stop_refreshing()
        self.call.identify(identity)
        await self._refresh()

    async def aclose(self) -> None:
        """End the call, wait for its extraction, and close the store."""
        self._detach()
        await self._stack.aclose()

    def _on_item(self, event: ConversationItemAddedEvent) -> None:
        """LiveKit adds only final transcripts, and cuts an interrupted reply where its audio stopped."""
        item = event.item
        if item.type == "agent_handoff":
            # At other times `current_agent` may be one that failed to start, as it serves another caller.
            self._agent = self._session.current_agent
            self._in_background(self._instruct())  # this is queued ahead of the new agent's `on_enter`
        elif isinstance(item, ChatMessage) and item.role == "user":
            self.call.capture("customer", item.text_content or "")
        elif isinstance(item, ChatMessage) and item.role == "assistant":
            self.call.capture("agent", item.text_content or "")
            self._stop_refreshing()
            self._refreshing = self._in_background(self._refresh())

    def _on_close(self, _: object) -> None:
        self._detach()
        self._in_background(self.call.end())

    def _detach(self) -> None:
        self._stop_refreshing()  # after the call has ended, a recall would start another
        self._agent = None
        self._session.off("conversation_item_added", self._on_item)
        self._session.off("close", self._on_close)

    def _stop_refreshing(self) -> None:
        if self._refreshing:
            self._refreshing.cancel()

    async def _refresh(self) -> None:
        self._context = await self.call.recall()
        await self._instruct()

    async def _instruct(self) -> None:
        if (agent := self._agent) is None:  # the session has not started, or is over
            return
        own = agent.instructions
        old = own if isinstance(own, str) else own.dynamic or ""
        new = with_block(old, instructions_for(agent.id, self.call.memory, self._context))
        if new == old:
            return
        if isinstance(own, Instructions):
            own = copy.copy(own)
            own.dynamic = new
        await agent.update_instructions(new if isinstance(own, str) else own)  # type: ignore[arg-type]
