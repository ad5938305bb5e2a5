"""Metrics, spans and the access log. They know a request by its route's template, and so hold no id."""

import logging
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, MutableMapping
from functools import cache
from typing import Any

from opentelemetry import propagate, trace
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from regulars.errors import StorageError
from regulars.server.request import CALLER
from regulars.server.service import Service

access_log = logging.getLogger("regulars.server.access")

Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[MutableMapping[str, Any]]]
Send = Callable[[MutableMapping[str, Any]], Awaitable[None]]

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)
_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"})
_PRIVATE = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]


class Telemetry:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        durations = Histogram(
            "regulars_request_seconds",
            "Time taken to answer a request.",
            ["method", "route", "status"],
            buckets=_BUCKETS,
            registry=self._registry,
        )
        self._durations = cache(durations.labels)
        self._tracer = trace.get_tracer("regulars.server")

    async def observe(
        self, app: Callable[..., Awaitable[None]], scope: Scope, receive: Receive, send: Send
    ) -> None:
        """Run one request. No answer of the API may be cached, as most are about a customer."""
        status, started = 500, time.perf_counter()

        async def send_on(event: MutableMapping[str, Any]) -> None:
            nonlocal status
            if event["type"] == "http.response.start":
                status = event["status"]
                if CALLER in scope:
                    event["headers"] += _PRIVATE
            await send(event)

        method = scope["method"] if scope["method"] in _METHODS else "OTHER"
        if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):  # nobody collects spans
            await app(scope, receive, send_on)
        else:
            parent = propagate.extract(
                {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
            )
            with self._tracer.start_as_current_span(
                method, parent, trace.SpanKind.SERVER, record_exception=False, set_status_on_exception=False
            ) as span:
                await app(scope, receive, send_on)
                _describe(span, method, _route(scope), status)
        seconds, route = time.perf_counter() - started, _route(scope)
        self._durations(method, route, status).observe(seconds)
        if access_log.isEnabledFor(logging.INFO):
            key = scope[CALLER].key.id if CALLER in scope else "-"
            access_log.info("%s %s %d %.1fms key=%s", method, route, status, seconds * 1000, key)

    async def scrape(self, service: Service) -> bytes:
        """While the store is away, what needs it is left out and `regulars_storage_up` is 0."""
        try:
            stored, is_up = await _stored_metrics(service), True
        except StorageError:
            stored, is_up = [], False
        up = GaugeMetricFamily("regulars_storage_up", "Whether the store answers.", value=is_up)
        dropped = CounterMetricFamily(
            "regulars_audit_dropped",
            "Audit entries that the store did not take.",
            value=service.audit.dropped,
        )
        restarts = CounterMetricFamily(
            "regulars_extraction_restarts",
            "Times that the extraction process was started again.",
            value=service.background.restarts if service.background else 0,
        )
        return generate_latest(self._registry) + generate_latest(_Collected([up, dropped, restarts, *stored]))


class _Collected:
    def __init__(self, metrics: Iterable[Metric]) -> None:
        self._metrics = metrics

    def collect(self) -> Iterator[Metric]:
        yield from self._metrics


async def _stored_metrics(service: Service) -> list[Metric]:
    on = GaugeMetricFamily("regulars_memory_on", "Whether memory is switched on.", labels=["agent"])
    depth = GaugeMetricFamily(
        "regulars_queue_depth", "Conversations that are not extracted yet.", labels=["agent", "state"]
    )
    age = GaugeMetricFamily(
        "regulars_queue_age_seconds", "How long the oldest queued conversation has waited.", labels=["agent"]
    )
    today = GaugeMetricFamily(
        "regulars_conversations_today", "Conversations since midnight UTC.", labels=["agent", "outcome"]
    )
    await service.check_storage()
    for hosted in service.agents.all():
        name, count = hosted.agent.name, await hosted.queue_depth.count()
        on.add_metric([name], await hosted.memory.is_on())
        for state in ("live", "queued", "failed"):
            depth.add_metric([name, state], getattr(count, state))
        oldest = count.oldest_queued_at
        age.add_metric([name], service.storage.clock() - oldest.timestamp() if oldest else 0)
        for outcome, number in (await hosted.memory.counts(1)).outcomes.items():
            today.add_metric([name, outcome], number)
    return [on, depth, age, today]


def _route(scope: Scope) -> str:
    route: str = scope.get("path_template") or "-"
    return route


def _describe(span: trace.Span, method: str, route: str, status: int) -> None:
    span.update_name(f"{method} {route}")
    span.set_attributes(
        {"http.request.method": method, "http.route": route, "http.response.status_code": status}
    )
    if status >= 500:
        span.set_status(trace.StatusCode.ERROR)
