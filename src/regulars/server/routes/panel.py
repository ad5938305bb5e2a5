"""One customer alone, for the human agent who takes over."""

from datetime import datetime
from typing import Annotated

import msgspec
from litestar import Router, get, post
from litestar.exceptions import HTTPException, PermissionDeniedException
from litestar.params import JSONBody
from msgspec import Meta, Struct

from regulars import phone
from regulars.clock import moment
from regulars.conversation import VOICE, Identity, Value
from regulars.errors import MemoryOffError, NotFoundError
from regulars.memory import Profile, Receipt
from regulars.memory.customers.identity import channel_of
from regulars.memory.recall.context import Status
from regulars.server.auth.access import Panel
from regulars.server.auth.guard import PANEL, allow
from regulars.server.request import AGENT, Call
from regulars.server.routes.agents import Summary, summary
from regulars.server.routes.customers import Unlinked

_AUTHENTICATE_FIRST = "that could change what is withheld; authenticate the caller first, or use the desk"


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


class PanelNote(Struct, frozen=True):
    text: str


class PanelRemoval(Struct, frozen=True):
    item: str


class PanelRewording(PanelRemoval, frozen=True):
    value: Value


class PanelConversation(Struct, frozen=True):
    conversation: str


class PanelChannel(Struct, frozen=True):
    channel: str
    user: str


class PanelStatus(Struct, frozen=True):
    status: Status
    pending: bool


@post(f"{AGENT}/panels", opt=allow("runtime", "desk"))
async def open_panel(request: Call, data: JSONBody[PanelRequest]) -> PanelLink:
    """A short-lived link to one customer's panel. It dies with the key that made it."""
    key, identity = request.caller.key, msgspec.convert(data, Identity, from_attributes=True)
    if key.role == "runtime":  # at a handoff, the identity is whatever the channel said
        if (speaker := request.memory.speaker(identity)) is None:
            raise HTTPException("the speaker is not identified, so there is no panel", status_code=409)
        identity = speaker
    profile = await request.memory.profile(identity)  # refuses an identity that names nobody
    page, expires = f"{request.root_url}/console/panel", request.service.storage.clock() + data.seconds
    panel = Panel(request.hosted.agent.name, identity, expires, profile.forgotten_at)
    token = await request.service.access.panel(key, panel)
    request.note("panel", identity, profile)
    return PanelLink(token, f"{page}#token={token}", moment(expires))


@get("/")
async def view_panel(request: Call) -> PanelView:
    """The customer of a panel token. For a caller who is not authenticated, only what recall releases."""
    identity, profile = await _customer(request)
    request.note("view", identity, profile)
    return PanelView(await summary(request.hosted), profile, moment(_panel(request).expires))


@get("/status")
async def panel_status(request: Call) -> PanelStatus:
    """Whether the panel may go on showing its customer. Unlike a view, it is not in the audit trail."""
    _, profile = await _customer(request)
    return PanelStatus(profile.context.status, profile.context.pending)


@post("/correct", status_code=204)
async def correct_in_panel(request: Call, data: JSONBody[PanelCorrection]) -> None:
    """Set the name or a parameter of a panel token's customer, or clear it with null."""
    identity, profile = await _customer_to_change(request)
    await request.memory.correct(identity, data.variable, data.value, replacing=data.replacing, by="human")
    await request.note_now("correct", identity, profile)


@post("/close-intent", status_code=204)
async def close_intent_in_panel(request: Call, data: JSONBody[PanelClosure]) -> None:
    """Close an open request that the panel shows."""
    identity, profile = await _customer_to_change(request)
    _require_shown(profile, data.intent)
    await request.memory.close_intent(identity, data.intent, by="human")
    await request.note_now("close_intent", identity, profile)


@post("/notes", status_code=204)
async def add_note_in_panel(request: Call, data: JSONBody[PanelNote]) -> None:
    """Add a reference or a preference of a panel token's customer."""
    identity, profile = await _customer_to_change(request)
    await request.memory.add_note(identity, data.text, by="human")
    await request.note_now("add_note", identity, profile)


@post("/reword", status_code=204)
async def reword_in_panel(request: Call, data: JSONBody[PanelRewording]) -> None:
    """Give new words or a new value to an item that the panel shows."""
    identity, profile = await _customer_to_change(request)
    _require_shown(profile, data.item)
    await request.memory.reword(identity, data.item, data.value, by="human")
    await request.note_now("reword", identity, profile)


@post("/remove", status_code=204)
async def remove_in_panel(request: Call, data: JSONBody[PanelRemoval]) -> None:
    """Remove an item that the panel shows."""
    identity, profile = await _customer_to_change(request)
    _require_shown(profile, data.item)
    await request.memory.remove(identity, data.item, by="human")
    await request.note_now("remove", identity, profile)


@post("/forget-conversation", status_code=200)
async def forget_conversation_in_panel(request: Call, data: JSONBody[PanelConversation]) -> Receipt:
    """Erase all that one conversation left, unless some of that may be withheld from the panel."""
    identity, profile = await _customer_to_change(request)
    _require_not_withheld(profile, data.conversation)
    receipt = await request.memory.forget_conversation(identity, data.conversation)
    await request.note_now("forget_conversation", identity, receipt)
    return receipt


@post("/unlink", status_code=200)
async def unlink_in_panel(request: Call, data: JSONBody[PanelChannel]) -> Unlinked:
    """Part a channel from a panel token's customer. While anything is withheld, only the caller's number."""
    identity, profile = await _customer_to_change(request)
    channel = Identity(data.channel, data.user, contact_id=profile.contact_id)
    if profile.context.withheld and not _is_same_number(request, channel, identity):
        raise PermissionDeniedException(_AUTHENTICATE_FIRST)
    if not (profile.contact_id and await request.memory.unlink(channel, profile.contact_id)):
        return Unlinked(False)
    await request.note_now("unlink", channel)
    return Unlinked(True)


def _panel(request: Call) -> Panel:
    assert request.caller.panel  # the guard lets no one else in
    return request.caller.panel


async def _customer(request: Call) -> tuple[Identity, Profile]:
    """Return the panel's customer as it may show them. Once they are forgotten, it is gone for good."""
    panel = _panel(request)
    is_caller = channel_of(panel.identity) == VOICE and not panel.identity.authenticated
    profile = await request.memory.profile(panel.identity, as_speaker=is_caller)
    forgotten = profile.forgotten_at
    if forgotten and (panel.forgotten_at is None or forgotten > panel.forgotten_at):
        raise HTTPException("this customer was forgotten after the link was made", status_code=410)
    return panel.identity, profile


async def _customer_to_change(request: Call) -> tuple[Identity, Profile]:
    identity, profile = await _customer(request)
    if profile.context.status == "off":  # nothing then says what would be withheld
        raise MemoryOffError("memory is off for this customer, so a panel changes nothing")
    return identity, profile


def _require_shown(profile: Profile, item: str) -> None:
    """An id can be worked out from a reference, so knowing one does not show that its item may be seen."""
    if profile.context.withheld and not any(shown.id == item for shown in profile.context.evidence):
        raise NotFoundError("this panel shows no item with that id; it may have changed or expired")


def _require_not_withheld(profile: Profile, conversation: str) -> None:
    """A signed-in conversation releases its name and values to a caller, and withholds the rest."""
    context = profile.context
    released = {item.conversation for item in context.evidence if item.kind not in ("name", "value")}
    if context.withheld and conversation not in released:
        raise PermissionDeniedException(_AUTHENTICATE_FIRST)


def _is_same_number(request: Call, channel: Identity, caller: Identity) -> bool:
    region = request.hosted.agent.region
    number = phone.e164(caller.user or "", region, international=caller.international)
    return channel.channel == VOICE and channel.user == number


ROUTES = [
    open_panel,
    Router(
        "/v1/panel",
        route_handlers=[
            *(view_panel, panel_status, correct_in_panel, close_intent_in_panel, add_note_in_panel),
            *(reword_in_panel, remove_in_panel, forget_conversation_in_panel, unlink_in_panel),
        ],
        opt=PANEL,
    ),
]
