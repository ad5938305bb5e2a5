"""One of several processes that share a store: `python -m tests.state.process URL JOB [NAME]`."""

import asyncio
import sys

from regulars.errors import StateError
from regulars.storage import open_storage
from tests.state.turns import Scripted


def say(line):
    print(line, flush=True)


async def hear():
    await asyncio.to_thread(sys.stdin.readline)


async def increments(app, bucket, conversation_of):
    runs = []

    async def increment(state):
        runs.append(count := getattr(state, bucket).get("n", 0))
        await asyncio.sleep(0.001)
        getattr(state, bucket)["n"] = count + 1

    say("ready")
    await hear()
    await asyncio.gather(*(app.turn(increment, **conversation_of(number)) for number in range(50)))
    say(len(runs))


async def stall(app):
    async def script(state):
        state.conversation["by"] = "stalled"
        say("ready")
        await hear()

    try:
        await app.turn(script)
        say("saved")
    except StateError:
        say("refused")


async def main(url, job, name=""):
    async with open_storage(url) as storage:
        match job:
            case "conversation":
                await increments(Scripted(storage), job, lambda number: {"user": f"{name}-{number % 2}"})
            case "user":
                await increments(Scripted(storage), job, lambda number: {"conversation": f"c{number % 5}"})
            case "stall":
                await stall(Scripted(storage))
            case "stall briefly":
                await stall(Scripted(storage, lease_seconds=1))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
