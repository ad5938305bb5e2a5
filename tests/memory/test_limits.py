"""Each stated limit, just below it and just above."""

import pytest
from msgspec.structs import replace

from regulars import Identity, Memory
from regulars.conversation import MAX_BYTES, MAX_ID_LENGTH, MAX_MESSAGES
from regulars.errors import TooLargeError
from regulars.memory.capture.intake import MAX_PENDING
from regulars.memory.customers.links import MAX_LINKS
from regulars.storage import MAX_BODY_BYTES
from tests.scripted import ACTION, AGENT, PHONE, actions, intents, say, talk

THAI = "ก" * 140  # three bytes each


async def largest_document(memory):
    return max([len(document.body) async for document in memory.storage.scan("")])


async def test_a_customer_with_1000_conversations_fits_a_document(quick, clock):
    backfill = quick.backfill()
    lines = "Action: refund", f"note: {THAI} {{0}}", f"summary: {THAI * 2}", "promised: refund for order {0}"
    await backfill.add(
        [talk(PHONE, *(line.format(n) for line in lines), ended=clock() - n) for n in range(1_000, 2_000)]
    )
    await backfill.finish()
    context = await quick.recall(PHONE)
    assert (len(actions(context)), len(intents(context))) == (200, 50)
    assert await largest_document(quick) < MAX_BODY_BYTES / 4


async def test_raised_limits_still_fit_a_document(clock, extractor):
    values = tuple(f"{THAI[:27]}{number}" for number in range(100))
    parameters = tuple(replace(ACTION, name=f"P{number}", values=values) for number in range(20))
    agent = replace(AGENT, parameters=parameters, max_parameters=20, max_values=100)
    lines = [f"{parameter.name}: {value}" for parameter in parameters for value in values]
    async with Memory.open(agent, "memory://", extractor=extractor, worker=False, clock=clock) as memory:
        for number in range(4):
            identity = Identity.chat(f"u{number}", authenticated=True, contact_id="C-7")
            await say(memory, identity, *lines, id=str(number))
        assert (await memory.counts()).outcomes["remembered"] == 4
        assert (await memory.export(Identity.contact("C-7")))["droppedItems"] > 0


@pytest.mark.parametrize(
    ("lines", "more", "rule"),
    [
        (["hi"] * MAX_MESSAGES, ["hi"], "5,000 messages"),
        (["plain words, " * 76 + "x" * 12] * (MAX_BYTES // 1_000), ["x"], "1,000,000 bytes"),
    ],
    ids=["messages", "bytes"],
)
async def test_the_size_of_a_conversation(memory, extractor, lines, more, rule):
    assert await say(memory, PHONE, *lines) == "queued"
    assert len(extractor.tasks[0].messages) == len(lines)
    with pytest.raises(TooLargeError, match=rule):
        talk(PHONE, *lines, *more)


async def test_the_length_of_an_id(memory):
    longest = "/" * MAX_ID_LENGTH
    identity = Identity(longest, longest, True, longest)
    await say(memory, identity, "Tier: gold", id=longest)
    assert (await memory.export(identity))["memory"]["parameters"] == {"Tier": "gold"}
    assert await memory.forget(identity)
    with pytest.raises(TooLargeError, match="user is at most 1,000 bytes"):
        Identity.chat(longest + "/")


async def test_the_links_of_a_contact(quick):
    for number in range(MAX_LINKS):
        await quick.link(Identity.chat(f"u{number}"), "C-7")
    with pytest.raises(TooLargeError, match="100 channel identities"):
        await quick.link(PHONE, "C-7")
    await say(quick, PHONE, "Tier: gold", contact_id="C-7")
    assert (await quick.recall(Identity.contact("C-7"))).parameters == {"Tier": "gold"}


async def test_the_queue_of_one_customer(quick):
    outcomes = await quick.backfill().add([talk(PHONE, "hi", id=str(n)) for n in range(MAX_PENDING + 1)])
    assert outcomes[:-1] == ["queued"] * MAX_PENDING
    assert isinstance(outcomes[-1], TooLargeError)
