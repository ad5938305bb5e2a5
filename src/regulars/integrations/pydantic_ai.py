"""Memory for Pydantic AI, as a capability that is given to each run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic_ai import (
    AgentRunResult,
    InstructionPart,
    ModelRequest,
    ModelResponse,
    RunContext,
    SystemPromptPart,
    TextContent,
    UserContent,
    UserPromptPart,
)
from pydantic_ai.capabilities import AbstractCapability, WrapRunHandler
from pydantic_ai.models import ModelRequestContext

from regulars.integrations.common import delegating, instructions_for, is_delegate
from regulars.memory import Sidecar


@dataclass
class MemoryCapability(AbstractCapability[Any]):
    """Adds the customer's memory to the instructions, and captures the run's prompt and reply."""

    chat: Sidecar

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Unlike other instructions, those added here stay out of the history that the application stores."""
        name = ctx.agent.name if ctx.agent else None
        text = instructions_for(name, self.chat.memory, await self.chat.recall())
        if not text:
            return request_context
        own = request_context.model_request_parameters
        parts = [*(own.instruction_parts or ()), InstructionPart(text, dynamic=True)]
        request_context.model_request_parameters = replace(own, instruction_parts=parts)
        return request_context

    async def wrap_run(self, ctx: RunContext[Any], *, handler: WrapRunHandler) -> AgentRunResult[Any]:
        if is_delegate(self.chat):
            return await handler()
        for prompt in _prompts(ctx):
            for part in [prompt] if isinstance(prompt, str) else prompt:
                if isinstance(part, str | TextContent):
                    self.chat.capture("customer", part if isinstance(part, str) else part.content)
        with delegating(self.chat):
            result = await handler()
        # Of the other responses, only the one that became the output got past the validators.
        for message in result.new_messages():
            if isinstance(message, ModelResponse) and message.tool_calls:
                self.chat.capture("agent", message.text or "")
        if isinstance(result.output, str):
            self.chat.capture("agent", result.output)
        return result


def _prompts(ctx: RunContext[Any]) -> list[str | Sequence[UserContent]]:
    """The adapters for chat front ends pass no prompt, but a history that ends with it."""
    if ctx.prompt is not None:
        return [ctx.prompt]
    parts = ctx.messages[-1].parts if ctx.messages and isinstance(ctx.messages[-1], ModelRequest) else ()
    # A tool may return content that is sent as the user's.
    is_typed = all(isinstance(part, UserPromptPart | SystemPromptPart) for part in parts)
    return [part.content for part in parts if is_typed and isinstance(part, UserPromptPart)]
