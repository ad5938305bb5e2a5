"""What an extractor is given and what it answers. Extractors propose; `check` decides."""

import datetime
from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct, field

from regulars.conversation import Message, Value
from regulars.errors import ExtractionError
from regulars.schema import Parameter

MAX_QUOTE = 160
MAX_REQUEST_TEXT = 120
MAX_PROMISE = 160
MAX_REFERENCE = 60
MAX_SUMMARY = 400


class EarlierRequest(Struct, frozen=True):
    """A request that is still open from before, which this conversation may continue."""

    id: str
    text: str
    reference: str | None = None
    promise: str | None = None


class Task(Struct, frozen=True):
    """One conversation to extract, with its secrets already removed."""

    messages: Sequence[Message]
    parameters: Sequence[Parameter] = ()
    earlier: Sequence[EarlierRequest] = ()
    date: datetime.date = field(default_factory=datetime.date.today)
    """The conversation's own local date, from which due dates are worked out."""


class Finding(Struct, frozen=True):
    """A value, and the words of one message that show it."""

    value: Value
    quote: str


class Request(Struct, frozen=True):
    """One thing that the customer came for, as it stands at the end of the conversation."""

    text: str
    quote: str
    open: bool
    promise: str | None = None
    """What the business last said would happen next, in its words."""
    due: datetime.date | None = None
    """The date that the promise names."""
    reference: str | None = None
    """The order, ticket or booking number that it concerns."""
    continues: str | None = None
    """The id of the earlier request that it is."""


class Extraction(Struct, frozen=True):
    """What one conversation says. Saying nothing is always allowed."""

    name: Finding | None = None
    requests: list[Request] = []
    notes: list[Finding] = []
    """Reference numbers and stated preferences, each a short phrase such as `order 7947525759`."""
    parameters: dict[str, list[Finding]] = {}
    """By variable, in the order said."""
    cleared: dict[str, Finding] = {}
    """By variable, a `replace` value that the customer took back. It clears that value and no other."""


class Extractor(Protocol):
    async def extract(self, tasks: Sequence[Task]) -> list[Extraction | ExtractionError]:
        """One answer for each task, without blocking the event loop.

        A task that fails gets its error in its place. When no task can be tried, this raises
        `ExtractorUnavailableError`.
        """
        ...

    async def warm(self) -> None:
        """Load whatever the first extraction would otherwise wait for."""
        ...

    async def advice(self) -> list[str]:
        """Sentences that tell a maker which parameters it will do badly on, and what would help."""
        ...

    async def close(self) -> None: ...
