"""`regulars state`, which looks into buckets, and `regulars chat`, which talks to an application."""

import asyncio
import concurrent.futures
import importlib
import inspect
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import typer

from regulars.cli.common import (
    DEFAULT_CONFIG,
    DEFAULT_STORAGE,
    ConfigOption,
    StorageOption,
    YesOption,
    command,
    confirm,
    print_json,
    takes,
    warn,
)
from regulars.config import load_agent
from regulars.errors import ConfigError, InputError
from regulars.memory import Memory
from regulars.state import Activity, AgentApplication, StateStore
from regulars.state.activity import END, MESSAGE
from regulars.state.routes import answer_of
from regulars.state.store import DEFAULT_NAME
from regulars.storage import open_storage

app = typer.Typer(help="List, show and delete turn state.", no_args_is_help=True)

Address = Annotated[str, typer.Argument(metavar="KEY[#PROPERTY]", help="Such as webchat/users/ada#Language.")]


def _state(
    name: Annotated[
        str | None,
        typer.Option(
            help=f"The application's name. Without it, the agent's, or with no agent, {DEFAULT_NAME}."
        ),
    ] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    storage: StorageOption = DEFAULT_STORAGE,
) -> StateStore:
    if name is None and (config != DEFAULT_CONFIG or config.exists()):
        name = load_agent(config).name
    return StateStore(open_storage(storage, create=False), name or DEFAULT_NAME)


@app.command("list")
@command
@takes(_state)
async def list_keys(
    state: StateStore, prefix: Annotated[str, typer.Argument(help="Only keys that start with this.")] = ""
) -> None:
    """Print the key of each bucket."""
    is_empty = True
    async with state.storage:
        async for key in state.list(prefix):
            # An id can hold a line break or a terminal's escape. `show` and `delete` read this form too.
            print("".join(each if each.isprintable() else quote(each) for each in key))
            is_empty = False
    if is_empty:
        warn(f"no buckets in the application {state.name!r}; --name chooses another")


@app.command()
@command
@takes(_state)
async def show(state: StateStore, address: Address) -> None:
    """Print a bucket or one property as JSON."""
    async with state.storage:
        print_json(await state.get(address))


@app.command()
@command
@takes(_state)
async def delete(state: StateStore, address: Address, yes: YesOption = False) -> None:
    """Delete a bucket or one property, between turns."""
    confirm(f"Delete {address}?", yes=yes)
    async with state.storage:
        await state.delete(address)


@command
async def chat(
    target: Annotated[
        str,
        typer.Argument(
            metavar="MODULE:APP",
            help="An application, or a function of `storage` or `memory` that makes one.",
        ),
    ],
    user: Annotated[str, typer.Option(help="Your from.id.")] = "user",
    channel: Annotated[str, typer.Option(help="The channelId.")] = "terminal",
    conversation: Annotated[str | None, typer.Option(help="Go on with this conversation.")] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    storage: StorageOption = DEFAULT_STORAGE,
) -> None:
    """Talk to an application, a line at a time. End of input (Ctrl-D) ends the conversation."""
    from regulars.testing import Chat

    async with _application(target, config, storage) as application:
        talk = Chat(application, user=user, channel=channel, conversation=conversation, on_reply=_show_reply)
        replies = await talk.join()
        while not any(reply.type == END for reply in replies):
            if (line := await _read_line()) is None:
                await talk.end()
                break
            replies = await talk.send(MESSAGE, text=line) if line.strip() else []


async def _read_line() -> str | None:
    """Read on a thread, so that extraction goes on. It is a daemon, so that Ctrl-C need not wait."""
    if sys.stdin.isatty():
        print("> ", end="", file=sys.stderr, flush=True)
    line: concurrent.futures.Future[str] = concurrent.futures.Future()
    line.set_running_or_notify_cancel()

    def read() -> None:
        try:
            line.set_result(sys.stdin.readline())
        except UnicodeDecodeError:
            line.set_exception(InputError("the input is not text in the terminal's encoding"))

    threading.Thread(target=read, daemon=True).start()
    return text.rstrip("\n") if (text := await asyncio.wrap_future(line)) else None


async def _show_reply(reply: Activity) -> None:
    if reply.type == MESSAGE:
        print(reply.text, flush=True)
    else:
        warn(f"({reply.name or reply.type})")


@asynccontextmanager
async def _application(target: str, config: Path, url: str) -> AsyncIterator[AgentApplication]:
    found = _import(target)
    async with AsyncExitStack() as stack:
        if isinstance(found, AgentApplication):
            await stack.enter_async_context(found.storage)
        elif callable(found) and (
            wanted := inspect.signature(found).parameters.keys() & {"storage", "memory"}
        ):
            storage = await stack.enter_async_context(open_storage(url))
            given: dict[str, Any] = {"storage": storage}
            if "memory" in wanted:
                given["memory"] = await stack.enter_async_context(Memory.open(config, storage))
            found = await answer_of(found(**{name: given[name] for name in wanted}))
        if not isinstance(found, AgentApplication):
            raise ConfigError(
                f"{target} is not an AgentApplication, or a function of `storage` or `memory` that makes one"
            )
        yield found


def _import(target: str) -> object:
    module, _, name = target.partition(":")
    if not (name and all(part.isidentifier() for part in module.split("."))):
        raise ConfigError("name the application as MODULE:APP, such as bot:app for `app` in bot.py")
    sys.path.insert(0, str(Path.cwd()))
    try:
        loaded = importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ConfigError(f"{module} cannot be imported: {error}") from None
    if not hasattr(loaded, name):
        raise ConfigError(f"{module} has nothing called {name}")
    return getattr(loaded, name)
