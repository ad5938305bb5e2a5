"""Keys, sessions, sign-in links and panel tokens."""

import asyncio
import base64
import json

import pytest

from regulars.server import limits
from regulars.server.auth import access
from regulars.storage import Put
from tests.scripted import stored
from tests.server.harness import CALLER, OTHER_CALLER, OWN_PAGE, SHOP, hosting, problem, say


async def sign_in(host, secret):
    browser = host.bearing()
    browser.headers.update(OWN_PAGE)
    return browser, await browser.post("/v1/session", json={"secret": secret})


async def panel_of(client, who=CALLER):
    return (await client.post(f"{SHOP}/panels", json=who)).json()["token"]


async def link_for(host, key):
    return (await host.app.sign_in_link(key, "http://regulars.test")).partition("/console/#token=")[2]


async def test_the_store_holds_no_secret_and_no_customer_of_a_panel(host, admin, storage):
    made = (await admin.post("/v1/keys", json={"role": "desk", "name": "Floor 2"})).json()
    browser, _ = await sign_in(host, made["secret"])
    link, panel = await link_for(host, admin.key), await panel_of(admin)
    everything = await stored(storage)
    for secret in (made["secret"], browser.cookies["regulars_session"], link, panel):
        assert secret.split("_")[2] not in everything
    sealed = [doc.body.split(b'"')[-2] async for doc in storage.scan("service/passes/")]
    assert b"4155550123" not in everything.encode() + panel.encode() + b"".join(map(base64.b64decode, sealed))
    assert made["key"] in (await admin.get("/v1/keys")).json()


async def test_a_revoked_key_ends_in_every_process_with_all_that_it_made(host, admin, desk, storage):
    browser, _ = await sign_in(host, desk.secret)
    tokens = [desk.secret, browser.cookies["regulars_session"], await panel_of(desk)]
    link = await link_for(host, desk.key)

    async def statuses(at):
        paths = ["/v1/session", "/v1/session", "/v1/panel"]
        return {(await at.bearing(t).get(path)).status_code for t, path in zip(tokens, paths, strict=True)}

    async with hosting(storage) as other:
        assert await statuses(host) == await statuses(other) == {200}
        assert (await admin.delete(f"/v1/keys/{desk.key.id}")).status_code == 204
        assert await statuses(host) == {401}
        await asyncio.sleep(access.TRUST_SECONDS + 0.01)
        assert await statuses(other) == {401}
    assert (await sign_in(host, link))[1].status_code == 401


async def test_a_key_of_another_store_or_with_one_character_changed_is_refused(host, admin):
    async with hosting("memory://") as other:
        foreign = (await other.client("admin")).secret
    changed = [admin.secret[:n] + "x" + admin.secret[n + 1 :] for n in (0, 4, 10, len(admin.secret) - 1)]
    for secret in (foreign, admin.secret[:-1], admin.key.id, *changed):
        problem(await host.bearing(secret).get("/v1/session"), 401)


async def test_a_link_signs_in_once_and_is_no_bearer(host, admin):
    link = await link_for(host, admin.key)
    problem(await host.bearing(link).get("/v1/session"), 401)
    attempts = await asyncio.gather(*(sign_in(host, link) for _ in range(3)))
    assert sorted(answer.status_code for _, answer in attempts) == [200, 401, 401]


async def test_passes_expire(host, admin, clock, monkeypatch):
    monkeypatch.setattr(access, "TRUST_SECONDS", -1)
    link, panel = await link_for(host, admin.key), host.bearing(await panel_of(admin))
    browser, _ = await sign_in(host, admin.secret)
    clock.ahead = 901
    problem((await sign_in(host, link))[1], 401)
    problem(await panel.get("/v1/panel"), 401)
    assert (await browser.get("/v1/session")).json()["role"] == "admin"
    clock.ahead = access.SESSION_SECONDS + 1
    problem(await browser.get("/v1/session"), 401)


async def test_the_cookie_is_of_no_use_to_another_site(host, admin):
    browser, answer = await sign_in(host, admin.secret)
    assert {"HttpOnly", "SameSite=Strict"} <= set(answer.headers["set-cookie"].split("; "))
    del browser.headers["X-Requested-With"]
    problem(await browser.put(f"{SHOP}/switch", json={"on": False, "confirm": True}), 403)
    problem(await browser.post("/v1/session", json={"secret": admin.secret}), 403)
    asking = {"Origin": "https://shop.example", "Access-Control-Request-Method": "PUT"}
    assert (
        "access-control-allow-origin" not in (await browser.options(f"{SHOP}/switch", headers=asking)).headers
    )
    assert (await admin.get(f"{SHOP}/switch")).json() == {"on": True}

    secure = await browser.post(
        "https://regulars.test/v1/session", json={"secret": admin.secret}, headers=OWN_PAGE
    )
    assert secure.headers["set-cookie"].endswith("; Secure")


async def test_signing_out_ends_the_session_itself(host, admin):
    browser, _ = await sign_in(host, admin.secret)
    copy = host.bearing(browser.cookies["regulars_session"])
    assert (await copy.get("/v1/session")).status_code == 200
    assert (await browser.delete("/v1/session")).status_code == 204
    assert not browser.cookies
    problem(await copy.get("/v1/session"), 401)


async def test_a_panel_token_makes_no_session(host, admin):
    problem((await sign_in(host, await panel_of(admin)))[1], 401)


async def test_a_panel_shows_and_changes_its_own_customer_alone(host, runtime):
    (intent,) = (await say(runtime, "name: Nadia", "promised: refund"))["pastOpenIntentList"]
    (other,) = (await say(runtime, "name: Tom", "failed: delivery", who=OTHER_CALLER))["pastOpenIntentList"]
    made = (await runtime.post(f"{SHOP}/panels", json=CALLER)).json()
    assert made["url"] == f"http://regulars.test/console/panel#token={made['token']}"
    panel = host.bearing(made["token"])

    await panel.post("/v1/panel/correct", json=OTHER_CALLER | {"variable": "customerName", "value": "Nadja"})
    problem(await panel.post("/v1/panel/close-intent", json=OTHER_CALLER | {"intent": other["id"]}), 404)
    await panel.post("/v1/panel/close-intent", json={"intent": intent["id"]})

    context = (await panel.get("/v1/panel")).json()["profile"]["context"]
    assert (context["customerName"], context["pastOpenIntentList"]) == ("Nadja", [])
    assert context["evidence"][0]["source"] == "human"
    assert (await runtime.post(f"{SHOP}/recall", json=OTHER_CALLER)).json()["customerName"] == "Tom"


@pytest.mark.parametrize("is_on", [True, False])
@pytest.mark.parametrize("claim", [{"channel": "chat", "user": "u-42"}, CALLER | {"verified": False}])
async def test_a_handoff_opens_no_panel_on_a_mere_claim(admin, runtime, desk, claim, is_on):
    await admin.put(f"{SHOP}/switch", json={"on": is_on, "confirm": True})
    problem(await runtime.post(f"{SHOP}/panels", json=claim), 409)
    assert (await runtime.post(f"{SHOP}/panels", json=CALLER)).status_code == 201
    assert (await desk.post(f"{SHOP}/panels", json=claim)).status_code == 201


@pytest.mark.parametrize("verified", [False, True])
async def test_a_handoffs_panel_shows_no_more_than_recall_would(host, runtime, verified):
    await say(runtime, "name: Nadia")
    speaker = CALLER | {"verified": verified, "authenticated": True, "contactId": "C-9"}
    shown = (await host.bearing(await panel_of(runtime, speaker)).get("/v1/panel")).json()["profile"]
    recalled = (await runtime.post(f"{SHOP}/recall", json=speaker)).json()
    assert shown["context"]["customerName"] == recalled["customerName"] == ("Nadia" if verified else None)
    assert shown["contactId"] == "C-9"


async def test_failed_sign_ins_are_limited_and_lock_no_valid_key_out(host, admin, storage, monkeypatch):
    reads = []
    monkeypatch.setattr(storage, "get", lambda key, get=storage.get: reads.append(key) or get(key))
    for number in range(limits.FAILURE_RATE):
        problem((await sign_in(host, f"rg_key_{number}_0"))[1], 401)
    refused = await host.bearing("mistyped").get("/v1/session")
    assert "30 failed authentications" in problem(refused, 429)
    assert 0 < int(refused.headers["retry-after"]) <= 60
    assert not reads
    assert (await sign_in(host, admin.secret))[1].status_code == 200


async def test_a_panel_whose_stored_customer_was_changed_opens_nothing(host, desk, storage):
    token = (await desk.post(f"{SHOP}/panels", json=CALLER)).json()["token"]
    (document,) = [document async for document in storage.scan("service/passes/")]
    held = json.loads(document.body)
    sealed = bytearray(base64.b64decode(held["sealed"]))
    sealed[50] ^= 1
    changed = json.dumps(held | {"sealed": base64.b64encode(sealed).decode()})
    await storage.commit([Put(document.key, changed.encode(), document.version)])
    problem(await host.bearing(token).get("/v1/panel"), 401)
