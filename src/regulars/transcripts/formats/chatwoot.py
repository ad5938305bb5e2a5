"""Chatwoot's messages, as its API lists them or its `message_created` webhook posts them."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from regulars.errors import InputError
from regulars.transcripts.drafts import Draft
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.times import read_time

# An activity is a notice, such as "resolved by Sam", and a template is one of the inbox's stock forms.
_SIDES = {"0": "customer", "incoming": "customer", "1": "agent", "outgoing": "agent"}
_SIDES |= dict.fromkeys(("2", "activity", "3", "template"), "ignore")
ONLY_THE_LAST = "Chatwoot lists only the last message with a conversation; export the conversation's messages"


class _Id(Struct):
    id: int | str | None = None


class _Message(Struct):
    message_type: int | str
    private: bool
    id: int | str | None = None
    content: str | None = None
    content_attributes: dict[str, Any] | None = None
    status: str | None = None
    created_at: Any = None
    sender: _Id | None = None


def is_message(record: dict[str, Any]) -> bool:
    has_inbox = not {"inbox_id", "inbox"}.isdisjoint(record)
    return has_inbox and {"message_type", "private"} <= record.keys()


def are_messages(items: object) -> bool:
    return isinstance(items, list) and any(isinstance(item, dict) and is_message(item) for item in items[:1])


def is_conversation(record: dict[str, Any]) -> bool:
    """Whether it is a conversation as the API or a webhook gives it, and not with its messages added."""
    messages = record.get("messages")
    return {"inbox_id", "meta"} <= record.keys() and isinstance(messages, list) and len(messages) < 2


def read(records: Iterable[tuple[str, dict[str, Any]]], options: ReadOptions) -> Iterator[Draft]:
    """Messages, which may belong to several conversations. A later copy of one is an edit."""
    threads: dict[str, tuple[Draft, dict[object, tuple[str, _Message]]]] = {}
    for place, record in records:
        outer = record.get("conversation")
        id = record.get("conversation_id") or (outer.get("id") if isinstance(outer, dict) else None)
        draft, messages = threads.setdefault(str(id), (Draft(place, str(id)), {}))
        with draft.reading(place):
            if id is None:
                raise InputError("the message names no conversation")
            message = msgspec.convert(record, _Message)
            messages[message.id or object()] = place, message
    for draft, messages in threads.values():
        for place, message in messages.values():
            with draft.reading(place):
                _add(message, draft, options)
        draft.sort()
        draft.identify_by_speaker("chatwoot")
        yield draft


def _add(message: _Message, draft: Draft, options: ReadOptions) -> None:
    is_deleted = (message.content_attributes or {}).get("deleted")
    if not (message.private or is_deleted or message.status == "failed"):
        at, sender = read_time(message.created_at, options, zone="UTC"), (message.sender or _Id()).id
        if not (side := _SIDES.get(str(message.message_type))):
            raise InputError("its message_type is none of Chatwoot's, so the file does not say who spoke")
        draft.say(side, message.content or "", at, None if sender is None else str(sender))
