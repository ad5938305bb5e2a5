"""Writes the stores of today's format, which test_released.py opens in every later release.

    python -m tests.formats.make

Run it whenever the unreleased format changes. The folder of a released format never changes.
"""

import asyncio
import shutil
import tempfile
from pathlib import Path

from regulars import AgentApplication, Identity, Memory, open_storage
from regulars.memory.keyspace import FORMAT
from regulars.storage.copying import copy_store
from regulars.testing import Chat, ManualClock
from tests import servers
from tests.formats import snapshots
from tests.scripted import AGENT, CHAT, OTHER_PHONE, PHONE, ScriptedExtractor, say, talk
from tests.server.harness import CALLER, CREATE, SHOP, hosting

NOW = 1_800_000_000.0

SHARED_NUMBER = Identity.voice("+13125550170")
FORGOTTEN, OPTED_OUT, QUEUED, LIVE = (Identity.chat(f"u-{n}", authenticated=True) for n in range(4))
FIRST_CALL = talk(
    PHONE,
    "name: Nadia Okafor",
    "Tier: silver",
    "Action: refund",
    "Fraud: false",
    "promised: refund for the blender",
    "note: Order 48213977",
    "summary: ขอคืนเงิน",
    id="first",
    ended=NOW - 7_200,
)
FORGOTTEN_CHAT = talk(FORGOTTEN, "Tier: gold", id="gone", ended=NOW - 3_600)


def counter(storage):
    app = AgentApplication(storage, name=AGENT.name)

    @app.message()
    async def count(turn, state):
        for bucket in (state.user, state.conversation, state.private):
            bucket["n"] = bucket.get("n", 0) + 1
        await turn.send(f"{state.user['n']} {state.conversation['n']} {state.private['n']}")

    return Chat(app, user="ada/1", conversation="c#1")


async def fill(storage):
    """One of every kind of document. Gives the service's key."""
    async with hosting(storage) as host:
        admin = await host.client("admin", name="First")
        hotel = {"definition": {"name": "hotel", "retentionDays": 7}}
        (await admin.put("/v1/agents/hotel", json=hotel, headers=CREATE)).raise_for_status()
        (await admin.post(f"{SHOP}/profile", json=CALLER)).raise_for_status()
        (await admin.put("/v1/agents/bank/switch", json={"on": False, "confirm": True})).raise_for_status()

    await counter(storage).say("hi", id="delivered")
    async with Memory.open(AGENT, storage, extractor=ScriptedExtractor(), worker=False) as memory:
        await memory.remember(FIRST_CALL)
        await memory.link(PHONE, "C-7")
        await say(memory, CHAT, "Action: track", "Lines: 0", contact_id="C-7", ended=NOW - 60)
        await memory.correct(PHONE, "Tier", "gold", by="human")
        for lines in (1, 2):
            await say(memory, SHARED_NUMBER, f"Lines: {lines}", contact_id=f"C-{lines}")
        await memory.remember(FORGOTTEN_CHAT)
        await memory.drain()
        await memory.forget(FORGOTTEN)
        await memory.opt_out(OPTED_OUT)
        await say(memory, OTHER_PHONE, "garble: this")
        await memory.remember(talk(QUEUED, "Tier: bronze"))
        live = memory.conversation(LIVE, "live")
        for text in ["Action: cancel", *["plain words"] * 100]:
            await live.add("customer", text)
    return admin.secret


async def main():
    folder = Path(__file__).parent / str(FORMAT)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    clock = ManualClock(NOW)
    with (
        tempfile.TemporaryDirectory() as scratch,
        servers.postgres() as postgres,
        servers.blob() as blob,
        servers.cosmos() as cosmos,
    ):
        urls = {
            snapshots.Sqlite(): f"sqlite:///{scratch}/regulars.db",
            snapshots.Postgres(postgres): postgres.new_url(),
            snapshots.Blob(blob): blob.new_url(),
            snapshots.Cosmos(cosmos): cosmos.new_url(),
        }
        async with open_storage("memory://", clock=clock) as source:
            (folder / "key.txt").write_text(await fill(source))
            for snapshot, url in urls.items():
                async with open_storage(url, clock=clock) as target:
                    async for _ in copy_store(source, target):
                        pass
                snapshot.take(url, folder / snapshot.file)


if __name__ == "__main__":
    asyncio.run(main())
