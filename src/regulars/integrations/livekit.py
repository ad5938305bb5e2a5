"""Memory for LiveKit Agents: `attach` it to a session before the session starts."""

import asyncio
import copy
import time
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from livekit import rtc
from livekit.agents import Agent, AgentSession, ConversationItemAddedEvent, FunctionToolsExecutedEvent
from livekit.agents.llm import ChatContext, ChatMessage, RealtimeCapabilities
from livekit.agents.llm.chat_context import Instructions

from regulars.conversation import Identity
from regulars.errors import ConfigError
from regulars.integrations.common import (
    as_update,
    from_carrier,
    instructions_for,
    join,
    open_call,
    with_block,
)
from regulars.memory import Context, Sidecar
from regulars.tool_results import reports_failure

_attached: WeakSet[AgentSession[Any]] = WeakSet()
_served: WeakKeyDictionary[Agent, tuple[float, str]] = WeakKeyDictionary()
"""When each agent's first call began, since when all that it heard is some caller's, and its last call."""


def caller(participant: rtc.Participant, **known: Any) -> Identity:
    """The customer at the far end of an inbound or outbound SIP call. `known` goes to `Identity.voice`.

    A number with no plus is taken to have its country code, unless `international=False`.
    """
    # Any other kind of participant may be allowed to set its own attributes.
    is_call = participant.kind == rtc.ParticipantKind.PARTICIPANT_KIND_SIP
    return from_carrier(participant.attributes.get("sip.phoneNumber") if is_call else None, **known)


async def attach(session: AgentSession[Any], identity: Identity, *where: Any, **options: Any) -> "CallMemory":
    """Give every agent of the session the customer's memory, and remember the call.

    `where` and `options` are the arguments of `Memory.open`. Have the job's shutdown call `aclose`.
    Raises `ConfigError` if the session is still attached to another call.
    """
    async with AsyncExitStack() as stack:
        call = await stack.enter_async_context(open_call(identity, *where, **options))
        context = await call.recall()
        if session in _attached:
            raise ConfigError(
                "this session already has a caller's memory; make an AgentSession for each call"
            )
        return CallMemory(session, call, context, stack.pop_all())


class CallMemory:
    """Memory is recalled ahead of need, so no reply waits for it or loses its pre-generated text."""

    def __init__(
        self, session: AgentSession[Any], call: Sidecar, context: Context, stack: AsyncExitStack
    ) -> None:
        self.call = call
        self._session = session
        self._context = context
        self._stack = stack
        self._began = time.time()
        self._agent: Agent | None = None
        self._told: dict[Agent, str] = {}
        """What each agent of the call last heard of memory."""
        self._owes_update = False
        self._in_background = call.conversation.in_background
        self._refreshing: asyncio.Task[None] | None = None
        self._handlers: dict[Any, Any] = {
            "conversation_item_added": self._on_item,
            "function_tools_executed": self._on_tool_results,
            "close": self._on_close,
        }
        for event, handler in self._handlers.items():
            session.on(event, handler)
        _attached.add(session)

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
            self._enter(self._session.current_agent)
        elif isinstance(item, ChatMessage) and item.role == "user":
            self.call.capture("customer", item.text_content or "")
        elif isinstance(item, ChatMessage) and item.role == "assistant":
            self.call.capture("agent", item.text_content or "")
            self._stop_refreshing()
            self._refreshing = self._in_background(self._refresh())

    def _on_tool_results(self, event: FunctionToolsExecutedEvent) -> None:
        for call, result in event.zipped():
            has_failed = result.is_error or reports_failure(result.output)
            if has_failed or result.output or not event.has_agent_handoff:  # a hand-off does nothing yet
                self.call.capture_tool_call(call.name, ok=not has_failed)
            if self._owes_update and self._agent:
                result.output = join(result.output, as_update(self._told[self._agent]))
                self._owes_update = False

    def _on_close(self, _: object) -> None:
        self._detach()
        self._in_background(self.call.end())

    def _enter(self, agent: Agent) -> None:
        """Prepare an agent before it starts, since some realtime models take instructions only then."""
        if left := self._agent:
            _take_memory_from(left)
        self._agent, self._owes_update = agent, False
        if _is_running(agent):  # it was paused for a task
            self._in_background(self._instruct())
            return
        first_call, last_call = _served.get(agent, (self._began, self.call.conversation.id))
        _served[agent] = first_call, self.call.conversation.id
        if last_call != self.call.conversation.id:
            ours = {item.id for item in self._session.history.items}
            kept = [item for item in agent.chat_ctx.items if item.created_at < first_call or item.id in ours]
            _at_once(Agent.update_chat_ctx(agent, ChatContext(kept), exclude_invalid_function_calls=False))
        self._told[agent] = instructions_for(agent.id, self.call.memory, self._context)
        _at_once(Agent.update_instructions(agent, _with_memory(agent, self._told[agent])))

    def _detach(self) -> None:
        self._stop_refreshing()  # after the call has ended, a recall would start another
        if self._agent:
            _take_memory_from(self._agent)
        if self._handlers:
            _attached.discard(self._session)
        for event, handler in self._handlers.items():
            self._session.off(event, handler)
        self._agent, self._handlers = None, {}

    def _stop_refreshing(self) -> None:
        if self._refreshing:
            self._refreshing.cancel()

    async def _refresh(self) -> None:
        self._context = await self.call.recall()
        await self._instruct()

    async def _instruct(self) -> None:
        if (agent := self._agent) is None:  # the session has not started, or is over
            return
        text = instructions_for(agent.id, self.call.memory, self._context)
        model = _realtime_capabilities(agent)
        if model is None or model.mutable_instructions:
            if _own_text(new := _with_memory(agent, text)) != _own_text(agent.instructions):
                await agent.update_instructions(new)
        elif text != self._told.get(agent):
            if model.mutable_chat_context or _is_duplex(agent):
                history = agent.chat_ctx.copy()
                history.add_message(role="system", content=as_update(text))
                await agent.update_chat_ctx(history)
            else:  # a tool's result is all that still reaches it
                self._owes_update = True
        self._told[agent] = text


def _own_text(instructions: str | Instructions) -> str:
    """The part of an agent's instructions that holds memory."""
    return instructions if isinstance(instructions, str) else instructions.dynamic or ""


def _with_memory(agent: Agent, remembered: str) -> Any:
    text = with_block(_own_text(agent.instructions), remembered)
    if isinstance(agent.instructions, str):
        return text
    instructions = copy.copy(agent.instructions)
    instructions.dynamic = text
    return instructions


def _take_memory_from(agent: Agent) -> None:
    """The agent may next serve a session that memory is not attached to."""
    if not _is_running(agent):
        _at_once(Agent.update_instructions(agent, _with_memory(agent, "")))


def _at_once(update: Coroutine[Any, Any, None]) -> None:
    """Update an agent from an event's handler, which cannot wait. One that is not running never needs to."""
    with suppress(StopIteration):
        update.send(None)


# LiveKit answers each of these questions by raising.


def _is_running(agent: Agent) -> bool:
    with suppress(RuntimeError):
        return bool(agent.session)
    return False


def _is_duplex(agent: Agent) -> bool:
    """Whether it has a full-duplex model, whose context cannot be edited but can be added to."""
    with suppress(RuntimeError):
        return bool(agent.duplex_session)
    return False


def _realtime_capabilities(agent: Agent) -> RealtimeCapabilities | None:
    with suppress(RuntimeError):
        return agent.realtime_llm_session.capabilities
    return None
