"""One customer's file: seeing it, setting it right, and erasing it."""

from typing import Any

from litestar import Router, post
from litestar.exceptions import HTTPException
from litestar.params import JSONBody
from msgspec import Struct

from regulars.conversation import Identity, Value
from regulars.errors import ConfirmationError, MemoryOffError
from regulars.memory import Profile
from regulars.memory.customers.visits import Corrector
from regulars.server.auth.guard import allow
from regulars.server.request import AGENT, Call


class Correction(Identity, frozen=True, kw_only=True):
    variable: str
    value: Value | None
    replacing: Value | None = None


class Closure(Identity, frozen=True, kw_only=True):
    intent: str


class Link(Identity, frozen=True, kw_only=True):
    user: str
    contact_id: str


class Erasure(Identity, frozen=True):
    confirm: bool = False


class Unlinked(Struct, frozen=True):
    unlinked: bool


@post("/profile", status_code=200, opt=allow("desk"))
async def profile(request: Call, data: JSONBody[Identity]) -> Profile:
    """What a human agent sees: the context with its evidence, and the linked channels."""
    found = await request.memory.profile(data)
    request.note("view", data)
    return found


@post("/correct", status_code=204)
async def correct(request: Call, data: JSONBody[Correction]) -> None:
    """Set the name or a parameter, or clear it with null. An append parameter loses the value `replacing`."""
    by = _corrector(request)
    await request.memory.correct(data, data.variable, data.value, replacing=data.replacing, by=by)
    await request.note_now("correct", data)


@post("/close-intent", status_code=204)
async def close_intent(request: Call, data: JSONBody[Closure]) -> None:
    """Close the open intent that has this id."""
    await request.memory.close_intent(data, data.intent, by=_corrector(request))
    await request.note_now("close_intent", data)


@post("/link", status_code=204, opt=allow("runtime"))
async def link(request: Call, data: JSONBody[Link]) -> None:
    """Join a channel identity to a contact. One that was another's starts afresh."""
    await request.memory.link(data, data.contact_id)
    await request.note_now("link", data)


@post("/unlink", status_code=200)
async def unlink(request: Call, data: JSONBody[Link]) -> Unlinked:
    """Take out of a contact what came through a channel identity."""
    unlinked = await request.memory.unlink(data, data.contact_id)
    await request.note_now("unlink", data)
    return Unlinked(unlinked)


@post("/opt-out", status_code=204)
async def opt_out(request: Call, data: JSONBody[Identity]) -> None:
    """Stop remembering and recalling a customer. The choice survives `forget`."""
    await request.memory.opt_out(data)
    await request.note_now("opt_out", data)


@post("/opt-in", status_code=204)
async def opt_in(request: Call, data: JSONBody[Identity]) -> None:
    """Undo an opt-out, for conversations that start from now on."""
    await request.memory.opt_in(data)
    await request.note_now("opt_in", data)


@post("/export", status_code=200, opt=allow("desk"))
async def export(request: Call, data: JSONBody[Identity]) -> dict[str, Any]:
    """All that is held on a customer. While memory is off, only an admin may have it."""
    if request.caller.key.role != "admin" and not await request.memory.is_on():
        raise MemoryOffError("memory is off, so only an admin can export a customer")
    everything = await request.memory.export(data)
    await request.note_now("export", data)
    return everything


@post("/forget", status_code=204, opt=allow("desk"))
async def forget(request: Call, data: JSONBody[Erasure]) -> None:
    """Erase a customer on all linked channels: memory, links, transcripts and user state."""
    if not data.confirm:
        raise ConfirmationError('erasing a customer needs "confirm": true; nothing was changed')
    receipt = await request.memory.forget(data)
    await request.note_now("forget", data)
    if receipt.shared:
        raise HTTPException(
            "several contacts share that identity; forget each by contact id", status_code=409
        )


def _corrector(request: Call) -> Corrector:
    return "application" if request.caller.key.role == "runtime" else "human"


ROUTES = [
    Router(
        AGENT,
        route_handlers=[profile, correct, close_intent, link, unlink, opt_out, opt_in, export, forget],
        opt=allow("runtime", "desk"),
    )
]
