"""The audit trail."""

import random

from regulars.errors import StorageError
from regulars.server import audit
from tests.scripted import stored
from tests.server.harness import CALLER, OTHER_CALLER, SHOP, hosting, problem, say


async def trail(admin, **query):
    entries = []
    while True:
        page = (await admin.post(f"{SHOP}/audit", json=query)).json()
        entries += page["entries"]
        if not page["next"]:
            return entries
        query["before"] = page["next"]


async def test_it_says_which_key_did_what_and_names_no_customer(host, admin, runtime, storage):
    desk = await host.client("desk", name="Floor 2")
    await say(runtime, "name: Nadia", contactId="C-7")
    await desk.post(f"{SHOP}/profile", json={"channel": "voice", "user": "(415) 555-0123"})
    await desk.post(f"{SHOP}/profile", json=OTHER_CALLER)
    panel = host.bearing((await desk.post(f"{SHOP}/panels", json=CALLER)).json()["token"])
    await panel.post("/v1/panel/correct", json={"variable": "customerName", "value": "Nadja"})
    await desk.post(f"{SHOP}/export", json=CALLER)
    await desk.post(f"{SHOP}/forget", json=CALLER | {"contactId": "C-7", "confirm": True})
    await admin.put(f"{SHOP}/switch", json={"on": False, "confirm": True})

    assert [(e["action"], e["key"], e["via"]) for e in await trail(admin, customer=CALLER)] == [
        ("forget", desk.key.id, "key"),
        ("export", desk.key.id, "key"),
        ("correct", desk.key.id, "panel"),
        ("panel", desk.key.id, "key"),
        ("view", desk.key.id, "key"),
        ("recall", runtime.key.id, "key"),
    ]
    by_contact = await trail(admin, customer={"contactId": "C-7"})  # though the link has been erased
    assert [entry["action"] for entry in by_contact] == ["forget", "export", "correct", "panel", "view"]
    assert {entry["keyName"] for entry in by_contact} == {"Floor 2"}
    assert (await trail(admin))[0]["action"] == "switch_off"
    assert (await admin.post("/v1/agents/bank/audit", json={})).json()["entries"] == []
    kept = await stored(storage, "audit/")
    assert not [secret for secret in ("Nad", "5550123", "C-7") if secret in kept]


async def test_a_customers_trail_covers_every_way_to_name_them(admin, runtime, desk):
    chat = {"channel": "chat", "user": "u-42"}
    for who in (CALLER, chat):
        await runtime.post(f"{SHOP}/link", json=who | {"contactId": "C-7"})
    for who in (CALLER, chat | {"channel": "Chat"}, {"contactId": "C-7"}, OTHER_CALLER):
        await desk.post(f"{SHOP}/profile", json=who)
    for who in (CALLER, chat, {"contactId": "C-7"}):
        assert [entry["action"] for entry in await trail(admin, customer=who)] == ["view"] * 3 + ["link"] * 2
    assert "name the customer" in problem(await admin.post(f"{SHOP}/audit", json={"customer": {}}), 400)


async def test_recalls_can_be_left_out_and_are_then_not_read(admin, runtime, desk, clock, monkeypatch):
    monkeypatch.setattr(audit, "_MINUTES_PER_PAGE", 2)
    await desk.post(f"{SHOP}/export", json=CALLER)
    for _ in range(3):
        clock.ahead += 60
        await say(runtime, "name: Nadia", id=str(clock.ahead))
        assert (await trail(admin))[0]["action"] == "recall"
    page = (await admin.post(f"{SHOP}/audit", json={"recalls": False})).json()
    assert ([entry["action"] for entry in page["entries"]], page["next"]) == (["export"], None)


async def test_views_are_written_together_and_none_is_lost_at_shutdown(admin, storage, monkeypatch):
    monkeypatch.setattr("regulars.server.periodic.TICK_SECONDS", 60)
    async with hosting(storage) as other:
        desk = await other.client("desk")
        for _ in range(25):
            await desk.post(f"{SHOP}/profile", json=CALLER)
        assert not await stored(storage, "audit/")
    assert [entry["count"] for entry in await trail(admin)] == [25]


async def test_entries_wait_while_the_store_refuses_writes(admin, desk, storage, monkeypatch):
    async def refuse(changes):
        raise StorageError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(storage, "commit", refuse)
        for _ in range(2):
            assert (await desk.post(f"{SHOP}/export", json=CALLER)).status_code == 200
    assert sum(entry["count"] for entry in await trail(admin)) == 2


async def test_pages_hold_every_entry_once_and_in_order(admin, desk, clock, monkeypatch):
    monkeypatch.setattr(audit, "_MINUTES_PER_PAGE", 3)
    chance = random.Random(1)
    for number in range(60):
        clock.ahead += chance.choice([0, 0, 1, 70, 4_000, 90_000])
        await desk.post(f"{SHOP}/profile", json={"contactId": f"C-{number}"})
    for limit in (1, 7, 1_000):
        entries = await trail(admin, limit=limit)
        assert len({entry["contact"] for entry in entries}) == len(entries) == 60
        assert [entry["at"] for entry in entries] == sorted((entry["at"] for entry in entries), reverse=True)
    assert len(await trail(admin, customer={"contactId": "C-0"})) == 1


async def test_entries_expire(admin, desk, storage, clock):
    await desk.post(f"{SHOP}/export", json=CALLER)
    clock.ahead = 89 * 86_400
    assert len(await trail(admin)) == 1
    clock.ahead = 90 * 86_400 + 60
    assert await trail(admin) == []
    assert not await stored(storage, "audit/")
