"""Each voice platform's side of its webhooks. Its own SDK checks what is sent and answered, where it can."""

import hmac
import json
import time
from datetime import UTC, datetime

import pytest

from tests.transcripts import calls
from tests.transcripts.calls import SHOP

SECRET = "a-secret-for-tests"


def sdk(module):
    return pytest.importorskip(module, reason="needs the ci group")


def digest(secret, text):
    return hmac.new(secret.encode(), text.encode(), "sha256").hexdigest()


class Retell:
    name, secret_env = "retell", "RETELL_API_KEY"

    def start(self, number):
        return {"event": "call_inbound", "call_inbound": {"from_number": number, "to_number": SHOP}}

    def variables(self, answer):
        return answer["call_inbound"]["dynamic_variables"]

    def end(self, id, number, lines, *, outbound=False, voicemail=False, ok=False, **changes):
        now = round(time.time() * 1000)
        payload = calls.retell({"successful": ok}, call_id=id, start_timestamp=now, end_timestamp=now)
        call = payload["call"]
        call["transcript_with_tool_calls"][2:3] = [{"role": "user", "content": t, "words": []} for t in lines]
        call |= {"direction": "outbound", "from_number": SHOP, "to_number": number} if outbound else {}
        call |= {} if outbound else {"from_number": number}
        call |= {"disconnection_reason": "voicemail_reached" if voicemail else "user_hangup"} | changes
        sdk("retell.types").PhoneCallResponse.model_validate(call)
        return payload

    def other_event(self):
        return calls.retell(call_status="ongoing") | {"event": "call_started"}

    def headers(self, body, secret=SECRET, age=0):
        signature = sdk("retell.lib.webhook_auth").symmetric["sign"]
        return {"X-Retell-Signature": signature(body, secret, round((time.time() - age) * 1000))}

    def accepts(self, body, headers):
        return sdk("retell.lib").verify(body, SECRET, headers.get("X-Retell-Signature", ""))


class Vapi:
    name, secret_env = "vapi", "VAPI_WEBHOOK_SECRET"

    def parse(self, shape, data):
        return sdk("vapi.core.pydantic_utilities").parse_obj_as(getattr(sdk("vapi.types"), shape), data)

    def start(self, number):
        call = calls.vapi()["message"]["call"] | {"customer": {"number": number}}
        message = {"type": "assistant-request", "call": call}
        self.parse("ServerMessageAssistantRequest", message)
        return {"message": message}

    def variables(self, answer):
        parsed = self.parse("ServerMessageResponseAssistantRequest", answer)
        assert parsed.assistant_id == "assistant-1"
        return parsed.assistant_overrides.variable_values

    def end(self, id, number, lines, *, outbound=False, voicemail=False, ok=False):
        now = datetime.now(UTC).isoformat()
        payload = calls.vapi({} if ok else {"error": "timed out"}, startedAt=now, endedAt=now)
        report, messages = payload["message"], payload["message"]["artifact"]["messages"]
        messages[2:3] = [messages[2] | {"message": line} for line in lines]
        report["call"] |= {"id": id, "customer": {"number": number}}
        report["call"] |= {"type": "outboundPhoneCall", "phoneNumber": None} if outbound else {}
        report |= {"endedReason": "voicemail"} if voicemail else {}
        self.parse("ServerMessageEndOfCallReport", report)
        return payload

    def other_event(self):
        return calls.vapi(type="status-update", status="in-progress")

    def headers(self, body, secret=SECRET, age=0):
        stamp = str(round((time.time() - age) * 1000))
        return {"X-Timestamp": stamp, "X-Signature": digest(secret, f"{stamp}.{body}")}

    accepts = None  # its SDK has no verifier


class ElevenLabs:
    name, secret_env = "elevenlabs", "ELEVENLABS_WEBHOOK_SECRET"

    def start(self, number):
        return {"caller_id": number, "called_number": SHOP, "agent_id": "a", "call_sid": "c"}

    def variables(self, answer):
        assert answer["type"] == "conversation_initiation_client_data"
        shape = sdk("elevenlabs.types").ConversationInitiationClientDataRequestInput
        return shape.model_validate(answer).dynamic_variables

    def end(self, id, number, lines, *, outbound=False, voicemail=False, ok=False):
        line = {"external_number": number, "direction": "outbound" if outbound else "inbound"}
        line |= {"call_result": "voicemail"} if voicemail else {}
        times = {"start_time_unix_secs": int(time.time()) + 1, "call_duration_secs": 0}
        payload = calls.elevenlabs({"is_error": not ok}, line, **times)
        data, turns = payload["data"], payload["data"]["transcript"]
        turns[1:2] = [turns[1] | {"message": text} for text in lines]
        data["conversation_id"] = id
        sdk("elevenlabs.types").GetConversationResponseModel.model_validate(data)
        return payload

    def other_event(self):
        return {
            "type": "post_call_audio",
            "data": {"agent_id": "a", "conversation_id": "1", "full_audio": ""},
        }

    def headers(self, body, secret=SECRET, age=0):
        if "caller_id" in json.loads(body):
            return {"Authorization": f"Bearer {secret}"}
        stamp = round(time.time() - age)
        return {"ElevenLabs-Signature": f"t={stamp},v0={digest(secret, f'{stamp}.{body}')}"}

    def accepts(self, body, headers):
        webhooks = sdk("elevenlabs").ElevenLabs(api_key="unused").webhooks
        try:
            return bool(webhooks.construct_event(body, headers.get("ElevenLabs-Signature", ""), SECRET))
        except sdk("elevenlabs.errors").BadRequestError:
            return False


VENDORS = {vendor.name: vendor for vendor in (Retell(), Vapi(), ElevenLabs())}
