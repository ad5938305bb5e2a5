"""What memory is made of: one visit for each conversation or correction, holding what still stands."""

import hashlib
import math
from collections.abc import Iterable
from datetime import date
from typing import Literal

import msgspec
from msgspec import Struct

from regulars.clock import DAY
from regulars.conversation import VOICE, Value
from regulars.extraction.contract import Extraction
from regulars.schema import NAME, Parameter, fold

Corrector = Literal["application", "human"]

NAME_SLOT = fold(NAME)

BY_CALLER_ID, SIGNED_IN, OWN_NAME = 1, 2, 3
"""The ranks of a fact. It replaces an older one only if its rank is as high."""


class Fact(Struct, frozen=True, array_like=True):
    value: Value
    quote: str = ""
    """Empty for a value that the application or a person supplied."""


class Snapshot(Struct, frozen=True, omit_defaults=True):
    """A request as it stood when it was continued, for when the visits that made it have expired."""

    text: str
    since: date
    reference: str | None = None
    promise: str | None = None
    due: date | None = None


class Mention(Struct, frozen=True, omit_defaults=True):
    """What one visit says of one request. A field that is empty or None leaves that part as it was."""

    id: str
    text: str = ""
    quote: str = ""
    open: bool | None = None
    reference: str | None = None
    promise: str | None = None
    due: date | None = None
    continues: str | None = None
    earlier: Snapshot | None = None
    unconfirmed: bool = False
    """A caller known by number alone spoke of a request that such a call may not change."""


class Strike(Struct, frozen=True, array_like=True):
    """Takes back one value of a variable, or all of them, from conversations that had already started."""

    slot: str
    value: Value | None = None


class Visit(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Variables are keyed by slot, their folded name. `revision` is the number of messages extracted."""

    conversation: str
    started: float
    ended: float
    expires: float
    revision: int = 0
    channel: str | None = None
    user: str | None = None
    authenticated: bool = False
    corrector: Corrector | None = None
    utc_offset: int | None = None
    """In seconds, if the conversation's times carried one."""
    language: str = "en"

    latest: dict[str, Fact] = {}
    entries: dict[str, list[Fact]] = {}
    cleared: dict[str, Value] = {}
    """Values that the customer took back."""
    notes: list[Fact] = []
    mentions: list[Mention] = []
    shown: list[str] = []
    """The ids of the earlier requests that the extractor was shown."""
    explains_name: bool = False
    """The customer said that they had changed their name, or gave a nickname."""

    takes_out: bool = False
    """It is a correction that removes words or values, which no restore of a backup may bring back."""
    strikes: list[Strike] = []
    removed: list[str] = []
    """The ids of the items and conversations that a correction takes out."""
    summaries: dict[str, str] = {}
    """By conversation, words to show in place of its summary. An empty text hides the line."""

    @property
    def by_caller_id(self) -> bool:
        """Whether nothing but the caller's number says whose it is."""
        return self.channel == VOICE and not self.authenticated

    @property
    def is_only_removals(self) -> bool:
        """Whether it holds no words or values of the customer's."""
        words = [mention.text or mention.quote or mention.earlier for mention in self.mentions]
        return not any(
            (self.latest, self.cleared, self.notes, *self.entries.values(), *words, *self.summaries.values())
        )

    def rank(self, slot: str, fact: Fact) -> int:
        if not fact.quote:
            return OWN_NAME if slot == NAME_SLOT else SIGNED_IN
        return BY_CALLER_ID if self.by_caller_id else SIGNED_IN


def expiry(ended: float, retention_days: float) -> float:
    return math.floor(ended + retention_days * DAY)


def facts_of(
    extraction: Extraction, parameters: Iterable[Parameter]
) -> tuple[dict[str, Fact], dict[str, list[Fact]]]:
    """Return an extraction's name and values, as a visit's `latest` and `entries`."""
    latest = {NAME_SLOT: Fact(extraction.name.value, extraction.name.quote)} if extraction.name else {}
    entries = {}
    for parameter in parameters:
        facts = [Fact(f.value, f.quote) for f in extraction.parameters.get(parameter.variable, ())]
        if facts and parameter.mode == "replace":
            latest[fold(parameter.name)] = facts[-1]
        elif facts:
            entries[fold(parameter.name)] = facts
    return latest, entries


def item_id(*parts: object) -> str:
    """Return an id that depends only on `parts`, so that an item has the same one after a replay."""
    return hashlib.blake2b(msgspec.json.encode(parts), digest_size=6).hexdigest()


def value_id(visit: Visit, slot: str, fact: Fact) -> str:
    return item_id("value", visit.conversation, slot, fact.value)


def note_id(note: Fact) -> str:
    return item_id("note", str(note.value).casefold())


def conversation_id(conversation: str) -> str:
    return item_id("conversation", conversation)
