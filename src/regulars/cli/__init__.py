"""The `regulars` command. Each module adds its commands, and imports what is heavy only when run."""

import typer

from regulars.cli import evaluate, extract, storage

app = typer.Typer(
    help="Memory and state for customer-service agents.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # its tracebacks can show local variables, and so customers' words
)
app.command()(extract.extract)
app.command("eval")(evaluate.evaluate)
app.add_typer(storage.app, name="storage")


def main() -> None:
    app()
