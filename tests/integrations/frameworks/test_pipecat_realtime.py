"""Pipecat's own OpenAI Realtime service, talking to a stand-in for the API on loopback."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest

pytest.importorskip("pipecat", reason="needs the pipecat extra")

from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.services.openai.realtime.llm import OpenAIRealtimeLLMService
from pipecat.workers.runner import WorkerRunner
from websockets.asyncio.server import serve

from regulars import Identity
from regulars.integrations import pipecat
from tests.integrations.frameworks.contract import BILLING, KNOWN, UNKNOWN, until

SIGNED_IN = Identity.voice(None, authenticated=True, contact_id="C-7")


@asynccontextmanager
async def call_with(shop, messages=(), **settings):
    """Give the processor, and the instructions and items that the API has got, once it is asked to speak."""
    instructions, items, asked = [], [], asyncio.Event()

    async def api(socket):
        await socket.send(json.dumps({"type": "session.created", "event_id": "e", "session": {}}))
        async for event in (json.loads(message) async for message in socket):
            if event["type"] == "session.update":
                instructions.append(event["session"].get("instructions", ""))
                await socket.send(json.dumps({"type": "session.updated", "event_id": "e", "session": {}}))
            elif event["type"] == "conversation.item.create":
                items.append(event["item"]["content"][0]["text"])
            elif event["type"] == "response.create":
                asked.set()

    await shop.knows(Identity.contact("C-7"))
    async with serve(api, "127.0.0.1", 0) as server:
        url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        model = OpenAIRealtimeLLMService(
            api_key="none", base_url=url, settings=OpenAIRealtimeLLMService.Settings(**settings)
        )
        aggregators = LLMContextAggregatorPair(LLMContext([*messages, {"role": "user", "content": "Hello"}]))
        memory = pipecat.MemoryProcessor(shop.chat(Identity.voice(None)), aggregators)
        worker = PipelineWorker(
            Pipeline([aggregators.user(), memory, model, aggregators.assistant()]), enable_rtvi=False
        )
        runner = WorkerRunner(handle_sigint=False)
        await runner.add_workers(worker)
        await worker.queue_frame(frames.LLMRunFrame())
        running = asyncio.create_task(runner.run())
        try:
            await until(asked.is_set)
            yield memory, instructions, items
        finally:
            await worker.cancel()
            await running


@pytest.mark.parametrize(
    "prompt",
    [{"system_instruction": "Be brief."}, {"messages": [{"role": "system", "content": "Be brief."}]}],
)
async def test_memory_is_in_the_instructions_which_follow_a_sign_in_and_a_hand_off(shop, prompt):
    async with call_with(shop, **prompt) as (memory, instructions, items):
        assert UNKNOWN in instructions[-1]
        await memory.identify(SIGNED_IN)
        await until(lambda: KNOWN in instructions[-1])
        memory.hand_off("billing")
        await until(lambda: BILLING in instructions[-1])
    assert instructions[-1].startswith(f"Be brief.\n\n<regulars>\n{BILLING}")
    assert items == ["Hello"]


async def test_a_service_whose_instructions_are_fixed_is_sent_a_message(shop, monkeypatch):
    monkeypatch.setattr(pipecat, "_MUTABLE_INSTRUCTIONS", set())
    async with call_with(shop, system_instruction="Be brief.") as (memory, instructions, items):
        assert UNKNOWN in str(items)
        await memory.identify(SIGNED_IN)
        await until(lambda: KNOWN in items[-1])
    assert set(instructions) == {"Be brief."}
