"""`ingest`: remember conversations from files."""

from itertools import islice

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
from regulars.cli.reading import Transcripts, progress, reads_transcripts
from regulars.errors import ExtractorUnavailableError, InputError
from regulars.memory import Backfill, Memory

CHUNK = 100

EXPLANATIONS = {
    "remembered": "remembered",
    "duplicate": "already known",
    "unidentified": "skipped: nobody is identified. A call needs a valid number, and any other channel a "
    "signed-in user; see --phone, --user, --contact, --authenticated and --customers",
    "group": "skipped: several customers took part",
    "too_old": "skipped: older than retention_days",
    "off": "skipped: memory is off, or was at the time",
    "opted_out": "skipped: the customer has opted out",
    "forgotten": "skipped: from before the customer was forgotten",
    "unlinked": "skipped: from before the channel was unlinked",
    "queued": "queued, to be extracted once the extractor works",
    "failed": "failed to be extracted; `regulars queue` says why",
    "invalid": "invalid",
}


@command
@reads_transcripts
async def ingest(
    transcripts: Transcripts,
    config: ConfigOption = DEFAULT_CONFIG,
    storage: StorageOption = DEFAULT_STORAGE,
    json: JsonOption = False,
) -> None:
    """Remember conversations. After an interruption, run it again to go on."""
    async with Memory.open(config, storage, worker=False) as memory:
        backfill = memory.backfill()
        await _queue(transcripts, backfill)
        try:
            with progress("Extracting", backfill.counts["queued"]) as advance:
                await backfill.finish(advance)
        except ExtractorUnavailableError as error:
            warn(f"error: {error}")
    counts = {outcome: backfill.counts[outcome] for outcome in EXPLANATIONS}
    counts["invalid"] += len(transcripts.bad)
    if json:
        print_json({_camel(outcome): number for outcome, number in counts.items()})
    else:
        lines = [f"{number:,} {EXPLANATIONS[outcome]}" for outcome, number in counts.items() if number]
        print("\n".join(lines) or "no conversations")
    if counts["invalid"] or counts["failed"] or counts["queued"]:
        raise typer.Exit(1)


async def _queue(transcripts: Transcripts, backfill: Backfill) -> None:
    entries = iter(transcripts)
    with progress("Reading") as advance:
        while chunk := list(islice(entries, CHUNK)):
            outcomes = await backfill.add([entry.conversation for entry in chunk])
            for entry, outcome in zip(chunk, outcomes, strict=True):
                if isinstance(outcome, InputError):
                    warn(f"{entry.place}: {outcome}")
                advance()


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)
