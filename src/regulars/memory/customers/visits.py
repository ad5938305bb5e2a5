"""What memory is made of: one visit for each conversation or correction, holding what still stands."""

import hashlib
import math
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from regulars.clock import DAY
from regulars.conversation import Value
from regulars.extraction.contract import Extraction, Finding, Task
from regulars.extraction.summary import customer_language, summarise
from regulars.extraction.topics import topic_of
from regulars.schema import NAME, fold

Corrector = Literal["application", "human"]

NAME_SLOT = fold(NAME)


class Fact(Struct, frozen=True, array_like=True):
    value: Value
    quote: str = ""
    """Empty for a value that the application or a person supplied."""


class Intent(Struct, frozen=True, array_like=True):
    id: str
    text: str
    quote: str
    topic: str


class Strike(Struct, frozen=True, array_like=True):
    """Takes back one value of a variable, or all of them, from conversations that had already started."""

    slot: str
    value: Value | None = None


class Visit(Struct, frozen=True, omit_defaults=True):
    """Variables are keyed by slot, their folded name. `revision` is the number of messages extracted."""

    conversation: str
    started: float
    ended: float
    expires: float
    revision: int = 0
    channel: str | None = None
    user: str | None = None
    corrector: Corrector | None = None
    latest: dict[str, Fact] = {}
    entries: dict[str, list[Fact]] = {}
    intents: list[Intent] = []
    summary: str = ""
    notes: list[Fact] = []
    topics: list[str] = []
    """Of every request, open or not. Each takes the place of an older intent on the same topic."""
    closed: list[str] = []
    strikes: list[Strike] = []


def expiry(ended: float, retention_days: float) -> float:
    return math.floor(ended + retention_days * DAY)


def intent_id(visit: Visit, topic: str) -> str:
    return hashlib.blake2b(f"{visit.conversation}\0{topic}".encode(), digest_size=6).hexdigest()


def filled(visit: Visit, extraction: Extraction, task: Task) -> Visit:
    """`visit` with what was extracted from its conversation."""
    latest = {NAME_SLOT: _fact(extraction.name)} if extraction.name else {}
    entries = {}
    for parameter in task.parameters:
        facts = [_fact(finding) for finding in extraction.parameters.get(parameter.variable, ())]
        if facts and parameter.mode == "replace":
            latest[fold(parameter.name)] = facts[-1]
        elif facts:
            entries[fold(parameter.name)] = facts
    # A request with no topic is told apart by its text.
    requests = {topic_of(r.text) or r.text: r for r in extraction.requests if r.open}
    return replace(
        visit,
        latest=latest,
        entries=entries,
        intents=[
            Intent(intent_id(visit, key), r.text, r.quote, topic_of(r.text)) for key, r in requests.items()
        ],
        summary=summarise(extraction.requests, customer_language(task.messages)),
        notes=[_fact(note) for note in extraction.notes],
        topics=sorted({topic_of(request.text) for request in extraction.requests} - {""}),
        closed=sorted({request.continues for request in extraction.requests if request.continues}),
    )


def _fact(finding: Finding) -> Fact:
    return Fact(finding.value, finding.quote)
