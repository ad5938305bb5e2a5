"""Argentine and Brazilian mobiles that release 0.1.0 stored without their optional 9.

In each country, the number that ends in 1 has memory and user state, 2 is linked to a chat, and 3 has only
opted out. 4 has a customer under each form.
"""

from pathlib import Path

import pytest

from regulars import Identity
from regulars.memory import ContactRow
from tests.formats.test_format_1 import opened
from tests.scripted import intents, say, stored

FORMS = [("+54112345678", "+549112345678"), ("+55117654321", "+551197654321")]
FILE = Path(__file__).with_name("number-forms-1.jsonl")


@pytest.fixture
async def memory():
    async with opened(FILE, "memory://") as memory:
        yield memory


@pytest.fixture(params=[form for forms in FORMS for form in forms])
def caller(request):
    return lambda last_digit: Identity.voice(f"{request.param}{last_digit}")


async def test_memory_is_recalled_continued_and_forgotten(memory, caller):
    assert intents(await memory.recall(caller(1))) == ["new lamp"]
    assert await say(memory, caller(1), "name: Ana", "promised: new lamp", id="first") == "duplicate"

    async with memory.conversation(caller(1), "live") as call:
        await call.add("customer", "closes: lamp")
    await memory.drain()
    context = await memory.recall(caller(1))
    assert (context.customer_name, intents(context)) == ("Ana", [])

    assert (await memory.forget(caller(1))).held
    assert (await memory.recall(caller(1))).status == "new"
    left = await stored(memory.storage)
    assert left.count('["Ana"') == left.count('{"n":1}') == 1  # the other country's


async def test_a_replay_after_expiry_revives_nothing(memory, caller):
    memory.storage.clock.advance(days=31)
    await memory.purge()
    assert await say(memory, caller(1), "name: Ana", "promised: new lamp", id="first") == "too_old"


async def test_a_link_holds_until_it_is_undone(memory, caller):
    assert (await memory.recall(caller(2))).customer_name == "Bea"
    assert await memory.unlink(caller(2), f"C{caller(2).user[1:3]}")
    assert (await memory.recall(caller(2))).status == "new"


async def test_an_opt_out_holds_until_it_is_undone(memory, caller):
    assert (await memory.recall(caller(3))).status == "off"
    assert await say(memory, caller(3), "name: Cora") == "opted_out"
    assert await memory.load_contacts([ContactRow("C-3", [caller(3)], "Cora")]) == ["opted_out"]
    await memory.opt_in(caller(3))
    assert (await memory.recall(caller(3))).status == "new"


@pytest.mark.parametrize("forms", FORMS)
async def test_a_customer_under_each_form_keeps_their_own_memory(memory, forms):
    names = [(await memory.recall(Identity.voice(f"{form}4"))).customer_name for form in forms]
    assert names == ["Dora", "Eva"]
