"""A conversation while a reader puts it together."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from regulars.conversation import VOICE, Conversation, Message, Value
from regulars.errors import InputError
from regulars.transcripts.entries import BadRecord
from regulars.transcripts.fields import as_flag, as_id, is_nobody, plain

NOT_TEXT = "the text is not valid in its encoding; save the file as UTF-8, or pass --encoding, such as cp1252"
TOO_DEEP = "the JSON is nested hundreds of levels deep, which no transcript is"
IDLE = timedelta(minutes=30)
"""A silence that starts a new conversation, as it does live, where no id says otherwise."""


@dataclass
class Draft:
    """What a file says of one conversation. One fault spoils all of it, since a part could mislead."""

    place: str
    id: str | None = None
    id_is_global: bool = False
    messages: list[Message] = field(default_factory=list)
    channel: str | None = None
    user: str | None = None
    phone: str | None = None
    contact: str | None = None
    authenticated: bool | None = None
    verified: bool | None = None
    international: bool = False
    started: datetime | None = None
    ended: datetime | None = None
    customer_name: str | None = None
    parameters: dict[str, Value | list[Value]] = field(default_factory=dict)
    group: bool = False
    fault: BadRecord | None = None

    @contextmanager
    def reading(self, place: str | None = None) -> Iterator[None]:
        """Keep the first thing that goes wrong, and its place, in `fault`."""
        try:
            yield
        except (InputError, msgspec.ValidationError) as error:
            self.spoil(str(error), place)
        except UnicodeError:
            self.spoil(NOT_TEXT, place)
        except RecursionError:
            self.spoil(TOO_DEEP, place)

    def spoil(self, problem: str, place: str | None = None) -> "Draft":
        self.fault = self.fault or BadRecord(place or self.place, problem)
        return self

    def say(self, side: str, text: str, at: datetime | None = None, speaker: str | None = None) -> None:
        if side == "customer" and text.strip():
            self.messages.append(Message("customer", text, at, speaker))
        elif side == "agent" and text.strip():
            self.messages.append(Message("agent", text, at))

    def add_tool_call(self, name: str | None, *, ok: bool, at: datetime | None = None) -> None:
        """Hanging up is a tool on every voice platform, and says nothing of what was done."""
        if name and plain(name) != "endcall":
            self.messages.append(Message.tool(name, ok=ok, at=at))

    def call_with(self, number: str | None) -> None:
        """It is a call, from a source that gives numbers with their country code."""
        self.identify({"channel": VOICE, "phone": number, "international": True})

    def identify(self, values: Mapping[str, Any]) -> None:
        """Take the fields of `fields.IDENTITY`."""
        self.channel = as_id(values.get("channel"), "channel")
        for name in ("user", "phone", "contact"):
            id = as_id(values.get(name), name) or ""
            setattr(self, name, None if is_nobody(id) else id)
        self.authenticated = as_flag(values.get("authenticated"), "authenticated")
        self.verified = as_flag(values.get("verified"), "verified")
        self.international = bool(as_flag(values.get("international"), "international"))

    def identify_by_speaker(self, channel: str) -> None:
        """The customer is whoever wrote their first message, by a help desk's own id for them."""
        speakers = (message.speaker for message in self.messages if message.role == "customer")
        self.identify({"channel": channel, "user": next(filter(None, speakers), None)})

    def user_on(self, channel: str | None) -> str | None:
        return (self.phone or self.user) if plain(channel or "") == VOICE else (self.user or self.phone)

    @property
    def is_dated(self) -> bool:
        return bool(self.started or self.ended or any(message.at for message in self.messages))

    def split_at_silences(self) -> Iterator["Draft"]:
        """Old words that ran on into a new conversation would take its date, and outlive their retention."""
        start, last = 0, None
        for number, message in enumerate([] if self.fault else self.messages):
            if message.at and last and abs(message.at - last) > IDLE:
                yield replace(self, messages=self.messages[start:number])
                start = number
            last = message.at or last
        yield replace(self, messages=self.messages[start:])

    def sort(self) -> None:
        """Put the messages in order of time. A file that runs backwards has its ties backwards too."""
        times = [message.at for message in self.messages if message.at]
        if times and len(times) == len(self.messages):
            if times[0] > times[-1] and times == sorted(times, reverse=True):
                self.messages.reverse()
            self.messages.sort(key=lambda message: message.at or times[0])

    def conversation(self) -> Conversation:
        user = self.user_on(self.channel)
        # Encoding fails on a byte that was not text, in any field, before memory can meet it.
        msgspec.json.encode([self.messages, self.id, self.channel, user, self.contact])
        msgspec.json.encode([self.customer_name, self.parameters])
        return Conversation(
            self.messages,
            id=self.id if self.id_is_global or not self.id else f"{self.id}-{self._fingerprint()}",
            channel=self.channel,
            user=user,
            authenticated=bool(self.authenticated),
            contact_id=self.contact,
            verified=self.verified,
            international=self.international,
            started_at=self.started,
            ended_at=self.ended,
            customer_name=self.customer_name,
            parameters=self.parameters,
            group=self.group,
        )

    def _fingerprint(self) -> str:
        """Tells one file's conversation "1" from another's, whatever the files are called.

        A dated conversation is known by how it opens, so a later export with more of it keeps the id.
        """
        talk = [message for message in self.messages if message.role != "tool"]
        first = next((n for n, each in enumerate(talk) if each.role == "customer" and each.at), None)
        opening = talk if first is None else talk[: first + 1]
        content = [(each.role, plain(each.text), each.at and each.at.astimezone(UTC)) for each in opening]
        return hashlib.blake2b(msgspec.json.encode(content), digest_size=6).hexdigest()
