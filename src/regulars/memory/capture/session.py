"""The stored side of a live conversation: it begins, gains an owner and messages, and ends."""

import secrets
from collections.abc import Sequence

from msgspec import Struct

from regulars.conversation import Message, check_size, size_of
from regulars.memory.capture.intake import definition_of, refuse_arrival
from regulars.memory.customers import links
from regulars.memory.customers.customer import Customer
from regulars.memory.customers.identity import Who
from regulars.memory.documents import Stored, Transaction
from regulars.memory.keyspace import Keyspace
from regulars.memory.queue import duplicates, jobs
from regulars.memory.queue.transcript import (
    Live,
    Party,
    Transcript,
    discard,
    list_pending,
    set_aside_pages,
    unlist_pending,
)


class Pointer(Stored):
    """Leads from a channel's conversation id, which may be reused, to the conversation that has it now."""

    transcript: str
    check_at: float
    """When to see whether it has gone idle."""

    def due_at(self) -> float:
        return self.check_at

    def related(self) -> tuple[str, ...]:
        return (self.transcript,)


class Session(Struct):
    """A live transcript inside one transaction."""

    space: Keyspace
    transaction: Transaction
    pointer_key: str
    key: str
    transcript: Transcript
    live: Live

    @classmethod
    async def find(cls, space: Keyspace, transaction: Transaction, pointer_key: str) -> "Session | None":
        await transaction.load(pointer_key, space.switch_key)
        pointer = transaction.get(pointer_key, Pointer)
        transcript = pointer and transaction.get(pointer.transcript, Transcript)
        if pointer and transcript and transcript.live:
            return cls(space, transaction, pointer_key, pointer.transcript, transcript, transcript.live)
        return None

    @classmethod
    def begin(
        cls, space: Keyspace, transaction: Transaction, pointer_key: str, idle_seconds: float
    ) -> "Session":
        now, key = space.stamp(), space.queue + secrets.token_hex(16)
        # A pointer with no transcript belongs to a start that is half done. Joining it keeps them one.
        pointer = transaction.get(pointer_key, Pointer)
        if pointer and transaction.get(pointer.transcript, Transcript) is None:
            key = pointer.transcript
        transaction.put(pointer_key, Pointer(key, _after(now, idle_seconds)))
        live = Live(idle_seconds)
        transcript = Transcript("", definition_of(space), now, now, now, "live", live=live)
        return cls(space, transaction, pointer_key, key, transcript, live)

    @property
    def idle_at(self) -> float:
        return _after(self.transcript.ended, self.live.idle_seconds)

    def save(self) -> None:
        self.transaction.put(self.key, self.transcript)

    async def mute(self, *, group: bool = False) -> None:
        self.live.group |= group
        await discard(self.transaction, self.key, self.transcript)

    async def identify(self, who: Who, conversation: str) -> None:
        """Make the whole conversation this customer's, or nobody's if it already is another's."""
        party = self.live.party
        if party and party.channel_key == who.channel_key and who.contact_key is None:
            return
        if party and party.stated and party.contact_key == who.contact_key:
            return
        customer = await Customer.load(self.transaction, who)
        if not customer.is_identified:  # a shared number: they may still sign in
            await self.note_unidentified(who)
        elif party is None or _signs_in(party, who):
            self.live.party = Party(who.channel_key, customer.contact_key, bool(who.contact_key), who.basis)
            if not self.live.muted:
                await unlist_pending(self.transaction, self.key, self.transcript)
                await self._adopt(customer, conversation)
        elif party.contact_key is None or party.contact_key != customer.contact_key:
            await self.mute(group=True)

    async def note_unidentified(self, who: Who) -> None:
        """Someone speaks who is not identified. Under another id than the customer's, they are another."""
        if (party := self.live.party) and party.channel_key != who.channel_key:
            await self.mute(group=True)

    async def _adopt(self, customer: Customer, conversation: str) -> None:
        space, transcript = self.space, self.transcript
        if await refuse_arrival(space, customer, transcript):
            await self.mute()
            return
        transcript.owner = customer.who
        if not transcript.conversation:
            reused = await duplicates.look_up(space, customer, conversation)
            transcript.conversation = f"{conversation}@{transcript.started:.6f}" if reused else conversation
        await links.link(customer, transcript.started)
        await list_pending(self.transaction, self.key, transcript)
        await jobs.prioritise(space, self.transaction, customer, own=self.key)
        self._count(customer)

    def _count(self, customer: Customer) -> None:
        """Note the id, so that sending the same conversation whole does not count it twice."""
        transcript = self.transcript
        seen = duplicates.Seen(transcript.started, transcript.ended, transcript.revision)
        duplicates.note(self.space, customer, transcript.conversation, seen)

    async def add(self, messages: Sequence[Message]) -> None:
        from regulars.extraction.redaction import redact, redact_live

        transcript, live = self.transcript, self.live
        speakers = {self.space.digest(m.speaker) for m in messages if m.role == "customer" and m.speaker}
        if len(speakers := speakers | set(filter(None, [live.speaker]))) > 1:
            await self.mute(group=True)
        live.speaker = min(speakers, default=None)
        transcript.ended = max(transcript.ended, self.space.stamp())
        if live.muted:
            return
        live.size += sum(size_of(message.text) for message in messages)
        check_size(transcript.revision + len(messages), live.size)
        before = live.redaction
        said, live.redaction = redact_live([message.bare() for message in messages], before, self.space.agent)
        transcript.messages += said
        if live.redaction.banking and not before.banking:  # so an earlier account number was a bank's
            transcript.messages = redact(transcript.messages, self.space.agent)
        set_aside_pages(self.space, self.transaction, self.key, transcript)

    async def end(self) -> bool:
        """Queue it if it has an owner and words, and otherwise leave nothing. True if it was queued."""
        transcript = self.transcript
        transcript.live = None
        if owner := transcript.owner if transcript.revision else None:
            transcript.state, transcript.urgent = "queued", True
            await list_pending(self.transaction, self.key, transcript)
            self.save()
            self._count(await Customer.load(self.transaction, owner))
        else:
            await discard(self.transaction, self.key, transcript)
        self.transaction.put(self.pointer_key, None)
        return owner is not None


def _after(stamp: float, seconds: float) -> float:
    """Stamps run a few microseconds ahead of a stopped clock, which must not put off the end."""
    return stamp + seconds - 0.01


def _signs_in(party: Party, who: Who) -> bool:
    """Whether `who` is the same speaker, whose contact id the application now gives."""
    if party.stated or not who.contact_key:
        return False
    caller_proves_it = party.basis == "callerId" and who.channel_key is None
    return party.channel_key == who.channel_key or caller_proves_it


async def end_if_idle(space: Keyspace, transaction: Transaction, pointer_key: str) -> None:
    session = await Session.find(space, transaction, pointer_key)
    pointer = transaction.get(pointer_key, Pointer)
    now = space.storage.clock()
    if session is None:
        if pointer and pointer.check_at <= now:
            transaction.put(pointer_key, None)
    elif session.idle_at <= now:
        await session.end()
    else:
        transaction.put(pointer_key, Pointer(session.key, session.idle_at))
