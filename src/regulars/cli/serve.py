"""`serve` and `key`: the HTTP service, and the keys that open it."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from regulars.cli.common import (
    DEFAULT_CONFIG,
    DEFAULT_STORAGE,
    ConfigOption,
    JsonOption,
    StorageOption,
    command,
    print_json,
    warn,
)
from regulars.errors import RegularsError

if TYPE_CHECKING:
    from regulars.server import Keys

keys = typer.Typer(help="Create, list and revoke the service's keys.", no_args_is_help=True)


class Role(StrEnum):
    admin = "admin"
    runtime = "runtime"
    desk = "desk"


@command
async def serve(
    config: Annotated[
        list[Path] | None,
        typer.Option(
            envvar="REGULARS_CONFIG", metavar="FILE", help="An agent to host. Repeat it for several."
        ),
    ] = None,
    storage: StorageOption = DEFAULT_STORAGE,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 takes any free port.")] = 8000,
    rate: Annotated[int, typer.Option(min=1, help="Requests a minute that one key may make.")] = 600_000,
    access_log: Annotated[
        bool, typer.Option("--access-log", help="Log each request's route and key.")
    ] = False,
) -> None:
    """Serve the HTTP API and the console."""
    from regulars import server

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("regulars.server.access").setLevel(logging.INFO if access_log else logging.WARNING)
    files = config or ([DEFAULT_CONFIG] if DEFAULT_CONFIG.exists() else [])
    if not files:
        warn(f"There is no {DEFAULT_CONFIG} here, so only agents that are made in the console are served.")
    if storage.startswith("memory:"):
        warn("warning: memory:// keeps nothing: a restart empties memory, state and keys")
    await server.serve(files, storage, host=host, port=port, rate=rate)


# Keys belong to the store and to no agent. They take --config, as every command does, and do not read it.


@keys.command("create")
@command
async def create_key(
    role: Annotated[Role, typer.Option(help="What the key may do.")],
    name: Annotated[str, typer.Option(help="Whose it is, for the audit trail.")] = "",
    agent: Annotated[str | None, typer.Option(help="Limit it to the agent of this name.")] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    storage: StorageOption = DEFAULT_STORAGE,
) -> None:
    """Print a new key. It is stored as a hash, and cannot be shown again."""
    async with _open(storage) as held:
        _, secret = await held.create(role.value, name=name, agent=agent)
    print(secret)


@keys.command("list")
@command
async def list_keys(
    config: ConfigOption = DEFAULT_CONFIG, storage: StorageOption = DEFAULT_STORAGE, json: JsonOption = False
) -> None:
    """Show each key's id, role, date, agent and name."""
    async with _open(storage) as held:
        for key in await held.all():
            if json:
                print_json(key)
            else:
                columns = (key.id, f"{key.role:7}", f"{key.created_at:%Y-%m-%d}", key.agent or "*", key.name)
                print("  ".join(columns).strip())


@keys.command("revoke")
@command
async def revoke_key(
    id: Annotated[str, typer.Argument(help="The key's id, or the key itself.")],
    config: ConfigOption = DEFAULT_CONFIG,
    storage: StorageOption = DEFAULT_STORAGE,
) -> None:
    """End a key, with its sessions and panel tokens, in every process within a second."""
    async with _open(storage) as held:
        key = await held.find(id) if id.isascii() else None
        await held.revoke(key.id if key else id)


@asynccontextmanager
async def _open(url: str) -> AsyncIterator["Keys"]:
    from regulars.server import Keys
    from regulars.storage import open_storage

    if url.startswith("memory:"):
        raise RegularsError("no other process sees memory://; use the admin key that `serve` prints")
    async with open_storage(url) as storage:
        yield await Keys.open(storage)
