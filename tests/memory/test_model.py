"""Random operations against a simple model, with crashes between any two writes, and with races.

Each conversation leaves one numbered note, so a leak, a resurrection or a loss is a wrong set of numbers.
It also opens a numbered request, and a call that is not signed in tries to close those that were.
"""

import asyncio
import copy
import random
import re
from contextlib import asynccontextmanager, suppress

import pytest
from msgspec.structs import replace

from regulars import Identity, Memory, open_storage
from regulars.errors import MemoryOffError, StorageError
from regulars.memory.queue.jobs import CLAIM_SECONDS
from regulars.testing import ManualClock
from tests.scripted import (
    AGENT,
    CHAT,
    CHECKED_PHONE,
    OTHER_PHONE,
    PHONE,
    ScriptedExtractor,
    intents,
    stored,
    talk,
)

CHANNELS = [PHONE, OTHER_PHONE, CHAT]
CONTACTS = ["C-7", "C-8"]
EVERYONE = [*CHANNELS, *map(Identity.contact, CONTACTS)]
VIEWERS = [*EVERYONE, CHECKED_PHONE]


class Model:
    def __init__(self):
        self.on = True
        self.notes = {}  # number: (channel, contact id or None)
        self.signed_in = set()  # the numbers of conversations that were more than caller ID
        self.seen_with = {channel: set() for channel in CHANNELS}
        self.shared = set()
        self.members = {contact: set() for contact in CONTACTS}

    def contact_of(self, channel):
        linked = [contact for contact in self.seen_with[channel] if channel in self.members[contact]]
        return linked[0] if linked else None

    def visible(self, identity):
        channel = next((c for c in CHANNELS if c.user == identity.user), None)
        contact = identity.contact_id or self.contact_of(channel)
        channels = [c for c in CHANNELS if self.contact_of(c) == contact] if contact else [channel]
        mine = {n for n, (via, of) in self.notes.items() if (of == contact if of else via in channels)}
        if identity.channel == "voice" and not identity.authenticated:
            mine -= self.signed_in
        return mine if self.on else set()

    def drop(self, doomed):
        self.notes = {number: origin for number, origin in self.notes.items() if not doomed(*origin)}

    def say(self, number, channel, contact, checked):
        if not self.on or (channel in self.shared and not contact):
            return
        self.notes[number] = channel, contact
        if checked or channel.authenticated:
            self.signed_in.add(number)
        if contact:
            self.members[contact].add(channel)
            if self.seen_with[channel] - {contact} or channel in self.shared:
                self.shared.add(channel)
                self.seen_with[channel] = set()
                self.drop(lambda via, of: via == channel and not of)
            else:
                self.seen_with[channel] = {contact}

    def link(self, channel, contact):
        if self.on:
            if self.seen_with[channel] - {contact} or channel in self.shared:
                self.drop(lambda via, of: via == channel and not of)
            self.shared.discard(channel)
            self.seen_with[channel] = {contact}
            self.members[contact].add(channel)

    def unlink(self, channel, contact):
        self.members[contact].discard(channel)
        self.drop(lambda via, of: (via, of) == (channel, contact))

    def forget(self, identity):
        contact = identity.contact_id or self.contact_of(identity)
        channels = (
            [c for c in self.members[contact] if self.seen_with[c] == {contact} or c in self.shared]
            if contact
            else [identity]
        )
        self.drop(lambda via, of: of == contact if of else via in channels)
        for channel in channels:
            self.seen_with[channel] = set()
        if contact:
            self.members[contact] = set()

    def switch(self, on):
        self.on = on

    def replay(self, number):
        pass


class World:
    """Memory on a store that writes one document at a time, as Blob does, and can die between two."""

    def __init__(self, memory, seed):
        self.memory, self.random = memory, random.Random(seed)
        self.conversations, self.writes_left = {}, None
        storage, commit, read = memory.storage, memory.storage.commit, memory.storage.read

        async def one_by_one(changes):
            versions = []
            for change in changes:
                await self.dawdle()
                if self.writes_left == 0:
                    raise StorageError("the process died")
                self.writes_left = self.writes_left and self.writes_left - 1
                versions += await commit([change])
            return versions

        async def slowly(keys):
            await self.dawdle()
            return await read(keys)

        storage.atomic, storage.commit, storage.read = False, one_by_one, slowly

    async def dawdle(self):
        for _ in range(self.random.choice([0, 0, 1, 5])):
            await asyncio.sleep(0)

    def choose(self, number):
        pick = self.random.choice
        channel, contact = pick(CHANNELS), pick(CONTACTS)
        checked = self.random.random() < 0.3
        operations = [("say", number, channel, of, checked) for of in [None] * 4 + [contact] * 2]
        operations += [("link", channel, contact)] * 2 + [("unlink", channel, contact)]
        operations += [("forget", pick(EVERYONE)), ("switch", self.random.random() < 0.8)]
        operations += [("replay", pick(list(self.conversations)))] * 2 if self.conversations else []
        return pick(operations)

    async def do(self, name, *arguments):
        if name == "say":
            number, channel, contact, checked = arguments
            who = replace(channel, contact_id=contact, authenticated=checked or channel.authenticated)
            lines = [f"note: order 55{number:03}", f"promised: order 55{number:03}"]
            lines += [] if who.authenticated else ["closes: signed"]
            lines[1] += " signed" * who.authenticated
            self.conversations.setdefault(number, talk(who, *lines, id=str(number), started=self.started))
        if name in ("say", "replay") and arguments[0] in self.conversations:
            if await self.memory.remember(self.conversations[arguments[0]]) == "unidentified":
                self.conversations.pop(arguments[0], None)  # it left nothing, so again it would be new
            await self.memory.drain()
        elif name == "switch":
            await self.memory.switch(on=arguments[0], confirm=True)
        elif name != "replay":
            with suppress(MemoryOffError):
                await getattr(self.memory, name)(*arguments)

    async def visible(self, identity):
        context = await self.memory.recall(identity, evidence=True)
        notes = marks(" ".join(item.value for item in context.evidence if item.kind == "note"))
        # No call closes a signed-in request, or shows it to the caller anywhere in the context.
        assert notes == marks(" ".join(intents(context))) == marks(repr(context))
        return notes

    def tick(self):
        """Let time pass, and date the next conversations."""
        clock = self.memory.storage.clock
        self.started = clock() + 1
        clock.advance(seconds=2)


def marks(text):
    return {int(number) for number in re.findall(r"order 55(\d{3})", text)}


@asynccontextmanager
async def new_world(seed):
    async with (
        open_storage("memory://", clock=ManualClock(1_800_000_000.0)) as storage,
        Memory.open(AGENT, storage, extractor=ScriptedExtractor(), worker=False) as memory,
    ):
        yield World(memory, seed)


@pytest.mark.parametrize("seed", range(30))
async def test_crashes_cause_no_leak_no_resurrection_and_no_loss(seed):
    model = Model()
    async with new_world(seed) as world:
        for number in range(50):
            world.tick()
            name, *arguments = world.choose(number)
            before = copy.deepcopy(model)
            getattr(model, name)(*arguments)

            world.writes_left = world.random.choice([None, *range(9)])
            try:
                await world.do(name, *arguments)
            except StorageError:
                for identity in VIEWERS:
                    assert await world.visible(identity) <= before.visible(identity) | model.visible(identity)
                world.writes_left = None
                world.memory.storage.clock.advance(seconds=CLAIM_SECONDS + 1)
                await world.do(name, *arguments)
            world.writes_left = None

            for identity in VIEWERS:
                assert await world.visible(identity) == model.visible(identity), (number, name, arguments)
            assert marks(await stored(world.memory.storage)) == set(model.notes)


@pytest.mark.parametrize("seed", range(30))
async def test_races_cause_no_leak_and_no_resurrection(seed):
    said, erased = {}, set()
    async with new_world(seed) as world:
        for turn in range(15):
            world.tick()
            operations = [world.choose(3 * turn + racer) for racer in range(3)]
            said |= {op[1]: op[2:4] for op in operations if op[0] == "say"}
            # What a `forget` could see when it began must be gone, unless a racer moved it first.
            doomed = set()
            if not any(op[0] in ("link", "unlink") or (op[0] == "say" and op[3]) for op in operations):
                doomed = doomed.union(*[await world.visible(op[1]) for op in operations if op[0] == "forget"])
            await asyncio.gather(*(world.do(*operation) for operation in operations))
            await world.memory.drain()

            erased |= doomed
            assert not erased & marks(await stored(world.memory.storage))
            views = [await world.visible(Identity.contact(contact)) for contact in CONTACTS]
            assert not views[0] & views[1]
            for contact, view in zip(CONTACTS, views, strict=True):
                assert all(said[number][1] in (None, contact) for number in view)
            for channel in CHANNELS:
                view = await world.visible(replace(channel, authenticated=True))
                assert view in views or all(said[number] == (channel, None) for number in view)
