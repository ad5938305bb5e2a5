"""One customer alone, for the human agent who takes over."""

from datetime import datetime
from typing import Annotated

import msgspec
from litestar import get, post
from litestar.exceptions import HTTPException
from litestar.params import JSONBody
from msgspec import Meta, Struct

from regulars.clock import moment
from regulars.conversation import Identity, Value
from regulars.memory import Profile
from regulars.server.auth.access import Panel
from regulars.server.auth.guard import PANEL, allow
from regulars.server.request import AGENT, Call
from regulars.server.routes.agents import Summary, summary


class PanelRequest(Identity, frozen=True):
    seconds: Annotated[int, Meta(ge=1, le=3_600)] = 900


class PanelLink(Struct, frozen=True, rename="camel"):
    token: str
    url: str
    expires_at: datetime


class PanelView(Struct, frozen=True, rename="camel"):
    agent: Summary
    profile: Profile
    expires_at: datetime


class PanelCorrection(Struct, frozen=True):
    variable: str
    value: Value | None
    replacing: Value | None = None


class PanelClosure(Struct, frozen=True):
    intent: str


@post(f"{AGENT}/panels", opt=allow("runtime", "desk"))
async def open_panel(request: Call, data: JSONBody[PanelRequest]) -> PanelLink:
    """A short-lived link to one customer's panel. It dies with the key that made it."""
    key, identity = request.caller.key, msgspec.convert(data, Identity, from_attributes=True)
    if key.role == "runtime":  # at a handoff, the identity is whatever the channel said
        if (speaker := request.memory.speaker(identity)) is None:
            raise HTTPException("the speaker is not identified, so there is no panel", status_code=409)
        identity = speaker
    await request.memory.profile(identity)  # refuses an identity that names nobody
    page = f"{request.root_url}/console/panel"
    token, panel = await request.service.access.panel(key, request.hosted.agent.name, identity, data.seconds)
    request.note("panel", identity)
    return PanelLink(token, f"{page}#token={token}", moment(panel.expires))


@get("/v1/panel", opt=PANEL)
async def view_panel(request: Call) -> PanelView:
    """The customer of a panel token, and what is needed to show them."""
    panel = _panel(request)
    profile = await request.memory.profile(panel.identity)
    profile.context.basis = (await request.memory.recall(panel.identity)).basis  # for the person to weigh
    request.note("view", panel.identity)
    return PanelView(await summary(request.hosted), profile, moment(panel.expires))


@post("/v1/panel/correct", status_code=204, opt=PANEL)
async def correct_in_panel(request: Call, data: JSONBody[PanelCorrection]) -> None:
    """Set the name or a parameter of a panel token's customer, or clear it with null."""
    identity = _panel(request).identity
    await request.memory.correct(identity, data.variable, data.value, replacing=data.replacing, by="human")
    await request.note_now("correct", identity)


@post("/v1/panel/close-intent", status_code=204, opt=PANEL)
async def close_intent_in_panel(request: Call, data: JSONBody[PanelClosure]) -> None:
    """Close an open intent of a panel token's customer."""
    identity = _panel(request).identity
    await request.memory.close_intent(identity, data.intent, by="human")
    await request.note_now("close_intent", identity)


def _panel(request: Call) -> Panel:
    assert request.caller.panel  # the guard lets no one else in
    return request.caller.panel


ROUTES = [open_panel, view_panel, correct_in_panel, close_intent_in_panel]
