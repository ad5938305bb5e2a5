"""A Vapi call: the body of its `end-of-call-report` webhook, or the call as its API gives it."""

from typing import Any

import msgspec
from msgspec import Struct

from regulars.tool_results import reports_failure
from regulars.transcripts.drafts import Draft
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.times import read_time

_SIDES = {"bot": "agent", "assistant": "agent", "user": "customer"}
_NO_RESULT = "No result returned"
"""What Vapi puts in place of the answer that a tool's server did not give."""


class _Item(Struct, rename="camel"):
    role: str
    message: str | None = None
    time: float | None = None
    name: str | None = None
    result: Any = None
    error: Any = None


class _Artifact(Struct):
    messages: list[_Item] | None = None


class _Customer(Struct, rename="camel"):
    number: str | None = None
    sip_uri: str | None = None
    extension: str | None = None


class _Call(Struct, rename="camel"):
    """A report has a call's fields, and in `call` the call as it stood at the start."""

    id: str | None = None
    call: "_Call | None" = None
    customer: _Customer | None = None
    artifact: _Artifact | None = None
    messages: list[_Item] | None = None
    started_at: Any = None
    ended_at: Any = None
    ended_reason: str | None = None


def matches(record: dict[str, Any]) -> bool:
    body = _body(record)
    is_event = "type" in body and isinstance(body.get("call"), dict) and body is not record
    return is_event or body.get("type") == "end-of-call-report" or {"orgId", "id", "status"} <= body.keys()


def has_ended(record: dict[str, Any]) -> bool:
    body = _body(record)
    return body.get("type") == "end-of-call-report" or ("orgId" in body and body.get("status") == "ended")


def read(record: dict[str, Any], place: str, options: ReadOptions) -> Draft:
    draft = Draft(place, id_is_global=True)
    with draft.reading():
        report = msgspec.convert(_body(record), _Call)
        call = report.call or report
        draft.id = call.id
        draft.call_with(_number(report))
        draft.started = read_time(report.started_at or call.started_at, options, zone="UTC")
        draft.ended = read_time(report.ended_at or call.ended_at, options, zone="UTC")
        if report.ended_reason != "voicemail":
            for item in (report.artifact and report.artifact.messages) or report.messages or []:
                _add(item, draft, options)
    return draft


def number_of(record: dict[str, Any]) -> str | None:
    """Return the customer's number from any event of a call."""
    return _number(msgspec.convert(_body(record), _Call))


def _number(report: _Call) -> str | None:
    """Vapi's customer is the far end, whichever way the call went."""
    customer = report.customer or (report.call or report).customer or _Customer()
    return None if customer.extension else customer.number or customer.sip_uri


def _body(record: dict[str, Any]) -> dict[str, Any]:
    return body if isinstance(body := record.get("message"), dict) else record


def _add(item: _Item, draft: Draft, options: ReadOptions) -> None:
    at = None if draft.started and draft.ended else read_time(item.time or None, options)
    if item.role == "tool_call_result":
        has_failed = item.error or reports_failure(item.result) or str(item.result).startswith(_NO_RESULT)
        draft.add_tool_call(item.name, ok=not has_failed, at=at)
    else:
        draft.say(_SIDES.get(item.role, "ignore"), item.message or "", at)
