"""Every route, held to every role."""

import pytest

from tests.server.harness import CALLER, OWN_PAGE, SHOP

ADMIN, RUNTIME, DESK, PANEL, NOBODY = "admin", "runtime", "desk", "panel", "nobody"
ANYONE = {ADMIN, RUNTIME, DESK, PANEL, NOBODY}
AGENT = "/v1/agents/{name}"

ROUTES = {
    f"POST {AGENT}/recall": {ADMIN, RUNTIME},
    f"POST {AGENT}/instructions": {ADMIN, RUNTIME},
    f"POST {AGENT}/conversations": {ADMIN, RUNTIME},
    f"GET {AGENT}/client": {ADMIN, RUNTIME},
    f"POST {AGENT}/live/messages": {ADMIN, RUNTIME},
    f"POST {AGENT}/live/instructions": {ADMIN, RUNTIME},
    f"POST {AGENT}/live/end": {ADMIN, RUNTIME},
    f"POST {AGENT}/profile": {ADMIN, DESK},
    f"POST {AGENT}/correct": {ADMIN, RUNTIME, DESK},
    f"POST {AGENT}/close-intent": {ADMIN, RUNTIME, DESK},
    f"POST {AGENT}/link": {ADMIN, RUNTIME},
    f"POST {AGENT}/unlink": {ADMIN, RUNTIME, DESK},
    f"POST {AGENT}/opt-out": {ADMIN, RUNTIME, DESK},
    f"POST {AGENT}/opt-in": {ADMIN, RUNTIME, DESK},
    f"POST {AGENT}/export": {ADMIN, DESK},
    f"POST {AGENT}/forget": {ADMIN, DESK},
    f"POST {AGENT}/forget-conversation": {ADMIN, DESK},
    f"POST {AGENT}/notes": {ADMIN, RUNTIME, DESK},
    f"POST {AGENT}/reword": {ADMIN, RUNTIME, DESK},
    f"POST {AGENT}/remove": {ADMIN, RUNTIME, DESK},
    f"POST {AGENT}/requests": {ADMIN, RUNTIME, DESK},
    f"POST {AGENT}/contacts": {ADMIN, RUNTIME},
    f"GET {AGENT}/promises": {ADMIN, RUNTIME, DESK},
    f"POST {AGENT}/panels": {ADMIN, RUNTIME, DESK},
    f"GET {AGENT}/platforms": {ADMIN},
    f"POST {AGENT}/platforms/{{platform}}": ANYONE,  # it goes by the platform's signature
    f"POST {AGENT}/platforms/{{platform}}/variables": {ADMIN, RUNTIME},
    f"POST {AGENT}/platforms/{{platform}}/authenticate": {ADMIN, RUNTIME},
    "GET /v1/panel": {PANEL},
    "POST /v1/panel/correct": {PANEL},
    "POST /v1/panel/close-intent": {PANEL},
    "POST /v1/panel/notes": {PANEL},
    "POST /v1/panel/reword": {PANEL},
    "POST /v1/panel/remove": {PANEL},
    "POST /v1/panel/forget-conversation": {PANEL},
    "POST /v1/panel/unlink": {PANEL},
    "GET /v1/panel/status": {PANEL},
    "GET /v1/llms": {ADMIN},
    "GET /v1/agents": {ADMIN, RUNTIME, DESK},
    f"GET {AGENT}": {ADMIN},
    f"PUT {AGENT}": {ADMIN},
    f"DELETE {AGENT}": {ADMIN},
    "POST /v1/drafts/check": {ADMIN},
    "POST /v1/drafts/render": {ADMIN},
    f"POST {AGENT}/try": {ADMIN},
    f"GET {AGENT}/switch": {ADMIN, RUNTIME, DESK},
    f"PUT {AGENT}/switch": {ADMIN},
    f"POST {AGENT}/state/read": {ADMIN, RUNTIME},
    f"POST {AGENT}/state/write": {ADMIN, RUNTIME},
    f"POST {AGENT}/state/delete": {ADMIN, RUNTIME},
    f"GET {AGENT}/overview": {ADMIN},
    f"GET {AGENT}/queue": {ADMIN},
    f"POST {AGENT}/queue/{{id}}/retry": {ADMIN},
    f"POST {AGENT}/audit": {ADMIN},
    "GET /v1/keys": {ADMIN},
    "POST /v1/keys": {ADMIN},
    "DELETE /v1/keys/{id}": {ADMIN},
    "POST /v1/session": ANYONE,
    "GET /v1/session": {ADMIN, RUNTIME, DESK},
    "DELETE /v1/session": {ADMIN, RUNTIME, DESK},
    "GET /metrics": {ADMIN, RUNTIME},
    "GET /health": ANYONE,
    "GET /ready": ANYONE,
}


async def status_of(client, route):
    method, path = route.split()
    path = path.format(name="shop", id="0", platform="retell")
    return (await client.request(method, path, json={}, headers=OWN_PAGE)).status_code


async def test_the_table_has_every_route(host):
    paths = (await host.bearing().get("/openapi.json")).json()["paths"]
    assert {f"{method.upper()} {path}" for path in paths for method in paths[path]} == set(ROUTES)


@pytest.mark.parametrize("role", sorted(ANYONE))
async def test_a_role_reaches_its_routes_and_no_others(host, admin, role):
    if role == PANEL:
        client = host.bearing((await admin.post(f"{SHOP}/panels", json=CALLER)).json()["token"])
    else:
        client = host.bearing() if role == NOBODY else await host.client(role)
    statuses = {route: await status_of(client, route) for route in ROUTES}
    refusal = 401 if role == NOBODY else 403
    assert {route: status for route, status in statuses.items() if status in (401, 403) or status >= 500} == {
        route: refusal for route, roles in ROUTES.items() if role not in roles
    }


@pytest.mark.parametrize("role", [ADMIN, RUNTIME, DESK])
async def test_a_session_has_the_role_of_its_key(host, role):
    holder = await host.client(role)
    browser = host.bearing()
    await browser.post("/v1/session", json={"secret": holder.secret}, headers=OWN_PAGE)
    routes = [route for route in ROUTES if " /v1/" in route and route != "DELETE /v1/session"]
    reached = {route for route in routes if await status_of(browser, route) not in (401, 403)}
    assert reached == {route for route in routes if role in ROUTES[route]}


async def test_a_key_for_one_agent_reaches_no_other_and_makes_no_keys(host):
    banker = await host.client(ADMIN, agent="bank")
    closed = [route for route in ROUTES if "{name}" in route or "/keys" in route or "/metrics" in route]
    closed = [route for route in closed if ROUTES[route] != ANYONE]
    assert {await status_of(banker, route) for route in closed} == {403}
    assert [agent["name"] for agent in (await banker.get("/v1/agents")).json()] == ["bank"]
    assert (await banker.post("/v1/agents/bank/recall", json=CALLER)).status_code == 200
    assert (await banker.get("/v1/agents/unheard-of")).status_code == 403
    draft = {"definition": {"name": "shop"}, "customer": CALLER}
    assert (await banker.post("/v1/drafts/render", json=draft)).status_code == 403
