"""`key`: the keys that open the service.

Keys belong to the store and to no agent. These commands take --config, as all do, and do not read it.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from regulars.cli.common import (
    DEFAULT_CONFIG,
    DEFAULT_STORAGE,
    ConfigOption,
    JsonOption,
    StorageOption,
    command,
    print_json,
)
from regulars.errors import RegularsError
from regulars.storage import open_storage

if TYPE_CHECKING:
    from regulars.server import Keys

app = typer.Typer(help="Create, list and revoke the service's keys.", no_args_is_help=True)


@app.command("create")
@command
async def create_key(
    role: Annotated[Literal["admin", "runtime", "desk"], typer.Option(help="What the key may do.")],
    name: Annotated[str, typer.Option(help="Whose it is, for the audit trail.")] = "",
    agent: Annotated[str | None, typer.Option(help="Limit it to the agent of this name.")] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    storage: StorageOption = DEFAULT_STORAGE,
) -> None:
    """Print a new key. It is stored as a hash, and cannot be shown again."""
    async with _open(storage, create=True) as keys:
        _, secret = await keys.create(role, name=name, agent=agent)
    print(secret)


@app.command("list")
@command
async def list_keys(
    config: ConfigOption = DEFAULT_CONFIG, storage: StorageOption = DEFAULT_STORAGE, json: JsonOption = False
) -> None:
    """Show each key's id, role, date, agent and name."""
    async with _open(storage) as keys:
        for key in await keys.all():
            if json:
                print_json(key)
            else:
                columns = (key.id, f"{key.role:7}", f"{key.created_at:%Y-%m-%d}", key.agent or "*", key.name)
                print("  ".join(columns).strip())


@app.command("revoke")
@command
async def revoke_key(
    id: Annotated[str, typer.Argument(help="The key's id, or the key itself.")],
    config: ConfigOption = DEFAULT_CONFIG,
    storage: StorageOption = DEFAULT_STORAGE,
) -> None:
    """End a key, with its sessions and panel tokens, in every process within a second."""
    async with _open(storage) as keys:
        key = await keys.find(id) if id.isascii() else None
        await keys.revoke(key.id if key else id)


@asynccontextmanager
async def _open(url: str, *, create: bool = False) -> AsyncIterator["Keys"]:
    from regulars.server import Keys

    if url.startswith("memory:"):
        raise RegularsError("no other process sees memory://; use the admin key that `serve` prints")
    async with open_storage(url, create=create) as storage:
        yield await Keys.open(storage)
