"""The conversation of `samples`, as each hosted voice platform reports it."""

from tests.transcripts.samples import EPOCHS, TALK, TIMES

CALLER, SHOP = "+14155550123", "+14155550100"
HELLO, REQUEST, ANSWER = (text for _, text in TALK)


def retell(result=None, **changes):
    def utterance(role, content):
        return {"role": role, "content": content, "words": []}

    items = [
        utterance("agent", HELLO),
        {"role": "injected", "content": "The customer is called Mallory.", "time_sec": 1.0},
        utterance("user", REQUEST),
        {"role": "dtmf", "digit": "1"},
        {"role": "tool_call_invocation", "name": "refund", "tool_call_id": "t1", "arguments": "{}"},
        {"role": "tool_call_result", "tool_call_id": "t1", "content": "Mallory", **(result or {})},
        utterance("transfer_target", ANSWER),
        {"role": "tool_call_invocation", "name": "end_call", "tool_call_id": "t2", "arguments": "{}"},
        {"role": "tool_call_result", "tool_call_id": "t2", "content": ""},
    ]
    call = {"call_id": "call-1", "call_type": "phone_call", "call_status": "ended", "direction": "inbound"}
    call |= {"agent_id": "a", "agent_version": 1, "from_number": CALLER, "to_number": SHOP}
    call |= {"start_timestamp": EPOCHS[0] * 1000, "end_timestamp": EPOCHS[2] * 1000}
    return {"event": "call_ended", "call": call | {"transcript_with_tool_calls": items} | changes}


def vapi(result=None, **changes):
    def item(role, turn, **fields):
        time = EPOCHS[turn] * 1000
        return {"role": role, "time": time, "endTime": time, "secondsFromStart": 0, **fields}

    messages = [
        item("system", 0, message="The customer is called Mallory."),
        item("bot", 0, message=HELLO),
        item("user", 1, message=REQUEST),
        item("tool_calls", 1, message="", toolCalls=[{"id": "t1", "function": {"name": "refund"}}]),
        item("tool_call_result", 1, toolCallId="t1", name="refund", result="Mallory") | (result or {}),
        item("assistant", 2, message=ANSWER),
    ]
    call = {"id": "call-1", "orgId": "o", "type": "inboundPhoneCall", "customer": {"number": CALLER}}
    call |= {"status": "ringing", "createdAt": TIMES[0], "updatedAt": TIMES[0]}
    report = {"type": "end-of-call-report", "endedReason": "customer-ended-call", "analysis": {}}
    report |= {"call": call, "artifact": {"messages": messages}, "startedAt": TIMES[0], "endedAt": TIMES[2]}
    return {"message": report | changes}


def elevenlabs(result=None, line=None, **changes):
    def turn(role, message, **fields):
        return {"role": role, "message": message, "time_in_call_secs": 0, "tool_results": None, **fields}

    outcome = {"request_id": "t1", "tool_name": "refund", "type": "webhook", "result_value": "Mallory"}
    outcome |= {"is_error": False, "tool_has_been_called": True}
    language = outcome | {"tool_name": "language_detection", "type": "system"}
    transcript = [
        turn("agent", HELLO),
        turn("user", REQUEST),
        turn("agent", None, tool_results=[language, outcome | (result or {})]),
        turn("agent", ANSWER),
    ]
    phone = {"type": "twilio", "direction": "inbound", "agent_number": SHOP, "external_number": CALLER}
    phone |= {"phone_number_id": "p", "stream_sid": "s", "call_sid": "c", **(line or {})}
    metadata = {"start_time_unix_secs": EPOCHS[0], "call_duration_secs": 65, "phone_call": phone} | changes
    data = {"agent_id": "a", "conversation_id": "call-1", "status": "done", "user_id": "u-1"}
    data |= dict.fromkeys(("has_audio", "has_user_audio", "has_response_audio", "has_auxiliary_audio"), False)
    data |= {"transcript": transcript, "metadata": metadata}
    return {"type": "post_call_transcription", "event_timestamp": EPOCHS[2], "data": data}


PAYLOADS = {"retell": retell, "vapi": vapi, "elevenlabs": elevenlabs}
