"""Memory for Pipecat: a processor that goes between the user's aggregator and the LLM."""

import asyncio
from typing import Any

from pipecat.frames import frames
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.runner.types import CallData
from pipecat.services.llm_service import LLMService
from pipecat.services.settings import LLMSettings

from regulars.conversation import Identity
from regulars.integrations.common import as_update, from_carrier, open_call, with_block
from regulars.memory import Context, Sidecar
from regulars.tool_results import reports_failure

__all__ = ["MemoryProcessor", "caller", "open_call"]

GRACE_SECONDS = 0.05
"""How long a reply waits for a fresh recall, before it goes on with the last one."""

_MUTABLE_INSTRUCTIONS = {
    "OpenAIRealtimeLLMService",
    "GrokRealtimeLLMService",
    "InworldRealtimeLLMService",
    "AzureVoiceLiveLLMService",
}
"""The realtime services that pass a new system instruction on to a running session. Pipecat has no flag."""


def caller(call: CallData, *, outbound: bool, **known: Any) -> Identity:
    """The customer's end of a call. The handshake does not give its direction, so the application does.

    `known` goes to `Identity.voice`. A number with no plus is taken to have its country code, unless
    `international=False`.
    """
    return from_carrier(call.to_number if outbound else call.from_number, **known)


class MemoryProcessor(FrameProcessor):
    """Keeps the customer's memory in the LLM's context, and captures the turns that the aggregators finish.

    Those hold only final transcripts, and only as much of a reply as was spoken. `child` names the child in
    agent.toml whose instructions the call starts with.
    """

    def __init__(
        self, call: Sidecar, aggregators: LLMContextAggregatorPair, child: str | None = None
    ) -> None:
        super().__init__()
        self._child = child
        self._llm_context = aggregators.user().context
        self._call = call
        self._context: Context | None = None
        self._recalling: asyncio.Task[None] | None = None
        self._realtime: LLMService[Any] | None = None
        self._told: str | None = None
        """What the realtime model last heard of memory."""
        self._has_sent_context = False
        aggregators.user().add_event_handler(
            "on_user_turn_message_added", lambda _, turn: call.capture("customer", turn.content)
        )
        aggregators.assistant().add_event_handler("on_assistant_turn_stopped", self._on_reply)

    # The reply to a tool's result does not pass through this processor, so these two act at once.

    async def identify(self, identity: Identity) -> None:
        """The caller has passed the application's own check."""
        self._stop_recalling()
        self._call.identify(identity)
        await self._recall()
        await self._instruct(self._llm_context)

    def hand_off(self, child: str | None) -> None:
        """Use the instructions of a child in agent.toml from now on, or with None the root's."""
        text = self._render(child)
        self._child = child  # not before, since an unknown name raises
        if self._realtime:
            self._call.conversation.in_background(self._instruct(self._llm_context))
        else:
            _put_in_context(text, self._llm_context)

    async def process_frame(self, frame: frames.Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, frames.StartFrame):
            self._realtime = _realtime_service_after(self)
            self._start_recall()
        elif isinstance(frame, frames.LLMContextFrame) and direction == FrameDirection.DOWNSTREAM:
            await asyncio.wait([self._start_recall()], timeout=GRACE_SECONDS if self._context else None)
            await self._instruct(frame.context)
            self._has_sent_context = True
        elif isinstance(frame, frames.FunctionCallResultFrame):
            if frame.properties is None or frame.properties.is_final:
                self._call.capture_tool_call(frame.function_name, ok=_has_succeeded(frame))
        elif isinstance(frame, frames.FunctionCallCancelFrame):
            self._call.capture_tool_call(frame.function_name, ok=False)
        await self.push_frame(frame, direction)

    async def cleanup(self) -> None:
        self._stop_recalling()  # after the call has ended, a recall would start another
        await super().cleanup()  # type: ignore[no-untyped-call]

    def _on_reply(self, _: object, turn: Any) -> None:
        self._call.capture("agent", turn.content)
        if self._realtime:  # it answers by itself, so no frame announces the next reply
            self._start_recall()

    def _start_recall(self) -> asyncio.Task[None]:
        if self._recalling is None or self._recalling.done():
            self._recalling = self._call.conversation.in_background(self._refresh())
        return self._recalling

    def _stop_recalling(self) -> None:
        if self._recalling:
            self._recalling.cancel()
            self._recalling = None

    async def _recall(self) -> None:
        self._context = await self._call.recall()

    async def _refresh(self) -> None:
        await self._recall()
        if self._realtime:
            await self._instruct(self._llm_context)

    def _render(self, child: str | None) -> str:
        return self._call.memory.render(self._context or Context("unidentified"), child)

    async def _instruct(self, context: LLMContext) -> None:
        text = self._render(self._child)
        if self._realtime is None:
            _put_in_context(text, context)
        elif text != self._told:
            self._told = text
            if any(kind.__name__ in _MUTABLE_INSTRUCTIONS for kind in type(self._realtime).__mro__):
                _put_in_context("", context)
                await self.push_frame(_new_instruction(text, self._realtime, context))
            elif not self._has_sent_context:
                _put_in_context(text, context)
            else:  # a realtime service reads the context only once
                message: Any = {"role": "developer", "content": as_update(text)}
                await self.push_frame(frames.LLMMessagesAppendFrame([message], run_llm=False))


def _realtime_service_after(processor: FrameProcessor | None) -> LLMService[Any] | None:
    while processor:
        if isinstance(processor, LLMService):
            return processor if processor.service_metadata_frame().is_realtime_service else None
        processor = processor.next
    return None


def _has_succeeded(frame: frames.FunctionCallResultFrame) -> bool:
    missing = LLMService.MISSING_FUNCTION_CALL_MESSAGE_TEMPLATE.format(function_name=frame.function_name)
    return not (frame.error or frame.result == missing or reports_failure(frame.result))


def _new_instruction(text: str, service: LLMService[Any], context: LLMContext) -> frames.Frame:
    """An update replaces the application's own prompt, wherever that was given, so it has to repeat it."""
    own = service._base_system_instruction or _system_prompt(context.messages)  # Pipecat has no getter
    delta = LLMSettings(system_instruction=with_block(own, text))
    return frames.LLMUpdateSettingsFrame(delta=delta, service=service)


def _put_in_context(text: str, context: LLMContext) -> None:
    """A developer message, as some services drop a system message beside a prompt of their own."""
    messages: list[Any] = [message for message in context.messages if not _is_memory(message)]
    if text:
        position = 1 if _system_prompt(messages) else 0
        messages.insert(position, {"role": "developer", "content": with_block("", text)})
    context.set_messages(messages)


def _system_prompt(messages: list[Any]) -> str:
    if not (messages and isinstance(messages[0], dict) and messages[0]["role"] == "system"):
        return ""
    content = messages[0]["content"]
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _is_memory(message: object) -> bool:
    """Whether it is this call's, or came in with the saved context of an earlier one."""
    content = (
        message.get("content") if isinstance(message, dict) and message.get("role") == "developer" else ""
    )
    return bool(content) and isinstance(content, str) and not with_block(content, "")
