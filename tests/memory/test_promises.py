"""The list of what is due, and the webhooks that tell the business."""

import asyncio
import base64
import json
import threading
import time
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import standardwebhooks
from msgspec.structs import replace

from regulars import Identity, Memory
from regulars.clock import DAY
from regulars.config import load_agent
from regulars.errors import ConfigError, InputError, StorageError
from regulars.schema import Webhook
from tests.scripted import AGENT, CHAT, PHONE, say, stored

SECRET = "whsec_" + base64.b64encode(b"a made-up secret of enough bytes").decode()


async def promise(memory, number, day):
    await memory.set_request(
        Identity.contact(f"C-{number}"), f"T-{number}", text="router", due=date(2027, 1, day)
    )


async def listed(memory, **options):
    return [
        (each.contact_id, each.request.due.day, each.request.overdue)
        for each in await memory.promises(**options)
    ]


async def test_promises_are_listed_earliest_first_as_they_stand(memory, clock):
    for number, day in enumerate([15, 12, 20, 14, 10, 11]):
        await promise(memory, number, day)
    await memory.link(PHONE, "C-0")
    await say(memory, PHONE, "promised: new lamp | it will come | 2027-01-13", ended=clock() - 3 * DAY)
    await promise(memory, 4, 28)
    await memory.set_request(Identity.contact("C-1"), "T-1", close=True)
    await memory.forget(Identity.contact("C-5"))
    for _ in range(2):
        assert await listed(memory, limit=2) == [("C-0", 13, True), ("C-3", 14, True)]
        assert await listed(memory) == [("C-0", 13, True), ("C-3", 14, True), ("C-0", 15, False)]
        assert [day for _, day, _ in await listed(memory, days=14)] == [13, 14, 15, 20, 28]
        clock.advance(minutes=2)

    await memory.opt_out(Identity.contact("C-3"))
    await memory.unlink(PHONE, "C-0")
    assert await listed(memory) == [(None, 13, True), ("C-0", 15, False)]
    assert (await memory.promises())[0].channels[0].user == PHONE.user
    await memory.opt_in(Identity.contact("C-3"))
    assert len(await listed(memory)) == 3
    await memory.switch(on=False, confirm=True)
    assert await listed(memory) == []


async def test_listing_reads_what_it_lists_and_not_what_is_stored(quick, monkeypatch):
    for number in range(300):
        await promise(quick, number, 10 if number < 5 else 14 if number < 100 else 25)
    read, keys = quick.storage.read_related, []
    monkeypatch.setattr(quick.storage, "read_related", lambda asked: keys.extend(asked) or read(asked))
    assert [day for _, day, _ in await listed(quick, limit=5)] == [10] * 5
    assert len(keys) <= 11
    with pytest.raises(InputError, match="days is 0 to 14"):
        await quick.promises(days=15)


@pytest.fixture
def receiver(monkeypatch):
    """An endpoint on loopback that answers with `.status`, and keeps what it was sent."""
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    receiver = SimpleNamespace(status=204, seconds=0, calls=[])
    receiver.events = lambda: [json.loads(body) for body, _ in receiver.calls]
    receiver.types = lambda: [event["type"] for event in receiver.events()]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            receiver.calls.append((self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)))
            time.sleep(receiver.seconds)
            self.send_response(receiver.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        webhook = Webhook(f"http://127.0.0.1:{server.server_port}/hook", "HOOK_SECRET")
        receiver.agent = replace(AGENT, webhooks=(webhook,), timezone="America/Chicago")
        yield receiver
        server.shutdown()


@pytest.fixture
async def hooked(receiver, storage, extractor):
    async with Memory.open(receiver.agent, storage, extractor=extractor, worker=False) as memory:
        yield memory


async def test_a_request_is_announced_as_it_opens_falls_overdue_and_closes(hooked, receiver, clock):
    await hooked.link(PHONE, "C-7")
    await say(hooked, CHAT, "promised: new router | it ships today | 2027-01-15 | T-1042", contact_id="C-7")
    await say(hooked, CHAT, "chases: router", "done: opening hours", contact_id="C-7")
    await say(hooked, PHONE, "closes: router")
    clock.advance(hours=21, minutes=59)
    await hooked.drain()
    assert receiver.types() == ["request.opened"]
    for _ in range(2):
        clock.advance(minutes=1)  # midnight in Chicago
        await say(hooked, CHAT, "chases: router", id=str(clock()))
    await hooked.set_request(CHAT, "T-1042", close=True)
    await hooked.drain()
    await hooked.forget(CHAT)
    await hooked.drain()

    assert receiver.types() == ["request.opened", "request.overdue", "request.closed", "customer.forgotten"]
    opened, _, closed, forgotten = (event["data"] for event in receiver.events())
    assert opened["request"] | {"source": "application"} == closed["request"]
    assert (closed["request"]["reference"], closed["request"]["due"]) == ("T-1042", "2027-01-15")
    assert (forgotten["contactId"], len(forgotten["channels"])) == ("C-7", 2)
    clock.advance(minutes=2)
    await hooked.drain()
    assert "C-7" not in await stored(hooked.storage)
    assert await stored(hooked.storage, "memory/shop/webhooks/") == ""


@pytest.mark.parametrize("status", [500, 307])
async def test_an_event_is_tried_again_in_order_under_one_id_by_any_process(
    hooked, receiver, clock, caplog, status
):
    receiver.status = status
    await hooked.set_request(CHAT, "T-1", text="new router")
    await hooked.set_request(CHAT, "T-1", close=True)
    await hooked.drain()
    await hooked.drain()
    assert receiver.types() == ["request.opened"]
    assert f"HTTP {status}" in caplog.text
    assert "router" not in caplog.text

    receiver.status = 200
    clock.advance(seconds=11)
    async with Memory.open(receiver.agent, hooked.storage, worker=False) as other:
        await asyncio.gather(other.drain(), hooked.drain())
    assert receiver.types() == ["request.opened", "request.opened", "request.closed"]
    first, second, third = (headers["webhook-id"] for _, headers in receiver.calls)
    assert first == second != third


async def test_forget_and_removal_erase_events_that_have_not_been_sent(hooked, receiver):
    removed = await hooked.set_request(PHONE, "T-2", text="new kettle")
    await hooked.remove(PHONE, removed.id)
    await hooked.set_request(CHAT, "T-1", text="new router")
    await hooked.forget(CHAT)
    assert "new " not in await stored(hooked.storage)
    await hooked.drain()
    assert sorted(receiver.types()) == ["customer.forgotten", "request.closed"]


@pytest.mark.parametrize("writes", [0, 1, 2])
async def test_a_crash_between_two_writes_neither_loses_an_event_nor_invents_one(
    receiver, clock, monkeypatch, writes
):
    async with Memory.open(receiver.agent, "memory://", worker=False, clock=clock) as memory:
        commit = memory.storage.commit

        async def dies(changes):
            await commit(changes[:writes])
            raise StorageError("the process died")

        monkeypatch.setattr(memory.storage, "atomic", False)
        with monkeypatch.context() as patch:
            patch.setattr(memory.storage, "commit", dies)
            with pytest.raises(StorageError):
                await memory.set_request(CHAT, "T-1", text="new router")
        await memory.drain()
        assert len(receiver.calls) == len((await memory.recall(CHAT)).past_open_intent_list) == writes // 2


async def test_the_worker_signs_as_the_standard_says_and_no_change_waits_for_it(receiver, extractor):
    receiver.seconds = 2
    async with Memory.open(receiver.agent, "memory://", extractor=extractor) as memory, asyncio.timeout(30):
        await memory.set_request(CHAT, "T-1", text="เราเตอร์ใหม่")
        assert receiver.calls == []
        while not receiver.calls:
            await asyncio.sleep(0.05)
    assert (
        standardwebhooks.Webhook(SECRET).verify(*receiver.calls[0])["data"]["request"]["text"] == "เราเตอร์ใหม่"
    )


async def test_without_its_secret_nothing_is_sent_or_lost(hooked, receiver, monkeypatch, clock, caplog):
    monkeypatch.setenv("HOOK_SECRET", "short")
    await hooked.set_request(CHAT, "T-1", text="new router")
    await hooked.drain()
    assert receiver.calls == []
    assert "HOOK_SECRET must hold" in caplog.text
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    clock.advance(minutes=1)
    await hooked.drain()
    assert receiver.types() == ["request.opened"]


def test_a_bad_webhook_or_time_zone_is_named():
    webhook = Webhook("example.com/hook", "whsec_abc", ("request.lost",))
    with pytest.raises(ConfigError) as caught:
        load_agent(replace(AGENT, webhooks=(webhook,), timezone="../Chicago"))
    places = {problem.partition(":")[0] for problem in caught.value.problems}
    assert places == {"timezone", "webhooks[0].url", "webhooks[0].secret_env", "webhooks[0].events"}
