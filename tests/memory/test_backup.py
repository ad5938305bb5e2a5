"""A backup of a running store, and a restore that brings back nobody who has since been erased."""

import stat

import pytest

from regulars import Identity, Memory, open_storage
from regulars.errors import InputError, StorageError
from regulars.memory.backup import Restore, back_up
from regulars.storage import Put
from regulars.storage.keys import state_key
from tests.scripted import AGENT, CHAT, OTHER_PHONE, PHONE, intents, say, stored, talk

USERS = [Identity.chat(f"u-{n}", authenticated=True) for n in range(4)]


async def test_a_restore_keeps_later_erasures_and_opt_outs(memory, tmp_path, clock):
    untouched, opts_out, loses_one, only_state = USERS
    await say(memory, PHONE, "name: Nadia", contact_id="C-7")
    await say(memory, CHAT, "promised: refund for the lamp", contact_id="C-7")
    await say(memory, opts_out, "name: Olga")
    await say(memory, loses_one, "promised: secret divorce", id="c1")
    await say(memory, untouched, "name: Tom")
    await say(memory, OTHER_PHONE, "name: Former", contact_id="C-8")
    live = memory.conversation(CHAT, state_owner=("web", "w-1"))
    for _ in range(60):
        await live.add("customer", "Nadia talks")
    await memory.remember(talk(untouched, "Tier: gold"))
    users = ["chat/users/u-42", "web/users/w-1", "chat/users/u-3", "chat/users/u-0"]
    await memory.storage.commit([Put(state_key("shop", key), b'{"basket":"teapot"}') for key in users])
    await back_up(memory.storage, file := tmp_path / "backup.gz")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    clock.advance(minutes=1)
    await say(memory, PHONE, "name: Nadia", id="undated")
    await say(memory, untouched, "name: Thomas", id="later")
    await memory.forget(PHONE)
    await memory.forget(only_state)
    await memory.opt_out(opts_out)
    await memory.forget_conversation(loses_one, "c1")
    await memory.link(OTHER_PHONE, "C-9")
    clock.advance(hours=2)
    for _ in range(2):
        await Restore(file).into(memory.storage)
    await memory.drain()

    assert await say(memory, PHONE, "name: Nadia", id="undated") == "forgotten"
    everything = await stored(memory.storage)
    assert not [words for words in ("Nadia", "lamp", "divorce", "Thomas") if words in everything]
    assert everything.count("teapot") == 1
    assert [(await memory.recall(each)).status for each in (opts_out, OTHER_PHONE)] == ["off", "new"]
    context = await memory.recall(untouched)
    assert (context.customer_name, context.parameters) == ("Tom", {"Tier": "gold"})
    assert await say(memory, untouched, "name: Thomas", id="later") == "queued"


async def test_a_conversation_that_is_extracted_during_a_backup_is_in_it(quick, tmp_path, clock, monkeypatch):
    await quick.remember(talk(CHAT, "promised: new router"))
    page = quick.storage.page

    async def one_at_a_time(prefix, *, cursor=None, limit=100):
        documents, cursor = await page(prefix, cursor=cursor, limit=1)
        if documents and "/customers/" in documents[0].key:
            await quick.drain()
        return documents, cursor

    monkeypatch.setattr(quick.storage, "page", one_at_a_time)
    await back_up(quick.storage, tmp_path / "backup.gz")
    async with open_storage("memory://", clock=clock) as empty:
        await Restore(tmp_path / "backup.gz").into(empty)
        async with Memory.open(AGENT, empty, worker=False) as restored:
            assert intents(await restored.recall(CHAT)) == ["new router"]


async def test_another_stores_erasures_are_not_dropped(quick, tmp_path):
    await back_up(quick.storage, tmp_path / "backup.gz")
    async with Memory.open(AGENT, "memory://", worker=False) as other:
        await other.opt_out(CHAT)
        with pytest.raises(StorageError, match="not the one that was backed up"):
            await Restore(tmp_path / "backup.gz").into(other.storage)
        assert (await other.recall(CHAT)).status == "off"


async def test_a_damaged_backup_is_refused_and_no_other_file_is_overwritten(quick, tmp_path):
    await back_up(quick.storage, file := tmp_path / "backup.gz")
    await back_up(quick.storage, file)
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged"):
        Restore(file)
    file.write_text("a database")
    with pytest.raises(InputError, match="left as it is"):
        await back_up(quick.storage, file)
    assert list(tmp_path.iterdir()) == [file]


async def test_a_store_is_made_only_when_that_is_allowed(shared_storage_url):
    url = shared_storage_url
    for _ in range(2):
        with pytest.raises(StorageError, match="no such database"):
            await open_storage(url, create=False).open()
    async with open_storage(url):
        pass
    async with open_storage(url, create=False) as storage:
        assert await storage.get("anything") is None
