"""`ingest`: remember conversations from files."""

from collections import Counter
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
from regulars.conversation import VOICE, Conversation
from regulars.errors import ExtractorUnavailableError, InputError
from regulars.memory import Backfill, Memory
from regulars.memory.customers.identity import channel_of

CHUNK = 100

EXPLANATIONS = {
    "remembered": "remembered",
    "duplicate": "already known",
    "unidentified": "skipped: nobody is identified",
    "group": "skipped: several customers took part",
    "too_old": "skipped: older than retention_days",
    "off": "skipped: memory is off, or was at the time",
    "opted_out": "skipped: the customer has opted out",
    "forgotten": "skipped: the customer or the conversation has been forgotten",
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
        remedies = await _queue(transcripts, backfill)
        try:
            # Asking loads the model, so that a download's bar comes before ours.
            for line in await memory.advice() if backfill.counts["queued"] else ():
                warn(f"advice: {line}")
            with progress("Extracting", backfill.counts["queued"]) as advance:
                await backfill.finish(advance)
        except ExtractorUnavailableError as error:
            warn(f"error: {error}")
    counts = {outcome: backfill.counts[outcome] for outcome in EXPLANATIONS}
    counts["invalid"] += len(transcripts.bad)
    if json:
        print_json({_camel(outcome): number for outcome, number in counts.items()})
    else:
        _print_report(counts, remedies)
    if counts["invalid"] or counts["failed"] or counts["queued"]:
        raise typer.Exit(1)


async def _queue(transcripts: Transcripts, backfill: Backfill) -> Counter[str]:
    """Queue them all. Returns remedies for those that identify nobody, with how many each covers."""
    remedies: Counter[str] = Counter()
    entries = iter(transcripts)
    with progress("Reading") as advance:
        while chunk := list(islice(entries, CHUNK)):
            outcomes = await backfill.add([entry.conversation for entry in chunk])
            for entry, outcome in zip(chunk, outcomes, strict=True):
                if isinstance(outcome, InputError):
                    warn(f"{entry.place}: {outcome}")
                elif outcome == "unidentified":
                    remedies[_remedy_for(entry.conversation)] += 1
                advance()
    return remedies


def _remedy_for(conversation: Conversation) -> str:
    is_call = channel_of(conversation.identity) == VOICE
    if not (conversation.user or conversation.contact_id):
        return "with no customer named; pass --phone, --user, --contact or --customers FILE"
    if is_call and conversation.user:
        return (
            "from a number that is withheld, invalid, unverified, shared or your own; "
            "see region and voice_requires_authentication in agent.toml, or pass --customers FILE"
        )
    if conversation.authenticated:
        return "from a user who is seen with several contact ids; give the right one in --customers FILE"
    calls = "" if conversation.channel or not conversation.user else ", or --channel voice if they are calls"
    return f"not known to be signed in; pass --authenticated if the users were{calls}"


def _print_report(counts: dict[str, int], remedies: Counter[str]) -> None:
    for outcome, number in counts.items():
        if number:
            print(f"{number:,} {EXPLANATIONS[outcome]}")
        for text, times in remedies.most_common() if outcome == "unidentified" else ():
            print(f"  {times:,} {text}")
    if not any(counts.values()):
        print("no conversations")


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)
