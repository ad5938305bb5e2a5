import json

import pytest

from regulars.errors import InputError
from regulars.transcripts import read_call
from tests.transcripts.calls import CALLER, PAYLOADS, SHOP, elevenlabs, retell, vapi
from tests.transcripts.samples import EPOCHS, TALK, one, talk, tools

BODY = {"retell": "call", "vapi": "message", "elevenlabs": "data"}


@pytest.mark.parametrize("platform", PAYLOADS)
def test_a_call_has_its_caller_times_words_and_tool_calls(platform):
    call = read_call(platform, PAYLOADS[platform]())
    assert (call.id, call.channel, call.user, call.authenticated) == ("call-1", "voice", CALLER, False)
    assert (call.span, talk(call)) == ((EPOCHS[0], EPOCHS[2]), TALK)
    assert (call.messages[2].name, tools(call)) == ("refund", [("refund", True)])
    assert "Mallory" not in repr(call)
    assert call.international


@pytest.mark.parametrize("platform", PAYLOADS)
def test_a_file_of_webhooks_or_of_calls_reads_the_same(platform):
    payload = PAYLOADS[platform]()
    assert one(payload) == one([payload[BODY[platform]]]) == read_call(platform, payload)


def test_vapi_reads_a_call_from_its_api():
    report = vapi()["message"]
    call = report["call"] | {"status": "ended", "messages": report["artifact"]["messages"]}
    assert (one([call]).user, talk(one([call]))) == (CALLER, TALK)


def test_the_payloads_here_fit_the_vendors_own_types():
    reason = "needs the vendors' SDKs, from the ci group"
    pytest.importorskip("retell.types", reason=reason).PhoneCallResponse.model_validate(retell()["call"])
    types = pytest.importorskip("elevenlabs.types", reason=reason)
    types.GetConversationResponseModel.model_validate(elevenlabs()["data"])
    types = pytest.importorskip("vapi.types", reason=reason)
    parse = pytest.importorskip("vapi.core.pydantic_utilities").parse_obj_as  # it knows the JSON names
    parse(types.ServerMessageEndOfCallReport, vapi()["message"])


@pytest.mark.parametrize(
    ("platform", "result"),
    [
        ("retell", {"successful": False}),
        ("retell", {"successful": True, "content": '{"error": "declined"}'}),
        ("vapi", {"error": "declined"}),
        ("vapi", {"result": "No result returned for t1."}),
        ("vapi", {"result": '{"success": false}'}),
        ("elevenlabs", {"is_error": True}),
        ("elevenlabs", {"is_blocked": True}),
        ("elevenlabs", {"tool_has_been_called": False}),
    ],
)
def test_a_tool_that_failed_says_so(platform, result):
    assert tools(read_call(platform, PAYLOADS[platform](result))) == [("refund", False)]


@pytest.mark.parametrize(
    ("platform", "payload", "number"),
    [
        ("retell", retell(direction="outbound", from_number=SHOP, to_number=CALLER), CALLER),
        ("retell", retell(direction=None), None),
        ("vapi", vapi(phoneNumber={"number": SHOP}, customer={"number": CALLER}, call={"id": "c"}), CALLER),
        ("vapi", vapi(customer={"number": CALLER, "extension": "12"}), None),
        ("vapi", vapi(call={"id": "c", "type": "webCall"}), None),
        ("elevenlabs", elevenlabs(line={"direction": "outbound"}), CALLER),
    ],
)
def test_the_customer_is_the_far_end(platform, payload, number):
    assert read_call(platform, payload).user == number


def test_a_browsers_user_id_is_not_authenticated():
    call = read_call("elevenlabs", elevenlabs(phone_call=None))
    assert (call.channel, call.user, call.authenticated) == ("elevenlabs", "u-1", False)


@pytest.mark.parametrize(
    ("platform", "payload"),
    [
        ("retell", retell(disconnection_reason="voicemail_reached")),
        ("retell", retell(disconnection_reason="ivr_reached")),
        ("retell", retell(call_analysis={"in_voicemail": True}) | {"event": "call_analyzed"}),
        ("vapi", vapi(endedReason="voicemail")),
        ("elevenlabs", elevenlabs(line={"call_result": "voicemail"})),
        ("elevenlabs", elevenlabs({"tool_name": "voicemail_detection", "type": "system"})),
    ],
)
def test_voicemail_has_no_messages(platform, payload):
    call = read_call(platform, payload)
    assert (call.id, call.messages) == ("call-1", [])


@pytest.mark.parametrize(
    ("platform", "event"),
    [
        ("retell", retell() | {"event": "transcript_updated"}),
        ("vapi", vapi(type="status-update", status="ended")),
        ("elevenlabs", elevenlabs() | {"type": "post_call_audio"}),
    ],
)
def test_other_events_are_passed_over(platform, event):
    assert read_call(platform, event) is None
    assert talk(one(f"{json.dumps(event)}\n{json.dumps(PAYLOADS[platform]())}\n")) == TALK


def test_vapi_without_its_own_times_is_dated_by_its_messages():
    assert read_call("vapi", vapi(startedAt=None, endedAt=None)).span == (EPOCHS[0], EPOCHS[2])


def test_a_damaged_payload_names_the_field():
    with pytest.raises(InputError, match="from_number"):
        read_call("retell", retell(from_number=4155550123))
    with pytest.raises(InputError, match="JSON object"):
        read_call("vapi", [])
    payload = elevenlabs()
    payload["data"]["transcript"][0]["role"] = "narrator"
    with pytest.raises(InputError, match="whether the customer or the agent spoke"):
        read_call("elevenlabs", payload)
