"""`regulars storage`: move from one store to another."""

from typing import Annotated

import typer

from regulars.cli.common import command, warn
from regulars.errors import RegularsError

app = typer.Typer(help="Move data between stores.", no_args_is_help=True)


@app.command()
@command
async def copy(
    source: Annotated[str, typer.Argument(metavar="FROM", help="The URL of the store to read.")],
    target: Annotated[str, typer.Argument(metavar="TO", help="The URL of the store to fill.")],
    agents_sdk: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="FROM holds the state of the Agents SDK for Python: import it for the application NAME.",
        ),
    ] = None,
) -> None:
    """Copy everything into an empty store. Stop what uses FROM first. It is safe to run again."""
    if target.startswith("memory://"):
        raise RegularsError("nothing was copied: memory:// would be gone when this command ends")
    if agents_sdk is None:
        await _copy(source, target)
    else:
        await _import(source, target, agents_sdk)


async def _copy(source_url: str, target_url: str) -> None:
    from rich.console import Console

    from regulars.storage import open_storage
    from regulars.storage.copying import copy_store

    total = 0
    async with open_storage(source_url) as source, open_storage(target_url) as target:
        with Console(stderr=True).status("Checking the target") as status:
            async for count in copy_store(source, target):
                total += count
                status.update(f"{total:,} documents copied")
    if not total:
        raise RegularsError("nothing was copied: FROM holds no documents")
    print(f"{total:,} documents copied")


async def _import(source_url: str, target_url: str, name: str) -> None:
    from rich.console import Console

    from regulars.storage import open_storage
    from regulars.storage.agents_sdk import import_sdk_state

    added = kept = refused = 0
    async with open_storage(target_url) as target:
        with Console(stderr=True).status("Importing") as status:
            async for page in import_sdk_state(source_url, target, name):
                added, kept, refused = added + page.added, kept + page.kept, refused + len(page.problems)
                for problem in page.problems:
                    warn(f"error: {problem}")
                status.update(f"{added:,} items imported")
    print(f"{added:,} items imported, {kept:,} already there, {refused:,} refused")
    if refused:
        raise typer.Exit(1)
