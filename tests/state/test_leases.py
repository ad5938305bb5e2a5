"""Two applications on one store share nothing but the store, and so stand in for two processes."""

import asyncio
import random
import time

import pytest

from regulars.errors import LeaseTimeoutError, StateError, StorageError
from regulars.storage import open_storage
from tests.state.turns import Scripted, snapshot


@pytest.fixture
def app(storage):
    return Scripted(storage)


async def increment(state):
    counts = [bucket.get("n", 0) for bucket in (state.user, state.conversation)]
    await asyncio.sleep(0)
    state.user["n"], state.conversation["n"] = (count + 1 for count in counts)


async def test_overlapping_turns_of_many_users_and_conversations_lose_and_mix_nothing(storage):
    apps, choose = [Scripted(storage) for _ in range(3)], random.Random(1).choice
    turns = [(choose(apps), choose("abcd"), choose("wxyz")) for _ in range(200)]
    await asyncio.gather(*(app.turn(increment, user=user, conversation=id) for app, user, id in turns))
    for user, id in zip("abcd", "wxyz", strict=True):
        assert await apps[0].state.get(f"web/users/{user}#n") == sum(turn[1] == user for turn in turns)
        assert await apps[0].state.get(f"web/conversations/{id}#n") == sum(turn[2] == id for turn in turns)


async def test_turns_in_one_process_run_in_order_of_arrival_without_polling(app, storage, monkeypatch):
    attempts, order, acquire = [], [], storage.acquire
    monkeypatch.setattr(storage, "acquire", lambda *arguments: attempts.append(1) or acquire(*arguments))
    finish = await app.hold()
    waiting = [
        asyncio.create_task(app.turn(lambda _, n=n: order.append(n), user=f"u{n % 3}")) for n in range(20)
    ]
    await asyncio.sleep(0.05)
    await asyncio.gather(finish(), *waiting)
    assert order == list(range(20))
    assert len(attempts) == 21


async def test_turns_that_share_no_bucket_never_wait(storage):
    app = Scripted(storage, wait_seconds=0)
    finish = await app.hold()
    assert await app.turn(lambda _: "ran", user="bob", conversation="c2") == "ran"
    await finish()


@pytest.mark.parametrize("same_process", [True, False])
async def test_waiting_has_a_limit_and_leaves_nothing_behind(storage, same_process):
    app = Scripted(storage, wait_seconds=0.2)
    waiter = app if same_process else Scripted(storage, wait_seconds=0.2)
    finish = await app.hold()
    with pytest.raises(LeaseTimeoutError, match=r"0\.2 seconds"):
        await waiter.turn(increment)
    await finish()
    assert not any("#waiting" in key for key in await snapshot(storage))
    await waiter.turn(increment)
    assert await app.state.get("web/users/ada#n") == 1


async def test_cancelled_turns_free_their_place_and_save_nothing(storage):
    app = Scripted(storage, lease_seconds=60, wait_seconds=5)
    finish = await app.hold(increment)
    second, third = (asyncio.create_task(app.turn(increment)) for _ in range(2))
    await asyncio.sleep(0)
    second.cancel()
    finish().cancel()
    await third
    assert await app.state.get("web/users/ada#n") == 1


async def test_a_slow_handler_keeps_its_lease_though_a_renewal_fails(storage, monkeypatch):
    renew, failures = storage.renew, [StorageError("unreachable")]

    async def flaky(*arguments):
        if failures:
            raise failures.pop()
        await renew(*arguments)

    monkeypatch.setattr(storage, "renew", flaky)
    finish = await Scripted(storage, lease_seconds=1).hold(lambda state: state.user.update(n=1))
    with pytest.raises(LeaseTimeoutError):
        await Scripted(storage, wait_seconds=1.5).turn(increment)
    await finish()
    assert await Scripted(storage).state.get("web/users/ada#n") == 1


async def test_a_handler_that_blocks_past_its_lease_still_saves_if_nobody_took_over(any_storage):
    app = Scripted(any_storage, lease_seconds=0.1)
    await app.turn(lambda state: state.user.update(n=time.sleep(0.2)))
    assert await app.state.get("web/users/ada") == {"n": None}


async def test_a_turn_that_would_wait_for_itself_fails_at_once(app):
    with pytest.raises(StateError, match="holds itself"):
        await app.turn(lambda _: app.turn(increment, conversation="c2"))


async def test_busy_processes_do_not_starve_one_that_needs_a_key_from_each(storage):
    async def keep_busy(**who):
        app = Scripted(storage)
        while True:
            await app.turn(lambda _: asyncio.sleep(0.01), **who)

    busy = [asyncio.create_task(keep_busy(user="bob")), asyncio.create_task(keep_busy(conversation="c2"))]
    await asyncio.sleep(0.02)
    try:
        assert await Scripted(storage, wait_seconds=10).turn(lambda _: "served") == "served"
    finally:
        for task in busy:
            task.cancel()


async def test_a_dead_waiters_claim_lapses(storage, monkeypatch):
    finish = await Scripted(storage).hold()
    monkeypatch.setattr("regulars.storage.claims.Claim.withdraw", lambda _: asyncio.sleep(0))
    with pytest.raises(LeaseTimeoutError):
        await Scripted(storage, wait_seconds=0.3).turn(increment)
    younger = asyncio.create_task(Scripted(storage, wait_seconds=10).turn(lambda _: "served"))
    await asyncio.sleep(0)
    await finish()
    assert await younger == "served"


def test_an_application_outlives_an_event_loop():
    app = Scripted(open_storage("memory://"))
    for _ in range(2):
        asyncio.run(app.turn(increment))
    assert asyncio.run(app.state.get("web/users/ada#n")) == 2


@pytest.mark.parametrize("key", ["web/users/ada", "web/conversations/c1/users/ada"])
@pytest.mark.parametrize("through", ["its application", "another"])
async def test_a_turn_that_deletes_its_own_bucket_from_outside_fails_at_once(storage, key, through):
    app = Scripted(storage, wait_seconds=1)
    other = app if through == "its application" else Scripted(storage, wait_seconds=1)
    with pytest.raises(StateError, match="holds itself"):
        await app.turn(lambda _: other.state.delete(key))


async def test_a_turn_that_is_cancelled_as_it_commits_is_saved_whole(blob_url, monkeypatch):
    async with open_storage(blob_url) as storage:
        app, save = Scripted(storage), storage._save

        async def cancel_after_one(old, new):
            if new.document and "/users/" in new.key:
                await asyncio.sleep(0.3)
            saved = await save(old, new)
            if new.document and not turn.cancelling():
                turn.cancel()
            return saved

        monkeypatch.setattr(storage, "_save", cancel_after_one)
        turn = asyncio.create_task(app.turn(increment))
        with pytest.raises(asyncio.CancelledError):
            await turn
        assert [await app.state.get(f"web/{key}#n") for key in ("users/ada", "conversations/c1")] == [1, 1]
