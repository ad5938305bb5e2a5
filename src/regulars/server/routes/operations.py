"""What operators watch: counts, the queue, the audit trail, metrics and health."""

import asyncio
from datetime import datetime
from typing import Annotated, Literal

from litestar import get, post
from litestar.params import FromPath, JSONBody, QueryParameter
from msgspec import Meta, Struct

from regulars.conversation import Identity
from regulars.memory import Waiting
from regulars.server.audit import AuditPage, identities
from regulars.server.auth.guard import PUBLIC, allow
from regulars.server.queue_depth import QueueCount
from regulars.server.request import AGENT, Call


class Overview(Struct, frozen=True):
    """`outcomes` counts conversations by what became of them, and `parameters` those that filled each."""

    on: bool
    days: int
    outcomes: dict[str, int]
    parameters: dict[str, int]
    queue: QueueCount


class AuditQuery(Struct, frozen=True):
    """`customer` also covers the identities that are linked to them now."""

    limit: Annotated[int, Meta(ge=1, le=1_000)] = 100
    before: Annotated[datetime, Meta(tz=True)] | None = None
    customer: Identity | None = None
    recalls: bool = True


class Health(Struct, frozen=True):
    status: Literal["ok"] = "ok"


@get(f"{AGENT}/overview")
async def overview(request: Call, days: Annotated[int, QueryParameter(ge=1, le=365)] = 30) -> Overview:
    """What became of conversations lately, how often each parameter was filled, and what waits."""
    hosted, counts = request.hosted, await request.memory.counts(days)
    parameters = {p.variable: counts.parameters[p.variable] for p in hosted.agent.parameters}
    on, queue = await hosted.memory.is_on(), await hosted.queue_depth.count()
    return Overview(on, days, counts.outcomes, parameters, queue)


@get(f"{AGENT}/queue")
async def list_queue(
    request: Call,
    only: Annotated[Literal["live", "queued", "failed"] | None, QueryParameter(name="state")] = None,
    limit: Annotated[int, QueryParameter(ge=1, le=1_000)] = 100,
) -> list[Waiting]:
    """Conversations that are not extracted yet, without their words."""
    found = []
    async for waiting in request.memory.queue():
        if only in (None, waiting.state):
            found.append(waiting)
        if len(found) == limit:
            break
        await asyncio.sleep(0)  # a local store never suspends, and recalls are waiting
    return found


@post(f"{AGENT}/queue/{{id:str}}/retry", status_code=204)
async def retry(request: Call, id: FromPath[str]) -> None:
    """Queue a failed conversation again."""
    await request.memory.retry(id)
    request.note("retry")


@post(f"{AGENT}/audit", status_code=200)
async def read_audit(request: Call, data: JSONBody[AuditQuery]) -> AuditPage:
    """Which key did what, newest first. Pass `next` as `before` until it is null."""
    about = []
    if data.customer:
        linked = await request.memory.profile(data.customer)
        about = [data.customer, *identities(linked.contact_id, linked.channels)]
    return await request.service.audit.read(
        request.hosted.agent, limit=data.limit, before=data.before, about=about, recalls=data.recalls
    )


@get("/metrics", media_type="text/plain; version=0.0.4", opt=allow("runtime", all_agents=True))
async def metrics(request: Call) -> str:
    """Prometheus metrics: request times, queue depth and age, and outcomes."""
    text: bytes = await request.app.state.telemetry.scrape(request.service)
    return text.decode()


@get("/health", opt=PUBLIC)
async def health() -> Health:
    """The process is up."""
    return Health()


@get("/ready", opt=PUBLIC)
async def ready(request: Call) -> Health:
    """The store answers."""
    await request.service.check_storage()
    return Health()


ROUTES = [overview, list_queue, retry, read_audit, metrics, health, ready]
