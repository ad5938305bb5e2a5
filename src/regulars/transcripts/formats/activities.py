"""Activities: Bot Framework `.transcript` files, and the rows of Copilot Studio's Dataverse table."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct, field

from regulars.errors import InputError
from regulars.transcripts.drafts import IDLE, Draft
from regulars.transcripts.fields import is_nobody, plain
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.speakers import UNKNOWN_SPEAKER, chosen_side, side_of
from regulars.transcripts.times import read_time

_COPILOT_SIDES = {"0": "agent", "1": "customer"}
_OTHER_SIDE = {"customer": "agent", "agent": "customer"}
_KINDS = ("message", "messageupdate", "messagedelete")
_CAMEL_CASE = {
    "from_property": "from",
    "channel_id": "channelId",
    "is_group": "isGroup",
    "aad_object_id": "aadObjectId",
    "conversation_type": "conversationType",
}
"""The Agents SDK for Python saves its transcripts under its own attributes' names."""

Record = tuple[str, dict[str, Any]]


class _Account(Struct, rename="camel"):
    id: str | None = None
    name: str | None = None
    role: str | int | None = None
    aad_object_id: str | None = None
    is_group: bool | None = None
    conversation_type: str | None = None


class _Activity(Struct, rename="camel"):
    id: str | int | None = None
    text: str | None = None
    timestamp: Any = None
    timestamp_ms: Any = None
    channel_id: str | None = None
    sender: _Account | None = field(default=None, name="from")
    recipient: _Account | None = None
    conversation: _Account | None = None


_Timed = tuple[str, _Activity, datetime | None]
"""A message's place, or the kind of a change to one, with the activity and its time."""


def is_activity(record: dict[str, Any]) -> bool:
    return "type" in record and any(
        isinstance(record.get(key), dict) for key in ("from", "from_property", "conversation")
    )


def is_dataverse_row(keys: Iterable[str]) -> bool:
    names = set(map(plain, keys))
    return "content" in names and not names.isdisjoint({"conversationtranscriptid", "conversationstarttime"})


def read(records: Iterable[Record], options: ReadOptions) -> Iterator[Draft]:
    """Activities, which may belong to several conversations."""
    threads: dict[str | None, list[Record]] = {}
    for place, record in records:
        conversation = record.get("conversation")
        id = conversation.get("id") if isinstance(conversation, dict) else None
        threads.setdefault(str(id) if isinstance(id, str | int) else None, []).append((place, record))
    for id, thread in threads.items():
        yield from _read_thread(Draft(thread[0][0], id), thread, options)


def read_dataverse(rows: Iterable[Record], options: ReadOptions) -> Iterator[Draft]:
    """A long conversation is cut into numbered rows that share a name, `CONVERSATION_BOT`."""
    threads: dict[str, tuple[Draft, list[tuple[int, list[Record]]]]] = {}
    for place, row in rows:
        cells = {plain(key): value for key, value in row.items()}
        name = str(cells.get("name") or cells.get("conversationtranscriptid") or "")
        draft, batches = threads.setdefault(name or place, (Draft(place, name.rsplit("_", 1)[0] or None), []))
        with draft.reading(place):
            content = _embedded(cells["content"], "content").get("activities")
            activities = msgspec.convert(content, list[dict[str, Any]])
            batch = _embedded(cells.get("metadata") or {}, "metadata").get("BatchId", 0)
            batches.append(
                (msgspec.convert(batch, int, strict=False), [(place, each) for each in activities])
            )
    for draft, batches in threads.values():
        batches.sort(key=lambda batch: batch[0])
        yield from _read_thread(draft, [record for _, batch in batches for record in batch], options)


def _embedded(cell: object, column: str) -> dict[str, Any]:
    try:
        return msgspec.convert(json.loads(cell) if isinstance(cell, str) else cell, dict[str, Any])
    except (ValueError, msgspec.ValidationError):
        raise InputError(
            f"its {column} is not a whole JSON object; a spreadsheet cuts long cells short"
        ) from None


def _read_thread(whole: Draft, records: list[Record], options: ReadOptions) -> Iterator[Draft]:
    """A channel may use one id for months, so a long silence starts a new conversation, as it does live."""
    spoken: list[_Timed] = []
    changes: list[_Timed] = []
    for place, record in records:
        with whole.reading(place):
            if (kind := plain(str(record.get("type")))) in _KINDS:
                activity = msgspec.convert(_in_camel_case(record), _Activity)
                at = read_time(activity.timestamp_ms or activity.timestamp, options, zone="UTC")
                if kind != "message":
                    changes.append((kind, activity, at))
                # One with neither end is a notice from the channel, which nobody said.
                elif activity.text and (activity.sender or activity.recipient):
                    spoken.append((place, activity, at))
    if whole.fault:
        yield whole
        return
    spoken = list(_edited(_in_order(spoken), _in_order(changes)))
    drafts: list[Draft] = []
    last: datetime | None = None
    seen = set()
    for place, activity, at in spoken:
        if activity.id and (activity.id, activity.text, at) in seen:
            continue
        seen.add((activity.id, activity.text, at))
        if not drafts or (at and last and at - last > IDLE):
            drafts.append(Draft(place, whole.id))
        last = at or last
        with drafts[-1].reading(place):
            _add(activity, at, drafts[-1], options)
    yield from drafts


def _in_camel_case(record: dict[str, Any], depth: int = 0) -> dict[str, Any]:
    return {
        _CAMEL_CASE.get(key, key): _in_camel_case(value, 1)
        if isinstance(value, dict) and not depth
        else value
        for key, value in record.items()
    }


def _in_order(activities: list[_Timed]) -> list[_Timed]:
    if not all(at for _, _, at in activities):
        return activities
    return sorted(activities, key=lambda each: each[2].timestamp() if each[2] else 0)


def _edited(spoken: list[_Timed], changes: list[_Timed]) -> Iterator[_Timed]:
    """The messages as they stand. Teams restores a deleted one with an update that has no text."""
    is_deleted = {change.id: kind == "messagedelete" for kind, change, _ in changes if change.id}
    texts = {
        change.id: change.text
        for kind, change, _ in changes
        if change.id and kind == "messageupdate" and change.text
    }
    for place, activity, at in spoken:
        if not is_deleted.get(activity.id or ""):
            yield (
                place,
                msgspec.structs.replace(activity, text=texts.get(activity.id or "", activity.text)),
                at,
            )


def _add(activity: _Activity, at: datetime | None, draft: Draft, options: ReadOptions) -> None:
    sender = activity.sender or _Account()
    side = _side(sender, options) or _OTHER_SIDE.get(_side(activity.recipient, options) or "")
    if side is None:
        raise InputError(f"{UNKNOWN_SPEAKER}, where LABEL is from.id or from.name")
    # Copilot Studio, which numbers its roles, gives the user and the bot one id, so that id is nobody's.
    user = sender.aad_object_id if str(sender.role) in _COPILOT_SIDES else sender.id
    draft.say(side, activity.text or "", at, user)
    draft.channel = draft.channel or activity.channel_id
    room = activity.conversation or _Account()
    draft.group |= bool(room.is_group) or room.conversation_type in ("groupChat", "channel")
    if side == "customer" and not is_nobody(user or ""):
        draft.user = draft.user or user


def _side(account: _Account | None, options: ReadOptions) -> str | None:
    if account is None:
        return None
    if account.role is not None:
        return _COPILOT_SIDES.get(str(account.role)) or side_of(str(account.role), options)
    return chosen_side(account.id or "", options) or chosen_side(account.name or "", options)
