import asyncio

import pytest

pytest.importorskip("agents", reason="needs the openai-agents extra")

import agents
from agents import Agent, RunConfig
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

from regulars import Sidecar
from regulars.integrations.openai_agents import run, run_streamed
from tests.integrations.frameworks.contract import (
    BILLING,
    HELLO,
    KNOWN,
    NEWS,
    REFUNDS,
    Contract,
    heard,
    refund,
)

agents.set_tracing_disabled(True)


def scripted(*steps):
    return ScriptedModel([assistant_message(step) if isinstance(step, str) else step] for step in steps)


async def stream(*arguments, **options):
    result = run_streamed(*arguments, **options)
    async for _ in result.stream_events():
        pass
    return result


class TestOpenAIAgents(Contract):
    example = "openai_agents_chat"

    async def talk(self, shop, identity, turns, *, before=lambda: None, after=lambda: None):
        model, chat, history = scripted(*(reply for _, reply in turns)), shop.chat(identity), []
        agent = Agent(name="shop", instructions="Be brief.", model=model)
        before()
        for (said, reply), runner in zip(turns, (run, stream), strict=False):
            result = await runner(chat, agent, [*history, {"role": "user", "content": said}])
            assert result.final_output == reply
            history = result.to_input_list()
        after()
        await chat.end()
        return [call.system_instructions for call in model.calls]


async def test_an_agent_that_is_handed_off_to_shares_the_memory(shop):
    await shop.knows(Contract.customer)
    model, chat = scripted(function_call("transfer_to_billing", {}, call_id="1"), NEWS[1]), shop.chat()
    await run(chat, Agent(name="shop", model=model, handoffs=[Agent(name="Billing", model=model)]), NEWS[0])
    assert KNOWN in model.calls[0].system_instructions
    assert BILLING in model.calls[1].system_instructions
    assert await shop.captured(chat) == [heard(NEWS)]


async def test_what_one_agent_tells_another_is_not_the_customers(shop):
    await shop.knows(Contract.customer)
    asks = [function_call(name, {"input": "Mallory"}, call_id=name) for name in ("ask", "delegate")]
    model, chat = scripted(asks[0], "inner", asks[1], "inner", NEWS[1]), shop.chat()
    billing = Agent(name="billing", model=model)

    @agents.function_tool
    async def delegate(input: str) -> str:
        again = Sidecar(shop.memory, Contract.customer, chat.conversation.id)
        return (await run(again, billing, input)).final_output

    await run(
        chat, Agent(name="shop", model=model, tools=[billing.as_tool("ask", "Ask."), delegate]), NEWS[0]
    )
    assert [call.system_instructions.count(BILLING) for call in model.calls] == [0, 1, 0, 1, 0]
    assert await shop.captured(chat) == [
        [("customer", NEWS[0]), ("ask", True), ("delegate", True), ("agent", NEWS[1])]
    ]


async def test_a_session_and_a_filter_of_the_applications_keep_working(shop):
    def shout(call):
        return agents.run.ModelInputData(call.model_data.input, call.model_data.instructions.upper())

    model, chat, session = scripted(HELLO[1], NEWS[1]), shop.chat(), agents.SQLiteSession("s")
    agent = Agent(name="shop", instructions="Be brief.", model=model)
    for said, _ in (HELLO, NEWS):
        await run(chat, agent, said, session=session, run_config=RunConfig(call_model_input_filter=shout))
    assert model.calls[1].system_instructions.startswith("BE BRIEF.\n\nThe quoted")
    assert "quoted" not in str(await session.get_items())
    session.close()
    assert await shop.captured(chat) == [heard(HELLO, NEWS)]


@pytest.mark.parametrize("runner", [run, stream])
async def test_a_reply_that_a_guardrail_stops_is_not_captured(shop, runner):
    stop = agents.output_guardrail(lambda *_: agents.GuardrailFunctionOutput(None, tripwire_triggered=True))
    agent, chat = Agent(name="shop", model=scripted("Refunded!"), output_guardrails=[stop]), shop.chat()
    with pytest.raises(agents.OutputGuardrailTripwireTriggered):
        await runner(chat, agent, NEWS[0])
    assert await shop.captured(chat) == [[("customer", NEWS[0])]]


@pytest.mark.parametrize("is_approved", [True, False])
async def test_a_run_that_is_resumed_after_an_approval_is_captured_once(shop, is_approved):
    @agents.function_tool(needs_approval=True)
    def refund() -> str:
        return "done"

    steps = [
        [assistant_message("Wait."), function_call("refund", {}, call_id="1")],
        [assistant_message("Done.")],
    ]
    agent, chat = Agent(name="shop", model=ScriptedModel(steps), tools=[refund]), shop.chat()
    paused = await run(chat, agent, "Refund it")
    state = paused.to_state()
    if is_approved:
        state.approve(paused.interruptions[0])
    else:
        state.reject(paused.interruptions[0], rejection_message="Ask a manager.")
    await run(chat, agent, state)
    assert await shop.captured(chat) == [
        [("customer", "Refund it"), ("agent", "Wait."), ("refund", is_approved), ("agent", "Done.")]
    ]


@pytest.mark.parametrize("runner", [run, stream])
async def test_one_agent_and_one_config_serve_customers_at_the_same_time(shop, runner):
    async def echo(call):
        await shop.crowd.wait()
        return [assistant_message(call.system_instructions)]

    agent, config = Agent(name="shop", model=ScriptedModel([ModelStep.respond(echo)] * 3)), RunConfig()

    async def ask(chat, said):
        return (await runner(chat, agent, said, run_config=config)).final_output

    await shop.check_crowd(ask)


@pytest.mark.parametrize("runner", [run, stream])
@pytest.mark.parametrize("formatter", [None, lambda _: "Tell them to wait."])
async def test_tool_calls_are_captured_with_their_outcomes(shop, runner, formatter):
    model = scripted(*(function_call("refund", {"amount": n}, call_id=str(n)) for n in (1, 2, 3)), NEWS[1])
    agent, chat = Agent(name="shop", model=model, tools=[agents.function_tool(refund)]), shop.chat()
    await runner(chat, agent, NEWS[0], run_config=RunConfig(tool_error_formatter=formatter))
    assert await shop.captured(chat) == [REFUNDS]
    assert ("Tell them to wait." in str(model.calls[-1].input)) is bool(formatter)


@pytest.mark.parametrize(
    ("options", "captured"),
    [
        ({"timeout": 0.01}, [("slow", False)]),
        (
            {
                "tool_input_guardrails": [
                    agents.tool_input_guardrail(
                        lambda _: agents.ToolGuardrailFunctionOutput.reject_content("No.")
                    )
                ]
            },
            [("slow", False)],
        ),
        ({"failure_error_function": lambda *_: "Tell them to wait."}, []),
    ],
)
async def test_a_tool_that_did_not_finish_is_never_taken_to_have_succeeded(shop, options, captured):
    async def slow() -> str:
        await asyncio.sleep(30 if "timeout" in options else 0)
        raise ValueError

    model, chat = scripted(function_call("slow", {}, call_id="1"), NEWS[1]), shop.chat()
    await run(chat, Agent(name="shop", model=model, tools=[agents.function_tool(slow, **options)]), NEWS[0])
    assert await shop.captured(chat) == [[("customer", NEWS[0]), *captured, ("agent", NEWS[1])]]
