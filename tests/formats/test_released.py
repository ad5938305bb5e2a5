"""What a released format stored opens whole, on every back end."""

from pathlib import Path

import pytest

from regulars import Identity, Memory, open_storage
from regulars.memory.keyspace import FORMAT
from regulars.storage.copying import copy_store
from regulars.testing import ManualClock
from tests.backends import SHARED
from tests.formats import make, snapshots
from tests.scripted import AGENT, CHAT, OTHER_PHONE, PHONE, ScriptedExtractor, actions, intents, say, stored
from tests.server.harness import SHOP, hosting


@pytest.fixture(params=range(1, FORMAT + 1), ids="format {}".format)
def folder(request):
    return Path(__file__).parent / str(request.param)


@pytest.fixture(params=["memory", *SHARED])
def kind(request):
    return request.param


@pytest.fixture
def url(request, kind, folder):
    kind = "sqlite" if kind == "memory" else kind
    url = request.getfixturevalue(f"{kind}_url")
    server = [] if kind == "sqlite" else [request.getfixturevalue(f"{kind}_server")]
    snapshot = getattr(snapshots, kind.title())(*server)
    snapshot.restore(url, folder / snapshot.file)
    return url


@pytest.fixture
async def storage(kind, url):
    """The store in memory gets its documents from the SQLite file."""
    clock = ManualClock(make.NOW + 1)
    async with open_storage(url, clock=clock) as storage, open_storage("memory://", clock=clock) as in_memory:
        if kind == "memory":
            async for _ in copy_store(storage, in_memory):
                pass
        yield in_memory if kind == "memory" else storage


@pytest.fixture
async def memory(storage):
    async with Memory.open(AGENT, storage, extractor=ScriptedExtractor(), worker=False) as memory:
        yield memory


async def test_customers_are_recalled_and_their_memory_goes_on(memory, folder):
    context = await memory.recall(CHAT, evidence=True)
    assert context.customer_name == "Nadia Okafor"
    assert [context.parameters[name] for name in ("Tier", "Fraud", "Lines")] == ["gold", False, 0]
    assert (actions(context), intents(context)) == (["refund", "track"], ["refund for the blender"])
    line = {"1": "ขอคืนเงิน", "2": "Refund for the blender: still open. ขอคืนเงิน: settled."}[folder.name]
    assert context.past_conversation_summary == f"2027-01-15: {line}\nOrder 48213977 (2027-01-15)"
    assert {item.source for item in context.evidence} == {"extracted", "human"}

    assert (await memory.recall(make.SHARED_NUMBER)).status == "unidentified"
    assert (await memory.recall(Identity.contact("C-2"))).parameters == {"Lines": 2}
    assert (await memory.recall(make.OPTED_OUT)).status == "off"
    assert await memory.remember(make.FIRST_CALL) == "duplicate"
    assert await memory.remember(make.FORGOTTEN_CHAT) in ("duplicate", "forgotten")
    assert (await memory.counts()).outcomes["remembered"] == 5

    await say(memory, CHAT, "done: refund for the blender")
    assert intents(await memory.recall(PHONE)) == []
    assert '"format":2' in await stored(memory.storage, "memory/shop/manifest")


async def test_waiting_conversations_are_extracted_and_all_expires(memory):
    memory.storage.clock.advance(hours=1)
    await memory.drain()
    assert (await memory.recall(make.QUEUED)).parameters == {"Tier": "bronze"}
    assert actions(await memory.recall(make.LIVE)) == ["cancel"]
    assert "garble: this" in str(await memory.export(OTHER_PHONE))

    memory.storage.clock.advance(days=31)
    await memory.purge()
    left = await stored(memory.storage)
    assert [words for words in ("Nadia", "blender", "garble", "plain words") if words in left] == []


async def test_state_counts_on_and_knows_its_deliveries(storage):
    chat = make.counter(storage)
    assert await chat.say("hi", id="delivered") == []
    assert await chat.say("hi") == ["2 2 2"]


async def test_the_service_keeps_its_keys_agents_switches_and_audit_trail(storage, folder):
    async with hosting(storage) as host:
        admin = host.bearing((folder / "key.txt").read_text())
        assert (await admin.get("/v1/agents/hotel")).json()["definition"]["retentionDays"] == 7
        assert (await admin.get("/v1/agents/bank/switch")).json()["on"] is False
        trail = (await admin.post(f"{SHOP}/audit", json={})).json()["entries"]
        assert [(entry["action"], entry["keyName"]) for entry in trail] == [("view", "First")]
