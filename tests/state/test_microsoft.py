"""The real Agents SDK, over HTTP on loopback."""

import asyncio
import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

pytest.importorskip("microsoft_agents.hosting.aiohttp", reason="needs the extra regulars[microsoft]")

from aiohttp import web
from aiohttp.test_utils import TestServer
from microsoft_agents.activity import Activity as SdkActivity
from microsoft_agents.activity import ConversationAccount, InvokeResponse
from microsoft_agents.hosting import core as sdk
from microsoft_agents.hosting.core.state.agent_state import CachedAgentState

from examples.microsoft_host import new_adapter, new_agent, serve
from regulars import AgentApplication, Identity
from regulars.errors import StorageError
from regulars.extraction.local.model_files import cache_folder
from regulars.integrations.microsoft import APOLOGY, MemoryMiddleware, SdkAgent, SdkStorage, StateMiddleware
from regulars.state import StateStore
from tests.scripted import CHAT, say

pytestmark = pytest.mark.filterwarnings("ignore::aiohttp.web_exceptions.NotAppKeyWarning")


async def count(context, state):
    total = state.conversation.get_value("n") or 0
    await asyncio.sleep(0.005)
    state.conversation.set_value("n", total + 1)
    state.user.set_value("seen", True)
    await context.send_activity(str(total + 1))


def serving(storage, *middleware, handler=count, **options):
    agent, adapter = new_agent(storage, **options), new_adapter()
    agent.activity("message")(handler)
    for each in middleware:
        adapter.use(each)
    return serve(adapter, agent)


def identify(context):
    return Identity.chat(context.activity.from_property.id, authenticated=True)


async def test_any_back_end_is_the_sdks_storage(any_storage):
    async with serving(SdkStorage(any_storage)) as channel:
        assert [await channel.say("hi", conversation="a/b#c") for _ in range(2)] == [["1"], ["2"]]
    assert await StateStore(any_storage).get("webchat/conversations/a%2Fb%23c#n") == 2


async def test_the_storage_keeps_the_sdks_contract(storage):
    adapted = SdkStorage(storage)
    await adapted.write({"a": CachedAgentState({"x": 0}), "b": CachedAgentState({"y": [1]})})
    await adapted.delete({"b", "missing"})
    found = await adapted.read(["a", "b"], target_cls=CachedAgentState)
    assert {key: item.state for key, item in found.items()} == {"a": {"x": 0}}
    for empty in (adapted.read([], target_cls=CachedAgentState), adapted.write({}), adapted.delete([""])):
        with pytest.raises(ValueError, match="at least one key"):
            await empty


@pytest.mark.parametrize("kept_in", ["regulars", "its own storage"])
async def test_fifty_overlapping_updates_keep_fifty_across_two_servers(storage, kept_in):
    ours = SdkStorage(storage)
    state = ours if kept_in == "regulars" else sdk.MemoryStorage()
    async with serving(state, StateMiddleware(ours)) as one, serving(state, StateMiddleware(ours)) as two:
        replies = await asyncio.gather(*((one, two)[n % 2].say("hi", user=f"u{n % 3}") for n in range(50)))
    assert sorted(int(text) for (text,) in replies) == list(range(1, 51))


async def test_the_middleware_skips_a_redelivery_and_deletes_user_data(storage):
    ours = SdkStorage(storage)
    async with serving(ours, StateMiddleware(ours)) as channel:
        assert [await channel.say("hi", id="1") for _ in range(2)] == [["1"], []]
        await channel.say(type="deleteUserData")
    assert [key async for key in StateStore(storage).list()] == ["webchat/conversations/c1"]


async def test_a_value_that_cannot_be_saved_saves_nothing_and_shows_no_exception(storage):
    async def handler(context, state):
        state.conversation.set_value("n", 1)
        state.user.set_value("at", datetime.now(UTC))

    ours = SdkStorage(storage)
    async with serving(ours, StateMiddleware(ours), handler=handler) as channel:
        assert await channel.say("hi") == [APOLOGY]
    assert [key async for key in StateStore(storage).list()] == []


@pytest.mark.parametrize("how", ["inside the turn", "in another conversation", "with no user", "as a replay"])
async def test_a_proactive_turn_neither_waits_for_its_parent_nor_counts_as_a_redelivery(storage, memory, how):
    ran, tasks = [], []

    async def proactive(context):
        ran.append((await remembering.recall(context)).status)

    async def handler(context, state):
        activity = context.activity.model_copy(deep=True)
        if how == "in another conversation":
            activity.conversation = ConversationAccount(id="c2")
        if how == "with no user":
            activity.from_property = None
        turn = context.adapter.continue_conversation_with_claims(context.identity, activity, proactive)
        if how == "as a replay":
            tasks.append(asyncio.create_task(turn))
        else:
            await turn

    ours, remembering = SdkStorage(storage, "shop"), MemoryMiddleware(memory, identify)
    async with serving(ours, StateMiddleware(ours, wait_seconds=5), remembering, handler=handler) as channel:
        assert await channel.say("hi") == []
        await asyncio.gather(*tasks)
    assert ran == ["unidentified" if how == "with no user" else "new"]


async def test_the_middleware_gives_an_sdk_agent_memory(storage, memory, extractor):
    prompts = []

    async def handler(context, state):
        prompts.append(await remembering.instructions(context))
        await context.send_activity("noted")

    ours, remembering = SdkStorage(storage, "shop"), MemoryMiddleware(memory, identify)
    async with serving(ours, StateMiddleware(ours), remembering, handler=handler) as channel:
        for _ in range(2):
            await channel.say("name: Nadia Okafor", id="delivered twice")
        await channel.say(type="endOfConversation")
        await memory.drain()
        assert [message.text for message in extractor.tasks[0].messages] == ["name: Nadia Okafor", "noted"]
        await channel.say("hello again", conversation="c2")
        await channel.say("hello", user="bob", conversation="c3")
        assert ["Nadia Okafor" in prompt for prompt in prompts] == [False, True, False]
        await channel.say(type="deleteUserData", conversation="c2")
    assert (await memory.recall(CHAT)).status == "new"


async def test_an_sdk_agent_goes_on_when_memory_is_down(storage, memory, monkeypatch, caplog):
    async def handler(context, state):
        await context.send_activity((await remembering.recall(context)).status)

    async def fail(*_):
        raise StorageError("the store is unreachable")

    await say(memory, CHAT, "name: Nadia Okafor")
    monkeypatch.setattr(storage, "read_related", fail)
    remembering = MemoryMiddleware(memory, identify)
    async with serving(sdk.MemoryStorage(), remembering, handler=handler) as channel:
        assert await channel.say("hi") == ["unidentified"]
    assert "the store is unreachable" in caplog.text


@pytest.fixture
def hosted(storage, memory):
    app = AgentApplication(storage, memory=memory)
    app.identify(lambda turn, state: identify(state.temp["context"]))

    @app.message("fail")
    async def fail(turn, state):
        raise RuntimeError(turn.activity.value)

    @app.message("who")
    async def who(turn, state):
        await turn.send(str((await turn.recall()).customer_name))

    @app.activity("invoke", name="echo")
    async def echo(turn, state):
        await turn.send(
            {"type": "invokeResponse", "value": {"status": 200, "body": turn.activity["channelData"]}}
        )

    @app.message()
    async def increment(turn, state):
        total = state.conversation.get("n", 0)
        await asyncio.sleep(0.001)
        state.conversation["n"] = total + 1
        await turn.send(str(total + 1))

    return SdkAgent(app)


async def test_our_application_behind_the_adapter_keeps_state_and_remembers(hosted, memory):
    async with serve(new_adapter(), hosted) as channel:
        await asyncio.gather(*(channel.say("name: Nadia Okafor") for _ in range(50)))
        await channel.say(type="endOfConversation")
        await memory.drain()
        assert await channel.say("who", conversation="c2") == ["Nadia Okafor"]
    assert await hosted.app.state.get("webchat/conversations/c1#n") == 50


async def test_state_that_the_sdk_saved_carries_on_in_our_application(hosted, storage):
    fields = {"channelId": "msteams", "entities": [{"type": "ProductInfo", "id": "COPILOT"}]}
    async with serving(SdkStorage(storage, "shop")) as before, serve(new_adapter(), hosted) as after:
        assert [await channel.say("hi", **fields) for channel in (before, after)] == [["1"], ["2"]]


async def test_replies_reach_the_channels_service_and_an_invoke_is_answered(hosted):
    posted = []

    async def receive(request):
        posted.append((request.path, (await request.json())["text"]))
        return web.json_response({"id": "r1"})

    service = web.Application()
    service.router.add_post("/{path:.*}", receive)
    async with TestServer(service, host="127.0.0.1") as connector, serve(new_adapter(), hosted) as channel:
        normal = {"deliveryMode": "normal", "serviceUrl": str(connector.make_url("/"))}
        assert (await channel.post(text="hi", id="a1", **normal)).status == 202
        invoked = await channel.post(type="invoke", name="echo", channelData={"x": [1]}, **normal)
        assert await invoked.json() == {"x": [1]}
    assert posted == [("/v3/conversations/c1/activities/a1", "1")]


async def test_no_exception_text_reaches_the_customer_or_the_log(hosted, caplog):
    async with serve(new_adapter(), hosted) as channel:
        assert await channel.say("fail", value="card 4111") == [APOLOGY]
    assert "RuntimeError" in caplog.text
    assert "4111" not in caplog.text


async def test_our_application_refuses_to_wait_for_the_middlewares_leases(hosted, storage, caplog):
    async with serve(new_adapter().use(StateMiddleware(SdkStorage(storage, "shop"))), hosted) as channel:
        assert await channel.say("hi") == [APOLOGY]
    assert "remove StateMiddleware" in caplog.text


async def test_the_sdks_authentication_still_guards_the_endpoint(hosted):
    async with serve(new_adapter(), hosted, sdk.AgentAuthConfiguration(client_id="agent")) as channel:
        assert (await channel.post(text="hi")).status == 401
    assert [key async for key in hosted.app.state.list()] == []


def run_example(name):
    example = Path(__file__).parents[2] / "examples" / f"microsoft_{name}.py"
    return subprocess.check_output([sys.executable, example], text=True)


def test_the_storage_example_counts_to_fifty():
    assert run_example("storage") == "50 overlapping turns counted to 50\n"


@pytest.mark.parametrize("name", ["middleware", "hosted"])
def test_the_memory_examples_recognise_the_customer(name):
    if not ((cache_folder() / "encoder").is_dir() or os.environ.get("REGULARS_MODEL_DIR")):
        pytest.skip("the local model is not here yet; `regulars demo` fetches it")
    first, second = run_example(name).split("Customer: Is there any news?")
    assert "Name: unknown" in first
    assert 'Name: "Nadia Okafor"' in second


@pytest.mark.parametrize("with_state", [True, False])
async def test_a_failed_erasure_shows_no_exception_and_is_tried_again(
    storage, memory, monkeypatch, with_state
):
    async def fail(*_):
        raise StorageError("the store is unreachable")

    await say(memory, CHAT, "name: Nadia Okafor")
    adapted = SdkStorage(storage, memory.agent.name)
    middleware = [StateMiddleware(adapted)] * with_state + [MemoryMiddleware(memory, lambda _: CHAT)]
    async with serving(adapted, *middleware) as channel:
        with monkeypatch.context() as outage:
            outage.setattr(memory, "forget", fail)
            assert await channel.say("", type="deleteUserData", id="1") == [APOLOGY]
        await channel.say("", type="deleteUserData", id="1")
    assert (await memory.recall(CHAT)).status == "new"


async def test_nothing_is_half_saved_when_the_agents_error_handler_takes_the_failure(storage):
    ours = SdkStorage(storage)
    agent = new_agent(ours)

    @agent.activity("message")
    async def handler(context, state):
        state.conversation.set_value("n", 1)
        state.user.set_value("at", datetime.now(UTC))

    @agent.error
    async def apologise(context, error):
        await context.send_activity("oops")

    async with serve(new_adapter().use(StateMiddleware(ours)), agent) as channel:
        assert await channel.say("hi") == ["oops"]
    assert [key async for key in StateStore(storage).list()] == []


async def test_state_under_another_name_than_memorys_is_refused(storage, memory, caplog):
    ours = SdkStorage(storage)
    async with serving(ours, StateMiddleware(ours), MemoryMiddleware(memory, identify)) as channel:
        assert await channel.say("hi") == [APOLOGY]
    assert "so that forget finds its state" in caplog.text


async def test_forget_finds_the_state_that_a_card_left(storage, memory):
    async def handler(context, state):
        state.user.set_value("address", context.activity.value)

    ours = SdkStorage(storage, "shop")
    async with serving(ours, MemoryMiddleware(memory, identify), handler=handler) as channel:
        await channel.say(value="1 Main St")
    assert await StateStore(storage, "shop").get("webchat/users/u-42#address") == "1 Main St"
    await memory.forget(CHAT)
    assert [key async for key in StateStore(storage, "shop").list()] == []


async def test_memory_hears_once_what_a_hosted_handler_sends_or_streams(hosted, memory, extractor):
    @hosted.app.message("stream")
    async def stream(turn, state):
        await turn.send("One moment.")
        response = state.temp["context"].streaming_response
        for chunk in ("It is ", "refunded."):
            response.queue_text_chunk(chunk)
        await response.end_stream()

    async with serve(new_adapter(), hosted) as channel:
        await channel.say("stream")
        await channel.say(type="endOfConversation")
    await memory.drain()
    assert [each.text for each in extractor.tasks[0].messages] == ["stream", "One moment.", "It is refunded."]


@pytest.mark.parametrize("way", ["middleware", "hosted"])
async def test_a_redelivered_invoke_gets_the_first_answer_until_the_customer_is_forgotten(
    storage, memory, way
):
    runs = []

    async def answer(context, _):
        runs.append(1)
        value = InvokeResponse(status=201, body={"ticket": f"T-{len(runs)}"})
        await context.send_activity(SdkActivity(type="invokeResponse", value=value))

    def signed_in(_):
        return Identity.chat("another-id", authenticated=True)

    adapter, ours = new_adapter(), SdkStorage(storage, memory.agent.name)
    if way == "middleware":
        agent = new_agent(ours)
        agent.activity("invoke")(answer)
        adapter.use(StateMiddleware(ours)).use(MemoryMiddleware(memory, signed_in))
    else:
        agent = SdkAgent(AgentApplication(storage, memory=memory))
        agent.app.identify(lambda turn, _: signed_in(turn))
        agent.app.activity("invoke")(lambda _, state: answer(state.temp["context"], state))

    async with serve(adapter, agent) as channel:
        invoke = {"type": "invoke", "name": "ticket", "deliveryMode": "normal"}
        responses = await asyncio.gather(*(channel.post(id="1", **invoke) for _ in range(3)))
        assert [(each.status, await each.json()) for each in responses] == [(201, {"ticket": "T-1"})] * 3
        assert await (await channel.post(id="2", **invoke)).json() == {"ticket": "T-2"}
        await memory.drain()
        await memory.forget(signed_in(None))
        assert (await channel.post(id="1", **invoke)).status == 501
    assert len(runs) == 2
