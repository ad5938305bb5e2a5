"""The one URL that a platform is given, and what the business's own server calls beside it."""

import logging
import os
from typing import Annotated, Any, Literal
from urllib.parse import quote

from litestar import Router, get, post
from litestar.exceptions import ServiceUnavailableException
from litestar.params import JSONBody
from msgspec import Meta, Struct

from regulars.clock import moment
from regulars.conversation import MAX_ID_LENGTH, VOICE, Identity, is_placeholder
from regulars.errors import InputError, NotFoundError
from regulars.memory import Context
from regulars.schema import Agent
from regulars.server.auth.access import Caller
from regulars.server.auth.guard import PUBLIC, allow, refuse
from regulars.server.auth.keys import Key
from regulars.server.limits import MAX_WEBHOOK_BYTES
from regulars.server.platforms import variables, webhooks
from regulars.server.platforms.authentications import Authentication
from regulars.server.platforms.elevenlabs import ElevenLabs
from regulars.server.platforms.protocol import WebhookProtocol, WebhookRequest
from regulars.server.platforms.retell import Retell
from regulars.server.platforms.signatures import SignatureError
from regulars.server.platforms.vapi import Vapi
from regulars.server.request import AGENT, CALLER, HOSTED, Call
from regulars.transcripts.platforms import PlatformName

log = logging.getLogger("regulars.server")

PLATFORMS: dict[str, WebhookProtocol] = {
    platform.name: platform for platform in (Retell(), Vapi(), ElevenLabs())
}

_NOT_ENABLED = "no agent with that name has that platform; add [platforms.NAME] to its definition"


class PlatformStatus(Struct, frozen=True, rename="camel"):
    """`available` says that the service has its secret, and `enabled` that the agent has chosen it."""

    name: PlatformName
    title: str
    available: bool
    enabled: bool
    secret_env: str
    url: str
    variables: list[str]


class Callee(Identity, frozen=True):
    channel: str | None = VOICE


class CheckedCaller(Struct, frozen=True, rename="camel"):
    """The customer who passed the check, by their phone number, your own id for them, or both."""

    call_id: Annotated[str, Meta(min_length=1, max_length=MAX_ID_LENGTH)]
    user: str | None = None
    contact_id: str | None = None
    verified: bool | None = None
    international: bool = False
    authenticated: Literal[True] = True


class Variables(Struct, frozen=True):
    variables: dict[str, str]


@get("/platforms")
async def list_platforms(request: Call) -> list[PlatformStatus]:
    """The voice platforms, with the URL and the variables that each has for this agent."""
    agent = request.hosted.agent
    return [
        PlatformStatus(
            platform.name,
            platform.title,
            available=bool(_secret(agent, platform)),
            enabled=getattr(agent.platforms, name) is not None,
            secret_env=_secret_env(agent, platform),
            url=f"{request.root_url}/v1/agents/{quote(agent.name)}/platforms/{name}",
            variables=variables.names(agent),
        )
        for name, platform in PLATFORMS.items()
    ]


@post("/platforms/{platform:str}", status_code=200, opt=PUBLIC, request_max_body_size=MAX_WEBHOOK_BYTES)
async def platform_webhook(request: Call) -> dict[str, Any]:
    """Every webhook of one platform. It goes by the platform's signature or secret, in place of a key."""
    scope: dict[str, Any] = request.scope  # type: ignore[assignment]
    # Not `agents.get`: a name that anyone can make up must cost no read of the store.
    hosted = {each.agent.name: each for each in request.service.agents.all()}.get(request.path_params["name"])
    if hosted is None:
        raise NotFoundError(_NOT_ENABLED)
    scope[HOSTED] = hosted
    platform = _platform(request)
    if not (secret := _secret(hosted.agent, platform)):
        log.error("%s's webhooks are refused: set %s", platform.title, _secret_env(hosted.agent, platform))
        raise ServiceUnavailableException("the service has no secret for this platform; its log says more")
    now = request.service.storage.clock()
    webhook = WebhookRequest(await request.body(), request.headers, request.query_params, now)
    try:
        platform.verify(webhook, secret)
    except SignatureError as error:
        refuse(request, str(error))
    key = Key(platform.name, platform.title, "runtime", hosted.agent.name, moment(now))
    scope[CALLER] = Caller(key, "platform", key.id)  # for the audit trail
    return await webhooks.handle(request, platform, webhook)


@post("/platforms/{platform:str}/variables", status_code=200, opt=allow("runtime"))
async def platform_variables(request: Call, data: JSONBody[Callee]) -> Variables:
    """The variables for a call that your own server starts, about which the platform does not ask."""
    _platform(request)
    return Variables(await webhooks.variables_for(request, data))


@post("/platforms/{platform:str}/authenticate", status_code=200, opt=allow("runtime"))
async def authenticate_caller(request: Call, data: JSONBody[CheckedCaller]) -> Variables:
    """Your own check has passed: the whole call is this customer's, and the variables withhold nothing."""
    platform = _platform(request)
    if is_placeholder(data.call_id):
        raise InputError("callId must be the platform's id of the call, not a placeholder")
    named = Identity(VOICE, data.user, True, data.contact_id, data.verified, data.international)
    if (customer := request.memory.speaker(named)) is None:
        raise InputError("name the customer by a valid phone number as user, by contactId, or by both")
    authentication = Authentication(request.service, request.hosted.agent, platform.name, data.call_id)
    is_alone = await authentication.record(customer)
    await request.note_now("authenticate", customer)
    if not is_alone:
        return Variables(variables.values(request.memory, Context("unidentified", reason="group")))
    return Variables(await webhooks.variables_for(request, customer))


def _platform(request: Call) -> WebhookProtocol:
    name = request.path_params["platform"]
    if name not in PLATFORMS or getattr(request.hosted.agent.platforms, name) is None:
        raise NotFoundError(_NOT_ENABLED)
    return PLATFORMS[name]


def _secret_env(agent: Agent, platform: WebhookProtocol) -> str:
    settings = getattr(agent.platforms, platform.name)
    return (settings and settings.secret_env) or platform.secret_env


def _secret(agent: Agent, platform: WebhookProtocol) -> str:
    return os.environ.get(_secret_env(agent, platform), "").strip()


ROUTES = [
    Router(AGENT, route_handlers=[list_platforms, platform_webhook, platform_variables, authenticate_caller])
]
