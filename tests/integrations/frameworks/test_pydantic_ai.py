import pytest

pytest.importorskip("pydantic_ai", reason="needs the pydantic-ai extra")

from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    DeferredToolResults,
    ModelRequest,
    ModelResponse,
    ModelRetry,
    TextPart,
    Tool,
    ToolCallPart,
)
from pydantic_ai.capabilities import CombinedCapability
from pydantic_ai.models.function import FunctionModel

from regulars.errors import ConfigError
from regulars.integrations.pydantic_ai import MemoryCapability
from tests.integrations.frameworks.contract import (
    BILLING,
    HELLO,
    KNOWN,
    NEWS,
    REFUNDS,
    UNKNOWN,
    Contract,
    heard,
    refund,
)


def scripted(*steps):
    steps, prompts = iter(steps), []

    async def reply(_, info):
        prompts.append(info.instructions)
        step = next(steps)
        return ModelResponse([TextPart(step)] if isinstance(step, str) else step)

    async def stream(messages, info):
        for word in (await reply(messages, info)).text:
            yield word

    return FunctionModel(reply, stream_function=stream), prompts


class TestPydanticAI(Contract):
    example = "pydantic_ai_chat"

    async def talk(self, shop, identity, turns, *, before=lambda: None, after=lambda: None):
        (model, prompts), chat, history = scripted(*(reply for _, reply in turns)), shop.chat(identity), None
        agent = Agent(model, instructions="Be brief.")
        before()
        for said, reply in turns:
            result = await agent.run(said, message_history=history, capabilities=[MemoryCapability(chat)])
            assert result.output == reply
            history = result.all_messages()
            assert "quoted" not in str(history)
        after()
        await chat.end()
        return prompts


async def test_streamed_runs_are_captured(shop):
    (model, prompts), chat = scripted(HELLO[1], NEWS[1]), shop.chat()
    for said, reply in (HELLO, NEWS):
        async with Agent(model).run_stream([said], capabilities=[MemoryCapability(chat)]) as result:
            assert await result.get_output() == reply
    assert [UNKNOWN in prompt for prompt in prompts] == [True, True]
    assert await shop.captured(chat) == [heard(HELLO, NEWS)]


async def test_an_agent_that_is_delegated_to_shares_the_memory_but_is_not_the_customer(shop):
    await shop.knows(Contract.customer)
    model, prompts = scripted([TextPart("One moment."), ToolCallPart("delegate")], "inner", NEWS[1])
    chat = shop.chat()

    async def delegate() -> str:
        return (
            await Agent(model, name="billing").run("Mallory", capabilities=[MemoryCapability(chat)])
        ).output

    await Agent(model, tools=[delegate]).run(NEWS[0], capabilities=[MemoryCapability(chat)])
    assert KNOWN in prompts[0]
    assert BILLING in prompts[1]
    assert await shop.captured(chat) == [
        [("customer", NEWS[0]), ("agent", "One moment."), ("delegate", True), ("agent", NEWS[1])]
    ]


async def test_a_reply_that_a_validator_sends_back_is_not_captured(shop):
    agent, chat = Agent(scripted("Refunded!", NEWS[1])[0]), shop.chat()

    @agent.output_validator
    def no_promises(output: str) -> str:
        if "Refunded" in output:
            raise ModelRetry("Nothing was refunded.")
        return output

    await agent.run(NEWS[0], capabilities=[MemoryCapability(chat)])
    assert await shop.captured(chat) == [heard(NEWS)]


async def test_a_prompt_that_comes_at_the_end_of_the_history_is_captured(shop):
    history = [ModelRequest.user_text_prompt("Old"), ModelResponse([TextPart("news")])]
    history, chat = [*history, ModelRequest.user_text_prompt(NEWS[0])], shop.chat()
    await Agent(scripted(NEWS[1])[0]).run(message_history=history, capabilities=[MemoryCapability(chat)])
    assert await shop.captured(chat) == [heard(NEWS)]


async def test_one_agent_serves_customers_at_the_same_time(shop):
    async def echo(_, info):
        await shop.crowd.wait()
        return ModelResponse([TextPart(info.instructions)])

    agent = Agent(FunctionModel(echo))

    async def ask(chat, said):
        return (await agent.run(said, capabilities=[MemoryCapability(chat)])).output

    await shop.check_crowd(ask)


async def test_tool_calls_are_captured_with_their_outcomes(shop):
    def retried(amount: int) -> str:
        try:
            return refund(amount)
        except ValueError as error:
            raise ModelRetry(str(error)) from None

    model, _ = scripted(*([ToolCallPart("refund", {"amount": n})] for n in (1, 2, 3)), NEWS[1])
    chat = shop.chat()
    await Agent(model, tools=[Tool(retried, name="refund")]).run(
        NEWS[0], capabilities=[MemoryCapability(chat)]
    )
    assert await shop.captured(chat) == [REFUNDS]


async def test_a_call_that_is_denied_has_failed_and_a_structured_output_is_no_tool_call(shop):
    model, _ = scripted(
        [ToolCallPart("refund", {"amount": 1}, "1")], [ToolCallPart("final_result", {"response": 7})]
    )
    agent = Agent(
        model, tools=[Tool(refund, requires_approval=True)], output_type=[int, DeferredToolRequests]
    )
    chat = shop.chat()
    paused = await agent.run(NEWS[0], capabilities=[MemoryCapability(chat)])
    await agent.run(
        message_history=paused.all_messages(),
        deferred_tool_results=DeferredToolResults(approvals={"1": False}),
        capabilities=[MemoryCapability(chat)],
    )
    assert await shop.captured(chat) == [[("customer", NEWS[0]), ("refund", False)]]


@pytest.mark.parametrize("wrap", [lambda one: one, lambda one: CombinedCapability([one])])
async def test_an_agent_cannot_be_made_with_one_customers_memory(shop, wrap):
    with pytest.raises(ConfigError, match="to each run"):
        Agent("test", capabilities=[wrap(MemoryCapability(shop.chat()))])


async def test_a_shared_agent_can_take_each_runs_customer_from_its_deps(shop):
    async def echo(_, info):
        await shop.crowd.wait()
        return ModelResponse([TextPart(info.instructions)])

    agent = Agent(FunctionModel(echo), capabilities=[lambda ctx: MemoryCapability(ctx.deps)])

    async def ask(chat, said):
        return (await agent.run(said, deps=chat)).output

    await shop.check_crowd(ask)
