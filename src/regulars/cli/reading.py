"""The FILE... argument and the reader's options, declared once for every command that reads transcripts.

    @command
    @reads_transcripts
    async def ingest(transcripts: Transcripts, config: ConfigOption = DEFAULT_CONFIG) -> None:
        with progress("Reading") as advance:
            for entry in transcripts:           # lazy; a bad record is reported on stderr and skipped
                use(entry.place, entry.conversation)
                advance()
        if transcripts.bad:                     # the BadRecords that were met
            raise typer.Exit(1)

The first parameter receives the stream, and Typer sees the parameters of `_transcripts` in its place.
"""

import functools
import inspect
import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Concatenate

import typer

from regulars.cli.common import warn

if TYPE_CHECKING:
    from regulars.transcripts import BadRecord, Entry, ReadOptions

Run = Coroutine[Any, Any, None]


class Transcripts:
    """The conversations in a command's files. Iterating reads them, and reports each bad record."""

    def __init__(self, files: list[Path], options: "ReadOptions") -> None:
        self.files = files
        self.options = options
        self.bad: list[BadRecord] = []

    def __iter__(self) -> Iterator["Entry"]:
        from regulars.transcripts import BadRecord, read_paths

        for item in read_paths(self.files, self.options):
            if isinstance(item, BadRecord):
                self.bad.append(item)
                warn(f"{item.place}: {item.problem}")
            else:
                yield item


def _option(name: str, metavar: str | None, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="Where the files do not say")


def _transcripts(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files, folders, or - for stdin.")],
    channel: Annotated[
        str | None, _option("--channel", "NAME", "The channel, such as voice or chat.")
    ] = None,
    user: Annotated[str | None, _option("--user", "ID", "The customer's id on that channel.")] = None,
    contact: Annotated[str | None, _option("--contact", "ID", "The customer's contact id.")] = None,
    authenticated: Annotated[bool, _option("--authenticated", None, "The users had signed in.")] = False,
) -> Transcripts:
    from regulars.transcripts import ReadOptions

    return Transcripts(
        files, ReadOptions(channel=channel, user=user, contact_id=contact, authenticated=authenticated)
    )


def reads_transcripts(function: Callable[Concatenate[Transcripts, ...], Run]) -> Callable[..., Run]:
    """Give a command the FILE... argument and the reader's options, and hand it `Transcripts` first."""
    shared = inspect.signature(_transcripts).parameters
    _, *own = inspect.signature(function, eval_str=True).parameters.values()
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*shared.values(), *own)]

    async def run(**arguments: Any) -> None:
        transcripts = _transcripts(**{name: arguments.pop(name) for name in shared})
        await function(transcripts, **arguments)

    functools.update_wrapper(run, function)
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """A bar on standard error, if that is a terminal. Call what it yields once for each finished item."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        disable=not sys.stderr.isatty(),
        redirect_stdout=sys.stdout.isatty(),  # results that are piped must not follow the bar to stderr
        transient=True,
    ) as bar:
        yield functools.partial(bar.advance, bar.add_task(description, total=total))
