"""The commands that keep an agent's memory running."""

import asyncio
import signal
from contextlib import suppress
from typing import Annotated, Literal

import typer

from regulars.cli.common import (
    DEFAULT_CONFIG,
    DEFAULT_STORAGE,
    ConfigOption,
    JsonOption,
    StorageOption,
    YesOption,
    command,
    confirm,
    log_to_stderr,
    open_memory,
    print_json,
    warn,
)
from regulars.memory import Memory

_QUESTIONS = {
    "on": "Turn memory on for {} and its children? What has not expired comes back.",
    "off": "Turn memory off for {} and its children? Queued conversations are dropped.",
}


@command
async def memory(
    setting: Annotated[Literal["on", "off", "status"], typer.Argument()],
    yes: YesOption = False,
    config: ConfigOption = DEFAULT_CONFIG,
    storage: StorageOption = DEFAULT_STORAGE,
) -> None:
    """Show the agent's memory switch, or change it."""
    async with open_memory(config, storage) as memory:
        if setting != "status":
            confirm(_QUESTIONS[setting].format(memory.agent.name), yes=yes)
            await memory.switch(on=setting == "on", confirm=True)
        print("on" if await memory.is_on() else "off")


@command
async def purge(config: ConfigOption = DEFAULT_CONFIG, storage: StorageOption = DEFAULT_STORAGE) -> None:
    """Delete what has expired, now."""
    async with open_memory(config, storage) as memory:
        print(f"{await memory.purge():,} expired and deleted")


@command
async def queue(
    retry: Annotated[bool, typer.Option("--retry", help="Extract them now, the failed ones too.")] = False,
    json: JsonOption = False,
    config: ConfigOption = DEFAULT_CONFIG,
    storage: StorageOption = DEFAULT_STORAGE,
) -> None:
    """List the conversations that are live, queued or failed."""
    async with open_memory(config, storage) as memory:
        if retry:
            for id in [waiting.id async for waiting in memory.queue() if waiting.state == "failed"]:
                await memory.retry(id)
            await memory.drain()
        async for waiting in memory.queue():
            if json:
                print_json(waiting)
            else:
                since = f"{waiting.accepted_at:%Y-%m-%d %H:%M}"
                print(f"{waiting.state:6}  {since}  {waiting.conversation!r}  {waiting.error or ''}".rstrip())


@command
async def worker(config: ConfigOption = DEFAULT_CONFIG, storage: StorageOption = DEFAULT_STORAGE) -> None:
    """Extract, send webhooks and delete what expires, until stopped. Run as many as you like."""
    log_to_stderr()
    stop = asyncio.Event()
    with suppress(NotImplementedError):  # Windows has Ctrl-C alone
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    async with Memory.open(config, storage) as memory:
        warn(f"working for {memory.agent.name}; Ctrl-C stops")
        await stop.wait()


COMMANDS = (memory, purge, queue, worker)
