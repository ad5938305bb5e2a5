"""A row for each message: CSV, or JSON objects that are such rows."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any

from regulars.errors import InputError
from regulars.tool_results import reports_failure
from regulars.transcripts.drafts import Draft
from regulars.transcripts.fields import (
    IDENTITY,
    MESSAGE,
    VISIBILITY,
    as_flag,
    find,
    is_nobody,
    plain,
    text_of,
)
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.private_notes import is_private, is_visibility
from regulars.transcripts.sheets import value_of
from regulars.transcripts.speakers import is_prompt, known_side, person
from regulars.transcripts.times import looks_like_date, on_day, read_time

_CONVERSATION = (
    "conversationid conversation convid convoid callid chatid sessionid interactionid "
    "dialogueid dialogid transcriptid threadid ticketid"
)
_COLUMNS = {
    **MESSAGE,
    **IDENTITY,
    **VISIBILITY,
    "conversation": _CONVERSATION,
    "speaker": "speakerid senderid authorid speaker sender author name",
    "day": "date calldate chatdate conversationdate",
    "turn": "turn turnindex turnnumber index sequence",
    "id": "id",
    "tool": "toolname tool functionname name",
    "ok": "ok success successful",
}
_MAY_PART = {"id", "user", "phone", "contact"}
_MISFIT = "the row does not fit the headings; quote any text that holds the separator"
_HARMLESS = {"name", "type", "toolcalls", "toolcallid", "functioncall", "refusal", ""}

Record = tuple[str, dict[str, Any] | None]
"""A place and its cells by heading, or None for a row that does not fit the headings."""


def headings(options: ReadOptions) -> set[str]:
    """The names by which a row of headings is known."""
    return {*MESSAGE["text"].split(), *map(plain, filter(None, options.columns.values()))}


def is_row(record: dict[str, Any], options: ReadOptions) -> bool:
    names = set(map(plain, record))
    roles = {*MESSAGE["role"].split(), plain(options.columns.get("role") or "role")}
    return not (names.isdisjoint(roles) or names.isdisjoint(headings(options)))


def span_conversations(items: object) -> bool:
    """Whether what is listed as one conversation's messages are the rows of several."""
    if not (isinstance(items, list) and items and isinstance(items[0], dict)):
        return False
    key = _conversation_key(tuple(items[0]))
    return bool(key) and len({str(item.get(key)) for item in items if isinstance(item, dict)}) > 1


@lru_cache(maxsize=64)
def _conversation_key(keys: tuple[str, ...]) -> str | None:
    return next((key for key in keys if plain(key) == "conversationid"), None)


def read(rows: list[Record], options: ReadOptions) -> Iterator[Draft]:
    """The rows of one conversation need not be together or in order."""
    if not rows:
        return
    if not (fitting := [cells for _, cells in rows if cells]):
        yield Draft(rows[0][0]).spoil(_MISFIT)
        return
    columns = _choose_columns(fitting, options)
    is_told = not VISIBILITY.keys().isdisjoint(options.columns)
    threads: dict[str | None, tuple[Draft, list[tuple[str, dict[str, Any]]]]] = {}
    draft = None
    for place, cells in rows:
        values = {field: (cells or {}).get(name) for field, name in columns.items()}
        values["marks"] = {} if is_told else cells
        stray = Draft(place)
        with stray.reading():
            if cells is None:
                raise InputError(_MISFIT)
            id = _cell(values, "conversation")
            if id is None and "conversation" in columns:
                raise InputError("the row names no conversation")
            id = id and unicodedata.normalize("NFKC", id)
            draft, thread = threads.setdefault(id, (Draft(place, id), []))
            thread.append((place, values))
        # A row that cannot be placed most likely belongs with the one above, which is then not whole.
        if stray.fault and draft and not draft.fault:
            draft.fault = stray.fault
        elif stray.fault and not draft:
            yield stray
    for draft, thread in threads.values():
        _fill(draft, thread, options)
        if draft.messages or draft.fault:
            yield from [draft] if draft.id else draft.split_at_silences()


def _choose_columns(rows: list[dict[str, Any]], options: ReadOptions) -> dict[str, str]:
    names = list(dict.fromkeys(name for row in rows for name in row))
    chosen = find(names, {field: plain(name) for field, name in options.columns.items()})
    if absent := [field for field, name in options.columns.items() if name and field not in chosen]:
        raise InputError(f"no column has the name given with --column {absent[0]}=")
    usual = {field: spellings for field, spellings in _COLUMNS.items() if field not in options.columns}
    columns = find([name for name in names if name not in chosen.values()], usual) | chosen

    wanted = [field for field in ("role", "text") if field not in columns]
    others = [name for name in names if name not in columns.values() and plain(name) not in _HARMLESS]
    others = [name for name in others if not is_visibility(name)]
    if "conversation" not in columns and "conversation" not in options.columns:
        if _repeats(rows, columns.get("id")):
            columns["conversation"] = columns["id"]  # it repeats, so it is not the id of the message
        elif others or _repeats(rows, columns.get("turn")) or columns.keys() & _MAY_PART:
            wanted.append("conversation")
    if "time" not in columns and "time" not in options.columns and "day" in columns:
        columns["time"] = columns["day"]
    is_dated = _has_dates(rows[:20], [columns[field] for field in ("time", "day") if field in columns])
    if not is_dated and "time" not in options.columns and _has_dates(rows[:20], others):
        wanted.append("time")
    if wanted:
        hints = " ".join(f"--column {field}=NAME" for field in wanted)
        unsaid = ", so the file does not say who spoke" if "role" in wanted else ""
        raise InputError(
            f"no column has a usual name for {' or '.join(wanted)}{unsaid}; "
            f"pass {hints}, with NAME left out where there is no such column"
        )
    return columns


def _repeats(rows: list[dict[str, Any]], name: str | None) -> bool:
    return name is not None and len({str(row.get(name)) for row in rows}) < len(rows)


def _has_dates(rows: Iterable[dict[str, Any]], names: list[str]) -> bool:
    return any(looks_like_date(str(row.get(name))) for row in rows for name in names)


def _fill(draft: Draft, thread: list[tuple[str, dict[str, Any]]], options: ReadOptions) -> None:
    has_prompt = any(plain(str(values["role"])) == "assistant" for _, values in thread)
    said: dict[str, set[str]] = {field: set() for field in IDENTITY if field in thread[0][1]}
    if all(re.fullmatch(r"[0-9]{1,9}", str(values.get("turn"))) for _, values in thread):
        thread = sorted(thread, key=lambda row: int(row[1]["turn"]))
    for place, values in thread:
        with draft.reading(place):
            text, label = text_of(values["text"]), "" if values["role"] is None else str(values["role"])
            if is_private({field: _cell(values, field) for field in VISIBILITY}, values["marks"]):
                continue
            if plain(label) in ("tool", "function"):
                ok = as_flag(_cell(values, "ok"), "ok") is not False and not reports_failure(text)
                draft.add_tool_call(_cell(values, "tool"), ok=ok, at=_time(values, options))
            if not text.strip() or (has_prompt and is_prompt(label, options)):
                continue
            side = known_side(label, options)
            speaker = person(_cell(values, "speaker") or label)
            draft.say(side, text, _time(values, options), speaker)
            # On an agent's row, `user` or `phone` may be the agent's own.
            for field in said if side == "customer" else said.keys() & {"channel"}:
                said[field].update(filter(None, [_cell(values, field)]))
    with draft.reading():
        _identify(draft, said)
    draft.sort()


def _time(values: dict[str, Any], options: ReadOptions) -> datetime | None:
    clock = _cell(values, "time")
    if clock and re.fullmatch(r"\d{1,5}([.,]\d+)?", clock):
        raise InputError(
            "a time cannot be read; write a spreadsheet's day numbers as dates, "
            "or pass --column time= if these are seconds into the call"
        )
    return read_time(on_day(clock, _cell(values, "day")), options)


def _identify(draft: Draft, said: dict[str, set[str]]) -> None:
    for field in ("channel", "user", "phone", "contact"):
        values = said[field] = {value for value in said.get(field, ()) if not is_nobody(value)}
        if len(set(map(plain, values)) if field in ("channel", "phone") else values) > 1:
            raise InputError(f"its rows name more than one {field}; check --column conversation=NAME")
    draft.identify({field: min(values) for field, values in said.items() if values})
    if "authenticated" in said:  # one who signs in part way is signed in for the whole conversation
        draft.authenticated = any(as_flag(cell, "authenticated") for cell in sorted(said["authenticated"]))
    if said.get("verified"):
        draft.verified = all(as_flag(cell, "verified") for cell in sorted(said["verified"]))


def _cell(values: dict[str, Any], field: str) -> str | None:
    return None if values.get(field) is None else value_of(str(values[field]), field)
