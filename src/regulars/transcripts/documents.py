"""JSON, a value to a line or spread over many, and which reader each value goes to."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

from regulars.transcripts.drafts import TOO_DEEP, Draft
from regulars.transcripts.fields import plain
from regulars.transcripts.formats import (
    activities,
    amazon,
    chatwoot,
    intercom,
    messages,
    rows,
    speech,
    vcon,
    zendesk,
)
from regulars.transcripts.lines import Line, bounded
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.platforms import PLATFORMS

_START = re.compile(r"\s*(//|\{|\[\s*(\{|\[|\]|$))")
_NOT_SPACE = re.compile(r"\S")
_WRAPPERS = ("activities", "transcript", "value", "conversations", "data", "messages", "payload", "tickets")
_UNKNOWN = "the JSON is in no known format; a conversation is an object with a list of messages"

_Reader = Callable[[dict[str, Any], str, ReadOptions], Draft]
_PRODUCTS: list[tuple[Callable[[dict[str, Any]], bool], _Reader]] = [
    (zendesk.matches, zendesk.read),
    (intercom.matches, intercom.read),
    (speech.is_deepgram, speech.read_deepgram),
    (speech.is_assemblyai, speech.read_assemblyai),
]
_Value = tuple[str, object]
"""A place, and the JSON found there or a spoiled draft."""


def starts_json(line: str) -> bool:
    return bool(_START.match(line))


def is_json_lines(head: list[str]) -> bool:
    """Whether a line is a whole value that no comma or bracket follows, as none is inside a document.

    `head` is the first lines that are not blank, then "" if the file ends there. The first may be damaged.
    """
    return any(
        starts_json(line)
        and not following.lstrip().startswith((",", "]", "}"))
        and not isinstance(_parse_line(line, ""), Draft)
        for line, following in pairwise(head)
    )


def read_json_lines(lines: Iterable[Line], name: str, options: ReadOptions) -> Iterator[Draft]:
    texts = ((f"{name}:{number}", line) for number, line in lines if line.strip())
    return _read_values(((place, _parse_line(line, place)) for place, line in texts), options)


def read_document(lines: Iterable[Line], name: str, options: ReadOptions) -> Iterator[Draft]:
    return _read_values(_parse_document(bounded(lines), name), options)


def _parse_line(line: str, place: str) -> object:
    try:
        return json.loads(line.rstrip())
    except (ValueError, RecursionError) as error:
        return Draft(place).spoil(_describe(error))


def _parse_document(lines: Iterator[Line], name: str) -> Iterator[_Value]:
    """There may be several values, one after another, as from `cat *.json`."""
    first, text = next(lines)
    text += "".join(line for _, line in lines)
    decoder, end, counted, number = json.JSONDecoder(), 0, 0, first
    while start := _NOT_SPACE.search(text, end):
        number += text.count("\n", counted, counted := start.start())
        try:
            value, end = decoder.raw_decode(text, counted)
        except (ValueError, RecursionError) as error:
            number = first + error.lineno - 1 if isinstance(error, json.JSONDecodeError) else number
            place = f"{name}:{number}"
            yield place, Draft(place).spoil(_describe(error))
            return
        yield f"{name}:{number}", value


def _describe(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
    return TOO_DEEP if isinstance(error, RecursionError) else "not valid JSON: a number is too long"


def _read_values(values: Iterable[_Value], options: ReadOptions, depth: int = 0) -> Iterator[Draft]:
    """A whole conversation is yielded at once. Pieces wait for the end, where they are put together."""
    loose_activities: list[activities.Record] = []
    dataverse_rows: list[activities.Record] = []
    message_rows: list[rows.Record] = []
    chatwoot_messages: list[activities.Record] = []
    events: list[str] = []
    has_whole = False
    for place, value in values:
        record = value if isinstance(value, dict) else {}
        items = next((each for each in (value, *map(record.get, _WRAPPERS)) if isinstance(each, list)), None)
        if isinstance(value, Draft):
            yield value
        elif platform := next((each for each in PLATFORMS.values() if each.matches(record)), None):
            if platform.has_ended(record):  # a log of webhooks has the call's earlier events too
                yield platform.read(record, place, options)
        elif chatwoot.is_message(record):
            chatwoot_messages.append((place, record))
        elif chatwoot.is_conversation(record):
            yield Draft(place).spoil(chatwoot.ONLY_THE_LAST)
        elif reader := _reader_of_whole(record, options):
            has_whole = True
            yield reader(record, place, options)
        elif activities.is_activity(record):
            loose_activities.append((place, record))
        elif activities.is_dataverse_row(record):
            dataverse_rows.append((place, record))
        elif rows.is_row(record, options):
            message_rows.append((place, record))
        elif items is not None and depth < 2:
            yield from _read_list(items, place, options, depth + 1)
        elif depth and "type" in record:
            events.append(place)
        else:
            yield Draft(place).spoil(_UNKNOWN)
    if has_whole:  # among messages these are events or tools' calls, but among conversations damaged ones
        yield from (Draft(place).spoil(_UNKNOWN) for place in events)
    yield from activities.read(loose_activities, options)
    yield from activities.read_dataverse(dataverse_rows, options)
    yield from chatwoot.read(chatwoot_messages, options)
    yield from rows.read(message_rows, options)


def _reader_of_whole(record: dict[str, Any], options: ReadOptions) -> _Reader | None:
    keys = set(map(plain, record))
    if "messages" in keys:
        items = record.get("messages")
        return None if rows.span_conversations(items) or chatwoot.are_messages(items) else messages.read
    for matches, reader in _PRODUCTS:
        if matches(record):
            return reader
    if "vcon" in keys or {"parties", "dialog"} <= keys:
        return vcon.read
    if "Transcript" in record:
        return amazon.read
    return messages.read if any(_is_talk(record.get(key), options) for key in messages.LISTS) else None


def _is_talk(value: object, options: ReadOptions) -> bool:
    items = [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
    return any(rows.is_row(item, options) and not activities.is_activity(item) for item in items)


def _read_list(items: list[object], place: str, options: ReadOptions, depth: int) -> Iterator[Draft]:
    if items and all(isinstance(item, dict) and messages.is_chat_item(item) for item in items):
        yield messages.read({"messages": items}, place, options)
    else:
        yield from _read_values(((f"{place}#{n}", item) for n, item in enumerate(items, 1)), options, depth)
