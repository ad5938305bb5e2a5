"""What the application that talks to customers calls."""

from typing import Annotated, Any

import msgspec
from litestar import Router, get, post
from litestar.params import JSONBody
from msgspec import Meta, Struct

from regulars.conversation import Conversation, Identity, Message, check_ids
from regulars.memory import Context, LiveConversation, Outcome
from regulars.schema import Agent
from regulars.server.auth.guard import allow
from regulars.server.request import AGENT, Call

_FOR_CLIENTS = (
    "name", "instructions", "parameters", "children",
    "region", "own_numbers", "voice_requires_authentication",
)  # fmt: skip


class Recall(Identity, frozen=True):
    wait: Annotated[float, Meta(ge=0, le=10)] = 0
    evidence: bool = False


class Render(Identity, frozen=True):
    child: str | None = None


class Live(Identity, frozen=True, kw_only=True):
    """The conversation is found by `id` and `conversationChannel`, which defaults to `channel`.

    `wasIdentified` with an identity that names nobody signs the customer out. `stateOwner` is the channel
    and user whose turn state `forget` should erase with this customer.
    """

    id: Annotated[str, Meta(min_length=1)]
    conversation_channel: str | None = None
    group: bool = False
    was_identified: bool = False
    state_owner: tuple[str, str] | None = None


class LiveMessages(Live, frozen=True, kw_only=True):
    """A `writer` that numbers its messages, here from `first`, can send them again safely."""

    messages: list[Message]
    writer: Annotated[str, Meta(max_length=64)] | None = None
    first: Annotated[int, Meta(ge=0, le=2**31)] = 0


class LiveRender(Live, frozen=True, kw_only=True):
    child: str | None = None
    evidence: bool = False


class Instructions(Struct, frozen=True):
    instructions: str
    context: Context


class Accepted(Struct, frozen=True):
    id: str
    outcome: Outcome


@post("/recall", status_code=200)
async def recall(request: Call, data: JSONBody[Recall]) -> Context:
    """The customer's context. `wait` is how many seconds to wait for a conversation that is pending."""
    return _noted(request, data, await request.memory.recall(data, wait=data.wait, evidence=data.evidence))


@post("/instructions", status_code=200)
async def instructions(request: Call, data: JSONBody[Render]) -> Instructions:
    """The root's instructions, or a child's, with the customer's memory filled in."""
    return _rendered(request, data, await request.memory.recall(data), data.child)


@post("/conversations", status_code=202)
async def remember(request: Call, data: JSONBody[Conversation]) -> Accepted:
    """Queue a finished conversation durably, or say why it is not remembered."""
    return Accepted(data.effective_id, await request.memory.remember(data))


@post("/live/messages", status_code=204)
async def add_messages(request: Call, data: JSONBody[LiveMessages]) -> None:
    """Store messages of a live conversation, which the first call starts."""
    conversation = _conversation(request, data)
    if data.writer:
        await conversation.extend_once(data, data.writer, data.first, data.messages)
    else:
        await conversation.extend(data.messages)


@post("/live/instructions", status_code=200)
async def live_instructions(request: Call, data: JSONBody[LiveRender]) -> Instructions:
    """The context and instructions for a turn. The first call waits up to a second for what is pending."""
    context = await _conversation(request, data).recall(evidence=data.evidence)
    return _rendered(request, data, context, data.child)


@post("/live/end", status_code=204)
async def end_conversation(request: Call, data: JSONBody[Live]) -> None:
    """Queue a live conversation for extraction. The next message under its id starts a new one."""
    await _conversation(request, data).end()


@get("/client")
async def client_definition(request: Call) -> dict[str, Any]:
    """The part of agent.toml with which `RemoteMemory` fills in instructions and reads identities."""
    agent = request.hosted.agent
    fields = {name: getattr(agent, name) for name in _FOR_CLIENTS}
    definition: dict[str, Any] = msgspec.to_builtins(Agent(**fields))
    return definition


def _conversation(request: Call, data: Live) -> LiveConversation:
    for id in data.state_owner or ():
        check_ids(stateOwner=id)
    handle = request.memory.conversation(
        data, data.id, channel=data.conversation_channel, state_owner=data.state_owner
    )
    return handle.stand_in(is_group=data.group, was_identified=data.was_identified)


def _rendered(request: Call, who: Identity, context: Context, child: str | None) -> Instructions:
    return Instructions(request.memory.render(context, child), _noted(request, who, context))


def _noted(request: Call, who: Identity, context: Context) -> Context:
    if context.status == "known":
        request.note("recall", who)
    return context


ROUTES = [
    Router(
        AGENT,
        route_handlers=[
            *(recall, instructions, remember, client_definition),
            *(add_messages, live_instructions, end_conversation),
        ],
        opt=allow("runtime"),
    )
]
