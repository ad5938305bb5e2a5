import asyncio

import pytest

pytest.importorskip("livekit.agents", reason="needs the livekit extra")

from livekit import rtc
from livekit.agents import Agent, function_tool, llm
from livekit.agents.llm.chat_context import Instructions
from livekit.agents.voice import io
from livekit_call import ScriptedLLM, offline_session, participant

from regulars import Identity
from regulars.errors import ConfigError
from regulars.integrations.livekit import attach, caller
from tests.integrations.frameworks.contract import (
    BILLING,
    KNOWN,
    NEWS,
    REFUNDS,
    UNKNOWN,
    VoiceContract,
    heard,
    refund,
)

CUSTOMER = VoiceContract.customer


async def start(shop, model, agent=None, identity=CUSTOMER):
    session = offline_session(model)
    memory = await attach(session, identity, **shop.where)
    await session.start(agent or Agent(instructions="Be brief."), record=False)
    return session, memory


async def hang_up(session, memory):
    await session.aclose()
    await memory.aclose()


class TestLiveKit(VoiceContract):
    example = "livekit_call"

    async def talk(self, shop, identity, turns, *, before=lambda: None, after=lambda: None):
        before()  # a worker opens memory for each call, so that has to survive the fault too
        model = ScriptedLLM(reply for _, reply in turns)
        session, memory = await start(shop, model, identity=caller(participant(identity.user)))
        for said, reply in turns:
            assert (await session.run(user_input=said)).events[-1].item.text_content == reply
        after()
        await hang_up(session, memory)
        return model.prompts


def test_only_a_sip_participant_has_a_number():
    known = caller(participant(CUSTOMER.user), verified=False)
    assert (known.user, known.verified) == (CUSTOMER.user, False)
    assert caller(participant(CUSTOMER.user, "PARTICIPANT_KIND_STANDARD")).user is None


async def test_a_store_that_stalls_in_the_call_holds_up_no_reply_and_loses_no_word(shop):
    await shop.knows(CUSTOMER)
    model = ScriptedLLM([NEWS[1]] * 2)
    session, memory = await start(shop, model)
    shop.storage.fail("slow")
    for _ in range(2):
        await session.run(user_input=NEWS[0])
    shop.storage.heal()
    await hang_up(session, memory)
    assert KNOWN in model.prompts[0]
    assert await shop.captured() == [heard(NEWS, NEWS)]


async def test_each_agent_has_the_memory_in_time_for_its_greeting(shop):
    class Greeter(Agent):
        async def on_enter(self):
            self.session.generate_reply()

    class Root(Greeter):
        @function_tool
        async def to_billing(self) -> Agent:
            """Hand the caller to billing."""
            return Greeter(id="billing", instructions=Instructions("Be exact.", dynamic="It is noon."))

    await shop.knows(CUSTOMER)
    model = ScriptedLLM(
        ["Hi.", llm.FunctionToolCall(name="to_billing", arguments="{}", call_id="1"), NEWS[1]]
    )
    session = offline_session(model)
    memory = await attach(session, CUSTOMER, **shop.where)
    await session.start(Root(instructions="Be brief."), capture_run=True, record=False)
    await session.run(user_input=NEWS[0])
    await hang_up(session, memory)
    assert KNOWN in model.prompts[0]
    assert model.prompts[2].startswith(f"Be exact.\nIt is noon.\n\n<regulars>\n{BILLING}")
    assert await shop.captured() == [[("agent", "Hi."), ("customer", NEWS[0]), ("agent", NEWS[1])]]


async def test_a_caller_who_signs_in_gets_their_memory_and_the_agent_keeps_its_own_instructions(shop):
    await shop.knows(Identity.contact("C-7"))
    model = ScriptedLLM([NEWS[1]] * 2)
    session, memory = await start(shop, model, identity=Identity.voice(None))
    await session.run(user_input=NEWS[0])
    await session.current_agent.update_instructions(session.current_agent.instructions + "\nBe kind.")
    await memory.identify(Identity.voice(None, authenticated=True, contact_id="C-7"))
    await session.run(user_input=NEWS[0])
    await hang_up(session, memory)
    assert UNKNOWN in model.prompts[0]
    assert [part in model.prompts[1] for part in (UNKNOWN, KNOWN, "Be kind.")] == [False, True, True]
    assert await shop.captured() == [heard(NEWS, NEWS)]


async def test_an_agent_that_is_used_again_keeps_nothing_of_the_last_caller(shop):
    await shop.knows(CUSTOMER)
    own = llm.ChatContext()
    own.add_message(role="assistant", content="We open at nine.")
    model, agent = ScriptedLLM([NEWS[1]] * 2), Agent(instructions="Be brief.", chat_ctx=own)
    for identity, said in ((CUSTOMER, "About my medication"), (VoiceContract.strangers[1], NEWS[0])):
        session, memory = await start(shop, model, agent, identity)
        await session.run(user_input=said)
        await hang_up(session, memory)
        assert agent.instructions == "Be brief."
    assert [KNOWN in prompt for prompt in model.prompts] == [True, False]
    history = [each.text_content for each in agent.chat_ctx.messages() if each.role != "system"]
    assert history == ["We open at nine.", *NEWS]
    assert sorted(await shop.captured()) == [heard(("About my medication", NEWS[1])), heard(NEWS)]


async def test_a_session_has_one_caller_at_a_time(shop):
    session, memory = await start(shop, ScriptedLLM([]))
    with pytest.raises(ConfigError, match="for each call"):
        await attach(session, VoiceContract.strangers[1], **shop.where)
    await hang_up(session, memory)


async def test_tool_calls_are_captured_with_their_outcomes(shop):
    @function_tool(name="refund")
    async def tool(amount: int) -> str:
        """Refund an amount."""
        return refund(amount)

    calls = [
        llm.FunctionToolCall(name="refund", arguments=f'{{"amount": {n}}}', call_id=str(n)) for n in (1, 2, 3)
    ]
    session, memory = await start(shop, ScriptedLLM([*calls, NEWS[1]]), Agent(instructions="", tools=[tool]))
    await session.run(user_input=NEWS[0])
    await hang_up(session, memory)
    assert await shop.captured() == [REFUNDS]


async def test_a_hand_off_to_an_agent_that_serves_another_caller_gives_it_no_memory(shop):
    await shop.knows(CUSTOMER)
    model, busy = ScriptedLLM([NEWS[1]]), Agent(instructions="Be brief.")
    other = await start(shop, model, busy, VoiceContract.strangers[1])
    session, memory = await start(shop, ScriptedLLM([]))
    session.update_agent(busy)  # LiveKit refuses to start it, but calls it the current agent
    await memory.identify(CUSTOMER)
    await other[0].run(user_input=NEWS[0])
    await hang_up(session, memory)
    await hang_up(*other)
    assert UNKNOWN in model.prompts[0]
    assert KNOWN not in model.prompts[0]


async def test_a_sign_in_by_a_tool_reaches_the_reply_to_that_tool(shop):
    @function_tool
    async def sign_in() -> str:
        """Check the caller."""
        await memory.identify(Identity.voice(None, authenticated=True, contact_id="C-7"))
        return "ok"

    await shop.knows(Identity.contact("C-7"))
    model = ScriptedLLM([llm.FunctionToolCall(name="sign_in", arguments="{}", call_id="1"), NEWS[1]])
    agent = Agent(instructions="Be brief.", tools=[sign_in])
    session, memory = await start(shop, model, agent, Identity.voice(None))
    await session.run(user_input=NEWS[0])
    await hang_up(session, memory)
    assert [KNOWN in prompt for prompt in model.prompts] == [False, True]


class Speaker(io.AudioOutput):
    """Plays until it is cut off, and then reports how far it got, as a room's output does."""

    def __init__(self, spoken):
        super().__init__(label="speaker", capabilities=io.AudioOutputCapabilities(pause=False))
        self.spoken, self.playing = spoken, asyncio.Event()

    async def capture_frame(self, frame):
        await super().capture_frame(frame)
        self.on_playback_started(created_at=0)
        self.playing.set()

    def flush(self):
        super().flush()

    def clear_buffer(self):
        self.on_playback_finished(
            playback_position=0.5, interrupted=True, synchronized_transcript=self.spoken
        )


async def test_interrupted_speech_is_captured_only_as_far_as_it_was_spoken(shop):
    async def audio():
        yield rtc.AudioFrame.create(24_000, 1, 24_000)

    session, memory = await start(shop, ScriptedLLM([NEWS[1]]))
    await session.run(user_input=NEWS[0])
    session.output.audio = speaker = Speaker("I can")
    speech = session.say("I can refund all of it.", audio=audio())
    await speaker.playing.wait()
    await session.interrupt()
    await speech
    await hang_up(session, memory)
    assert await shop.captured() == [[*heard(NEWS), ("agent", "I can")]]


async def test_what_a_number_alone_does_not_release_comes_once_the_caller_is_authenticated(shop):
    await shop.memory.set_request(CUSTOMER, "A-1", text="refund for the medication")
    model = ScriptedLLM([NEWS[1]] * 2)
    session, memory = await start(shop, model)
    await session.run(user_input=NEWS[0])
    await memory.identify(caller(participant(CUSTOMER.user), authenticated=True))
    await session.run(user_input=NEWS[0])
    await hang_up(session, memory)
    assert [("withheld" in each, "medication" in each) for each in model.prompts] == [
        (True, False),
        (False, True),
    ]
