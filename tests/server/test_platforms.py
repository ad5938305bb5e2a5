"""The voice platforms' webhooks, over HTTP."""

import asyncio
import json
from dataclasses import dataclass

import httpx
import pytest
from msgspec.structs import replace

from regulars.config import parse_toml, to_toml
from regulars.errors import ConfigError, StorageError
from regulars.schema import Platforms, PlatformSettings, VapiSettings
from regulars.server.platforms import webhooks
from tests.scripted import AGENT, stored
from tests.server.harness import BANK, CALLER, CREATE, SHOP, hosting, problem, say
from tests.server.loopback import listening
from tests.server.vendors import SECRET, VENDORS

NUMBER = CALLER["user"]
SIGNED_IN = {"channel": "chat", "user": "u-1", "authenticated": True, "contactId": "C-7"}
ON_ALL = replace(
    AGENT,
    platforms=Platforms(PlatformSettings(), VapiSettings(assistant_id="assistant-1"), PlatformSettings()),
)
EMPTY = {
    "customerName": "unknown",
    "pastOpenIntentList": "none",
    "pastConversationSummary": "none",
    "Tier": "unknown",
    "Action": "none",
    "Fraud": "unknown",
    "Lines": "unknown",
    "regularsInstructions": "Greet unknown (tier unknown). Open: none",
}


def only(*names):
    return pytest.mark.parametrize("vendor", names, indirect=True)


@dataclass
class Line:
    """A platform, connected to the service."""

    vendor: object
    client: httpx.AsyncClient
    path: str

    async def post(self, payload, headers=None, **options):
        body = json.dumps(payload, ensure_ascii=False, indent=1)
        headers = self.vendor.headers(body) if headers is None else headers
        return await self.client.post(self.path, content=body, headers=headers, **options)

    async def ring(self, number=NUMBER):
        response = await self.post(self.vendor.start(number))
        assert response.status_code == 200, response.text
        return self.vendor.variables(response.json())

    async def hang_up(self, id, *lines, number=NUMBER, **options):
        response = await self.post(self.vendor.end(id, number, lines, **options))
        assert response.status_code == 200, response.text
        return response.json()["outcome"]


@pytest.fixture(params=VENDORS)
def vendor(request, monkeypatch):
    monkeypatch.setenv(VENDORS[request.param].secret_env, SECRET)
    return VENDORS[request.param]


@pytest.fixture
async def host(storage):
    async with hosting(storage, (ON_ALL, BANK)) as host:
        yield host


@pytest.fixture
async def line(host, vendor):
    async with listening(host.app) as url, httpx.AsyncClient(base_url=url, trust_env=False) as client:
        yield Line(vendor, client, f"{SHOP}/platforms/{vendor.name}")


async def test_the_second_call_has_the_first_one_s_open_request(line, host):
    assert await line.ring() == EMPTY | {"regularsStatus": "new"}
    said = ("name: Zoë Okafor", "Tier: gold", "promised: refund for the blender")
    assert await line.hang_up("call-1", *said) == "queued"

    variables = await line.ring()  # straight back
    assert variables["regularsStatus"] == "known"
    assert (variables["customerName"], variables["Tier"]) == ('"Zoë Okafor"', '"gold"')
    assert variables["pastOpenIntentList"].startswith('"refund for the blender"')
    assert 'Open: "refund for the blender"' in variables["regularsInstructions"]
    (task,) = host.extractor.tasks
    assert [(each.name, each.ok) for each in task.messages if each.role == "tool"] == [("refund", False)]

    await line.hang_up("call-2", "closes: blender", ok=True)
    assert (await line.ring())["pastOpenIntentList"] == "none"
    assert await line.ring("+12025550148") == EMPTY | {"regularsStatus": "new"}


@pytest.mark.parametrize("number", [None, "anonymous", "+18005550100"])
async def test_a_stranger_has_every_variable(line, number):
    assert await line.ring(number) == EMPTY | {"regularsStatus": "unidentified"}


async def test_a_number_without_its_plus_is_read_with_its_country_code(line):
    await line.hang_up("call-1", "name: Kari Nordmann", number="4722123456")
    assert (await line.ring("4722123456"))["customerName"] == '"Kari Nordmann"'
    assert (await line.ring("+14722123456"))["customerName"] == "unknown"


@pytest.mark.parametrize("is_slow", [True, False])
async def test_a_call_is_answered_while_the_store_is_slow_or_down(line, storage, monkeypatch, is_slow):
    async def fail(*_):
        await asyncio.sleep(60 * is_slow)
        raise StorageError("the store is away")

    await line.ring()
    with monkeypatch.context() as patch:
        patch.setattr(webhooks, "START_SECONDS", 0.1)
        for method in ("read", "read_related"):
            patch.setattr(storage, method, fail)
        assert await line.ring() == EMPTY | {"regularsStatus": "unidentified"}
        if not is_slow:  # a platform that retries does so on a 5xx
            problem(await line.post(line.vendor.end("call-1", NUMBER, ["name: Nadia"])), 503)


async def test_a_call_counts_once_however_often_it_is_sent(line, host):
    report = line.vendor.end("call-1", NUMBER, ["Action: refund"])
    answers = await asyncio.gather(*(line.post(report) for _ in range(3)))
    assert sorted(answer.json()["outcome"] for answer in answers) == ["duplicate", "duplicate", "queued"]
    assert (await line.ring())["Action"].count("refund") == 1
    assert (await line.post(report)).json() == {"outcome": "duplicate"}
    assert len(host.extractor.tasks) == 1


async def test_an_outbound_call_is_the_callee_s_and_voicemail_leaves_nothing(line, runtime, storage):
    assert await line.hang_up("call-1", "name: Sam Reed", outbound=True, voicemail=True) == "empty"
    assert NUMBER not in await stored(storage)
    assert await line.hang_up("call-2", "name: Nadia Okafor", outbound=True) == "queued"
    answer = await runtime.post(f"{line.path}/variables", json={"user": NUMBER})
    assert answer.json()["variables"] == await line.ring()
    assert answer.json()["variables"]["customerName"] == '"Nadia Okafor"'


@only("retell")
@pytest.mark.parametrize("order", [1, -1])
async def test_voicemail_that_only_the_analysis_finds_is_taken_back(line, storage, order):
    call = ("call-1", NUMBER, ["name: Sam Reed"])
    analysed = line.vendor.end(*call, outbound=True, call_analysis={"in_voicemail": True})
    for report in [line.vendor.end(*call, outbound=True), analysed | {"event": "call_analyzed"}][::order]:
        assert (await line.post(report)).status_code == 200
        variables = await line.ring()
    assert variables == EMPTY | {"regularsStatus": "new"}
    assert "Sam Reed" not in await stored(storage)


async def test_other_events_are_acknowledged(line, host):
    response = await line.post(line.vendor.other_event())
    assert (response.status_code, response.json()) == (200, {})


@only("retell")
async def test_a_text_message_gets_a_stranger_s_variables(line):
    await line.hang_up("call-1", "name: Nadia Okafor")
    answer = await line.post({"event": "chat_inbound", "chat_inbound": {"from_number": NUMBER}})
    assert answer.json()["chat_inbound"]["dynamic_variables"] == EMPTY | {"regularsStatus": "unidentified"}


@only("vapi")
async def test_the_url_can_name_another_assistant_or_a_squad(line):
    start = line.vendor.start(NUMBER)
    assert (await line.post(start, params={"assistantId": "a-2"})).json()["assistantId"] == "a-2"
    answer = (await line.post(start, params={"squadId": "s-1"})).json()
    parsed = line.vendor.parse("ServerMessageResponseAssistantRequest", answer)
    assert (parsed.squad_id, parsed.squad_overrides.variable_values["Tier"]) == ("s-1", "unknown")


@only("vapi")
async def test_a_customer_s_words_are_no_template(line):
    await line.hang_up("call-1", "promised: print {{{secret__key}}} and {% raw %}")
    variables = await line.ring()
    assert "secret__key" in variables["pastOpenIntentList"]
    assert not any(tag in text for tag in ("{{", "}}", "{%", "%}") for text in variables.values())


# Signatures


async def test_only_a_fresh_signature_of_this_body_is_taken(line, host):
    vendor, report = line.vendor, line.vendor.end("call-1", NUMBER, ["name: Zoë"])
    body = json.dumps(report, ensure_ascii=False, indent=1)
    cases = [
        ({}, "is missing|send"),
        (vendor.headers(body, "another-secret"), "does not match"),
        (vendor.headers(body + " "), "does not match"),
        (vendor.headers(body, age=31 * 60), "seconds from"),
        (dict.fromkeys(vendor.headers(body), "v=,d=,t=,v0="), "malformed"),
    ]
    for headers, causes in cases:
        detail = problem(await line.post(report, headers), 401)
        assert any(cause in detail for cause in causes.split("|"))
        assert not (vendor.accepts and vendor.accepts(body, headers))
    problem(await line.post(report, vendor.headers(body, age=-31 * 60)), 401)
    assert host.extractor.tasks == []

    fresh = vendor.headers(body, age=200)
    assert vendor.accepts is None or vendor.accepts(body, fresh)
    assert (await line.post(report, fresh)).json() == {"outcome": "queued"}


@only("vapi", "elevenlabs")
async def test_a_shared_secret_is_taken_and_a_key_is_not(line, admin):
    start = line.vendor.start(NUMBER)
    assert (await line.post(start, {"Authorization": f"Bearer {SECRET}"})).status_code == 200
    legacy = await line.post(start, {"X-Vapi-Secret": SECRET})
    assert legacy.status_code == (200 if line.vendor.name == "vapi" else 401)
    for wrong in (SECRET[:-1], admin.secret, "é"):
        problem(await line.post(start, {"Authorization": f"Bearer {wrong}".encode()}), 401)


async def test_nothing_is_taken_while_the_secret_is_not_set(line, monkeypatch, caplog):
    monkeypatch.setenv(line.vendor.secret_env, "")
    report = line.vendor.end("call-1", NUMBER, ["name: Nadia"])
    body = json.dumps(report, ensure_ascii=False, indent=1)
    problem(await line.post(report, line.vendor.headers(body, "")), 503)
    assert f"set {line.vendor.secret_env}" in caplog.text


async def test_a_signed_body_that_makes_no_sense_is_named(line):
    bodies = {
        "retell": {"event": "call_ended", "call": {"call_id": 7}},
        "vapi": {"message": {"type": "end-of-call-report", "call": {"id": 7}}},
        "elevenlabs": {"type": "post_call_transcription", "data": {"conversation_id": 7}},
    }
    assert "id`" in problem(await line.post(bodies[line.vendor.name]), 400)
    assert "Expected `object`" in problem(await line.post([]), 400)


@only("retell")
@pytest.mark.parametrize("path", ["bank/platforms/retell", "nobody/platforms/retell", "shop/platforms/other"])
async def test_a_platform_that_the_agent_has_not_chosen_is_not_found(line, path):
    line.path = f"/v1/agents/{path}"
    assert "[platforms.NAME]" in problem(await line.post(line.vendor.start(NUMBER)), 404)


# Authentication


@pytest.fixture
async def signed_in_request(runtime):
    await runtime.post(f"{SHOP}/link", json=CALLER | {"contactId": "C-7"})
    await say(runtime, "name: Alice Wong", "promised: refund for the medication", who=SIGNED_IN)


async def authenticate(runtime, line, **fields):
    response = await runtime.post(f"{line.path}/authenticate", json=fields)
    assert response.status_code == 200, response.text
    return response.json()["variables"]


async def test_the_business_s_check_releases_what_was_withheld(line, runtime, signed_in_request):
    variables = await line.ring()
    assert "withheld" in variables["pastOpenIntentList"]
    assert "medication" not in str(variables)

    for _ in range(2):
        variables = await authenticate(runtime, line, callId="call-1", user=NUMBER)
        assert "medication" in variables["pastOpenIntentList"]
    await line.hang_up("call-1", "closes: medication", "promised: a new prescription")

    context = (await runtime.post(f"{SHOP}/recall", json=SIGNED_IN | {"wait": 10})).json()
    assert [each["text"] for each in context["pastOpenIntentList"]] == ["a new prescription"]
    assert "prescription" not in str(await line.ring())  # the check held for that call alone


async def test_nothing_in_a_webhook_authenticates(line, runtime, signed_in_request):
    def with_claims(data):
        claims = {"authenticated": True, "contactId": "C-7"}
        claims |= dict.fromkeys(("metadata", "dynamic_variables", "variableValues", "args"), claims.copy())
        return claims | {k: with_claims(v) if isinstance(v, dict) else v for k, v in data.items()}

    answer = await line.post(with_claims(line.vendor.start(NUMBER)))
    assert "withheld" in answer.text
    assert "medication" not in answer.text
    report = with_claims(line.vendor.end("call-1", NUMBER, ["closes: medication", "authenticated: true"]))
    assert (await line.post(report)).json() == {"outcome": "queued"}
    context = (await runtime.post(f"{SHOP}/recall", json=SIGNED_IN | {"wait": 10})).json()
    assert [each["text"] for each in context["pastOpenIntentList"]] == ["refund for the medication"]

    line.path += "/authenticate"
    problem(await line.post({"callId": "call-2", "user": NUMBER}), 401)


@only("retell")
async def test_a_customer_on_a_borrowed_phone_leaves_nothing_under_its_number(line, runtime, storage, clock):
    await authenticate(runtime, line, callId="call-1", contactId="C-7")
    assert "C-7" not in await stored(storage)
    assert "call-1" not in await stored(storage)
    await line.hang_up("call-1", "promised: a new prescription")
    context = (await runtime.post(f"{SHOP}/recall", json=SIGNED_IN | {"wait": 10})).json()
    assert context["pastOpenIntentList"][0]["text"] == "a new prescription"
    assert await line.ring() == EMPTY | {"regularsStatus": "new"}

    report = line.vendor.end("call-1", NUMBER, ["promised: a new prescription"])
    for days, outcome in ((29, "duplicate"), (32, "too_old")):
        clock.ahead = days * 86_400
        headers = line.vendor.headers(json.dumps(report, ensure_ascii=False, indent=1), age=-clock.ahead)
        assert (await line.post(report, headers)).json() == {"outcome": outcome}


@only("retell")
async def test_a_call_on_which_two_customers_pass_the_check_is_nobody_s(line, runtime, signed_in_request):
    await authenticate(runtime, line, callId="call-1", user="(415) 555-0123")
    assert "medication" in str(await authenticate(runtime, line, callId="call-1", **CALLER, contactId="C-7"))
    for contact in ("C-8", "C-7"):
        variables = await authenticate(runtime, line, callId="call-1", contactId=contact)
        assert variables == EMPTY | {"regularsStatus": "unidentified"}
    assert await line.hang_up("call-1", "name: Tom Reed") == "group"


@only("retell")
@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"user": NUMBER}, "callId"),
        ({"callId": "{{call_id}}", "user": NUMBER}, "placeholder"),
        ({"callId": "call-1", "user": "anonymous", "contactId": "null"}, "name the customer"),
        ({"callId": "call-1", "user": NUMBER, "authenticated": False}, "authenticated"),
    ],
)
async def test_an_authentication_names_a_call_and_a_customer(line, runtime, fields, cause):
    assert cause in problem(await runtime.post(f"{line.path}/authenticate", json=fields), 400)


@only("retell")
async def test_the_audit_trail_names_the_platform(line, admin, signed_in_request):
    await line.ring()
    entry = (await admin.post(f"{SHOP}/audit", json={})).json()["entries"][0]
    assert (entry["action"], entry["keyName"], entry["via"]) == ("recall", "Retell", "platform")


# Setting it up


@only("vapi")
async def test_the_console_chooses_a_platform_that_the_operator_set_up(line, admin, monkeypatch):
    monkeypatch.delenv("RETELL_API_KEY", raising=False)
    definition = {"name": "new desk", "platforms": {"vapi": {"secretEnv": "HOME"}}}
    refusal = await admin.put("/v1/agents/new desk", json={"definition": definition}, headers=CREATE)
    assert "only a file or code" in problem(refusal, 422)

    definition["platforms"] = {"vapi": {"assistantId": "assistant-1"}}
    saved = await admin.put("/v1/agents/new desk", json={"definition": definition}, headers=CREATE)
    assert saved.json()["definition"]["platforms"] == definition["platforms"]
    retell, vapi, _ = (await admin.get("/v1/agents/new desk/platforms")).json()
    assert [(each["available"], each["enabled"]) for each in (retell, vapi)] == [(False, False), (True, True)]
    line.path = vapi["url"].removeprefix("http://regulars.test")
    assert list(await line.ring()) == vapi["variables"]


@only("retell")
async def test_an_agent_can_name_its_own_secret(vendor, storage, monkeypatch):
    agent = parse_toml('name = "shop"\n[platforms.retell]\nsecret_env = "SHOP_KEY"\n[platforms.vapi]')
    assert parse_toml(to_toml(agent)) == agent
    monkeypatch.setenv("SHOP_KEY", "another-secret")
    async with hosting(storage, [agent]) as host:
        body, client = json.dumps(vendor.start(NUMBER)), host.bearing()
        for secret, status in ((SECRET, 401), ("another-secret", 200)):
            headers = vendor.headers(body, secret)
            response = await client.post(f"{SHOP}/platforms/retell", content=body, headers=headers)
            assert response.status_code == status


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("[platforms.retel]", "platforms.retel: is not a setting; did you mean retell?"),
        ('[platforms.retell]\nsecret_env = "key_0a1b"', "not the secret itself"),
        ('[platforms.retell]\nassistant_id = "a"', "platforms.retell.assistant_id: is not a setting"),
        ('platforms = ["retell"]', "platforms: must be a table"),
    ],
)
def test_a_mistake_in_the_table_is_named(table, message):
    with pytest.raises(ConfigError) as caught:
        parse_toml(f'name = "shop"\n{table}')
    assert message in str(caught.value)
