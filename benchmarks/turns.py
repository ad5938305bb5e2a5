"""One turn (load, change, save) against the Microsoft 365 Agents SDK and LangGraph's store.

A conversation's state is a counter and a history of the stated size, and it lasts 20 turns. A turn either
changes the counter, or changes the history, so that all of the state is decoded, checked and encoded.
Regulars also leases three buckets and records the activity's id; the others do neither.
"""

import asyncio
import itertools
import json
import tempfile
from contextlib import asynccontextmanager, suppress

from langgraph.store.postgres.aio import AsyncPostgresStore
from langgraph.store.sqlite.aio import AsyncSqliteStore
from microsoft_agents.activity import Activity as SdkActivity
from microsoft_agents.hosting import core as sdk
from microsoft_agents.storage.blob import BlobStorage, BlobStorageConfig

from benchmarks.harness import Comparison, interleave, print_ratios
from regulars.state import Activity, AgentApplication
from regulars.storage import open_storage
from tests import servers

TURNS = 20
ROUND_TRIP = 0.4
"""The delay put in front of Blob: long enough to dwarf all else, so that a turn's time counts round trips."""

CHANGES = {
    "counter": lambda count: count + 1,
    "history": lambda history: [*history[1:], history[0] | {"turn": history[-1]["turn"] + 1}],
}


def first_state(kilobytes):
    entry = {"role": "customer", "text": "Where is the blender that I ordered last week?", "turn": 0}
    entries = kilobytes * 1_000 // len(json.dumps(entry))
    return {"counter": 1, "history": [entry | {"turn": turn} for turn in range(entries)]}


def activities(name):
    for number in itertools.count():
        yield {
            "type": "message",
            "id": str(number),
            "text": "hello",
            "channelId": "webchat",
            "serviceUrl": "http://127.0.0.1",
            "conversation": {"id": f"{name}-{number // TURNS}"},
            "from": {"id": f"user-{number // TURNS}"},
            "recipient": {"id": "agent"},
        }


def our_turn(storage, kilobytes, name):
    app, incoming, change = AgentApplication(storage), activities(name), CHANGES[name]

    @app.message()
    async def handle(turn, state):
        if value := state.conversation.get(name):
            state.conversation[name] = change(value)
        else:
            state.conversation.update(first_state(kilobytes))

    return lambda: app.process(Activity.from_dict(next(incoming)))


def sdk_turn(storage, kilobytes, name):
    options = sdk.ApplicationOptions(storage=storage, start_typing_timer=False)
    app = sdk.AgentApplication(options, connection_manager=object())  # no turn here asks for a token
    adapter, incoming, change = sdk.ChannelServiceAdapter(None), activities(name), CHANGES[name]

    @app.activity("message")
    async def handle(context, state):
        if value := state.conversation.get_value(name):
            state.conversation.set_value(name, change(value))
        else:
            for item in first_state(kilobytes).items():
                state.conversation.set_value(*item)

    return lambda: app.on_turn(sdk.TurnContext(adapter, SdkActivity.model_validate(next(incoming))))


def langgraph_turn(store, kilobytes, name):
    incoming, change = activities(name), CHANGES[name]

    async def turn():
        key = next(incoming)["conversation"]["id"]
        item = await store.aget(("webchat",), key)
        state = item.value | {name: change(item.value[name])} if item else first_state(kilobytes)
        await store.aput(("webchat",), key, state)

    return turn


async def in_memory():
    for (kilobytes, target), name in itertools.product([(1, 5), (100, 2)], CHANGES):
        ours = our_turn(open_storage("memory://"), kilobytes, name)
        times = await interleave(ours, sdk_turn(sdk.MemoryStorage(), kilobytes, name), seconds=2)
        yield Comparison(f"In memory, {kilobytes} KB, {name}", "Agents SDK on_turn", *times, target)


async def against_langgraph(job, url, their_store, target):
    async with open_storage(url) as storage, their_store as store:
        await store.setup()
        for name in CHANGES:
            times = await interleave(our_turn(storage, 1, name), langgraph_turn(store, 1, name))
            yield Comparison(f"{job}, 1 KB, {name}", "LangGraph get and put", *times, target)


async def on_sqlite():
    with tempfile.TemporaryDirectory() as folder:
        theirs = AsyncSqliteStore.from_conn_string(f"{folder}/theirs.db")
        async for row in against_langgraph("SQLite", f"sqlite:///{folder}/ours.db", theirs, 2.5):
            yield row


async def on_postgres():
    with servers.postgres() as server:
        theirs = AsyncPostgresStore.from_conn_string(server.new_url())
        async for row in against_langgraph("PostgreSQL", server.new_url(), theirs, 1.3):
            yield row


@asynccontextmanager
async def delaying_proxy(port):
    """A port that leads to `port`, and holds back whatever a client sends for `ROUND_TRIP`."""
    loop = asyncio.get_running_loop()

    async def pump(reader, writer, delay):
        with suppress(ConnectionError):
            while data := await reader.read(1 << 16):
                loop.call_later(delay, writer.write, data)
        writer.close()

    async def connect(client_reader, client_writer):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(pump(client_reader, writer, ROUND_TRIP), pump(reader, client_writer, 0))

    async with await asyncio.start_server(connect, "127.0.0.1", 0) as proxy:
        yield proxy.sockets[0].getsockname()[1]


async def on_blob():
    with servers.blob() as server:
        async with delaying_proxy(server.port) as port, open_storage(server.new_url(port)) as storage:
            address = servers.Emulator(server.scheme, port).connection_string
            theirs = BlobStorage(BlobStorageConfig("theirs", connection_string=address))
            turns = our_turn(storage, 1, "counter"), sdk_turn(theirs, 1, "counter")
            times = await interleave(*turns, seconds=6, burst=1)
            await theirs._close()
    trips = [int(time / 1e6 / ROUND_TRIP) for time in times]
    yield Comparison("Blob, 1 KB, counter", "Agents SDK on_turn", *trips, 4 / 3, unit="round trips")


async def main():
    rows = []
    for measure in (in_memory, on_sqlite, on_postgres, on_blob):
        try:
            rows += [row async for row in measure()]
        except servers.UnavailableError as reason:
            print(f"Skipped: {reason}")
    print_ratios("One turn", rows)


if __name__ == "__main__":
    asyncio.run(main())
