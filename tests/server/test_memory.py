"""Conversations and customers, through the API."""

from tests.scripted import stored
from tests.server.harness import CALLER, SHOP, conversation, eventually, hosting, problem, say

USER = {"channel": "chat", "user": "u-42", "authenticated": True}


async def recall(client, who=CALLER):
    return (await client.post(f"{SHOP}/recall", json=who)).json()


async def test_a_conversation_is_remembered_on_every_back_end(storage_url):
    async with hosting(storage_url) as host:
        admin = await host.client("admin")
        context = await say(admin, "name: Nadia", "Tier: gold", "promised: refund", id="c1")
        assert (context["status"], context["customerName"]) == ("known", "Nadia")
        assert context["parameters"] == {"Tier": "gold"}
        assert [intent["text"] for intent in context["pastOpenIntentList"]] == ["refund"]
        again = await admin.post(f"{SHOP}/conversations", json=conversation("name: Tom", id="c1"))
        assert (again.status_code, again.json()) == (202, {"id": "c1", "outcome": "duplicate"})
        assert (await admin.post("/v1/agents/bank/recall", json=CALLER)).json()["status"] == "new"
        (entry,) = (await admin.post(f"{SHOP}/audit", json={})).json()["entries"]
        assert entry["action"] == "recall"


async def test_nothing_is_released_without_authentication(runtime):
    await say(runtime, "name: Nadia", who=USER)
    assert (await recall(runtime, USER | {"authenticated": False}))["status"] == "unidentified"
    for lookalike in ("true", 1):
        assert "authenticated" in problem(
            await runtime.post(f"{SHOP}/recall", json=USER | {"authenticated": lookalike}), 400
        )


async def test_instructions_of_the_root_and_a_child(runtime):
    await say(runtime, "name: Nadia", "Action: refund")
    root = await runtime.post(f"{SHOP}/instructions", json=CALLER)
    assert root.json()["instructions"] == 'Greet "Nadia" (tier unknown). Open: none'
    assert root.headers["cache-control"] == "no-store"
    child = await runtime.post(f"{SHOP}/instructions", json=CALLER | {"child": "refunds"})
    assert child.json()["instructions"].startswith('Asked: "refund"')
    problem(await runtime.post(f"{SHOP}/instructions", json=CALLER | {"child": "legal"}), 404)


async def test_a_live_conversation_moves_between_processes_and_follows_a_sign_in(runtime, storage):
    visitor = USER | {"authenticated": False}
    await runtime.post(f"{SHOP}/live/messages", json=conversation("name: Nadia", who=visitor, id="w1"))
    turn = await runtime.post(f"{SHOP}/live/instructions", json=visitor | {"id": "w1"})
    assert turn.json()["context"]["status"] == "unidentified"
    async with hosting(storage) as other:
        elsewhere = other.bearing(runtime.secret)
        await elsewhere.post(f"{SHOP}/live/messages", json=conversation("Tier: gold", who=USER, id="w1"))
        assert (await elsewhere.post(f"{SHOP}/live/end", json=USER | {"id": "w1"})).status_code == 204
    turn = await runtime.post(f"{SHOP}/live/instructions", json=USER | {"id": "w2"})
    assert turn.json()["instructions"] == 'Greet "Nadia" (tier "gold"). Open: none'


async def test_a_live_group_releases_nothing(runtime):
    await say(runtime, "name: Nadia", who=USER)
    await runtime.post(f"{SHOP}/live/messages", json=conversation("hello", who=USER, id="room", group=True))
    turn = await runtime.post(f"{SHOP}/live/instructions", json=USER | {"id": "room"})
    assert turn.json()["context"]["status"] == "unidentified"


async def test_links_join_and_part_channels(runtime, desk):
    await say(runtime, "name: Nadia")
    for who in (CALLER, USER):
        assert (await runtime.post(f"{SHOP}/link", json=who | {"contactId": "C-7"})).status_code == 204
    assert (await recall(runtime, USER))["customerName"] == "Nadia"
    profile = (await desk.post(f"{SHOP}/profile", json={"contactId": "C-7"})).json()
    assert {channel["user"] for channel in profile["channels"]} == {"+14155550123", "u-42"}
    assert (await desk.post(f"{SHOP}/unlink", json=CALLER | {"contactId": "C-7"})).json() == {
        "unlinked": True
    }
    assert (await recall(runtime, USER))["status"] == "new"


async def test_a_correction_has_the_source_of_its_role(runtime, desk):
    (intent,) = (await say(runtime, "Tier: gold", "promised: refund"))["pastOpenIntentList"]
    await runtime.post(f"{SHOP}/correct", json=CALLER | {"variable": "Fraud", "value": False})
    await desk.post(f"{SHOP}/correct", json=CALLER | {"variable": "Tier", "value": "silver"})
    await desk.post(f"{SHOP}/close-intent", json=CALLER | {"intent": intent["id"]})
    evidence = (await desk.post(f"{SHOP}/profile", json=CALLER)).json()["context"]["evidence"]
    assert {(e["value"], e["source"]) for e in evidence} == {
        (False, "application"),
        ("silver", "human"),
        ("Refund: settled.", "extracted"),
    }
    assert "gold" in problem(
        await desk.post(f"{SHOP}/correct", json=CALLER | {"variable": "Tier", "value": "tin"}), 400
    )
    assert "value" in problem(await desk.post(f"{SHOP}/correct", json=CALLER | {"variable": "Tier"}), 400)


async def test_forget_needs_confirmation_and_leaves_nothing(runtime, desk, storage):
    await say(runtime, "name: Nadia")
    await desk.post(f"{SHOP}/panels", json=CALLER)
    assert (await desk.post(f"{SHOP}/export", json=CALLER)).json()["memory"]["customerName"] == "Nadia"
    problem(await desk.post(f"{SHOP}/forget", json=CALLER), 400)
    assert (await recall(runtime))["status"] == "known"
    assert (await desk.post(f"{SHOP}/forget", json=CALLER | {"confirm": True})).json()["held"]
    everything = await stored(storage)
    assert "Nadia" not in everything
    assert "4155550123" not in everything


async def test_opting_out_and_in(runtime):
    await runtime.post(f"{SHOP}/opt-out", json=CALLER)
    assert (await recall(runtime))["status"] == "off"
    await runtime.post(f"{SHOP}/opt-in", json=CALLER)
    assert (await recall(runtime))["status"] == "new"


async def test_while_memory_is_off_only_an_admin_sees_a_customer(host, admin, runtime, desk):
    await say(runtime, "name: Nadia")
    panel = host.bearing((await desk.post(f"{SHOP}/panels", json=CALLER)).json()["token"])
    problem(await admin.put(f"{SHOP}/switch", json={"on": False}), 400)
    assert (await admin.put(f"{SHOP}/switch", json={"on": False, "confirm": True})).json() == {"on": False}

    assert (await recall(runtime))["status"] == "off"
    assert (
        "Nadia"
        not in (await desk.post(f"{SHOP}/profile", json=CALLER)).text + (await panel.get("/v1/panel")).text
    )
    problem(await desk.post(f"{SHOP}/export", json=CALLER), 409)
    problem(await desk.post(f"{SHOP}/correct", json=CALLER | {"variable": "Tier", "value": "gold"}), 409)
    assert "Nadia" in (await admin.post(f"{SHOP}/export", json=CALLER)).text

    await admin.put(f"{SHOP}/switch", json={"on": True, "confirm": True})
    assert (await recall(runtime))["customerName"] == "Nadia"


async def test_a_failed_extraction_is_listed_and_can_be_retried(host, admin, monkeypatch):
    monkeypatch.setattr("regulars.memory.queue.jobs.RETRY_SECONDS", ())
    host.extractor.error = RuntimeError("Nadia")
    await admin.post(f"{SHOP}/conversations", json=conversation("name: Nadia", "Tier: gold", id="c1"))

    async def failures():
        return (await admin.get(f"{SHOP}/queue?state=failed")).json()

    (failed,) = await eventually(failures)
    assert failed["conversation"] == "c1"
    assert "Nadia" not in str(failed)
    assert (await admin.get(f"{SHOP}/queue?state=live")).json() == []
    assert (await admin.get(f"{SHOP}/overview")).json()["queue"]["failed"] == 1

    host.extractor.error = None
    assert (await admin.post(f"{SHOP}/queue/{failed['id']}/retry")).status_code == 204
    assert (await recall(admin, CALLER | {"wait": 10}))["customerName"] == "Nadia"
    await admin.post(f"{SHOP}/conversations", json=conversation("hello", who={}))
    overview = (await admin.get(f"{SHOP}/overview")).json()
    assert overview["outcomes"] == {"remembered": 1, "unidentified": 1}
    assert overview["parameters"] == {"Tier": 1, "Action": 0, "Fraud": 0, "Lines": 0}
