"""A conversation as it arrives, and who it is with."""

import hashlib
import re
from datetime import UTC, datetime
from typing import Literal, Self

import msgspec
from msgspec import Struct

from regulars.errors import InputError, TooLargeError

Role = Literal["customer", "agent", "tool"]
Value = bool | int | float | str

VOICE = "voice"
MAX_MESSAGES = 5_000
MAX_BYTES = 1_000_000
MAX_ID_LENGTH = 1_000

_PLACEHOLDER = re.compile(
    r"""[<(\[{]? (?:
        null | nil | none | (?-i:nan|NaN) | undefined | unset | empty | missing | false | true | \#?n/a | \\n
        | not[ _-]?(?:set|available|provided|found) | object[ ]object | -1 | 0[0.-]*+ | visitor
        | (?:guest | anon(?:ymous)? | default | unauthenticated | unknown) (?:[ _-]?(?:user|customer))?
    ) [>)\]}]?
    | [\s_.-]*+ | \{\{.*\}\} | \$\{.*\} | \{[a-z_.]*\} | \[\]  # nothing, or an unfilled template
    """,
    re.VERBOSE | re.IGNORECASE,
)


class Identity(Struct, frozen=True, rename="camel", omit_defaults=True):
    """Who the application says the customer is. Nothing that a customer says ever sets this."""

    channel: str | None = None
    user: str | None = None
    authenticated: bool = False
    contact_id: str | None = None
    verified: bool | None = None
    international: bool = False
    """The number's source sends country codes, with or without a plus, so `region` does not apply."""

    def __post_init__(self) -> None:
        check_ids(channel=self.channel, user=self.user, contactId=self.contact_id)
        if not (isinstance(self.authenticated, bool) and isinstance(self.verified, bool | None)):
            raise InputError("authenticated and verified must be True or False")

    @classmethod
    def voice(
        cls,
        number: str | None,
        *,
        authenticated: bool = False,
        contact_id: str | None = None,
        verified: bool | None = None,
        international: bool = False,
    ) -> Self:
        """A call, by the number at the customer's end. `verified=False` marks a failed STIR/SHAKEN check."""
        return cls(VOICE, number, authenticated, contact_id, verified, international)

    @classmethod
    def chat(
        cls,
        user: str | None,
        *,
        authenticated: bool = False,
        contact_id: str | None = None,
        channel: str = "chat",
    ) -> Self:
        """A user of any other channel, who is recognised only when `authenticated`."""
        return cls(channel, user, authenticated, contact_id)

    @classmethod
    def contact(cls, contact_id: str) -> Self:
        """A customer by the business's own id for them, on all their linked channels."""
        return cls(authenticated=True, contact_id=contact_id)


class _NoText(str):
    """Tells a message without `text`, which only a tool call may be, from one whose text is empty."""


class Message(Struct, frozen=True, rename="camel", omit_defaults=True):
    """One turn of talk, or a tool call. `speaker` tells customers apart where there may be several.

    A tool call has a `name` and `ok`. Its text is dropped here, so it is never quoted or kept.
    """

    role: Role
    text: str = msgspec.field(default_factory=_NoText)
    at: datetime | None = None
    speaker: str | None = None
    name: str | None = None
    ok: bool | None = None

    def __post_init__(self) -> None:
        if self.role == "tool":
            if not (self.name and isinstance(self.ok, bool)):
                raise InputError("a tool message needs the tool's name, and ok as true or false")
            check_ids(name=self.name)
            msgspec.structs.force_setattr(self, "text", "")
        elif self.role not in ("customer", "agent"):
            raise InputError('a message has the role "customer", "agent" or "tool"')
        elif not isinstance(self.text, str) or isinstance(self.text, _NoText):
            raise InputError("a message needs a string as its `text`")
        elif type(self.text) is not str:  # frameworks have subclasses of their own, which cannot be stored
            msgspec.structs.force_setattr(self, "text", str.__str__(self.text))

    @classmethod
    def tool(cls, name: str, *, ok: bool, at: datetime | None = None) -> Self:
        """A call that the agent made to one of its tools, and whether it succeeded."""
        return cls("tool", at=at, name=name, ok=ok)

    def bare(self) -> "Message":
        """Return what is stored of it: not its time, nor who spoke."""
        if self.role == "tool":
            return Message("tool", name=self.name, ok=self.ok)
        return Message(self.role, self.text)


class Conversation(Struct, frozen=True, rename="camel", omit_defaults=True):
    """A finished conversation. `customer_name` and `parameters` are what the application already knows."""

    messages: list[Message]
    id: str | None = None
    channel: str | None = None
    user: str | None = None
    authenticated: bool = False
    contact_id: str | None = None
    verified: bool | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    customer_name: str | None = None
    parameters: dict[str, Value | list[Value]] = {}
    group: bool = False
    international: bool = False

    def __post_init__(self) -> None:
        check_ids(id=self.id, channel=self.channel, user=self.user, contactId=self.contact_id)
        if not all(isinstance(message, Message) for message in self.messages):
            raise InputError("messages must be Message objects; Conversation.from_dict reads the JSON form")
        check_size(len(self.messages), sum(size_of(message.text) for message in self.messages))
        if (span := self.span) and span[0] > span[1]:
            raise InputError("the conversation starts after it ends; check startedAt, endedAt and at")

    @classmethod
    def from_dict(cls, record: object) -> Self:
        """Read the camelCase JSON form, or raise `InputError` naming the field at fault."""
        try:
            return msgspec.convert(record, cls)
        except msgspec.ValidationError as error:
            raise InputError(str(error)) from None

    @property
    def identity(self) -> Identity:
        return Identity(
            self.channel, self.user, self.authenticated, self.contact_id, self.verified, self.international
        )

    @property
    def span(self) -> tuple[float, float] | None:
        """When it started and ended, in epoch seconds, or None if it is undated."""
        times = [_seconds(message.at) for message in self.messages if message.at]
        started = _seconds(self.started_at) if self.started_at else min(times, default=None)
        ended = _seconds(self.ended_at) if self.ended_at else max(times, default=None)
        known = [time for time in (started, ended) if time is not None]
        return (known[0], known[-1]) if known else None

    @property
    def has_known_start(self) -> bool:
        return bool(self.started_at) or any(message.at for message in self.messages)

    @property
    def utc_offset(self) -> int | None:
        """The offset that its times carry, in seconds. UTC counts as none, as systems write any time so."""
        times = [self.ended_at, self.started_at, *(message.at for message in reversed(self.messages))]
        return next(
            (int(offset.total_seconds()) for time in times if time and (offset := time.utcoffset())), None
        )

    @property
    def has_several_customers(self) -> bool:
        return self.group or len({m.speaker for m in self.messages if m.role == "customer" and m.speaker}) > 1

    @property
    def effective_id(self) -> str:
        """Its `id`, or else one that its content gives."""
        if self.id:
            return self.id
        talk = [(message.role, message.text) for message in self.messages if message.role != "tool"]
        content = msgspec.json.encode([self.span, talk, self.customer_name, self.parameters], order="sorted")
        return hashlib.blake2b(content, digest_size=8).hexdigest()


def is_placeholder(id: str | None) -> bool:
    """Whether an id only stands for a missing one, as `null`, `guest`, `0` and `{{user_id}}` do."""
    return id is None or _PLACEHOLDER.fullmatch(id.strip(" \t\r\n\xa0'\"")) is not None


def size_of(text: str) -> int:
    try:
        return len(text.encode())
    except UnicodeEncodeError:
        raise InputError("the text is not valid Unicode: it holds half of a surrogate pair") from None


def check_size(messages: int, text_bytes: int) -> None:
    if messages > MAX_MESSAGES:
        raise TooLargeError(f"a conversation has at most {MAX_MESSAGES:,} messages")
    if text_bytes > MAX_BYTES:
        raise TooLargeError(f"a conversation has at most {MAX_BYTES:,} bytes of text")


def check_ids(**ids: str | None) -> None:
    for field, value in ids.items():
        if value is None:
            continue
        if not isinstance(value, str):
            raise InputError(f"{field} must be a string, not {type(value).__name__}")
        if size_of(value) > MAX_ID_LENGTH:
            raise TooLargeError(f"{field} is at most {MAX_ID_LENGTH:,} bytes long")


def _seconds(time: datetime) -> float:
    """A time with no offset is UTC, so that memory does not depend on a machine's zone."""
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
