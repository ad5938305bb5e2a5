"""State with ETags."""

import asyncio

from regulars import Activity, AgentApplication
from tests.server.harness import CREATE, SHOP, hosting, problem, say

ADA = {"key": "web/users/ada"}


async def write(client, value, headers):
    return await client.post(f"{SHOP}/state/write", json=ADA | {"value": value}, headers=headers)


async def read(client):
    return await client.post(f"{SHOP}/state/read", json=ADA)


async def test_a_write_must_name_the_version_that_it_read(runtime):
    problem(await read(runtime), 404)
    problem(await write(runtime, {"n": 1}, {}), 428)
    first = {"If-Match": (await write(runtime, {"n": 1}, CREATE)).headers["etag"]}
    problem(await write(runtime, {"n": 2}, CREATE), 412)
    second = await write(runtime, {"n": 2}, first)
    problem(await write(runtime, {"n": 3}, first), 412)
    problem(await runtime.post(f"{SHOP}/state/delete", json=ADA, headers=first), 412)
    assert (await read(runtime)).json() == {"value": {"n": 2}, "etag": second.headers["etag"]}
    problem(await runtime.post("/v1/agents/bank/state/read", json=ADA), 404)
    await runtime.post(f"{SHOP}/state/delete", json=ADA, headers={"If-Match": second.headers["etag"]})
    problem(await read(runtime), 404)


async def test_no_update_is_lost_between_clients_and_turns(sqlite_url):
    async with hosting(sqlite_url) as host:
        runtime = await host.client("runtime")
        await write(runtime, {"n": 0}, CREATE)
        app = AgentApplication(host.app.keys.storage, name="shop")

        @app.message()
        async def count(turn, state):
            n = state.user["n"]
            await asyncio.sleep(0.01)
            state.user["n"] = n + 1

        async def add_one():
            while True:
                held = (await read(runtime)).json()
                if (
                    await write(runtime, {"n": held["value"]["n"] + 1}, {"If-Match": held["etag"]})
                ).is_success:
                    return

        message = {"type": "message", "channelId": "web", "from": {"id": "ada"}, "conversation": {"id": "c"}}
        await asyncio.gather(
            *(job for _ in range(5) for job in (add_one(), app.process(Activity.from_dict(message))))
        )
        assert (await read(runtime)).json()["value"] == {"n": 10}


async def test_forget_erases_user_state(admin):
    ada = {"channel": "web", "user": "ada", "authenticated": True}
    await say(admin, "name: Ada", who=ada)
    await write(admin, {"language": "th"}, CREATE)
    await admin.post(f"{SHOP}/forget", json=ada | {"confirm": True})
    problem(await read(admin), 404)
