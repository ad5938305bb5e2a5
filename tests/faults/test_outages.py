"""A running memory meets an outage: it says so, recovers with no restart, and loses nothing."""

import asyncio
import resource
import threading

import pytest
from msgspec.structs import replace

from regulars import Identity, Memory
from regulars.errors import StorageError
from regulars.schema import LLM
from tests import servers
from tests.extraction.endpoint import answer, fails, says, scripted_endpoint
from tests.scripted import AGENT, ScriptedExtractor, actions, talk


@pytest.fixture(autouse=True)
def hasty(monkeypatch):
    monkeypatch.setattr("regulars.memory.queue.jobs.CLAIM_SECONDS", 2)
    monkeypatch.setattr("regulars.memory.queue.jobs.RETRY_SECONDS", (0.1, 0.1))
    monkeypatch.setattr("regulars.memory.queue.worker.MAX_PAUSE_SECONDS", 0.5)


def customer(number):
    return Identity.chat(f"u{number}", authenticated=True)


async def until_queue(memory, is_as_wanted):
    async with asyncio.timeout(120):
        while not is_as_wanted(left := {each.conversation: each async for each in memory.queue()}):
            await asyncio.sleep(0.1)
    return left


async def ride_out(url, begin, end, cause):
    """The outage begins while ten acknowledged conversations are being extracted."""
    extractor = ScriptedExtractor()
    extractor.gate.clear()
    async with Memory.open(AGENT, url, extractor=extractor) as memory:
        for number in range(10):
            await memory.remember(talk(customer(number), "Action: refund"))
        await extractor.started.wait()
        refused = talk(customer(10), "Action: refund")
        begin()
        try:
            extractor.gate.set()
            with pytest.raises(StorageError, match=cause):
                await memory.remember(refused)
            await asyncio.sleep(0.5)
        finally:
            end()
        await memory.remember(refused)
        await until_queue(memory, lambda left: not left)
        assert [actions(await memory.recall(customer(number))) for number in range(11)] == [["refund"]] * 11


async def test_the_disk_fills(sqlite_url):
    room = resource.getrlimit(resource.RLIMIT_FSIZE)

    def limit(size):
        return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, room[1]))

    await ride_out(sqlite_url, limit(1), limit(room[0]), "disk is full")


async def test_postgres_restarts(postgres_server):
    with servers.postgres() as server:
        await ride_out(server.new_url(), lambda: server.stop(crash=True), server.start, "unreachable")


@pytest.mark.parametrize("service", ["blob", "cosmos"])
@pytest.mark.parametrize("status", [429, 503])
async def test_azure_refuses(request, service, status):
    server = request.getfixturevalue(f"{service}_server")
    from tests.storage.proxy import proxy_to

    async with proxy_to(server.port) as proxy:

        def answer_with(refusal):
            return lambda: setattr(proxy, "refuse", lambda seen: refusal)

        refusal = status, {"Retry-After": "0", "x-ms-retry-after-ms": "1"}
        await ride_out(server.new_url(proxy.port), answer_with(refusal), answer_with(None), str(status))


async def test_the_llm_is_down_then_hangs_or_talks_nonsense(sqlite_url):
    pytest.importorskip("openai", reason="needs the llm extra")
    recovered = threading.Event()

    def reply(call):
        if not recovered.is_set():
            return fails(503)
        if "hang" in call.shown:
            endpoint.stopping.wait()
        if "nonsense" in call.shown:
            return says("As a language model, {{{")
        return answer(name={"value": "Nadia", "quote": "I am Nadia"})

    with scripted_endpoint() as endpoint:
        endpoint.reply = reply
        agent = replace(AGENT, llm=LLM("small", f"{endpoint.url}/v1", timeout_seconds=1))
        async with Memory.open(agent, sqlite_url) as memory:
            for number, text in enumerate(["hang", "nonsense", "I am Nadia"]):
                await memory.remember(talk(customer(number), text, id=text))
            left = await until_queue(memory, lambda left: all(each.error for each in left.values()))
            assert [each.state for each in left.values()] == ["queued"] * 3

            recovered.set()
            left = await until_queue(
                memory, lambda left: len(left) < 3 and left["nonsense"].state == "failed"
            )
            assert sorted(left) == ["hang", "nonsense"]
            assert [(await memory.recall(customer(n))).customer_name for n in range(3)] == [
                None,
                None,
                "Nadia",
            ]
