"""Memory for Pydantic AI, as a capability that is given to each run."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pydantic_ai import (
    AgentRunResult,
    InstructionPart,
    ModelRequest,
    RunContext,
    SystemPromptPart,
    TextContent,
    ToolReturnPart,
    UserContent,
    UserPromptPart,
)
from pydantic_ai.agent import AbstractAgent
from pydantic_ai.capabilities import AbstractCapability, WrapRunHandler
from pydantic_ai.models import ModelRequestContext

from regulars.errors import ConfigError
from regulars.integrations.common import delegating, instructions_for, is_delegate
from regulars.memory import Sidecar
from regulars.tool_results import reports_failure


@dataclass
class MemoryCapability(AbstractCapability[Any]):
    """Adds the customer's memory to the instructions, and captures the run's prompt, tool calls and reply.

    It is one customer's, so an `Agent` that is constructed with it raises `ConfigError`.
    """

    chat: Sidecar
    _output_tools: set[str] = field(default_factory=set, init=False, repr=False)
    """These only carry a structured output, and do nothing for the customer."""

    def for_agent(self, agent: AbstractAgent[Any, Any]) -> Self:
        shared: list[object] = []
        agent.root_capability.apply(shared.append)
        if any(isinstance(each, MemoryCapability) for each in shared):
            raise ConfigError(
                "an Agent would share this customer's memory with all its runs; pass MemoryCapability to "
                "each run, or give the Agent `lambda ctx: MemoryCapability(ctx.deps.chat)`"
            )
        return self

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Unlike other instructions, those added here stay out of the history that the application stores."""
        own = request_context.model_request_parameters
        self._output_tools.update(tool.name for tool in own.output_tools)
        name = ctx.agent.name if ctx.agent else None
        text = instructions_for(name, self.chat.memory, await self.chat.recall())
        if not text:
            return request_context
        parts = [*(own.instruction_parts or ()), InstructionPart(text, dynamic=True)]
        request_context.model_request_parameters = replace(own, instruction_parts=parts)
        return request_context

    async def wrap_run(self, ctx: RunContext[Any], *, handler: WrapRunHandler) -> AgentRunResult[Any]:
        is_with_customer = not is_delegate(self.chat)
        for prompt in _prompts(ctx) if is_with_customer else ():
            for part in [prompt] if isinstance(prompt, str) else prompt:
                if isinstance(part, str | TextContent):
                    self.chat.capture("customer", part if isinstance(part, str) else part.content)
        with delegating(self.chat):
            result = await handler()
        for message in result.new_messages():
            if isinstance(message, ModelRequest):
                self._capture_tool_calls(message)
            # Of the other responses, only the one that became the output got past the validators.
            elif is_with_customer and message.tool_calls:
                self.chat.capture("agent", message.text or "")
        if is_with_customer and isinstance(result.output, str):
            self.chat.capture("agent", result.output)
        return result

    def _capture_tool_calls(self, request: ModelRequest) -> None:
        for part in request.parts:
            if isinstance(part, ToolReturnPart) and part.tool_name not in self._output_tools:
                ok = part.outcome == "success" and not reports_failure(part.content)
                self.chat.capture_tool_call(part.tool_name, ok=ok)


def _prompts(ctx: RunContext[Any]) -> list[str | Sequence[UserContent]]:
    """The adapters for chat front ends pass no prompt, but a history that ends with it."""
    if ctx.prompt is not None:
        return [ctx.prompt]
    parts = ctx.messages[-1].parts if ctx.messages and isinstance(ctx.messages[-1], ModelRequest) else ()
    # A tool may return content that is sent as the user's.
    is_typed = all(isinstance(part, UserPromptPart | SystemPromptPart) for part in parts)
    return [part.content for part in parts if is_typed and isinstance(part, UserPromptPart)]
