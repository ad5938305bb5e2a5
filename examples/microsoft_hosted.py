"""A Regulars application behind the Agents SDK's adapter: `python examples/microsoft_hosted.py`."""

import microsoft_host
import script

from regulars import AgentApplication, Identity, Memory, Turn, TurnState
from regulars.integrations.microsoft import SdkAgent


async def main(url: str) -> None:
    async with Memory.open(script.CONFIG, url) as memory:
        app = AgentApplication(memory.storage, memory=memory)

        @app.identify
        def identify(turn: Turn, _: TurnState) -> Identity:
            # Right only where the channel vouches for from.id, as Teams does.
            return Identity.chat(turn.activity.user_id, authenticated=True)

        @app.message()
        async def answer(turn: Turn, _: TurnState) -> None:
            script.show(turn.text, await turn.instructions())
            await turn.send(dict(script.TURNS)[turn.text])

        async with microsoft_host.serve(microsoft_host.new_adapter(), SdkAgent(app)) as channel:
            for number, (said, _) in enumerate(script.TURNS):
                await channel.say(said, conversation=f"c{number}")
                await channel.say(type="endOfConversation", conversation=f"c{number}")
                await memory.drain()  # a real customer takes longer to come back than the extraction does


if __name__ == "__main__":
    script.run(main)
