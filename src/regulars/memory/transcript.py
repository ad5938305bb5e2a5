"""A conversation's words, from its first message until it has been extracted."""

from typing import Literal

from msgspec import Struct

from regulars.conversation import Message
from regulars.extraction.contract import Extraction
from regulars.memory.documents import Stored, Transaction
from regulars.memory.identity import Who
from regulars.memory.records import Pending, shape_of
from regulars.memory.visits import expiry
from regulars.schema import Parameter

PAGE = 48
TAIL = 16
"""How many of the last messages stay in the transcript itself, for redaction to look back on."""

URGENT_BEFORE = -1e10


class Definition(Struct, frozen=True):
    """What the agent kept, and for how long, when it accepted a conversation."""

    parameters: tuple[Parameter, ...]
    retention_days: float


class Page(Stored):
    """Earlier messages of a long live conversation, set aside so that adding one stays cheap."""

    messages: list[Message]
    expires: float

    def expires_at(self) -> float:
        return self.expires


class Live(Struct, omit_defaults=True):
    """What a transcript needs only while its conversation goes on."""

    idle_seconds: float
    party: tuple[str | None, str | None] | None = None
    """The channel and contact keys of whoever was identified in it."""
    speaker: str | None = None
    size: int = 0
    group: bool = False
    muted: bool = False
    """It will not be remembered, so its words are not kept."""
    caught_up: bool = False


class Transcript(Stored):
    conversation: str
    definition: Definition
    started: float
    ended: float
    accepted: float
    state: Literal["live", "queued", "failed"]
    owner: Who | None = None
    messages: list[Message] = []
    pages: int = 0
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

    @property
    def revision(self) -> int:
        return self.pages * PAGE + len(self.messages)

    def expires_at(self) -> float:
        return expiry(self.ended, self.definition.retention_days)

    def due_at(self) -> float | None:
        """Ready work is due at a negative time, so that it sorts urgent first and then newest first."""
        if self.state == "failed" or (self.state == "live" and not self.urgent):
            return None
        return self.not_before or (URGENT_BEFORE if self.urgent else 0) - self.ended

    def make_ready(self) -> None:
        self.state, self.claim, self.claims, self.not_before, self.failures = "queued", None, 0, 0, 0


def page_keys(key: str, transcript: Transcript) -> list[str]:
    prefix, _, name = key.rpartition("/queue/")
    return [f"{prefix}/pages/{name}/{number}" for number in range(transcript.pages)]


def set_aside_pages(transaction: Transaction, key: str, transcript: Transcript) -> None:
    while len(transcript.messages) >= PAGE + TAIL:
        page, transcript.messages = transcript.messages[:PAGE], transcript.messages[PAGE:]
        transcript.pages += 1
        transaction.put(page_keys(key, transcript)[-1], Page(page, transcript.expires_at()))


async def all_messages(transaction: Transaction, key: str, transcript: Transcript) -> list[Message]:
    await transaction.load(*(keys := page_keys(key, transcript)))
    pages = [page for page_key in keys if (page := transaction.get(page_key, Page))]
    return [message for page in pages for message in page.messages] + transcript.messages


async def list_with_owner(
    transaction: Transaction, key: str, transcript: Transcript, *, listed: bool
) -> None:
    """Keep the owner's record in step, which is how recall, `export` and `forget` find a transcript."""
    if transcript.owner is None:
        return
    await transaction.load(home := transcript.owner.home)
    record = transaction.open(home, shape_of(home))
    if listed:
        record.pending[key] = Pending(transcript.ended, transcript.expires_at(), transcript.state == "failed")
    else:
        record.pending.pop(key, None)
    transaction.put(home, record)


def wipe(transaction: Transaction, key: str, transcript: Transcript) -> None:
    """Delete a transcript. One that is live stays as an empty shell, so the rest is not kept either."""
    for page_key in page_keys(key, transcript):
        transaction.put(page_key, None)
    if transcript.live:
        transcript.messages, transcript.pages, transcript.owner, transcript.urgent = [], 0, None, False
        transcript.conversation, transcript.live.muted = "", True
    transaction.put(key, transcript if transcript.live else None)


async def discard(transaction: Transaction, key: str, transcript: Transcript) -> None:
    await list_with_owner(transaction, key, transcript, listed=False)
    wipe(transaction, key, transcript)
