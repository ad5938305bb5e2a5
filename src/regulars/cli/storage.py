"""`regulars storage`: back up a store, restore it, or move to another."""

from pathlib import Path
from typing import Annotated

import typer

from regulars.cli.common import (
    DEFAULT_CONFIG,
    DEFAULT_STORAGE,
    ConfigOption,
    StorageOption,
    YesOption,
    command,
    confirm,
    warn,
)
from regulars.errors import RegularsError

app = typer.Typer(help="Back up, restore and copy stores.", no_args_is_help=True)


_ACCESS = ("service/keys/", "service/passes/", "service/secret", "service/first-key", "audit/")


@app.command()
@command
async def backup(
    file: Annotated[Path, typer.Argument(help="The file to write, which only you can read.")],
    config: ConfigOption = DEFAULT_CONFIG,
    storage: StorageOption = DEFAULT_STORAGE,
) -> None:
    """Save everything in a store, for all its agents, while it is in use."""
    from regulars.memory.backup import back_up
    from regulars.storage import open_storage

    async with open_storage(storage, create=False) as source:
        print(f"{await back_up(source, file):,} documents saved in {file}")


@app.command()
@command
async def restore(
    file: Annotated[Path, typer.Argument(help="What `storage backup` wrote.")],
    yes: YesOption = False,
    config: ConfigOption = DEFAULT_CONFIG,
    storage: StorageOption = DEFAULT_STORAGE,
) -> None:
    """Put a store back as it was, but for later erasures and opt-outs. Stop what uses it first."""
    from regulars.memory.backup import Restore
    from regulars.storage import open_storage

    if storage.startswith("memory://"):
        raise RegularsError("nothing was restored: memory:// would be gone when this command ends")
    restoring = Restore(file)
    confirm(f"Replace what the store holds with {file}?", yes=yes)
    async with open_storage(storage) as target:
        # A store that the service has used keeps its keys and its audit trail, so no revoked key comes back.
        keep = _ACCESS if await target.get("service/secret") else ()
        count = await restoring.into(target, keep)
    print(
        f"{count:,} documents restored; {len(restoring.kept):,} records kept for later erasures and opt-outs"
    )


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
    async with open_storage(source_url, create=False) as source, open_storage(target_url) as target:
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
