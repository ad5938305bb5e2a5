"""An Agents SDK agent that is given memory: `python examples/microsoft_middleware.py`."""

import microsoft_host
import script
from microsoft_agents.hosting.core import TurnContext, TurnState

from regulars import Identity, Memory
from regulars.integrations.microsoft import MemoryMiddleware, SdkStorage, StateMiddleware


def identify(context: TurnContext) -> Identity:
    # Right only where the channel vouches for from.id, as Teams does. Otherwise, check a sign-in here.
    return Identity.chat(context.activity.from_property.id, authenticated=True)


async def main(url: str) -> None:
    async with Memory.open(script.CONFIG, url) as memory:
        storage = SdkStorage(memory.storage, memory.agent.name)
        agent, adapter = microsoft_host.new_agent(storage), microsoft_host.new_adapter()
        regulars = MemoryMiddleware(memory, identify)
        adapter.use(StateMiddleware(storage)).use(regulars)

        @agent.activity("message")
        async def answer(context: TurnContext, _: TurnState) -> None:
            script.show(context.activity.text, await regulars.instructions(context))
            await context.send_activity(dict(script.TURNS)[context.activity.text])

        async with microsoft_host.serve(adapter, agent) as channel:
            for number, (said, _) in enumerate(script.TURNS):
                await channel.say(said, conversation=f"c{number}")
                await channel.say(type="endOfConversation", conversation=f"c{number}")
                await memory.drain()  # a real customer takes longer to come back than the extraction does


if __name__ == "__main__":
    script.run(main)
