import asyncio

import pytest

pytest.importorskip("pipecat", reason="needs the pipecat extra")

from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.runner.types import CallData
from pipecat.services.llm_service import LLMService
from pipecat.services.settings import LLMSettings
from pipecat.tests.utils import SleepFrame, run_test
from pipecat_call import ScriptedLLM, hold_call, offline_aggregators

from regulars import Identity
from regulars.integrations.pipecat import MemoryProcessor, caller, open_call
from tests.integrations.frameworks.contract import BILLING, KNOWN, NEWS, REFUNDS, VoiceContract, heard, refund

CUSTOMER, SHOP = VoiceContract.customer, "+14155550100"


class TestPipecat(VoiceContract):
    example = "pipecat_call"

    async def talk(self, shop, identity, turns, *, before=lambda: None, after=lambda: None):
        aggregators, model = offline_aggregators(), ScriptedLLM(reply for _, reply in turns)
        handshake = CallData(from_number=identity.user, to_number=SHOP)
        async with open_call(caller(handshake, outbound=False), **shop.where) as call:
            before()
            await hold_call(aggregators, [MemoryProcessor(call, aggregators), model], [s for s, _ in turns])
            after()
        return model.prompts


def test_on_an_outbound_call_the_customer_is_the_one_who_was_dialled():
    assert caller(CallData(from_number=SHOP, to_number=CUSTOMER.user), outbound=True).user == CUSTOMER.user
    assert caller(CallData(), outbound=False).user is None


async def test_a_hand_off_changes_the_instructions_and_a_stalled_store_holds_up_no_reply(shop):
    await shop.knows(CUSTOMER)
    aggregators, model, call = offline_aggregators(), ScriptedLLM([NEWS[1]] * 2), shop.chat(CUSTOMER)
    memory = MemoryProcessor(call, aggregators)

    def hand_off(*_):
        memory.hand_off("billing")
        shop.storage.fail("slow")

    aggregators.assistant().add_event_handler("on_assistant_turn_started", hand_off)
    await hold_call(aggregators, [memory, model], [NEWS[0]] * 2)
    shop.storage.heal()
    assert KNOWN in model.prompts[0]
    assert KNOWN not in model.prompts[1]  # billing's instructions are in place of the root's
    assert BILLING in model.prompts[1]
    assert await shop.captured(call) == [heard(NEWS, NEWS)]


async def test_a_sign_in_and_a_hand_off_by_a_tool_are_in_the_context_before_its_result(shop):
    await shop.knows(Identity.contact("C-7"))
    aggregators = offline_aggregators()
    memory = MemoryProcessor(shop.chat(Identity.voice(None)), aggregators)
    await memory.identify(Identity.voice(None, authenticated=True, contact_id="C-7"))
    assert KNOWN in aggregators.assistant().context.messages[0]["content"]
    memory.hand_off("billing")
    remembered, own = aggregators.assistant().context.messages
    assert (BILLING in remembered["content"], own["content"]) == (True, "Be brief.")


async def test_a_saved_context_brings_no_old_memory_into_the_next_call(shop):
    await shop.knows(CUSTOMER)
    model, saved = ScriptedLLM([NEWS[1]] * 2), []
    for _ in range(2):
        aggregators, call = offline_aggregators(), shop.chat(CUSTOMER)
        aggregators.user().context.add_messages(saved)
        await hold_call(aggregators, [MemoryProcessor(call, aggregators), model], [NEWS[0]])
        saved = aggregators.user().context.messages
        await call.end()
        await shop.memory.forget(CUSTOMER)
    assert [KNOWN in prompt for prompt in model.prompts] == [True, False]


class Voice(FrameProcessor):
    """Stands for a TTS service and a transport, which pass on the words that were played."""

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if isinstance(frame, frames.LLMTextFrame):
            await self.push_frame(frames.TTSTextFrame("I can", text_type="word"))
        elif not isinstance(frame, frames.LLMFullResponseEndFrame):
            await self.push_frame(frame, direction)


async def test_interrupted_speech_is_captured_only_as_far_as_it_was_spoken(shop):
    aggregators, call = offline_aggregators(), shop.chat(CUSTOMER)
    call.capture("customer", NEWS[0])
    middle = [MemoryProcessor(call, aggregators), ScriptedLLM(["I can refund all of it."]), Voice()]
    await run_test(
        Pipeline([aggregators.user(), *middle, aggregators.assistant()]),
        frames_to_send=[frames.LLMRunFrame(), SleepFrame(0.5), frames.InterruptionFrame(), SleepFrame(0.1)],
        start_timeout=30,
    )
    assert await shop.captured(call) == [heard((NEWS[0], "I can"))]


class ToolUser(LLMService):
    """Calls `refund` with 1, 2 and 3, each once the last has its result, and then replies."""

    def __init__(self):
        super().__init__(settings=LLMSettings(system_instruction=None))
        self.amounts = [3, 2, 1]
        self.register_function("refund", self.refund)

    async def refund(self, params):
        await params.result_callback(refund(**params.arguments))

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if not isinstance(frame, frames.LLMContextFrame):
            await self.push_frame(frame, direction)
        elif self.amounts:
            amount = self.amounts.pop()
            call = frames.FunctionCallFromLLM("refund", str(amount), {"amount": amount}, frame.context)
            await self.run_function_calls([call])
        else:
            await asyncio.sleep(0.05)  # as a model takes its time
            for each in (
                frames.LLMFullResponseStartFrame(),
                frames.LLMTextFrame(NEWS[1]),
                frames.LLMFullResponseEndFrame(),
            ):
                await self.push_frame(each)


async def test_tool_calls_are_captured_with_their_outcomes(shop):
    aggregators, call = offline_aggregators(), shop.chat(CUSTOMER)
    await hold_call(aggregators, [MemoryProcessor(call, aggregators), ToolUser()], [NEWS[0]])
    assert await shop.captured(call) == [REFUNDS]
