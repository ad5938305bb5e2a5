"""A conversation's words, from its first message until it has been extracted."""

import secrets
from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct

from regulars.clock import MINUTE
from regulars.conversation import Message
from regulars.extraction.contract import Extraction
from regulars.extraction.redaction_state import RedactionState
from regulars.memory.customers.identity import Who
from regulars.memory.customers.records import Pending, Record, shape_of
from regulars.memory.customers.visits import Visit, expiry
from regulars.memory.documents import Stored, Transaction
from regulars.memory.keyspace import Keyspace
from regulars.memory.recall.context import Basis
from regulars.schema import Parameter

PAGE = 48
"""How many messages of a long live conversation are set aside at a time."""

URGENT_BEFORE = -1e10
"""Urgent work is due before this, and so ahead of all other work."""


class Definition(Struct, frozen=True):
    """What the agent kept, and for how long, when it accepted a conversation."""

    parameters: tuple[Parameter, ...]
    retention_days: float


class Page(Stored):
    """Earlier messages of a long live conversation, set aside so that adding one stays cheap.

    Where it cannot be written together with its transcript, `check_at` is when to see that it belongs.
    """

    messages: list[Message]
    expires: float
    transcript: str
    check_at: float | None

    def expires_at(self) -> float:
        return self.expires

    def due_at(self) -> float | None:
        return self.check_at


class Party(Struct, frozen=True, array_like=True):
    """Who is in a live conversation, by the keys of their records."""

    channel_key: str | None
    contact_key: str | None
    stated: bool
    """Whether the application gave the contact id, which otherwise comes from a link."""
    basis: Basis


class Live(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """What a transcript needs only while its conversation goes on."""

    idle_seconds: float
    party: Party | None = None
    speaker: str | None = None
    size: int = 0
    group: bool = False
    muted: bool = False
    """It will not be remembered, so its words are not kept."""
    skipped_as: str = "unidentified"
    """The outcome that it is counted under, if it ends without being queued."""
    has_messages: bool = False
    signed_out: bool = False
    """Its customer has signed out, so what is said now is not theirs."""
    saved: dict[str, int] = {}
    """How many messages each of the last few sidecars has stored, so that none is stored twice."""
    caught_up: bool = False
    redaction: RedactionState = RedactionState()


class Transcript(Stored):
    conversation: str
    definition: Definition
    started: float
    ended: float
    accepted: float
    state: Literal["live", "queued", "failed"]
    owner: Who | None = None
    messages: list[Message] = []
    pages: list[str] = []
    known: Extraction | None = None
    live: Live | None = None
    batch: str | None = None
    urgent: bool = False
    """Its customer is back, or may be at any moment. A live one is then extracted as far as it goes."""
    claim: str | None = None
    claims: int = 0
    not_before: float = 0
    failures: int = 0
    error: str | None = None
    failed_at: float | None = None
    """When it was counted as failed, which is taken back if it is tried again."""
    utc_offset: int | None = None
    resumes: float | None = None
    """When the talk began that it carries on, after a pause in which that went idle."""

    @classmethod
    def upgrade(cls, fields: dict[str, Any]) -> None:
        fields["live"]["redaction"] = {"banking": fields["live"].pop("banking")}

    @property
    def revision(self) -> int:
        return len(self.pages) * PAGE + len(self.messages)

    @property
    def order(self) -> tuple[float, str, int]:
        return self.ended, self.conversation, self.revision

    def expires_at(self) -> float:
        return expiry(self.ended, self.definition.retention_days)

    def due_at(self) -> float | None:
        """Ready work is due at a negative time, so that it sorts urgent first and then newest first."""
        if self.state == "failed" or (self.state == "live" and not self.urgent):
            return None
        return self.not_before or (URGENT_BEFORE if self.urgent else 0) - self.ended

    def make_ready(self) -> None:
        self.state, self.claim, self.claims, self.not_before, self.failures = "queued", None, 0, 0, 0
        self.error = None


def set_aside_pages(space: Keyspace, transaction: Transaction, key: str, transcript: Transcript) -> None:
    check_at = None if space.storage.atomic else space.storage.clock() + MINUTE
    while len(transcript.messages) > PAGE:
        page, transcript.messages = transcript.messages[:PAGE], transcript.messages[PAGE:]
        transcript.pages.append(space.pages + secrets.token_hex(12))
        transaction.put(transcript.pages[-1], Page(page, transcript.expires_at(), key, check_at))


async def check_page(transaction: Transaction, key: str) -> None:
    """Delete a page whose transcript was changed or erased before it could list it."""
    if page := await transaction.fetch(key, Page):
        transcript = await transaction.fetch(page.transcript, Transcript)
        page.check_at = None
        transaction.put(key, page if transcript and key in transcript.pages else None)


async def all_messages(transaction: Transaction, transcript: Transcript) -> list[Message]:
    await transaction.load(*transcript.pages)
    pages = [page for key in transcript.pages if (page := transaction.get(key, Page))]
    return [message for page in pages for message in page.messages] + transcript.messages


async def list_pending(
    transaction: Transaction, key: str, transcript: Transcript, so_far: Visit | None = None
) -> None:
    """List it in its owner's record, which is how recall, `export` and `forget` find a transcript."""
    if owner := transcript.owner:
        record = await _owners_record(transaction, owner)
        so_far = so_far or (record.pending[key].so_far if key in record.pending else None)
        times = transcript.started, transcript.ended, transcript.expires_at()
        record.pending[key] = Pending(*times, owner.part, transcript.state == "failed", so_far)


async def unlist_pending(transaction: Transaction, key: str, transcript: Transcript) -> None:
    if transcript.owner:
        (await _owners_record(transaction, transcript.owner)).pending.pop(key, None)


async def _owners_record(transaction: Transaction, owner: Who) -> Record:
    await transaction.load(owner.home)
    record = transaction.open(owner.home, shape_of(owner.home))
    transaction.put(owner.home, record)
    return record


async def discard(
    transaction: Transaction, key: str, transcript: Transcript, why: str = "unidentified"
) -> None:
    await unlist_pending(transaction, key, transcript)
    _wipe(transaction, key, transcript, why)


async def wipe_all(transaction: Transaction, keys: Iterable[str], why: str) -> None:
    """Delete transcripts whose record is about to stop listing them."""
    for key in keys:
        if transcript := await transaction.fetch(key, Transcript):
            _wipe(transaction, key, transcript, why)


def _wipe(transaction: Transaction, key: str, transcript: Transcript, why: str) -> None:
    """One that is live stays as an empty shell, so that the rest of it is not kept either."""
    for page_key in transcript.pages:
        transaction.put(page_key, None)
    if transcript.live:
        transcript.live.skipped_as = transcript.live.skipped_as if transcript.live.muted else why
        transcript.messages, transcript.pages, transcript.owner, transcript.urgent = [], [], None, False
        transcript.conversation, transcript.live.muted = "", True
    transaction.put(key, transcript if transcript.live else None)
