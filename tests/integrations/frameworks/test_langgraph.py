import pytest

pytest.importorskip("langchain", reason="needs the langgraph extra")

from langchain.agents import create_agent
from langchain_core.messages import AIMessage, SystemMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command
from langgraph_chat import ScriptedModel

from regulars.integrations.langgraph import MemoryMiddleware
from tests.integrations.frameworks.contract import BILLING, KNOWN, NEWS, Contract, heard


def calling(tool, text=""):
    return AIMessage(text, tool_calls=[{"name": tool, "args": {}, "id": "1"}])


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


async def test_what_one_agent_tells_another_is_not_the_customers(shop):
    await shop.knows(Contract.customer)
    model, chat = ScriptedModel(replies=[calling("delegate"), "inner", NEWS[1]]), shop.chat()
    billing = create_agent(model, middleware=[MemoryMiddleware("billing")])

    async def delegate() -> str:
        """Ask billing."""
        return (await billing.ainvoke({"messages": [("user", "Mallory")]}))["messages"][-1].text

    await ask(create_agent(model, [delegate], middleware=[MemoryMiddleware()]), chat, NEWS[0])
    assert BILLING in model.prompts[1]
    assert await shop.captured(chat) == [heard(NEWS)]


async def test_one_agent_serves_each_run_its_own_customer(shop):
    await shop.knows(Contract.customer)
    model = ScriptedModel(replies=["a", "b", "c"])
    prompt = SystemMessage([{"type": "text", "text": "Be brief."}])
    agent = create_agent(model, system_prompt=prompt, middleware=[MemoryMiddleware()])
    for chat in (shop.chat(), shop.chat(Contract.strangers[1]), None):
        await ask(agent, chat, NEWS[0])
    assert [KNOWN in prompt for prompt in model.prompts] == [True, False, False]
    assert model.prompts[2] == "Be brief."
