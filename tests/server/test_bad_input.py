"""Malformed, oversized, too deep and too frequent requests."""

import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regulars.errors import InputError
from regulars.server import bodies, limits
from tests.scripted import stored
from tests.server.harness import CALLER, OWN_PAGE, SHOP, conversation, hosting, problem, say


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "needs a JSON body"),
        (b'{"messages": [', 400, "truncated"),
        (b"[]", 400, "Expected `object`"),
        (b'["a_b"]', 400, "Expected `object`"),
        (b"channel=voice", 400, "not JSON"),
        ('{"messages": []}'.encode("utf-16"), 400, "UTF-8"),
        (b'{"messages": [], "contact_id": "C-7"}', 400, "contact_id is spelled contactId"),
        (b'{"messages": [{"role": "customer"}]}', 400, "$.messages[0]"),
        (b'{"messages": [], "user": "\xff"}', 400, "UTF-8"),
        (b'{"messages": [], "user": "\\ud800 and more"}', 400, "surrogate"),
        (b'{"messages": [], "endedAt": "9999-12-31T23:59:59Z"}', 400, "ahead"),
        (b'{"messages": [], "parameters": {"Tier": "tin"}}', 400, "gold"),
        (b'{"messages": [], "x": ' + b"[" * 100_000 + b"]" * 100_000 + b"}", 400, "64 deep"),
        (b'{"messages": [], "user": "' + b"9" * 1_001 + b'"}', 413, "1,000 bytes"),
        (json.dumps(conversation(*["hi"] * 5_001)).encode(), 413, "5,000 messages"),
        (b" " * 4_000_001, 413, "4,000,000 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_conversation_is_refused_with_its_cause(runtime, body, status, cause):
    assert cause in problem(await runtime.post(f"{SHOP}/conversations", content=body), status)


async def test_a_byte_order_mark_and_fields_of_the_applications_own_change_nothing(runtime):
    context = await say(runtime, "name: Nadia")
    body = json.dumps(CALLER | {"call_sid": "CA1", "own": {"contact_id": 7}}).encode("utf-8-sig")
    assert (await runtime.post(f"{SHOP}/recall", content=body)).json() == context


async def test_a_malformed_host_makes_no_panel(runtime, storage):
    assert "Host" in problem(await runtime.post(f"{SHOP}/panels", json=CALLER, headers={"Host": "a:b"}), 400)
    assert not await stored(storage, "service/passes/")


async def test_the_largest_conversation_fits_however_it_is_escaped(runtime):
    body = json.dumps(conversation(*["ก" * 66] * 5_000))
    assert (await runtime.post(f"{SHOP}/conversations", content=body)).json()["outcome"] == "queued"


async def test_a_body_of_no_stated_length_is_cut_off_and_a_strangers_is_never_read(host, runtime):
    sent = []

    async def endless():
        while True:
            sent.append(100_000)
            yield b" " * 100_000

    problem(await host.bearing().post(f"{SHOP}/recall", content=endless()), 401)
    assert not sent
    problem(await host.bearing().post("/v1/session", content=endless(), headers=OWN_PAGE), 413)
    assert len(sent) == 1
    problem(await runtime.post(f"{SHOP}/recall", content=endless()), 413)
    assert sum(sent) < 4_500_000


def depth_of(value):
    if not isinstance(value, list | dict):
        return 0
    return 1 + max(map(depth_of, value.values() if isinstance(value, dict) else value), default=0)


TRICKY = st.text('[]{}"\\ก', max_size=80)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.recursive(TRICKY, lambda v: st.lists(v) | st.dictionaries(TRICKY, v), max_leaves=8),
    st.integers(59, 66),
)
def test_depth_is_that_of_the_json_and_not_of_its_text(value, wrappings):
    for _ in range(wrappings):
        value = [value]
    if depth_of(value) <= limits.MAX_DEPTH:
        bodies.check_depth(json.dumps(value).encode())
    else:
        with pytest.raises(InputError):
            bodies.check_depth(json.dumps(value).encode())


async def test_a_key_past_its_rate_waits_and_others_do_not(storage):
    async with hosting(storage, rate=3) as host:
        eager, calm = await host.client("runtime"), await host.client("runtime")
        answers = [await eager.post(f"{SHOP}/recall", json=CALLER) for _ in range(4)]
        assert [answer.status_code for answer in answers] == [200, 200, 200, 429]
        assert "3 requests" in problem(answers[-1], 429)
        assert (await calm.post(f"{SHOP}/recall", json=CALLER)).status_code == 200


def test_a_rate_starts_afresh_each_minute(monkeypatch):
    rate = limits.Rate(1, "calls")
    rate.count("a")
    with pytest.raises(Exception, match="1 calls a minute"):
        rate.count("a")
    later = time.monotonic() + 61
    monkeypatch.setattr(time, "monotonic", lambda: later)
    rate.count("a")


async def test_routes_methods_and_queries_that_do_not_exist(admin):
    assert "no such route" in problem(await admin.get("/v1/nothing"), 404)
    problem(await admin.get("/v1/agents/nobody"), 404)
    assert "another method" in problem(await admin.get(f"{SHOP}/recall"), 405)
    assert "days" in problem(await admin.get(f"{SHOP}/overview?days=0"), 400)
    assert "lost" in problem(await admin.get(f"{SHOP}/queue?state=lost"), 400)
    assert (await admin.options(f"{SHOP}/recall")).status_code == 204


async def test_an_unexpected_error_shows_and_logs_none_of_its_words(runtime, monkeypatch, caplog):
    context = await say(runtime, "name: Nadia")
    monkeypatch.setattr("regulars.Memory.render", lambda *_: int(context["customerName"]))
    answer = await runtime.post(f"{SHOP}/instructions", json=CALLER)
    assert "ValueError" in caplog.text
    assert "Nadia" not in problem(answer, 500) + caplog.text
