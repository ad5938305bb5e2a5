import asyncio

import pytest

pytest.importorskip("langchain", reason="needs the langgraph extra")

from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware, wrap_model_call
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt
from langgraph_chat import ScriptedModel

from regulars import SyncMemory, SyncSidecar
from regulars.errors import InputError
from regulars.integrations.langgraph import MemoryMiddleware
from tests.integrations.frameworks.contract import BILLING, KNOWN, NAME, NEWS, REFUNDS, Contract, Shop, refund


def calling(name, text=""):
    return AIMessage(text, tool_calls=[{"name": name, "args": {}, "id": "1"}])


async def ask(agent, chat, said):
    config = {"configurable": {"thread_id": "t", "regulars": chat}}
    return (await agent.ainvoke({"messages": [("user", said)]}, config))["messages"]


class TestLangGraph(Contract):
    example = "langgraph_chat"

    async def talk(self, shop, identity, turns, *, before=lambda: None, after=lambda: None):
        model, chat, saver = (
            ScriptedModel(replies=[r for _, r in turns]),
            shop.chat(identity),
            InMemorySaver(),
        )
        agent = create_agent(
            model, system_prompt="Be brief.", middleware=[MemoryMiddleware()], checkpointer=saver
        )
        before()
        for said, reply in turns:
            assert (await ask(agent, chat, said))[-1].text == reply
        after()
        assert "quoted" not in str(list(saver.list(None)))
        await chat.end()
        return model.prompts


async def test_an_agent_that_is_handed_off_to_shares_the_memory(shop):
    def to_billing() -> Command:
        """Hand the customer to billing."""
        messages = [calling("to_billing"), ToolMessage("ok", tool_call_id="1")]
        return Command(goto="billing", graph=Command.PARENT, update={"messages": messages})

    await shop.knows(Contract.customer)
    model, chat = ScriptedModel(replies=[calling("to_billing", "One moment."), NEWS[1]]), shop.chat()
    graph = StateGraph(MessagesState)
    graph.add_node("shop", create_agent(model, [to_billing], middleware=[MemoryMiddleware()]))
    graph.add_node("billing", create_agent(model, middleware=[MemoryMiddleware("billing")]))
    await ask(graph.add_edge(START, "shop").compile(), chat, NEWS[0])
    assert KNOWN in model.prompts[0]
    assert BILLING in model.prompts[1]
    assert await shop.captured(chat) == [
        [("customer", NEWS[0]), ("agent", "One moment."), ("agent", NEWS[1])]
    ]


@pytest.mark.parametrize("blocking", [False, True])
async def test_what_one_agent_tells_another_is_not_the_customers(shop, blocking):
    await shop.knows(Contract.customer)
    model, chat = ScriptedModel(replies=[calling("delegate"), "inner", NEWS[1]]), shop.chat()
    billing = create_agent(model, middleware=[MemoryMiddleware("billing")])

    async def delegate() -> str:
        """Ask billing."""
        return (await billing.ainvoke({"messages": [("user", "Mallory")]}))["messages"][-1].text

    @tool("delegate")
    def delegate_and_block() -> str:
        """Ask billing."""
        return billing.invoke({"messages": [("user", "Mallory")]})["messages"][-1].text

    await ask(
        create_agent(model, [delegate_and_block if blocking else delegate], middleware=[MemoryMiddleware()]),
        chat,
        NEWS[0],
    )
    assert BILLING in model.prompts[1]
    assert await shop.captured(chat) == [[("customer", NEWS[0]), ("delegate", True), ("agent", NEWS[1])]]


async def test_one_agent_serves_each_run_its_own_customer(shop):
    await shop.knows(Contract.customer)
    model = ScriptedModel(replies=["a", "b", "c"])
    prompt = SystemMessage([{"type": "text", "text": "Be brief."}])
    agent = create_agent(model, system_prompt=prompt, middleware=[MemoryMiddleware()])
    for chat in (shop.chat(), shop.chat(Contract.strangers[1]), None):
        await ask(agent, chat, NEWS[0])
    assert [KNOWN in prompt for prompt in model.prompts] == [True, False, False]
    assert model.prompts[2] == "Be brief."


async def test_one_agent_serves_customers_at_the_same_time(shop):
    @wrap_model_call
    async def echo(request, _):
        await shop.crowd.wait()
        return AIMessage(request.system_message.text)

    agent = create_agent(ScriptedModel(replies=[]), middleware=[MemoryMiddleware(), echo])

    async def reply_to(chat, said):
        return (await ask(agent, chat, said))[-1].text

    await shop.check_crowd(reply_to)


async def test_a_team_captures_the_customer_once_and_takes_no_relayed_reply_for_theirs(shop):
    model, chat = ScriptedModel(replies=["a", "b", "c"]), shop.chat()
    agent = create_agent(model, middleware=[MemoryMiddleware()])

    async def member(state):
        reply = (await agent.ainvoke(state))["messages"][-1]
        return {"messages": [HumanMessage(reply.text, name="member")]}

    graph = StateGraph(MessagesState).add_sequence([("one", member), ("two", member), ("three", agent)])
    await ask(graph.add_edge(START, "one").compile(), chat, NEWS[0])
    assert await shop.captured(chat) == [[("customer", NEWS[0]), *(("agent", text) for text in "abc")]]


async def test_invoke_says_that_memory_needs_ainvoke_and_works_without_a_customer(shop):
    def look_up() -> str:
        """Look it up."""
        return "found"

    model, request = ScriptedModel(replies=[calling("look_up"), "a"]), {"messages": [("user", NEWS[0])]}
    agent = create_agent(model, [look_up], middleware=[MemoryMiddleware()])
    with pytest.raises(InputError, match="ainvoke"):
        agent.invoke(request, {"configurable": {"regulars": shop.chat()}})
    assert agent.invoke(request)["messages"][-1].text == "a"


@pytest.mark.parametrize("run", ["invoke", "stream", "ainvoke"])
def test_a_sync_sidecar_recalls_and_captures_however_the_agent_is_run(run):
    calls = [
        AIMessage("", tool_calls=[{"name": "refund", "args": {"amount": n}, "id": str(n)}]) for n in (1, 2, 3)
    ]
    model, shop = ScriptedModel(replies=[*calls, NEWS[1]]), Shop()
    agent = create_agent(model, [refund], middleware=[MemoryMiddleware(), ToolRetryMiddleware(max_retries=0)])
    with SyncMemory(**shop.where | {"storage": "memory://", "worker": True}) as memory:
        memory.correct(Contract.customer, "customerName", NAME)
        chat = SyncSidecar(memory, Contract.customer)
        result = getattr(agent, run)({"messages": [("user", NEWS[0])]}, {"configurable": {"regulars": chat}})
        asyncio.run(result) if run == "ainvoke" else list(result)
        chat.end()
    assert [KNOWN in prompt for prompt in model.prompts] == [True] * 4
    assert shop.where["extractor"].conversations == [REFUNDS]


async def test_a_run_that_is_given_something_else_than_a_sidecar_says_so():
    agent = create_agent(ScriptedModel(replies=[]), middleware=[MemoryMiddleware()])
    with pytest.raises(InputError, match="must be a Sidecar, not Identity"):
        await ask(agent, Contract.customer, NEWS[0])


@pytest.mark.parametrize("order", [list, reversed])
async def test_tool_calls_are_captured_with_their_outcomes(shop, order):
    calls = [
        AIMessage("", tool_calls=[{"name": "refund", "args": {"amount": n}, "id": str(n)}]) for n in (1, 2, 3)
    ]
    middleware = list(order([MemoryMiddleware(), ToolRetryMiddleware(max_retries=0)]))
    agent, chat = (
        create_agent(ScriptedModel(replies=[*calls, NEWS[1]]), [refund], middleware=middleware),
        shop.chat(),
    )
    await ask(agent, chat, NEWS[0])
    assert await shop.captured(chat) == [REFUNDS]


async def test_a_tool_that_waits_for_an_approval_has_not_failed(shop):
    def cancel() -> str:
        """Cancel the order."""
        return interrupt("May I?")

    model, chat = ScriptedModel(replies=[calling("cancel"), NEWS[1]]), shop.chat()
    agent = create_agent(model, [cancel], middleware=[MemoryMiddleware()], checkpointer=InMemorySaver())
    await ask(agent, chat, NEWS[0])
    await agent.ainvoke(Command(resume="yes"), {"configurable": {"thread_id": "t", "regulars": chat}})
    assert await shop.captured(chat) == [[("customer", NEWS[0]), ("cancel", True), ("agent", NEWS[1])]]
