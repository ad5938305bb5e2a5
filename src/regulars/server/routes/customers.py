"""One customer's file: seeing it, setting it right, and erasing it."""

from typing import Any

import msgspec
from litestar import Router, post
from litestar.exceptions import HTTPException
from litestar.params import JSONBody
from msgspec import Struct

from regulars.conversation import Identity, Value
from regulars.errors import ConfirmationError, MemoryOffError
from regulars.memory import Channel, Profile, Receipt
from regulars.memory.customers.visits import Corrector
from regulars.server.audit import Action
from regulars.server.auth.guard import allow
from regulars.server.request import AGENT, Call


class Correction(Identity, frozen=True, kw_only=True):
    variable: str
    value: Value | None
    replacing: Value | None = None


class Closure(Identity, frozen=True, kw_only=True):
    intent: str


class Note(Identity, frozen=True, kw_only=True):
    text: str


class Removal(Identity, frozen=True, kw_only=True):
    item: str


class Rewording(Removal, frozen=True, kw_only=True):
    value: Value


class Link(Identity, frozen=True, kw_only=True):
    user: str
    contact_id: str


class Erasure(Identity, frozen=True):
    confirm: bool = False


class ConversationErasure(Erasure, frozen=True, kw_only=True):
    conversation: str


class Unlinked(Struct, frozen=True):
    unlinked: bool


@post("/profile", status_code=200, opt=allow("desk"))
async def profile(request: Call, data: JSONBody[Identity]) -> Profile:
    """What a human agent sees: the context with its evidence, and the linked channels."""
    found = await request.memory.profile(data)
    request.note("view", data, found)
    return found


@post("/correct", status_code=204)
async def correct(request: Call, data: JSONBody[Correction]) -> None:
    """Set the name or a parameter, or clear it with null. An append parameter loses the value `replacing`."""
    by = corrector(request)
    await request.memory.correct(data, data.variable, data.value, replacing=data.replacing, by=by)
    await note_change(request, "correct", data)


@post("/close-intent", status_code=204)
async def close_intent(request: Call, data: JSONBody[Closure]) -> None:
    """Close the open request that has this id."""
    await request.memory.close_intent(data, data.intent, by=corrector(request))
    await note_change(request, "close_intent", data)


@post("/notes", status_code=204)
async def add_note(request: Call, data: JSONBody[Note]) -> None:
    """Add a reference or a preference to the summary. Adding it again only renews it."""
    await request.memory.add_note(data, data.text, by=corrector(request))
    await note_change(request, "add_note", data)


@post("/reword", status_code=204)
async def reword(request: Call, data: JSONBody[Rewording]) -> None:
    """Give new words or a new value to one item. `item` is the `id` of its evidence."""
    await request.memory.reword(data, data.item, data.value, by=corrector(request))
    await note_change(request, "reword", data)


@post("/remove", status_code=204)
async def remove(request: Call, data: JSONBody[Removal]) -> None:
    """Remove one item, so that no replay brings it back. `item` is the `id` of its evidence."""
    await request.memory.remove(data, data.item, by=corrector(request))
    await note_change(request, "remove", data)


@post("/link", status_code=204, opt=allow("runtime"))
async def link(request: Call, data: JSONBody[Link]) -> None:
    """Join a channel identity to a contact. One that was another's starts afresh."""
    await request.memory.link(data, data.contact_id)
    await request.note_now("link", data)


@post("/unlink", status_code=200)
async def unlink(request: Call, data: JSONBody[Link]) -> Unlinked:
    """Take out of a contact what came through a channel identity."""
    if unlinked := await request.memory.unlink(data, data.contact_id):
        await request.note_now("unlink", data)
    return Unlinked(unlinked)


@post("/opt-out", status_code=200)
async def opt_out(request: Call, data: JSONBody[Identity]) -> Receipt:
    """Stop remembering and recalling a customer. The choice survives `forget`."""
    receipt = await request.memory.opt_out(data)
    await request.note_now("opt_out", data, receipt)
    return receipt


@post("/opt-in", status_code=200)
async def opt_in(request: Call, data: JSONBody[Identity]) -> Receipt:
    """Undo an opt-out, for conversations that start from now on."""
    receipt = await request.memory.opt_in(data)
    await request.note_now("opt_in", data, receipt)
    return receipt


@post("/export", status_code=200, opt=allow("desk"))
async def export(request: Call, data: JSONBody[Identity]) -> dict[str, Any]:
    """All that is held on a customer, and in `held` whether there is any. With memory off, for admins."""
    if request.caller.key.role != "admin" and not await request.memory.is_on():
        raise MemoryOffError("memory is off, so only an admin can export a customer")
    everything = await request.memory.export(data)
    channels = msgspec.convert(everything["channels"], list[Channel])
    await request.note_now("export", data, Receipt(everything["contactId"], channels, everything["held"]))
    return everything


@post("/forget", status_code=200, opt=allow("desk"))
async def forget(request: Call, data: JSONBody[Erasure]) -> Receipt:
    """Erase a customer on all linked channels. `held` is false if there was nothing to erase."""
    _require_confirmation(data, "a customer")
    receipt = await request.memory.forget(data)
    await request.note_now("forget", data, receipt)
    if receipt.shared:
        raise HTTPException(
            "several contacts share that identity; forget each by contact id", status_code=409
        )
    return receipt


@post("/forget-conversation", status_code=200, opt=allow("desk"))
async def forget_conversation(request: Call, data: JSONBody[ConversationErasure]) -> Receipt:
    """Erase all that one conversation left. `held` is false if it had left nothing."""
    _require_confirmation(data, "a conversation")
    receipt = await request.memory.forget_conversation(data, data.conversation)
    await request.note_now("forget_conversation", data, receipt)
    return receipt


def corrector(request: Call) -> Corrector:
    return "application" if request.caller.key.role == "runtime" else "human"


async def note_change(request: Call, action: Action, identity: Identity) -> None:
    """Put a change in the audit trail under all of the customer's identities."""
    await request.note_now(action, identity, await request.memory.profile(identity))


def _require_confirmation(data: Erasure, what: str) -> None:
    if not data.confirm:
        raise ConfirmationError(f'erasing {what} needs "confirm": true; nothing was changed')


ROUTES = [
    Router(
        AGENT,
        route_handlers=[
            *(profile, correct, close_intent, add_note, reword, remove, link, unlink),
            *(opt_out, opt_in, export, forget, forget_conversation),
        ],
        opt=allow("runtime", "desk"),
    )
]
