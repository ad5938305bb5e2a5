"""What every command shares: its options, its event loop and how it fails."""

import asyncio
import functools
import sys
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Annotated, Any, ParamSpec

import msgspec
import typer

from regulars.errors import RegularsError

P = ParamSpec("P")

DEFAULT_CONFIG = Path("agent.toml")
DEFAULT_STORAGE = "sqlite:///regulars.db"

ConfigOption = Annotated[
    Path, typer.Option("--config", envvar="REGULARS_CONFIG", metavar="FILE", help="The agent's definition.")
]
StorageOption = Annotated[
    str, typer.Option("--storage", envvar="REGULARS_STORAGE", metavar="URL", help="Where data is kept.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
YesOption = Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")]


def command(function: Callable[P, Coroutine[Any, Any, None]]) -> Callable[P, None]:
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


def warn(line: str) -> None:
    print(line, file=sys.stderr)


def print_json(value: object) -> None:
    print(msgspec.json.encode(value).decode())


def confirm(question: str, *, yes: bool) -> None:
    """Go on only with `--yes`, or with a yes typed at a terminal."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise RegularsError("nothing was changed: there is no terminal to confirm on, so pass --yes")
    typer.confirm(question, abort=True, err=True)
