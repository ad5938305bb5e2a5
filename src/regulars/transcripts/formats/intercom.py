"""An Intercom conversation, as its API retrieves it."""

from typing import Any

import msgspec
from msgspec import Struct

from regulars.errors import InputError
from regulars.transcripts.drafts import Draft
from regulars.transcripts.markup import text_of_html
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.times import read_time

_SIDES = dict.fromkeys(("user", "lead", "contact"), "customer") | dict.fromkeys(
    ("admin", "bot", "team"), "agent"
)
# Intercom keeps adding kinds of part. Notes and summaries are private, so only known replies are read.
_REPLIES = {
    "comment",
    "open",
    "close",
    "quick_reply",
    "assignment",
    "assign_and_reopen",
    "assign_and_unsnooze",
}


class _Author(Struct):
    type: str = ""
    id: int | str | None = None


class _Action(Struct):
    name: str | None = None
    result: str | None = None


class _Details(Struct):
    action: _Action | None = None


class _Part(Struct):
    part_type: str = "comment"
    author: _Author | None = None
    body: str | None = None
    created_at: Any = None
    redacted: bool | None = None
    event_details: Any = None


class _Parts(Struct):
    conversation_parts: list[_Part] = []
    total_count: int = 0


class _Conversation(Struct):
    id: int | str
    created_at: Any = None
    source: _Part | None = None
    conversation_parts: _Parts | None = None


def matches(record: dict[str, Any]) -> bool:
    return record.get("type") == "conversation" and isinstance(record.get("source"), dict)


def read(record: dict[str, Any], place: str, options: ReadOptions) -> Draft:
    draft = Draft(place)
    with draft.reading():
        conversation = msgspec.convert(record, _Conversation)
        draft.id, parts = str(conversation.id), conversation.conversation_parts
        if parts is None:
            raise InputError("it has only its first message, as in Intercom's lists; retrieve it by its id")
        if parts.total_count > len(parts.conversation_parts):
            raise InputError("some of its parts are missing; Intercom returns at most 500")
        if conversation.source:
            _add(
                msgspec.structs.replace(conversation.source, created_at=conversation.created_at),
                draft,
                options,
            )
        for part in parts.conversation_parts:
            _add(part, draft, options)
        draft.identify_by_speaker("intercom")
    return draft


def _add(part: _Part, draft: Draft, options: ReadOptions) -> None:
    at, author = read_time(part.created_at, options, zone="UTC"), part.author or _Author()
    if part.part_type == "custom_action_finished":
        action = msgspec.convert(part.event_details or {}, _Details).action or _Action()
        draft.add_tool_call(action.name, ok=action.result == "success", at=at)
    elif part.body and not part.redacted and part.part_type in _REPLIES:
        if author.type not in _SIDES:
            raise InputError("a part's author is of no known type, so the file does not say who spoke")
        draft.say(_SIDES[author.type], text_of_html(part.body), at, str(author.id))
