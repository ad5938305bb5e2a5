"""Memory for Pydantic AI, as a capability that is given to each run."""

from dataclasses import dataclass
from typing import Any

from pydantic_ai import AgentRunResult, ModelResponse, RunContext, TextContent
from pydantic_ai.capabilities import AbstractCapability, WrapRunHandler

from regulars.integrations.common import delegating, instructions_for, is_delegate
from regulars.memory import Sidecar


@dataclass
class MemoryCapability(AbstractCapability[Any]):
    """Adds the customer's memory to the instructions, and captures the run's prompt and reply."""

    chat: Sidecar

    def get_instructions(self) -> Any:
        async def remembered(context: RunContext[Any]) -> str:
            name = context.agent.name if context.agent else None
            return instructions_for(name, self.chat.memory, await self.chat.recall())

        return remembered

    async def wrap_run(self, ctx: RunContext[Any], *, handler: WrapRunHandler) -> AgentRunResult[Any]:
        if is_delegate(self.chat):
            return await handler()
        for part in [ctx.prompt] if isinstance(ctx.prompt, str) else ctx.prompt or ():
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
