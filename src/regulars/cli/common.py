"""What every command shares: its options, its event loop and how it fails."""

import asyncio
import functools
import inspect
import logging
import sys
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any, Concatenate, ParamSpec, TypeVar

import msgspec
import typer

from regulars import config
from regulars.errors import RegularsError
from regulars.extraction.text import one_line
from regulars.memory import Memory, Promise, Receipt
from regulars.storage import open_storage

P = ParamSpec("P")
T = TypeVar("T")
Run = Coroutine[Any, Any, None]

DEFAULT_CONFIG = Path(config.DEFAULT_FILE)
DEFAULT_STORAGE = config.DEFAULT_STORAGE

ConfigOption = Annotated[
    Path, typer.Option("--config", envvar="REGULARS_CONFIG", metavar="FILE", help="The agent's definition.")
]
StorageOption = Annotated[
    str, typer.Option("--storage", envvar="REGULARS_STORAGE", metavar="URL", help="Where data is kept.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
YesOption = Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")]


def command(function: Callable[P, Run]) -> Callable[P, None]:
    """Run an async command, and turn an error of ours into a message and exit status 1."""

    @functools.wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            asyncio.run(function(*args, **kwargs))
        except RegularsError as error:
            for line in str(error).splitlines():
                warn(f"error: {line}")
            raise typer.Exit(1) from None

    return run


def takes(
    build: Callable[..., T],
) -> Callable[[Callable[Concatenate[T, ...], Run]], Callable[..., Run]]:
    """Give a command the options of `build`, and hand it first what `build` makes of them."""

    def decorate(function: Callable[Concatenate[T, ...], Run]) -> Callable[..., Run]:
        shared = inspect.signature(build).parameters
        _, *own = inspect.signature(function).parameters.values()
        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*shared.values(), *own)]

        async def run(**arguments: Any) -> None:
            await function(build(**{name: arguments.pop(name) for name in shared}), **arguments)

        functools.update_wrapper(run, function)
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


@asynccontextmanager
async def open_memory(agent: config.AgentSource, url: str, *, create: bool = False) -> AsyncIterator[Memory]:
    """Open memory with no worker. Only a command that adds to it may `create` a store."""
    definition = config.load_agent(agent)
    async with (
        open_storage(url, create=create) as storage,
        Memory.open(definition, storage, worker=False) as memory,
    ):
        yield memory


def whom(customer: Receipt | Promise) -> str:
    """Such as `contact C-7, voice +14155550123`."""
    names = [f"contact {customer.contact_id}"] if customer.contact_id else []
    return one_line(", ".join(names + [f"{each.channel} {each.user}" for each in customer.channels]))


def warn(line: str) -> None:
    print(line, file=sys.stderr)


def log_to_stderr() -> None:
    """For a command that runs until it is stopped."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")


def print_json(value: object) -> None:
    print(msgspec.json.encode(value).decode())


def confirm(question: str, *, yes: bool) -> None:
    """Go on only with `--yes`, or with a yes typed at a terminal."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise RegularsError("nothing was changed: there is no terminal to confirm on, so pass --yes")
    typer.confirm(question, abort=True, err=True)
