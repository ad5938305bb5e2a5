import asyncio

import pytest

from regulars import Identity, Memory
from regulars.clock import DAY
from regulars.errors import ConfirmationError, InputError, MemoryOffError
from regulars.storage import Put
from regulars.storage.keys import state_key
from tests.scripted import AGENT, CHAT, OTHER_PHONE, PHONE, actions, say, stored, talk


async def test_each_item_expires_thirty_days_after_it_was_last_stated(memory, clock, extractor):
    await say(memory, PHONE, "name: Nadia", "Tier: gold", "promised: refund for the lamp")
    clock.advance(days=20)
    await say(memory, PHONE, "Tier: gold")
    clock.advance(days=10, seconds=-1)
    assert (await memory.recall(PHONE)).customer_name == "Nadia"
    clock.advance(seconds=1)
    context = await memory.recall(PHONE)
    assert (context.customer_name, context.parameters) == (None, {"Tier": "gold"})
    await say(memory, PHONE, "hello")
    assert extractor.tasks[-1].earlier == []
    assert "Nadia" not in await stored(memory.storage)
    clock.advance(days=30)
    await memory.purge()
    assert await stored(memory.storage, "memory/shop/customers/") == ""


async def test_expiry_needs_nobody_to_ask(clock, extractor):
    async with Memory.open(AGENT, "memory://", extractor=extractor, clock=clock) as memory:
        await say(memory, PHONE, "name: Nadia")
        clock.advance(days=30)
        async with asyncio.timeout(30):
            while "Nadia" in await stored(memory.storage):
                await asyncio.sleep(0.1)


async def test_a_replay_revives_nothing_but_a_new_statement_counts(memory, clock):
    await say(memory, PHONE, "Tier: gold", id="c1")
    clock.advance(days=31)
    await memory.purge()
    assert await say(memory, PHONE, "Tier: gold", id="c1") == "too_old"
    assert await say(memory, PHONE, "Tier: gold", "and more", id="c1") == "too_old"
    await say(memory, PHONE, "Tier: gold", id="c2")
    assert (await memory.recall(PHONE)).parameters == {"Tier": "gold"}


async def test_too_old_is_counted_and_the_future_is_refused(quick, clock):
    assert await say(quick, PHONE, "Tier: gold", ended=clock() - 30 * DAY) == "too_old"
    assert (await quick.counts()).outcomes["too_old"] == 1
    assert await say(quick, PHONE, "Tier: gold", ended=clock() + 299) == "queued"
    with pytest.raises(InputError, match="five minutes ahead"):
        await say(quick, PHONE, "Tier: gold", ended=clock() + 301)


async def test_forget_erases_every_linked_channel(memory, clock):
    await say(memory, PHONE, "name: Nadia", id="c1")
    await say(memory, CHAT, "promised: refund for the lamp", contact_id="C-7")
    await say(memory, OTHER_PHONE, "name: Marcus")
    await memory.link(PHONE, "C-7")
    await memory.remember(talk(CHAT, "still queued"))
    keys = ["chat/users/u-42", "chat/conversations/1/users/u-42", "web/users/w-1", "chat/users/u-420"]
    await memory.storage.commit([Put(state_key("shop", key), b'{"basket":"teapot"}') for key in keys])
    live = memory.conversation(CHAT, state_owner=("web", "w-1"))
    await live.add("customer", "still talking")

    export = await memory.export(PHONE)
    assert sorted(export["state"]) == sorted(keys[:3])
    assert [each["messages"][0]["text"] for each in export["transcripts"]] == [
        "still queued",
        "still talking",
    ]
    assert (export["contactId"], export["memory"]["customerName"]) == ("C-7", "Nadia")

    assert await memory.forget(PHONE)
    await live.add("customer", "name: Nadia")
    await live.end()
    assert await say(memory, PHONE, "name: Nadia", "more", id="c1") == "forgotten"
    assert await say(memory, CHAT, "name: Nadia", contact_id="C-7", ended=clock() - 1) == "forgotten"

    everything = await stored(memory.storage)
    assert not any(word in everything for word in ("Nadia", "lamp", "still", "C-7", "4155550123", '"u-42"'))
    assert everything.count("teapot") == 1
    assert (await memory.recall(OTHER_PHONE)).customer_name == "Marcus"
    await say(memory, PHONE, "Tier: gold", started=clock() + 1)
    assert (await memory.recall(PHONE)).status == "known"
    assert (await memory.recall(CHAT)).status == "new"


async def test_an_extraction_in_flight_does_not_undo_forget(memory, extractor):
    extractor.gate.clear()
    saying = asyncio.create_task(say(memory, PHONE, "name: Nadia"))
    await extractor.started.wait()
    await memory.forget(PHONE)
    extractor.gate.set()
    await saying
    assert "Nadia" not in await stored(memory.storage)


async def test_forgetting_one_of_a_household_spares_the_other(quick):
    await say(quick, PHONE, "name: Nadia", contact_id="C-7")
    await say(quick, PHONE, "name: Marcus", contact_id="C-8")
    assert not await quick.forget(PHONE)
    await quick.forget(Identity.contact("C-7"))
    assert "Nadia" not in await stored(quick.storage)
    assert (await quick.recall(Identity.contact("C-8"))).customer_name == "Marcus"
    assert (await quick.recall(PHONE)).status == "unidentified"


@pytest.mark.parametrize("how", ["forget", "expiry", "failed"])
async def test_the_words_leave_the_bytes_of_the_files(tmp_path, clock, extractor, how):
    url = f"sqlite:///{tmp_path / 'regulars.db'}"

    def on_disk():
        return b"Okafor" in b"".join(file.read_bytes() for file in tmp_path.iterdir())

    async with Memory.open(AGENT, url, extractor=extractor, worker=False, clock=clock) as memory:
        async with memory.conversation(PHONE) as call:
            for _ in range(100):
                await call.add("customer", "garble: Okafor" if how == "failed" else "name: Nadia Okafor")
        await memory.drain()
        assert on_disk()
        if how == "forget":
            await memory.forget(PHONE)
        else:
            clock.advance(days=30)
            await memory.purge()
        assert not on_disk()


async def test_opting_out_survives_forget(memory, clock):
    await memory.link(PHONE, "C-7")
    await memory.link(CHAT, "C-7")
    await memory.opt_out(PHONE)
    await memory.forget(CHAT)
    for identity in (PHONE, CHAT, Identity.contact("C-7")):
        assert await say(memory, identity, "name: Nadia") == "opted_out"
        assert (await memory.recall(identity)).status == "off"
    clock.advance(minutes=10)
    await memory.opt_in(PHONE)
    assert await say(memory, PHONE, "Tier: gold", ended=clock() - 60) == "opted_out"
    assert await say(memory, PHONE, "Tier: gold", started=clock() + 1) == "queued"


async def test_a_number_that_opted_out_stays_out_when_it_comes_with_a_contact_id(quick):
    caller = Identity.voice(PHONE.user, contact_id="C-7")
    await say(quick, CHAT, "name: Nadia", contact_id="C-7")
    await quick.opt_out(PHONE)
    async with quick.conversation(caller) as call:
        assert (await call.recall()).status == "off"
    assert await quick.remember(talk(caller, "Tier: gold")) == "opted_out"
    await quick.opt_in(caller)
    assert (await quick.recall(caller)).customer_name == "Nadia"


async def test_the_switch_needs_confirmation(quick):
    with pytest.raises(ConfirmationError):
        await quick.switch(on=False)
    assert await quick.is_on()


async def test_while_off_nothing_is_kept_or_shown(memory, clock, extractor):
    await say(memory, PHONE, "name: Nadia")
    await memory.remember(talk(PHONE, "Action: refund"))
    live = memory.conversation(PHONE, "call")
    await live.add("customer", "Action: cancel")
    off = clock()
    async with Memory.open(AGENT, memory.storage, worker=False) as elsewhere:
        await elsewhere.switch(on=False, confirm=True)

    assert await say(memory, PHONE, "Action: track", id="during") == "off"
    assert (await memory.recall(PHONE)).status == (await memory.recall(Identity())).status == "off"
    assert (await memory.profile(PHONE)).context.status == "off"
    assert await live.instructions() == "Greet unknown (tier unknown). Open: none"
    assert "Action: " not in await stored(memory.storage)
    assert (await memory.export(PHONE))["memory"]["customerName"] == "Nadia"
    for change in (memory.correct(PHONE, "Tier", "gold"), memory.link(PHONE, "C-7")):
        with pytest.raises(MemoryOffError):
            await change

    clock.advance(minutes=1)
    await memory.switch(on=True, confirm=True)
    clock.advance(minutes=1)
    await live.add("customer", "Action: cancel")
    await live.end()
    assert await say(memory, PHONE, "Action: track", id="during") == "off"
    assert await say(memory, PHONE, "Action: track", started=off - 60, ended=clock()) == "off"
    context = await memory.recall(PHONE)
    assert (context.customer_name, actions(context), context.pending) == ("Nadia", [], False)
    assert len(extractor.tasks) == 1


async def test_an_extraction_in_flight_is_dropped_by_the_switch(memory, extractor):
    extractor.gate.clear()
    saying = asyncio.create_task(say(memory, PHONE, "name: Nadia"))
    await extractor.started.wait()
    await memory.switch(on=False, confirm=True)
    await memory.switch(on=True, confirm=True)
    extractor.gate.set()
    await saying
    assert (await memory.recall(PHONE)).status == "new"


async def test_a_replay_by_the_contact_id_alone_revives_nothing(quick):
    await say(quick, PHONE, "name: Nadia", id="c1", contact_id="C-7")
    await quick.forget(PHONE)
    assert await say(quick, Identity.contact("C-7"), "name: Nadia", id="c1") == "forgotten"


async def test_forget_spares_whoever_has_a_former_number(quick, clock):
    await quick.link(PHONE, "C-7")
    await quick.link(PHONE, "C-8")
    await quick.forget(Identity.contact("C-8"))
    await say(quick, PHONE, "name: Marcus", started=clock() + 1)
    await quick.forget(Identity.contact("C-7"))
    assert (await quick.recall(PHONE)).customer_name == "Marcus"


async def put_state(memory, channel, user):
    await memory.storage.commit([Put(state_key("shop", f"{channel}/users/{user}"), b'{"basket":"teapot"}')])


@pytest.mark.parametrize("why", ["off", "opted out", "spelling"])
async def test_forget_finds_user_state(quick, why):
    identity = Identity.chat("w-1", channel="WebChat") if why == "spelling" else Identity.contact("C-7")
    if why == "off":
        await quick.switch(on=False, confirm=True)
    elif why == "opted out":
        await quick.opt_out(identity)
    await quick.conversation(identity, state_owner=("WebChat", "w-1")).add("customer", "hello")
    await put_state(quick, "WebChat", "w-1")
    await quick.forget(identity)
    assert "teapot" not in await stored(quick.storage)


@pytest.mark.parametrize("how", ["unlink", "relink", "share"])
async def test_export_shows_no_state_of_a_numbers_next_holder(quick, how):
    caller = Identity.voice(PHONE.user, contact_id="C-7")
    await quick.conversation(caller, state_owner=("telephony", PHONE.user)).add("customer", "hello")
    if how == "share":
        await say(quick, PHONE, "hello", contact_id="C-8")
    else:
        await (quick.link(PHONE, "C-8") if how == "relink" else quick.unlink(PHONE, "C-7"))
    await put_state(quick, "telephony", PHONE.user)
    await put_state(quick, "voice", PHONE.user)
    assert (await quick.export(Identity.contact("C-7")))["state"] == {}
