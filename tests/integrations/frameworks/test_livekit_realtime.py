"""Realtime models whose instructions cannot change once the session has started."""

import asyncio
import json
from unittest.mock import AsyncMock, Mock

import pytest

pytest.importorskip("livekit.agents", reason="needs the livekit extra")

import aiohttp
from livekit.agents import Agent, AgentSession, function_tool, llm, utils
from livekit.agents.llm._realtime.gpt_live import GPTLiveModel
from websockets.asyncio.server import serve

from regulars import Identity
from regulars.integrations.livekit import attach
from tests.integrations.frameworks.contract import KNOWN, UNKNOWN, until

SIGNED_IN = Identity.voice(None, authenticated=True, contact_id="C-7")


async def start(shop, session, **agent):
    await shop.knows(Identity.contact("C-7"))
    memory = await attach(session, Identity.voice(None), **shop.where)
    await session.start(Agent(instructions="Be brief.", **agent), record=False)
    return memory


async def test_gpt_live_starts_with_memory_and_is_told_of_a_sign_in(shop):
    events = []

    async def api(socket):
        async for message in socket:
            events.append(message)
            reply = {"session.start": "session.started", "session.close": "session.closed"}
            if kind := reply.get(json.loads(message)["type"]):
                await socket.send(json.dumps({"type": kind, "session": {"id": "s"}}))

    async with serve(api, "127.0.0.1", 0) as server, aiohttp.ClientSession() as http:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        session = AgentSession(llm=GPTLiveModel(api_key="none", base_url=url, http_session=http), vad=None)
        memory = await start(shop, session)
        await until(lambda: events)
        await memory.identify(SIGNED_IN)
        await until(lambda: any("Nadia Okafor" in event for event in events))
        await session.aclose()
        await memory.aclose()
    assert UNKNOWN in events[0]


class Model(llm.RealtimeModel):
    def __init__(self, **capabilities):
        super().__init__(
            capabilities=llm.RealtimeCapabilities(False, True, True, True, False, False, **capabilities)
        )
        self.live = Session(self)

    def session(self, **_):
        return self.live

    aclose = AsyncMock()


class Session(llm.RealtimeSession):
    chat_ctx, tools, instructions = llm.ChatContext(), llm.ToolContext.empty(), None
    update_options = push_audio = push_video = generate_reply = Mock()
    commit_audio = clear_audio = interrupt = truncate = Mock()
    update_tools = aclose = AsyncMock()

    async def update_instructions(self, instructions):
        if self.instructions is not None:
            raise llm.RealtimeError("the instructions are fixed")
        self.instructions = instructions

    async def update_chat_ctx(self, chat_ctx):
        self.chat_ctx = chat_ctx

    def call_tool(self, name):
        messages, calls = utils.aio.Chan(), utils.aio.Chan()
        calls.send_nowait(llm.FunctionCall(call_id="1", name=name, arguments="{}"))
        messages.close()
        calls.close()
        self.emit("generation_created", llm.GenerationCreatedEvent(messages, calls, user_initiated=False))


@pytest.mark.parametrize("mutable_chat_context", [True, False])
async def test_a_sign_in_arrives_as_a_message_or_else_with_the_tools_result(shop, mutable_chat_context):
    @function_tool
    async def sign_in() -> str:
        """Check the caller."""
        await memory.identify(SIGNED_IN)
        return "ok"

    model = Model(mutable_chat_context=mutable_chat_context)
    session = AgentSession(llm=model, vad=None)
    memory = await start(shop, session, tools=[sign_in])
    await asyncio.sleep(0)
    model.live.call_tool("sign_in")
    await until(lambda: any(item.type == "function_call_output" for item in model.live.chat_ctx.items))
    told, result = (
        "".join(m.text_content for m in model.live.chat_ctx.messages()),
        model.live.chat_ctx.items[-1],
    )
    await session.aclose()
    await memory.aclose()
    assert UNKNOWN in model.live.instructions
    assert (KNOWN in told, KNOWN in result.output) == (mutable_chat_context, not mutable_chat_context)
