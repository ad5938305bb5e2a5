"""Health, metrics, logs, spans, the docs page, and the app inside another."""

import asyncio
import itertools
import logging
import re

import httpx
import pytest
from litestar import Litestar, asgi
from prometheus_client.parser import text_string_to_metric_families

from regulars import Memory
from regulars.errors import StorageError
from regulars.server import create_app
from regulars.server.periodic import repeating
from tests.scripted import AGENT, PHONE, ScriptedExtractor, talk
from tests.server.harness import CALLER, CREATE, OWN_PAGE, SHOP, conversation, problem, say


async def scrape(client):
    families = text_string_to_metric_families((await client.get("/metrics")).text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


async def test_metrics_show_the_queues_depth_and_age(host, runtime, clock):
    host.extractor.gate.clear()
    await runtime.post(f"{SHOP}/conversations", json=conversation("name: Nadia"))
    clock.ahead = 5
    metrics = await scrape(runtime)
    host.extractor.gate.set()
    assert metrics["regulars_queue_depth", "shop", "queued"] == 1
    assert (
        metrics["regulars_queue_depth", "bank", "queued"]
        == metrics["regulars_queue_age_seconds", "bank"]
        == 0
    )
    assert metrics["regulars_queue_age_seconds", "shop"] >= 5
    assert metrics["regulars_request_seconds_count", "POST", "/v1/agents/{name}/conversations", "202"] == 1


async def test_a_long_queue_is_not_counted_on_each_scrape(host, runtime, storage, monkeypatch):
    monkeypatch.setattr("regulars.server.queue_depth._READS_PER_SECOND", 1)
    host.extractor.gate.clear()
    async with Memory.open(AGENT, storage, worker=False) as memory:
        await memory.backfill().add([talk(PHONE, "hello", id=str(number)) for number in range(300)])
    scans = []
    monkeypatch.setattr(
        Memory, "queue", lambda self, queue=Memory.queue: scans.append(self.agent.name) or queue(self)
    )
    depths = [(await scrape(runtime))["regulars_queue_depth", "shop", "queued"] for _ in range(3)]
    host.extractor.gate.set()
    assert (depths, scans.count("shop")) == ([300] * 3, 1)


async def test_an_outage_is_a_503_and_ends_by_itself(host, admin, storage, monkeypatch):
    async def away(*_, **__):
        raise StorageError("the store is unreachable")

    stranger = await host.client("admin")
    with monkeypatch.context() as patch:
        patch.setattr("regulars.server.auth.access.TRUST_SECONDS", 60)
        await admin.get("/v1/session")
        for method in ("read", "read_related", "commit", "page", "due", "acquire"):
            patch.setattr(storage, method, away)
        answers = [
            await stranger.get("/v1/session"),
            await admin.get("/ready"),
            await admin.get("/v1/agents"),
            await admin.get(f"{SHOP}/overview"),
            await admin.post("/v1/session", json={"secret": admin.secret}, headers=OWN_PAGE),
            await admin.post(f"{SHOP}/recall", json=CALLER),
            await admin.post(f"{SHOP}/conversations", json=conversation("name: Nadia")),
            await admin.post(f"{SHOP}/state/write", json={"key": "k", "value": {}}, headers=CREATE),
        ]
        assert {problem(answer, 503) for answer in answers} == {"the store is unreachable"}
        assert (await admin.get("/health")).status_code == 200
        assert (await scrape(admin))["regulars_storage_up",] == 0
    assert (await say(stranger, "name: Nadia"))["status"] == "known"


async def test_a_chore_outlasts_an_unexpected_error(monkeypatch, caplog):
    monkeypatch.setattr("regulars.server.periodic.TICK_SECONDS", 0.001)
    runs, recovered = itertools.count(), asyncio.Event()

    async def chore():
        if next(runs) < 3:
            raise KeyError
        recovered.set()

    async with repeating(chore, "it is late"):
        await asyncio.wait_for(recovered.wait(), 30)
    assert caplog.text.count("unexpected KeyError") == 1


async def test_logs_spans_and_metrics_hold_no_identity_key_or_token(host, admin, caplog, monkeypatch):
    sdk = pytest.importorskip("opentelemetry.sdk.trace")
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter = sdk.TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr("opentelemetry.trace._TRACER_PROVIDER", provider)
    caplog.set_level(logging.INFO, "regulars")

    await admin.post(f"{SHOP}/recall", json=CALLER, headers={"traceparent": f"00-{'a' * 32}-{'b' * 16}-01"})
    await admin.post(f"{SHOP}/state/read", json={"key": "voice/users/+14155550123"})
    await admin.get(f"/v1/customers/+14155550123?key={admin.secret}")
    await admin.delete(f"/v1/keys/{admin.secret}")

    spans = exporter.get_finished_spans()
    assert (spans[0].name, spans[0].context.trace_id) == ("POST /v1/agents/{name}/recall", int("a" * 32, 16))
    assert re.search(rf"POST /v1/agents/{{name}}/recall 200 \S+ key={admin.key.id}", caplog.text)
    shown = caplog.text + "".join(span.to_json() for span in spans) + (await admin.get("/metrics")).text
    assert "4155550123" not in shown
    assert "rg_key" not in shown


async def test_the_docs_page_has_every_route_and_loads_nothing(host):
    client = host.bearing()
    page, paths = (await client.get("/docs")).text, (await client.get("/openapi.json")).json()["paths"]
    assert all(f"{method.upper()} {path}<" in page for path in paths for method in paths[path])
    assert not re.search(r"<script|<link|src=|href=\"https?:|url\(", page)
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r'id="([^"]+)"', page))


def in_starlette(app):
    pytest.importorskip("starlette")
    from starlette.applications import Starlette
    from starlette.routing import Mount

    return Starlette(routes=[Mount("/memory", app)])


def in_litestar(app):
    async def forward(scope: dict, receive: object, send: object) -> None:
        await app(scope, receive, send)

    return Litestar([asgi("/memory", is_mount=True, copy_scope=True)(forward)], logging_config=None)


@pytest.mark.parametrize("mount", [in_starlette, in_litestar])
async def test_it_can_be_mounted_under_a_prefix(mount):
    async with create_app([AGENT], "memory://", extractor=ScriptedExtractor()) as app:
        _, secret = await app.keys.create("admin")
        transport = httpx.ASGITransport(mount(app))
        browser = httpx.AsyncClient(transport=transport, base_url="http://shop.test/memory", headers=OWN_PAGE)
        await browser.post("/v1/session", json={"secret": secret})
        assert [cookie.path for cookie in browser.cookies.jar] == ["/memory/v1"]
        assert (await say(browser, "name: Nadia"))["customerName"] == "Nadia"
        url = (await browser.post(f"{SHOP}/panels", json=CALLER)).json()["url"]
        assert url.startswith("http://shop.test/memory/console/panel#token=")
        assert (await browser.get(url)).status_code == 200


async def test_a_server_opens_and_closes_it_through_the_lifespan_protocol(sqlite_url):
    app = create_app([AGENT], sqlite_url, extractor=ScriptedExtractor())
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://regulars.test")
    told, answers = asyncio.Queue(), asyncio.Queue()
    lifespan = asyncio.create_task(app({"type": "lifespan"}, told.get, answers.put))
    await told.put({"type": "lifespan.startup"})
    assert await answers.get() == {"type": "lifespan.startup.complete"}
    assert (await client.get("/ready")).status_code == 200
    await told.put({"type": "lifespan.shutdown"})
    await lifespan
    with pytest.raises(RuntimeError, match="async with"):
        await client.get("/ready")
