"""What the Agents SDK shares with the other frameworks. The rest is in tests/state."""

import pytest

pytest.importorskip("microsoft_agents.hosting.aiohttp", reason="needs the extra regulars[microsoft]")

from microsoft_agents.hosting.core import MemoryStorage
from microsoft_host import new_adapter, new_agent, serve

from regulars import AgentApplication, Identity
from regulars.integrations.microsoft import MemoryMiddleware, SdkAgent
from tests.integrations.frameworks.contract import KNOWN, NEWS, UNKNOWN, Contract

pytestmark = pytest.mark.filterwarnings("ignore::aiohttp.web_exceptions.NotAppKeyWarning")

CAPTURED = [[("customer", NEWS[0]), ("refund", False), ("agent", NEWS[1])]]


async def chat_with(adapter, agent):
    async with serve(adapter, agent) as channel:
        assert await channel.say(NEWS[0]) == [NEWS[1]]
        await channel.say(type="endOfConversation")


async def test_the_middleware_takes_a_sign_in_and_a_tool_call_in_mid_turn(shop):
    await shop.knows(Contract.customer)
    prompts = []
    regulars = MemoryMiddleware(shop.memory, lambda _: Contract.customer if prompts else Identity())
    agent, adapter = new_agent(MemoryStorage()), new_adapter()
    adapter.use(regulars)

    @agent.activity("message")
    async def answer(context, _):
        prompts.append(await regulars.instructions(context))
        regulars.identify(context, Contract.customer)
        prompts.append(await regulars.instructions(context))
        regulars.capture_tool_call(context, "refund", ok=False)
        await context.send_activity(NEWS[1])

    await chat_with(adapter, agent)
    assert (UNKNOWN in prompts[0], KNOWN in prompts[1]) == (True, True)
    assert await shop.captured() == CAPTURED


async def test_a_hosted_application_captures_a_tool_call(shop):
    app = AgentApplication(shop.storage, memory=shop.memory)
    app.identify(lambda *_: Contract.customer)

    @app.message()
    async def answer(turn, _):
        turn.capture_tool_call("refund", ok=False)
        await turn.send(NEWS[1])

    await chat_with(new_adapter(), SdkAgent(app))
    assert await shop.captured() == CAPTURED
