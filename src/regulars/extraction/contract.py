"""What an extractor is given and what it answers. Extractors propose; `check` decides."""

from collections.abc import Sequence
from typing import Literal, Protocol

from msgspec import Struct

from regulars.conversation import Message, Value
from regulars.errors import ExtractionError
from regulars.schema import Parameter

MAX_QUOTE = 160
MAX_SUMMARY = 400

Outcome = Literal["done", "withdrawn", "failed", "promised", "cut_off"]


class OpenIntent(Struct, frozen=True):
    """A request that an earlier conversation left open, which this one may close."""

    id: str
    text: str
    topic: str


class Task(Struct, frozen=True):
    """One conversation to extract, with its secrets already removed."""

    messages: Sequence[Message]
    parameters: Sequence[Parameter] = ()
    open_intents: Sequence[OpenIntent] = ()


class Finding(Struct, frozen=True):
    """A value, and the words of one message that show it."""

    value: Value
    quote: str


class Request(Struct, frozen=True):
    """Something that the customer asked for, followed to its outcome.

    `topic` is a short signature that `topics.same_request` compares without any model. Memory keeps it
    to tell when another conversation asks for the same thing again, or settles it.
    """

    text: str
    quote: str
    outcome: Outcome
    topic: str = ""

    @property
    def is_open(self) -> bool:
        return self.outcome not in ("done", "withdrawn")


class Extraction(Struct, frozen=True):
    """What one conversation says. Saying nothing is always allowed."""

    name: Finding | None = None
    requests: list[Request] = []
    closes: list[str] = []
    """Ids of the task's open intents that this conversation settled."""
    summary: str = ""
    notes: list[Finding] = []
    """Reference numbers and stated preferences, each a short phrase such as `order 7947525759`."""
    parameters: dict[str, list[Finding]] = {}
    """By variable, in the order said."""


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
