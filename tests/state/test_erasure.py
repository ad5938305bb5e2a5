import asyncio

import pytest

from regulars.errors import StateError
from regulars.storage.erasure import erase_between_turns
from regulars.storage.keys import user_state_prefix
from tests.scripted import stored
from tests.state.turns import Scripted

PREFIX = user_state_prefix("default", "web", "ada")


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr("regulars.storage.erasure._WAIT_SECONDS", 0.1)
    monkeypatch.setattr("regulars.storage.erasure._COMMIT_SECONDS", 0.01)


@pytest.mark.parametrize("bucket", ["user", "private"])
async def test_a_turn_that_outlasts_an_erasure_cannot_make_the_users_first_bucket(any_storage, bucket):
    app = Scripted(any_storage)
    finish = await app.hold(lambda state: getattr(state, bucket).update(recalled="Nadia"))
    await erase_between_turns(any_storage, PREFIX)
    with pytest.raises(StateError, match="erased"):
        await finish()
    assert "Nadia" not in await stored(any_storage)


async def test_nor_can_a_turn_that_does_the_erasing(storage):
    async def script(state):
        state.user["recalled"] = "Nadia"
        await erase_between_turns(storage, PREFIX)

    with pytest.raises(StateError, match="erased"):
        await Scripted(storage).turn(script)
    assert "Nadia" not in await stored(storage)


async def test_the_notice_names_nobody_and_stops_no_other_turn(storage, clock):
    async def slowly(state):
        await asyncio.sleep(0.1)
        state.user["n"] = 1

    app = Scripted(storage)
    adas = await app.hold()
    bobs = await app.hold(lambda state: state.user.update(n=1), user="bob", conversation="c2")
    await erase_between_turns(storage, PREFIX)
    await asyncio.gather(adas(), bobs())
    assert "/ada/" not in await stored(storage)
    await app.turn(slowly)
    assert [await app.state.get(f"web/users/{user}#n") for user in ("ada", "bob")] == [1, 1]
    clock.advance(days=1)
    assert await stored(storage, "erased/") == ""
