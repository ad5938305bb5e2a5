"""Two chats with one customer, on the OpenAI Agents SDK: `python examples/openai_agents_chat.py`."""

import script
from agents import Agent, RunConfig
from agents.testing import ScriptedModel, assistant_message

from regulars import Identity, Memory, Sidecar
from regulars.integrations.openai_agents import run


async def main(storage: str) -> None:
    model = ScriptedModel([assistant_message(reply)] for reply in script.REPLIES)
    agent = Agent(name="shop", instructions="Be brief.", model=model)

    async with Memory.open(script.CONFIG, storage) as memory:
        for said, _ in script.TURNS:
            chat = Sidecar(memory, Identity.chat("u-42", authenticated=True))
            await run(chat, agent, said, run_config=RunConfig(tracing_disabled=True))
            script.show(said, model.calls[-1].system_instructions)
            await chat.end()
            await memory.drain()  # a real customer takes longer to come back than the extraction does


if __name__ == "__main__":
    script.run(main)
