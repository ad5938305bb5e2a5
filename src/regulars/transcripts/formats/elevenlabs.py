"""An ElevenLabs conversation: the body of its `post_call_transcription` webhook, or as its API gives it."""

from typing import Annotated, Any

import msgspec
from msgspec import Struct

from regulars.tool_results import reports_failure
from regulars.transcripts.drafts import Draft
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.speakers import known_side
from regulars.transcripts.times import read_time


class _Result(Struct):
    tool_name: str | None = None
    type: str | None = None
    result_value: Any = None
    is_error: bool | None = None
    is_blocked: bool | None = None
    tool_has_been_called: bool | None = None

    @property
    def ok(self) -> bool:
        has_not_run = self.is_blocked or self.tool_has_been_called is False
        return not (has_not_run or self.is_error or reports_failure(self.result_value))


class _Turn(Struct):
    role: str
    message: str | None = None
    tool_results: list[_Result] | None = None
    source_medium: str | None = None
    contextual_update_info: Any = None


class _Line(Struct):
    """A phone call or a WhatsApp conversation. Either names the far end, whichever way it went."""

    external_number: str | None = None
    whatsapp_user_id: str | None = None
    call_result: str | None = None


class _Metadata(Struct):
    start_time_unix_secs: float
    call_duration_secs: Annotated[float, msgspec.Meta(ge=0)] = 0
    phone_call: _Line | None = None
    whatsapp: _Line | None = None


class _Conversation(Struct):
    conversation_id: str
    metadata: _Metadata
    user_id: str | None = None
    transcript: list[_Turn] | None = None


def matches(record: dict[str, Any]) -> bool:
    body = record.get("data", record)
    has_ids = isinstance(body, dict) and {"agent_id", "conversation_id"} <= body.keys()
    return has_ids and ("event_timestamp" in record or {"metadata", "status", "transcript"} <= body.keys())


def has_ended(record: dict[str, Any]) -> bool:
    if "type" in record:
        return bool(record["type"] == "post_call_transcription")
    return record.get("status") not in ("initiated", "in-progress")


def read(record: dict[str, Any], place: str, options: ReadOptions) -> Draft:
    draft = Draft(place, id_is_global=True)
    with draft.reading():
        conversation = msgspec.convert(record.get("data", record), _Conversation)
        metadata, turns = conversation.metadata, conversation.transcript or []
        draft.id = conversation.conversation_id
        _identify(conversation, draft)
        draft.started = read_time(metadata.start_time_unix_secs, options)
        draft.ended = read_time(metadata.start_time_unix_secs + metadata.call_duration_secs, options)
        if not _is_voicemail(metadata, turns):
            for turn in turns:
                _add(turn, draft, options)
    return draft


def _identify(conversation: _Conversation, draft: Draft) -> None:
    metadata = conversation.metadata
    if metadata.phone_call:
        draft.call_with(metadata.phone_call.external_number)
    elif metadata.whatsapp:
        draft.identify({"channel": "whatsapp", "user": metadata.whatsapp.whatsapp_user_id})
    else:  # a browser can send any user id, so it is not authenticated
        draft.identify({"channel": "elevenlabs", "user": conversation.user_id})


def _is_voicemail(metadata: _Metadata, turns: list[_Turn]) -> bool:
    line = metadata.phone_call or metadata.whatsapp or _Line()
    results = (result for turn in turns for result in turn.tool_results or ())
    return line.call_result == "voicemail" or any(each.tool_name == "voicemail_detection" for each in results)


def _add(turn: _Turn, draft: Draft, options: ReadOptions) -> None:
    for result in turn.tool_results or ():
        # The platform's own tools steer the call, and do nothing for the customer.
        if result.type not in ("system", "workflow") or not result.ok:
            draft.add_tool_call(result.tool_name, ok=result.ok)
    if turn.message and turn.source_medium != "dtmf" and not turn.contextual_update_info:
        draft.say(known_side(turn.role, options), turn.message)
