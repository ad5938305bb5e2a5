"""`extract`: what would be remembered, and the words that show it."""

import itertools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import typer

from regulars.cli.common import DEFAULT_CONFIG, ConfigOption, JsonOption, command, print_json, warn
from regulars.cli.reading import Transcripts, progress, reads_transcripts
from regulars.errors import RegularsError

if TYPE_CHECKING:
    from regulars.extraction.contract import Extraction
    from regulars.schema import Agent
    from regulars.transcripts import Entry

BATCH = 64


@command
@reads_transcripts
async def extract(
    transcripts: Transcripts, config: ConfigOption = DEFAULT_CONFIG, json: JsonOption = False
) -> None:
    """Show what would be remembered from conversations, and store nothing."""
    from regulars.config import load_agent

    failed = await extract_each(
        load_agent(config), transcripts.in_any_zone(), _print_record if json else _print_evidence
    )
    if failed or transcripts.bad:
        raise typer.Exit(1)


async def extract_each(
    agent: "Agent", entries: Iterable["Entry"], use: Callable[["Entry", "Extraction"], None]
) -> int:
    """Hand over each extraction as its batch finishes. Report those that fail, and count them."""
    from regulars.extraction import pipeline

    failed, remaining = 0, iter(entries)
    batches = iter(lambda: list(itertools.islice(remaining, BATCH)), [])
    if (first := next(batches, None)) is None:
        return 0
    extractor = pipeline.open_extractor(agent)
    try:
        await extractor.warm()  # so that a download's bar comes before ours
        with progress("Extracting") as advance:
            for batch in itertools.chain([first], batches):
                results = await pipeline.preview(extractor, agent, [entry.conversation for entry in batch])
                for entry, result in zip(batch, results, strict=True):
                    if isinstance(result, RegularsError):
                        warn(f"{entry.place}: {result}")
                        failed += 1
                    else:
                        use(entry, result)
                    advance()
        for line in await extractor.advice():
            warn(f"advice: {line}")
    finally:
        await extractor.close()
    return failed


def _summary(entry: "Entry", extraction: "Extraction") -> str:
    from regulars.extraction.summary import customer_language, summarise

    return summarise(extraction.requests, customer_language(entry.conversation.messages))


def _print_record(entry: "Entry", extraction: "Extraction") -> None:
    print_json(
        {
            "id": entry.conversation.effective_id,
            "customerName": extraction.name.value if extraction.name else None,
            "openIntents": [request.text for request in extraction.requests if request.open],
            "summary": _summary(entry, extraction),
            "requests": [
                {"text": r.text, "open": r.open, "promise": r.promise, "due": r.due, "reference": r.reference}
                for r in extraction.requests
            ],
            "notes": [note.value for note in extraction.notes],
            "parameters": {name: [f.value for f in found] for name, found in extraction.parameters.items()},
        }
    )


def _print_evidence(entry: "Entry", extraction: "Extraction") -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from regulars.extraction.text import one_line
    from regulars.schema import NAME

    rows = [(NAME, extraction.name.value, extraction.name.quote)] if extraction.name else []
    rows += [(name, f.value, f.quote) for name, found in extraction.parameters.items() for f in found]
    rows += [("open" if r.open else "settled", r.text, r.quote) for r in extraction.requests]
    rows += [("note", note.value, note.quote) for note in extraction.notes]

    # Cells are Text, never str, so that Rich reads no markup in a customer's words.
    table = Table.grid(Column(style="cyan", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for label, value, quote in rows:
        shown = Text(str(value).lower() if isinstance(value, bool) else str(value))
        shown.append(f"  “{quote}”" if quote else "  (from the application)", style="dim")
        table.add_row(Text(f"  {label}"), shown)
    if summary := _summary(entry, extraction):
        table.add_row("  summary", Text(summary))
    console = Console()
    console.print(
        Text.assemble((one_line(entry.conversation.effective_id), "bold"), "  ", one_line(entry.place))
    )
    console.print(table if table.rows else "  nothing to remember")
    console.print()
