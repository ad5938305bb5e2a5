"""A plain account number is a secret at a bank and a reference anywhere else, by every way into memory."""

import pytest
from msgspec.structs import replace

from regulars import Memory, Message
from regulars.extraction.redaction import redact
from regulars.memory.queue.transcript import PAGE
from tests.scripted import AGENT, PHONE, ScriptedExtractor, stored, talk

NUMBER = "55779911"
GIVEN = f"my account number is {NUMBER}"
CHATTER = [Message("customer", "it has been a long day")] * (PAGE + 1)


@pytest.mark.parametrize(
    ("name", "instructions", "expected"),
    [
        ("harbor-bank", "", True),
        ("support", "You answer the phone at Riverside Credit Union.", True),
        ("soporte", "Eres el asistente del Banco del Sur.", True),
        ("shop", "Never ask for bank details, or for their bank. We close on bank holidays.", False),
        ("riverbank-hotel", "", False),
    ],
)
def test_an_agent_is_a_banks_by_its_name_or_instructions(name, instructions, expected):
    [message] = redact([Message("customer", GIVEN)], replace(AGENT, name=name, instructions=instructions))
    assert (NUMBER not in message.text) is expected


@pytest.mark.parametrize(("name", "kept"), [("harbor-bank", False), ("shop", True)])
async def test_the_business_decides_when_the_talk_does_not(name, kept):
    extractor = ScriptedExtractor()
    async with Memory.open(replace(AGENT, name=name), "memory://", extractor=extractor) as memory:
        await memory.preview([talk(PHONE, GIVEN)])
        await memory.remember(talk(PHONE, GIVEN))
        await memory.drain()
        async with memory.conversation(PHONE) as call:
            await call.add("customer", GIVEN)
        await memory.drain()
    assert [NUMBER in task.messages[0].text for task in extractor.tasks] == [kept] * 3


async def test_a_live_conversation_remembers_that_it_is_about_banking():
    async with Memory.open(AGENT, "memory://", extractor=ScriptedExtractor()) as memory:
        call = memory.conversation(PHONE)
        await call.extend([Message("agent", "Harbor Bank, how can I help?"), *CHATTER])
        await call.add("customer", GIVEN)
        assert NUMBER not in await stored(memory.storage)


async def test_a_routing_number_takes_the_account_number_before_it_out_of_storage():
    async with Memory.open(AGENT, "memory://", extractor=ScriptedExtractor()) as memory:
        call = memory.conversation(PHONE)
        await call.add("customer", GIVEN)
        await call.add("customer", "routing number 021000021")
        assert NUMBER not in await stored(memory.storage)


async def test_talk_of_banking_long_after_the_number_keeps_it_from_the_extractor():
    extractor = ScriptedExtractor()
    async with Memory.open(AGENT, "memory://", extractor=extractor) as memory:
        async with memory.conversation(PHONE) as call:
            await call.extend([Message("customer", GIVEN), *CHATTER])
            await call.add("customer", "and why am I overdrawn?")
        await memory.drain()
    assert extractor.tasks[-1].messages[0].text == "my account number is [redacted]"
