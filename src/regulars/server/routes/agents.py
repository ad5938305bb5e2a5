"""Agents: their definitions, drafts of them, trials, and the switch."""

import asyncio
from contextlib import suppress
from typing import Any, Literal

from litestar import Response, delete, get, post, put
from litestar.exceptions import HTTPException, PermissionDeniedException
from litestar.params import FromPath, JSONBody
from msgspec import Struct
from msgspec.structs import replace

from regulars.config import DESCRIPTION_LENGTH, MAX_VALUE, to_toml
from regulars.conversation import Identity
from regulars.errors import ConfigError, ConflictError, NotFoundError
from regulars.memory import Context
from regulars.memory.recall.instructions import misspelt_variables, render, template_of, variables
from regulars.schema import Parameter
from regulars.server.agents import Definition, Hosted, Owner
from regulars.server.auth.guard import allow
from regulars.server.drafts import Draft, as_json, sample_context
from regulars.server.problems import FieldProblem, by_field
from regulars.server.request import AGENT, CONDITIONAL, Call
from regulars.server.routes.conversations import Instructions
from regulars.server.trial import Trial, Upload


class Summary(Struct, frozen=True, rename="camel"):
    """What any role may know of an agent."""

    name: str
    owner: Owner
    on: bool
    parameters: list[Parameter]
    variables: list[str]
    children: list[str]
    retention_days: float
    extractor: Literal["local", "llm"]
    llm: str | None
    """The operator's name for its endpoint, or the model that its file names."""


class OfferedLLM(Struct, frozen=True):
    name: str
    model: str


class Defined(Struct, frozen=True):
    """Only an agent that the console owns has an `etag`, and can be changed."""

    name: str
    owner: Owner
    definition: dict[str, Any]
    toml: str
    etag: str | None


class Limits(Struct, frozen=True, rename="camel"):
    """The limits of a parameter that no setting changes, for an editor to show."""

    description_length: tuple[int, int] = DESCRIPTION_LENGTH
    value_length: int = MAX_VALUE


class Verdict(Struct, frozen=True):
    problems: list[FieldProblem]
    warnings: list[FieldProblem]
    variables: list[str]
    limits: Limits = Limits()


class DraftRender(Draft, frozen=True):
    child: str | None = None
    customer: Identity | None = None
    sample: Literal["known", "new"] = "known"


class Switch(Struct, frozen=True):
    on: bool


class SwitchChange(Switch, frozen=True):
    confirm: bool = False


async def summary(hosted: Hosted) -> Summary:
    agent = hosted.agent
    llm = hosted.definition.llm or (agent.llm.model if agent.llm else None)
    return Summary(
        name=agent.name,
        owner=hosted.definition.owner,
        on=await hosted.memory.is_on(),
        parameters=list(agent.parameters),
        variables=list(variables(agent)),
        children=[child.name for child in agent.descendants()],
        retention_days=agent.retention_days,
        extractor="llm" if llm else "local",
        llm=llm,
    )


@get("/v1/agents", opt=allow("runtime", "desk"))
async def list_agents(request: Call) -> list[Summary]:
    """The agents that this key reaches."""
    agents, key = request.service.agents, request.caller.key
    await agents.refresh()
    return [await summary(hosted) for hosted in agents.all() if key.reaches(hosted.agent.name)]


@get("/v1/llms")
async def list_llms(request: Call) -> list[OfferedLLM]:
    """The LLM endpoints that the service was started with. A definition's `llm` may name one."""
    return [OfferedLLM(name, llm.model) for name, llm in request.service.agents.llms.items()]


@get(AGENT)
async def get_agent(request: Call, name: FromPath[str]) -> Response[Defined]:
    """An agent's definition, as JSON and as TOML."""
    return _defined(await request.service.agents.get(name, fresh=True))


@put(AGENT, opt=allow(opens_agent=False) | CONDITIONAL)
async def put_agent(request: Call, name: FromPath[str], data: JSONBody[Draft]) -> Response[Defined]:
    """Create one of the console's agents with `If-None-Match: *`, or change it with `If-Match`."""
    version = await _version(request, name)
    definition = await asyncio.to_thread(data.storable, request.service.agents.llms)
    if definition.agent.name != name:
        raise ConfigError("name: must be the one in the URL, as an agent's memory is kept under its name")
    await _store(request, definition, version)
    return _defined(await request.service.agents.get(name))


@delete(AGENT, opt=CONDITIONAL)
async def delete_agent(request: Call, name: FromPath[str]) -> None:
    """Stop serving a console's agent, with `If-Match`. A new agent of that name starts afresh."""
    deleted = replace(request.hosted.definition, deleted=True)
    await _store(request, deleted, await _version(request, name) or "-")


@post("/v1/drafts/check", status_code=200)
async def check_draft(request: Call, data: JSONBody[Draft]) -> Verdict:
    """Every problem that would keep a draft from being saved, and names that are no variable."""
    try:
        agent = (await asyncio.to_thread(data.storable, request.service.agents.llms)).agent
    except ConfigError as error:
        return Verdict(by_field(error), [], [])
    warnings = await asyncio.to_thread(misspelt_variables, agent)
    return Verdict([], [FieldProblem("instructions", each) for each in warnings], list(variables(agent)))


@post("/v1/drafts/render", status_code=200)
async def render_draft(request: Call, data: JSONBody[DraftRender]) -> Instructions:
    """A draft's instructions, filled in for a sample customer or for one of the agent of the same name."""
    agent, service = await asyncio.to_thread(data.agent), request.service
    if data.customer is None:
        context = sample_context(agent, service.storage.clock()) if data.sample == "known" else Context("new")
    elif request.caller.key.reaches(agent.name):
        hosted = await service.agents.get(agent.name)
        context = (await hosted.memory.profile(data.customer)).context
        service.audit.record(hosted.agent, request.caller, "view", data.customer)
    else:
        raise PermissionDeniedException(f"this key is limited to the agent {request.caller.key.agent!r}")
    return Instructions(
        await asyncio.to_thread(render, template_of(agent, data.child), agent, context), context
    )


@post(f"{AGENT}/try", status_code=200)
async def try_agent(request: Call, data: JSONBody[Upload]) -> Trial:
    """What would be remembered from a transcript in any format, with the quotes. Nothing is stored."""
    request.service.rates.trials.count(request.caller.key.id)
    return await request.service.try_out(request.hosted, data)


@get(f"{AGENT}/switch", opt=allow("runtime", "desk"))
async def get_switch(request: Call) -> Switch:
    """Whether memory is on."""
    return Switch(await request.memory.is_on())


@put(f"{AGENT}/switch")
async def set_switch(request: Call, data: JSONBody[SwitchChange]) -> Switch:
    """Turn memory on or off in every process. It needs `confirm`, and off drops what is queued."""
    await request.memory.switch(on=data.on, confirm=data.confirm)
    await request.note_now("switch_on" if data.on else "switch_off")
    return Switch(data.on)


async def _version(request: Call, name: str) -> str:
    if request.service.agents.is_read_only(name):
        raise HTTPException("a file or code owns this agent, so change it there", status_code=409)
    if (version := request.expected_version()) is not None:
        return version
    with suppress(NotFoundError):
        return (await request.service.agents.get(name, fresh=True)).version or ""
    raise HTTPException("there is no agent with that name", status_code=412)


async def _store(request: Call, definition: Definition, version: str) -> None:
    try:
        await request.service.agents.put(definition, version)
    except ConflictError:
        reason = (
            "someone changed this agent since you read it" if version else "an agent has that name already"
        )
        raise HTTPException(reason, status_code=412) from None
    request.service.audit.record(
        definition.agent, request.caller, "delete" if definition.deleted else "define"
    )


def _defined(hosted: Hosted) -> Response[Defined]:
    agent, etag = hosted.agent, hosted.version and f'"{hosted.version}"'
    defined = Defined(agent.name, hosted.definition.owner, as_json(hosted.definition), to_toml(agent), etag)
    return Response(defined, headers={"ETag": etag} if etag else None)


ROUTES = [
    list_agents,
    list_llms,
    get_agent,
    put_agent,
    delete_agent,
    check_draft,
    render_draft,
    try_agent,
    get_switch,
    set_switch,
]
