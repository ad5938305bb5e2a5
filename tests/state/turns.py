"""Shortcuts for tests that care about one turn's state and not about routing."""

import asyncio
import inspect

from regulars.state import AgentApplication
from regulars.testing import Chat


class Scripted(AgentApplication):
    """Runs whatever function of the state a test hands it, as a turn."""

    def __init__(self, storage, **options):
        super().__init__(storage, **options)

        @self.message()
        async def run(turn, state):
            result = turn.activity["script"](state)
            turn.activity["results"].append(await result if inspect.isawaitable(result) else result)

    async def turn(self, script, *, user="ada", conversation="c1", channel="web", **fields):
        results = []
        chat = Chat(self, user=user, conversation=conversation, channel=channel)
        await chat.say("", script=script, results=results, **fields)
        return results[0] if results else None

    async def hold(self, then=lambda state: None, **who):
        """Start a turn that stays in its handler. Awaiting what this gives lets it go on to `then`."""
        entered, go_on = asyncio.Event(), asyncio.Event()

        async def script(state):
            entered.set()
            await go_on.wait()
            return then(state)

        task = asyncio.create_task(self.turn(script, **who))
        await entered.wait()

        def finish():
            go_on.set()
            return task

        return finish


async def snapshot(storage):
    return {document.key: document async for document in storage.scan("state/")}
