"""ConversationRelay's messages, over a real websocket on loopback."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest

pytest.importorskip("twilio", reason="needs the twilio extra")

from twilio.request_validator import RequestValidator
from twilio_call import AUTH_TOKEN, URL, ring, speak
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from regulars import Identity
from regulars.errors import ConfigError, InputError
from regulars.integrations.twilio import answer, caller, is_signed
from tests.integrations.frameworks.contract import KNOWN, NEWS, UNKNOWN, VoiceContract, heard

CUSTOMER, SHOP = VoiceContract.customer, "+14155550100"


@asynccontextmanager
async def calling(shop, reply, errors=None, **setup):
    """`reply` is given the call each time that the caller has spoken."""

    async def on_call(socket):
        signed = {
            "url": URL,
            "signature": socket.request.headers["X-Twilio-Signature"],
            "auth_token": AUTH_TOKEN,
        }
        try:
            async with answer(shop.memory, socket, socket.send, **signed) as relay:
                async for _ in relay:
                    await reply(relay)
        except (InputError, ConnectionClosed) as error:
            errors.append(str(error))

    async with serve(on_call, "127.0.0.1", 0) as server, ring(server, **setup) as line:
        yield line


async def interrupt(line, played):
    await line.send(json.dumps({"type": "interrupt", "utteranceUntilInterrupt": played}))


class TestTwilio(VoiceContract):
    example = "twilio_call"

    async def talk(self, shop, identity, turns, *, before=lambda: None, after=lambda: None):
        prompts = []

        async def reply(relay):
            prompts.append(f"Be brief. {await relay.instructions()}")
            await relay.say(turns[len(prompts) - 1][1])

        before()
        async with calling(shop, reply, **{"from": identity.user}) as line:
            for said, answered in turns:
                await line.send(json.dumps({"type": "prompt", "voicePrompt": said[:3], "last": False}))
                await line.send(json.dumps({"type": "dtmf", "digit": "1"}))
                assert await speak(line, said) == answered
            after()
        return prompts


def test_the_customer_is_the_far_end():
    assert caller({"direction": "outbound-api", "from": SHOP, "to": CUSTOMER.user}).user == CUSTOMER.user
    assert caller({"from": SHOP, "to": CUSTOMER.user}).user is None


def test_a_signature_holds_for_its_own_url_with_or_without_a_slash():
    signature = RequestValidator(AUTH_TOKEN).compute_signature(f"{URL}/?a=1", {})
    assert [is_signed(f"{URL}?a={a}", signature, AUTH_TOKEN) for a in (1, 2)] == [True, False]
    assert [is_signed(URL, odd, AUTH_TOKEN) for odd in (None, "", "é")] == [False] * 3
    with pytest.raises(ConfigError, match="empty"):
        is_signed(URL, signature, "")


async def test_a_connection_that_twilio_did_not_sign_gets_nothing(shop):
    errors = []
    with pytest.raises(ConnectionClosed):
        async with calling(shop, None, errors, token="another") as line:
            await speak(line, NEWS[0])
    assert "X-Twilio-Signature" in errors[0]
    assert await shop.captured() == []


async def test_a_sign_in_releases_memory_and_a_tool_call_keeps_its_place(shop):
    await shop.knows(Identity.contact("C-7"))
    prompts = []

    async def reply(relay):
        prompts.append(await relay.instructions())
        relay.identify(caller(relay.setup, authenticated=True, contact_id="C-7"))
        prompts.append(await relay.instructions())
        await relay.say("One moment.")
        relay.capture_tool_call("refund", ok=False)
        await relay.say(NEWS[1])

    async with calling(shop, reply) as line:
        await speak(line, NEWS[0])
        await line.recv()
    assert (UNKNOWN in prompts[0], KNOWN in prompts[1]) == (True, True)
    assert await shop.captured() == [
        [*heard((NEWS[0], "One moment.")), ("refund", False), ("agent", NEWS[1])]
    ]


@pytest.mark.parametrize(
    ("played", "kept"),
    [("I can", ["Well. I can"]), ("Well", ["Well"]), ("well I can", ["well I can"]), ("", [])],
)
async def test_interrupted_speech_is_captured_only_as_far_as_it_was_played(shop, played, kept):
    async def reply(relay):
        await relay.say("Well.")
        await relay.say("I can refund all of it.")

    async with calling(shop, reply) as line:
        await speak(line, NEWS[0])
        await line.recv()
        await interrupt(line, played)
    assert await shop.captured() == [[("customer", NEWS[0]), *(("agent", text) for text in kept)]]


async def test_an_interruption_stops_a_stream(shop):
    stopped = asyncio.Event()

    async def endless():
        while True:
            yield "and "
            await asyncio.sleep(0.01)

    async def reply(relay):
        await relay.say(endless())
        stopped.set()

    async with calling(shop, reply) as line:
        await line.send(json.dumps({"type": "prompt", "voicePrompt": NEWS[0], "last": True}))
        await line.recv()
        await interrupt(line, "and")
        await asyncio.wait_for(stopped.wait(), 20)
    assert await shop.captured() == [heard((NEWS[0], "and"))]


@pytest.mark.parametrize("fault", ["a dropped line", "a damaged message"])
async def test_what_was_said_before_a_fault_is_remembered(shop, fault):
    errors = []
    async with calling(shop, lambda relay: relay.say(NEWS[1]), errors) as line:
        await speak(line, NEWS[0])
        if fault == "a dropped line":
            line.transport.abort()
        else:
            await line.send("{")
        await line.wait_closed()
    assert len(errors) == 1
    assert await shop.captured() == [heard(NEWS)]
