"""What a CRM and a human agent tell memory over HTTP, and what the service tells them back."""

import json
from datetime import UTC, datetime, timedelta

import pytest
import standardwebhooks

from regulars.config import to_toml
from regulars.server import limits
from tests.memory.test_promises import SECRET, receiver  # noqa: F401 (a fixture)
from tests.server.harness import CALLER, SHOP, eventually, problem, say, serving

CONTACT = {"contactId": "C-7"}
USER = {"channel": "chat", "user": "u-42", "authenticated": True}


async def post(client, route, body):
    response = (await client.post(f"{SHOP}/{route}", json=body)).raise_for_status()
    return response.json() if response.content else None


async def items(desk, who=CALLER):
    return {item["value"]: item for item in (await post(desk, "profile", who))["context"]["evidence"]}


async def test_a_crms_ticket_is_spoken_of_falls_overdue_and_is_closed_by_its_number(receiver, tmp_path):  # noqa: F811
    async def is_told(event):
        async def has_come():
            return event in receiver.types()

        await eventually(has_come, 60)

    (tmp_path / "agent.toml").write_text(to_toml(receiver.agent))
    today = datetime.now(UTC).date()
    ticket = CONTACT | {"reference": "T-1042"}
    with serving(tmp_path) as served:
        admin = served.client()
        crm = served.client((await admin.post("/v1/keys", json={"role": "runtime"})).json()["secret"])
        await post(crm, "contacts", {"csv": "contact_id,name,user:chat\nC-7,Nadia Okafor,u-42\n"})
        opening = ticket | {
            "text": "replace the router",
            "promise": "it ships",
            "due": str(today + timedelta(3)),
        }
        assert [(await post(crm, "requests", opening))["outcome"] for _ in "12"] == ["opened", "unchanged"]
        await is_told("request.opened")

        prompt = (await post(crm, "live/instructions", USER | {"id": "chat-1"}))["instructions"]
        assert all(words in prompt for words in ("Nadia Okafor", "replace the router", "T-1042", "it ships"))
        assert (await crm.get(f"{SHOP}/promises")).json() == []

        await post(crm, "requests", ticket | {"due": str(today - timedelta(3))})
        (promise,) = (await crm.get(f"{SHOP}/promises")).json()
        assert (promise["contactId"], promise["request"]["overdue"]) == ("C-7", True)
        await is_told("request.overdue")

        assert (await post(crm, "requests", ticket | {"close": True}))["outcome"] == "closed"
        await is_told("request.closed")
        assert (await post(crm, "recall", USER))["pastOpenIntentList"] == []
        assert (await crm.get(f"{SHOP}/promises?days=14")).json() == []

        await post(admin, "forget", CONTACT | {"confirm": True})
        await is_told("customer.forgotten")
    assert receiver.types() == ["request.opened", "request.overdue", "request.closed", "customer.forgotten"]
    for body, headers in receiver.calls:
        assert standardwebhooks.Webhook(SECRET).verify(body, headers) == json.loads(body)


async def test_a_bad_request_update_names_its_field(runtime):
    for fields, words in [({"text": "router", "due": "Friday"}, "due"), ({}, "needs its text")]:
        body = CONTACT | {"reference": "T-1"} | fields
        assert words in problem(await runtime.post(f"{SHOP}/requests", json=body), 400)
    assert "days" in problem(await runtime.get(f"{SHOP}/promises?days=15"), 400)


async def test_contacts_are_reported_by_line_and_the_good_ones_land(runtime):
    await post(runtime, "opt-out", {"contactId": "C-3"})
    rows = [
        "contact_id,phone,Tier,Shoe size",
        "C-1,(415) 555-0123,gold,9",
        "C-2,,tin,9",
        "C-3,,,",
        "C-4,short",
    ]
    many = [f"D-{number},,silver," for number in range(120)]
    report = await post(runtime, "contacts", {"csv": "\r\n".join(rows + many)})
    assert (report["loaded"], report["optedOut"], report["ignored"]) == (121, 1, ["Shoe size"])
    assert [each["line"] for each in report["problems"]] == [3, 5]
    assert (await post(runtime, "recall", CALLER))["parameters"] == {"Tier": "gold"}

    contacts = [{"contactId": "null"}, {"contactId": "C-9", "name": "Owen", "identities": [USER]}]
    report = await post(runtime, "contacts", {"contacts": contacts})
    assert report["problems"] == [{"line": 1, "problem": "the contact id is missing"}]
    assert (await post(runtime, "recall", USER))["customerName"] == "Owen"


async def test_too_many_contacts_are_refused_before_any_lands(runtime):
    too_many = "contact_id,name\n" + "C-7,Nadia\n" * (limits.MAX_CONTACTS + 1)
    problem(await runtime.post(f"{SHOP}/contacts", json={"csv": too_many}), 413)
    assert (await post(runtime, "recall", CONTACT | {"authenticated": True}))["status"] == "new"
    assert "either" in problem(await runtime.post(f"{SHOP}/contacts", json={}), 400)


async def test_single_items_and_whole_conversations_are_mended(runtime, desk):
    await say(runtime, "promised: refund", "note: order 1234", id="c1")
    await say(runtime, "name: Tom", id="c2")
    await post(runtime, "notes", CALLER | {"text": "prefers e-mail"})
    held = await items(desk)
    await post(desk, "reword", CALLER | {"item": held["refund"]["id"], "value": "refund for the lamp"})
    await post(desk, "remove", CALLER | {"item": held["order 1234"]["id"]})
    problem(await desk.post(f"{SHOP}/remove", json=CALLER | {"item": held["order 1234"]["id"]}), 404)
    problem(await desk.post(f"{SHOP}/forget-conversation", json=CALLER | {"conversation": "c2"}), 400)
    assert (await post(desk, "forget-conversation", CALLER | {"conversation": "c2", "confirm": True}))["held"]
    held = {value: item["source"] for value, item in (await items(desk)).items() if item["kind"] != "summary"}
    assert held == {"refund for the lamp": "human", "prefers e-mail": "application"}


@pytest.mark.parametrize("route", ["forget", "export", "opt-out", "opt-in"])
async def test_an_answer_says_whom_it_was_about_and_whether_anything_was_held(runtime, desk, route):
    await say(runtime, "name: Nadia", contactId="C-7")
    nobody = await post(desk, route, {"contactId": "C-77", "confirm": True})
    assert (nobody["contactId"], nobody["channels"], nobody["held"]) == ("C-77", [], False)
    nadia = await post(desk, route, {"channel": "voice", "user": "(415) 555-0123", "confirm": True})
    assert (nadia["contactId"], nadia["channels"][0]["user"], nadia["held"]) == ("C-7", "+14155550123", True)


@pytest.mark.parametrize("role", ["runtime", "admin"])
async def test_a_callers_panel_neither_shows_nor_changes_what_is_withheld(host, runtime, desk, role):
    await say(runtime, "name: Alice", "promised: refund for medication", who=USER | CONTACT, id="chat")
    await say(runtime, "promised: new lamp", who=CALLER | CONTACT, id="call")
    secret = (await items(desk))["refund for medication"]["id"]
    application = await host.client(role)
    panel = host.bearing((await post(application, "panels", CALLER))["token"])
    view = await panel.get("/v1/panel")
    assert view.json()["profile"]["context"]["withheld"] > 0
    assert "medication" not in view.text
    for route, body, status in [
        ("close-intent", {"intent": secret}, 404),
        ("reword", {"item": secret, "value": "nothing"}, 404),
        ("remove", {"item": secret}, 404),
        ("forget-conversation", {"conversation": "chat"}, 403),
        ("unlink", USER, 403),
    ]:
        problem(await panel.post(f"/v1/panel/{route}", json=body), status)
    assert (await panel.post("/v1/panel/forget-conversation", json={"conversation": "call"})).json()["held"]

    checked = host.bearing((await post(application, "panels", CALLER | {"authenticated": True}))["token"])
    assert "medication" in (await checked.get("/v1/panel")).text
    assert (await panel.post("/v1/panel/unlink", json=CALLER)).json() == {"unlinked": True}


async def test_a_panel_ends_when_its_customer_is_forgotten(host, runtime, desk):
    await say(runtime, "name: Nadia", contactId="C-7")
    panel = host.bearing((await post(runtime, "panels", CALLER))["token"])
    await post(desk, "forget", CONTACT | {"confirm": True})
    problem(await panel.post("/v1/panel/correct", json={"variable": "customerName", "value": "Nadia"}), 410)
    problem(await panel.get("/v1/panel/status"), 410)
    later = host.bearing((await post(runtime, "panels", CALLER))["token"])
    assert (await later.get("/v1/panel/status")).json() == {"status": "new", "pending": False}
