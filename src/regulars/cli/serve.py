"""`serve`: the HTTP service and its console."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from regulars.cli.common import (
    DEFAULT_CONFIG,
    DEFAULT_STORAGE,
    StorageOption,
    command,
    log_to_stderr,
    warn,
)


@command
async def serve(
    config: Annotated[
        list[Path] | None,
        typer.Option(
            envvar="REGULARS_CONFIG", metavar="FILE", help="An agent to host. Repeat it for several."
        ),
    ] = None,
    storage: StorageOption = DEFAULT_STORAGE,
    llms: Annotated[
        Path | None,
        typer.Option(
            envvar="REGULARS_LLMS", metavar="FILE", help="LLM endpoints that the console's agents may use."
        ),
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 takes any free port.")] = 8000,
    rate: Annotated[int, typer.Option(min=1, help="Requests a minute that one key may make.")] = 600_000,
    access_log: Annotated[
        bool, typer.Option("--access-log", help="Log each request's route and key.")
    ] = False,
) -> None:
    """Serve the HTTP API and the console."""
    from regulars import server

    log_to_stderr()
    logging.getLogger("regulars.server.access").setLevel(logging.INFO if access_log else logging.WARNING)
    files = config or ([DEFAULT_CONFIG] if DEFAULT_CONFIG.exists() else [])
    if not files:
        warn(f"There is no {DEFAULT_CONFIG} here, so only agents that are made in the console are served.")
    if storage.startswith("memory:"):
        warn("warning: memory:// keeps nothing: a restart empties memory, state and keys")
    await server.serve(files, storage, llms=llms, host=host, port=port, rate=rate)
