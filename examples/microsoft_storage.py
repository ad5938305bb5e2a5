"""An Agents SDK agent whose state is in a Regulars store: `python examples/microsoft_storage.py`."""

import asyncio

import microsoft_host
import script
from microsoft_agents.hosting.core import TurnContext, TurnState

from regulars import open_storage
from regulars.integrations.microsoft import SdkStorage, StateMiddleware


async def count(context: TurnContext, state: TurnState) -> None:
    total = state.conversation.get_value("count") or 0
    await asyncio.sleep(0.01)  # a model's reply, say
    state.conversation.set_value("count", total + 1)
    await context.send_activity(str(total + 1))


async def main(url: str) -> None:
    async with open_storage(url) as store:
        storage = SdkStorage(store)
        agent, adapter = microsoft_host.new_agent(storage), microsoft_host.new_adapter()
        agent.activity("message")(count)
        adapter.use(StateMiddleware(storage))  # without this, overlapping turns overwrite each other

        async with microsoft_host.serve(adapter, agent) as channel:
            replies = await asyncio.gather(*(channel.say("one more") for _ in range(50)))
    print(f"50 overlapping turns counted to {max(int(text) for (text,) in replies)}")


if __name__ == "__main__":
    script.run(main)
