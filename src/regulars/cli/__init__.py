"""The `regulars` command. Each module adds its commands, and imports what is heavy only when run."""

import io
import sys
from typing import Annotated

import typer

from regulars.cli import (
    agent,
    business,
    customers,
    demo,
    evaluate,
    extract,
    ingest,
    keys,
    operations,
    serve,
    state,
    storage,
)

app = typer.Typer(
    help="Memory and state for customer-service agents.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # its tracebacks can show local variables, and so customers' words
)
app.command()(demo.demo)
app.command()(agent.init)
app.command()(agent.check)
app.command()(ingest.ingest)
app.command()(extract.extract)
app.command("eval")(evaluate.evaluate)
for about_a_customer in customers.COMMANDS:
    app.command(rich_help_panel="One customer")(about_a_customer)
for operation in (*business.COMMANDS, *operations.COMMANDS):
    app.command(rich_help_panel="Operations")(operation)
app.command(rich_help_panel="Service")(serve.serve)
app.add_typer(keys.app, name="key", rich_help_panel="Service")
app.command(rich_help_panel="Turn state")(state.chat)
app.add_typer(state.app, name="state", rich_help_panel="Turn state")
app.add_typer(storage.app, name="storage", rich_help_panel="Operations")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"regulars {version('regulars')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows, for one, could not carry every name
    app()
