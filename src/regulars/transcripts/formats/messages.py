"""An object with `messages`: our own JSON Lines, and OpenAI's chat format, which has the same shape."""

import difflib
from functools import lru_cache
from typing import Any

import msgspec

from regulars.conversation import Value
from regulars.errors import InputError
from regulars.transcripts.drafts import Draft
from regulars.transcripts.fields import (
    ANY_TIME,
    IDENTITY,
    MESSAGE,
    SPAN,
    VISIBILITY,
    as_flag,
    as_id,
    find,
    plain,
    text_of,
)
from regulars.transcripts.formats.tool_calls import ToolCalls, is_tool_item
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.private_notes import is_private
from regulars.transcripts.speakers import is_prompt, known_side, person
from regulars.transcripts.times import on_day, read_time

LISTS = ("messages", "transcript", "turns", "conversation")
_FIELDS = {
    **IDENTITY,
    **SPAN,
    "id": "id conversationid",
    "messages": " ".join(LISTS),
    "name": "customername",
    "parameters": "parameters params",
    "group": "group isgroup",
}
_PROPER_NAMES = {
    "channel": "channel",
    "user": "user",
    "contact": "contactId",
    "authenticated": "authenticated",
    "verified": "verified",
    "started": "startedAt",
    "ended": "endedAt",
    "name": "customerName",
    "parameters": "parameters",
    "group": "group",
}
_MESSAGE_FIELDS = {**MESSAGE, **VISIBILITY, "speaker": "userid customerid user speaker name", "day": "date"}
_OPENAI_KEYS = {
    "id", "type", "role", "name", "content", "status", "phase", "refusal", "annotations", "audio",
    "tool_calls", "tool_call_id", "function_call", "ok",
}  # fmt: skip


def read(record: dict[str, Any], place: str, options: ReadOptions) -> Draft:
    draft = Draft(place, id_is_global=True)
    with draft.reading():
        keys = _conversation_keys(tuple(record))
        values = {field: record[key] for field, key in keys.items()}
        if keys.get("user") == "user" and values["user"]:
            values.pop("phone", None)  # on a call, `user` is the customer's number and `phone` anybody's
        draft.id = as_id(values.get("id"), "id")
        draft.identify(values)
        draft.group = bool(as_flag(values.get("group"), "group"))
        draft.ended = read_time(values.get("ended"), options, zone="UTC")
        draft.customer_name = _typed(values.get("name"), str | None, "customerName")
        draft.parameters = _typed(
            values.get("parameters") or {}, dict[str, Value | list[Value]], "parameters"
        )
        calls = ToolCalls()
        for number, message in enumerate(_typed(values["messages"], list[dict[str, Any]], "messages"), 1):
            try:
                _add(message, calls, draft, options)
            except InputError as error:
                raise InputError(f"message {number}: {error}") from None
        if "started" in keys and not (plain(keys["started"]) in ANY_TIME.split() and draft.is_dated):
            draft.started = read_time(values["started"], options, zone="UTC")
    return draft


def is_chat_item(item: dict[str, Any]) -> bool:
    """Whether it is in OpenAI's own form, and so says nothing of which conversation it belongs to."""
    is_own_id = str(item.get("id", "msg")).startswith("msg")
    return is_tool_item(item) or ("role" in item and item.keys() <= _OPENAI_KEYS and is_own_id)


def _add(message: dict[str, Any], calls: ToolCalls, draft: Draft, options: ReadOptions) -> None:
    values = {field: message[key] for field, key in _message_keys(tuple(message)).items()}
    at = read_time(on_day(values.get("time"), values.get("day")), options, zone="UTC")
    for name, ok in calls.results_in(message):
        draft.add_tool_call(name, ok=ok, at=at)
    if is_tool_item(message) or is_private(values, message):
        return
    label = as_id(values.get("role"), "role")
    if label is None:
        raise InputError("it has no role, so the file does not say who spoke")
    side = "ignore" if is_prompt(label, options) else known_side(label, options)
    if side == "ignore":
        return
    if "text" not in values and message.keys().isdisjoint({"tool_calls", "function_call"}):
        raise InputError("it has no text")
    speaker = as_id(values.get("speaker"), "speaker")
    draft.say(
        side,
        text_of(values.get("text")) or _spoken(message.get("audio")),
        at,
        person(label) if speaker in (None, label) else speaker,
    )


def _spoken(audio: object) -> str:
    """Only an object holds a transcript. A string there is a recording's address or bytes."""
    return text_of(audio.get("transcript")) if isinstance(audio, dict) else ""


@lru_cache(maxsize=64)
def _conversation_keys(keys: tuple[str, ...]) -> dict[str, str]:
    """Other keys are labels of the file's own, unless one looks like a field that would then be missed."""
    found = find(keys, _FIELDS)
    missing = {plain(name): name for field, name in _PROPER_NAMES.items() if field not in found}
    for key in keys:
        is_known = key in found.values() or plain(key) == "groupid"  # a help desk's team
        if not is_known and (meant := difflib.get_close_matches(plain(key), missing, 1, 0.8)):
            raise InputError(f"{plain(key)} is not a field; if it means {missing[meant[0]]}, spell it so")
    return found


@lru_cache(maxsize=64)
def _message_keys(keys: tuple[str, ...]) -> dict[str, str]:
    return find(keys, _MESSAGE_FIELDS)


def _typed(value: object, kind: Any, field: str) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{field}: {error}") from None
