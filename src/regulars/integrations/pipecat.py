"""Memory for Pipecat: a processor that goes between the user's aggregator and the LLM."""

import asyncio
from typing import Any

from pipecat.frames.frames import Frame, LLMContextFrame, StartFrame
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.runner.types import CallData

from regulars.conversation import Identity
from regulars.integrations.common import open_call, with_block
from regulars.memory import Context, Sidecar

__all__ = ["MemoryProcessor", "caller", "open_call"]

GRACE_SECONDS = 0.05
"""How long a reply waits for a fresh recall, before it goes on with the last one."""


def caller(call: CallData, *, outbound: bool, **known: Any) -> Identity:
    """The customer's end of a call. The handshake does not give its direction, so the application does."""
    return Identity.voice(call.to_number if outbound else call.from_number, **known)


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
        aggregators.user().add_event_handler(
            "on_user_turn_message_added", lambda _, turn: call.capture("customer", turn.content)
        )
        aggregators.assistant().add_event_handler(
            "on_assistant_turn_stopped", lambda _, turn: call.capture("agent", turn.content)
        )

    # The reply to a tool's result does not pass through this processor, so these two act at once.

    async def identify(self, identity: Identity) -> None:
        """The caller has passed the application's own check."""
        self._stop_recalling()
        self._call.identify(identity)
        await self._recall()
        self._instruct(self._llm_context, self._child)

    def hand_off(self, child: str | None) -> None:
        """Use the instructions of a child in agent.toml from now on, or with None the root's."""
        self._instruct(self._llm_context, child)
        self._child = child  # not before, since an unknown name raises

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, StartFrame):
            self._start_recall()
        elif isinstance(frame, LLMContextFrame) and direction == FrameDirection.DOWNSTREAM:
            await asyncio.wait([self._start_recall()], timeout=GRACE_SECONDS if self._context else None)
            self._instruct(frame.context, self._child)
        await self.push_frame(frame, direction)

    async def cleanup(self) -> None:
        self._stop_recalling()  # after the call has ended, a recall would start another
        await super().cleanup()  # type: ignore[no-untyped-call]

    def _start_recall(self) -> asyncio.Task[None]:
        if self._recalling is None or self._recalling.done():
            self._recalling = self._call.conversation.in_background(self._recall())
        return self._recalling

    def _stop_recalling(self) -> None:
        if self._recalling:
            self._recalling.cancel()
            self._recalling = None

    async def _recall(self) -> None:
        self._context = await self._call.recall()

    def _instruct(self, context: LLMContext, child: str | None) -> None:
        """A developer message, as some services drop a system message beside a prompt of their own."""
        text = self._call.memory.render(self._context or Context("unidentified"), child)
        messages: list[Any] = [message for message in context.messages if not _is_memory(message)]
        if text:
            has_prompt = bool(messages) and isinstance(messages[0], dict) and messages[0]["role"] == "system"
            messages.insert(int(has_prompt), {"role": "developer", "content": with_block("", text)})
        context.set_messages(messages)


def _is_memory(message: object) -> bool:
    """Whether it is this call's, or came in with the saved context of an earlier one."""
    content = (
        message.get("content") if isinstance(message, dict) and message.get("role") == "developer" else ""
    )
    return bool(content) and isinstance(content, str) and not with_block(content, "")
