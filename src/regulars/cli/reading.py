"""What the commands that read transcripts share: FILE..., the reader's options and a progress bar."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

import msgspec
import typer

from regulars.cli.common import takes, warn
from regulars.conversation import VOICE
from regulars.errors import InputError

if TYPE_CHECKING:
    from regulars.transcripts import BadRecord, Entry, ReadOptions

_NAMED = 5
"""How many of the unread files are named."""


class Transcripts:
    """The conversations in a command's files. Iterating reads them, and reports each bad record."""

    def __init__(self, files: list[Path], options: "ReadOptions") -> None:
        self.files = files
        self.options = options
        self.bad: list[BadRecord] = []

    def __iter__(self) -> Iterator["Entry"]:
        from regulars.transcripts import BadRecord, read_paths

        unread: list[str] = []
        for item in read_paths(self.files, self.options, on_unread=unread.append):
            if isinstance(item, BadRecord):
                self.bad.append(item)
                warn(f"{item.place}: {item.problem}")
            else:
                yield item
        if unread:
            more = f" and {len(unread) - _NAMED:,} more" if len(unread) > _NAMED else ""
            warn(f"not read, as they do not look like transcripts: {'; '.join(unread[:_NAMED])}{more}")

    def in_any_zone(self) -> Self:
        """For a command that stores nothing, so that it need not ask which time zone a file means."""
        self.options = msgspec.structs.replace(self.options, timezone=self.options.timezone or "UTC")
        return self


def _option(name: str, metavar: str | None, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="Where the files do not say")


def _transcripts(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files, folders, or - for stdin.")],
    phone: Annotated[str | None, _option("--phone", "NUMBER", "All are calls with this number.")] = None,
    channel: Annotated[str | None, _option("--channel", "NAME", "The channel, such as voice.")] = None,
    user: Annotated[str | None, _option("--user", "ID", "All are with this user of the channel.")] = None,
    contact: Annotated[str | None, _option("--contact", "ID", "All are with this contact.")] = None,
    authenticated: Annotated[bool, _option("--authenticated", None, "The users had signed in.")] = False,
    international: Annotated[
        bool, _option("--international", None, "Numbers with no plus have their country code.")
    ] = False,
    customers: Annotated[
        Path | None, _option("--customers", "FILE", "CSV that says who each conversation or file was with.")
    ] = None,
    column: Annotated[
        list[str] | None,
        _option("--column", "FIELD=NAME", "The column for conversation, role, text, time, user, phone..."),
    ] = None,
    speaker: Annotated[
        list[str] | None,
        _option("--speaker", "LABEL=SIDE", "SIDE is customer, agent, ignore or text. LABEL may hold *."),
    ] = None,
    timezone: Annotated[str | None, _option("--timezone", "ZONE", "Such as UTC or Europe/Paris.")] = None,
    date_order: Annotated[
        str | None, _option("--date-order", "ORDER", "dmy, mdy or ymd, for 01/02/27.")
    ] = None,
    encoding: Annotated[str, _option("--encoding", "NAME", "Such as cp1252.")] = "utf-8",
) -> Transcripts:
    from regulars.transcripts import ReadOptions

    if phone and (user or channel not in (None, VOICE)):
        raise InputError("--phone stands for --channel voice --user NUMBER; give one or the other")
    try:
        mapping = customers.read_bytes() if customers else None
    except OSError as error:
        raise InputError(f"--customers cannot be read: {error.strerror}") from None
    options = ReadOptions(
        channel=VOICE if phone else channel,
        user=phone or user,
        contact_id=contact,
        authenticated=authenticated,
        international=international,
        customers=mapping,
        columns=_pairs(column, "--column FIELD=NAME"),
        speakers=_pairs(speaker, "--speaker LABEL=SIDE"),
        timezone=timezone,
        date_order=date_order,
        encoding=encoding,
    )
    return Transcripts(files, options)


def _pairs(arguments: list[str] | None, usage: str) -> dict[str, str]:
    if not all("=" in argument for argument in arguments or ()):
        raise InputError(f"write it with an equals sign: {usage}")
    return dict(argument.split("=", 1) for argument in arguments or ())


reads_transcripts = takes(_transcripts)
"""Gives a command those options, and a `Transcripts` as its first argument."""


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
