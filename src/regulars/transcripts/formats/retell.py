"""A Retell call: the body of its `call_ended` or `call_analyzed` webhook, or the call as its API gives it."""

from typing import Any

import msgspec
from msgspec import Struct

from regulars.tool_results import reports_failure
from regulars.transcripts.drafts import Draft
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.times import read_time

# A transfer's target is the business's human agent. Injected context and keypad digits are nobody's words.
_SIDES = {"agent": "agent", "transfer_target": "agent", "user": "customer", "sms": "customer"}
_MACHINES = ("voicemail_reached", "ivr_reached")


class _Item(Struct):
    role: str
    content: str | None = None
    name: str | None = None
    tool_call_id: str | None = None
    successful: bool | None = None


class _Analysis(Struct):
    in_voicemail: bool | None = None


class _Call(Struct):
    call_id: str
    direction: str | None = None
    from_number: str | None = None
    to_number: str | None = None
    start_timestamp: float | None = None
    end_timestamp: float | None = None
    disconnection_reason: str | None = None
    call_analysis: _Analysis | None = None
    transcript_object: list[_Item] | None = None
    transcript_with_tool_calls: list[_Item] | None = None
    scrubbed_transcript_with_tool_calls: list[_Item] | None = None


def matches(record: dict[str, Any]) -> bool:
    call = record.get("call", record)
    return isinstance(call, dict) and "call_id" in call and not {"call_type", "call_status"}.isdisjoint(call)


def has_ended(record: dict[str, Any]) -> bool:
    if "event" in record:
        return record["event"] in ("call_ended", "call_analyzed")
    return record.get("call_status") not in ("registered", "ongoing")


def read(record: dict[str, Any], place: str, options: ReadOptions) -> Draft:
    draft = Draft(place, id_is_global=True)
    with draft.reading():
        call = msgspec.convert(record.get("call", record), _Call)
        draft.id = call.call_id
        draft.call_with({"inbound": call.from_number, "outbound": call.to_number}.get(call.direction or ""))
        draft.started = read_time(call.start_timestamp, options)
        draft.ended = read_time(call.end_timestamp, options)
        is_voicemail = call.call_analysis and call.call_analysis.in_voicemail
        if not (is_voicemail or call.disconnection_reason in _MACHINES):
            items = call.transcript_with_tool_calls or call.transcript_object
            _add(items or call.scrubbed_transcript_with_tool_calls or [], draft)
    return draft


def _add(items: list[_Item], draft: Draft) -> None:
    names = {item.tool_call_id: item.name for item in items if item.role == "tool_call_invocation"}
    for item in items:
        if item.role == "tool_call_result":
            ok = item.successful is not False and not reports_failure(item.content)
            draft.add_tool_call(names.get(item.tool_call_id), ok=ok)
        else:
            draft.say(_SIDES.get(item.role, "ignore"), item.content or "")
