"""Two chats with one customer, on Pydantic AI: `python examples/pydantic_ai_chat.py`."""

import script
from pydantic_ai import Agent, ModelMessage, ModelResponse, TextPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

from regulars import Identity, Memory, Sidecar
from regulars.integrations.pydantic_ai import MemoryCapability


async def main(storage: str) -> None:
    prompts: list[str | None] = []

    async def reply(_: list[ModelMessage], info: AgentInfo) -> ModelResponse:
        prompts.append(info.instructions)
        return ModelResponse([TextPart(script.REPLIES[len(prompts) - 1])])

    agent = Agent(FunctionModel(reply), instructions="Be brief.")

    async with Memory.open(script.CONFIG, storage) as memory:
        for said, _ in script.TURNS:
            chat = Sidecar(memory, Identity.chat("u-42", authenticated=True))
            await agent.run(said, capabilities=[MemoryCapability(chat)])
            script.show(said, prompts[-1])
            await chat.end()
            await memory.drain()  # a real customer takes longer to come back than the extraction does


if __name__ == "__main__":
    script.run(main)
