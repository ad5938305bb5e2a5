"""`contacts` and `promises`: what the business knows of its customers, and what it owes them."""

from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from regulars.cli.common import (
    DEFAULT_CONFIG,
    DEFAULT_STORAGE,
    ConfigOption,
    JsonOption,
    StorageOption,
    command,
    open_memory,
    print_json,
    warn,
    whom,
)
from regulars.cli.reading import progress
from regulars.config import load_agent
from regulars.errors import InputError
from regulars.memory import ContactReader, ContactRow, Memory

CHUNK = 250


@command
async def contacts(
    file: Annotated[
        Path, typer.Argument(help="CSV with contact_id, name, phone, user:CHANNEL, note, PARAMETER.")
    ],
    international: Annotated[
        bool, typer.Option("--international", help="Numbers have their country code, plus or not.")
    ] = False,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="Such as cp1252.")] = "utf-8",
    config: ConfigOption = DEFAULT_CONFIG,
    storage: StorageOption = DEFAULT_STORAGE,
    json: JsonOption = False,
) -> None:
    """Load contacts from a CRM's CSV file: their numbers, user ids, names, notes and parameters."""
    try:
        # A byte that is not of the encoding makes its own row invalid, and no other.
        lines = file.open(encoding=encoding, errors="surrogateescape", newline="")
    except (OSError, LookupError) as error:
        raise InputError(f"{file}: {getattr(error, 'strerror', error)}") from None
    with lines:
        agent = load_agent(config)
        reader = ContactReader(lines, agent, international=international)
        if reader.ignored:
            warn(f"warning: these columns are not used: {', '.join(map(repr, reader.ignored))}")
        async with open_memory(agent, storage, create=True) as memory:
            counts = await _load(memory, reader, file)
    if json:
        print_json(
            {"loaded": counts["loaded"], "optedOut": counts["opted_out"], "invalid": counts["invalid"]}
        )
    else:
        print(
            f"{counts['loaded']:,} loaded, {counts['opted_out']:,} opted out, {counts['invalid']:,} invalid"
        )
    if counts["invalid"]:
        raise typer.Exit(1)


async def _load(memory: Memory, reader: ContactReader, file: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    rows = iter(reader)
    with progress("Loading") as advance:
        while chunk := list(islice(rows, CHUNK)):
            loaded = iter(
                await memory.load_contacts([row for _, row in chunk if isinstance(row, ContactRow)])
            )
            for line, row in chunk:
                outcome = next(loaded) if isinstance(row, ContactRow) else row
                if isinstance(outcome, InputError):
                    warn(f"{file}:{line}: {outcome}")
                counts["invalid" if isinstance(outcome, InputError) else outcome] += 1
                advance()
    return counts


@command
async def promises(
    days: Annotated[int, typer.Option(help="Also those that are due within this many days, up to 14.")] = 0,
    limit: Annotated[int, typer.Option(help="How many to list at most.")] = 100,
    config: ConfigOption = DEFAULT_CONFIG,
    storage: StorageOption = DEFAULT_STORAGE,
    json: JsonOption = False,
) -> None:
    """List the open requests that are overdue or due today, earliest first."""
    async with open_memory(config, storage) as memory:
        for promise in await memory.promises(days=days, limit=limit):
            request = promise.request
            if json:
                print_json(promise)
            else:
                state = "overdue" if request.overdue else "due"
                promised = f"  “{request.promise}”" if request.promise else ""
                print(f"{request.due}  {state:7}  {whom(promise)}: {request.text}{promised}")


COMMANDS = (contacts, promises)
