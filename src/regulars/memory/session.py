"""The stored side of a live conversation: it begins, gains an owner and messages, and ends."""

import secrets
from collections.abc import Sequence

from msgspec import Struct

from regulars.conversation import Message, check_size, size_of
from regulars.memory import jobs
from regulars.memory.customer import Customer
from regulars.memory.documents import Stored, Transaction
from regulars.memory.identity import Who
from regulars.memory.intake import Seen, definition_of, refusal_of, seen_key
from regulars.memory.space import Space
from regulars.memory.transcript import TAIL, Live, Transcript, discard, list_with_owner, set_aside_pages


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

    space: Space
    transaction: Transaction
    pointer_key: str
    key: str
    transcript: Transcript
    live: Live

    @classmethod
    async def find(cls, space: Space, transaction: Transaction, pointer_key: str) -> "Session | None":
        await transaction.load(pointer_key, space.switch_key)
        pointer = transaction.get(pointer_key, Pointer)
        transcript = pointer and transaction.get(pointer.transcript, Transcript)
        if pointer and transcript and transcript.live:
            return cls(space, transaction, pointer_key, pointer.transcript, transcript, transcript.live)
        return None

    @classmethod
    def begin(
        cls, space: Space, transaction: Transaction, pointer_key: str, idle_seconds: float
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

    async def identify(self, who: Who, conversation: str, state_prefix: str | None) -> None:
        """Make the whole conversation this customer's, or nobody's if it already is another's."""
        transcript, party = self.transcript, self.live.party
        if party and _are_different(party, who):
            await self.mute(group=True)
        elif party is None or (who.contact_key and not party[1]):
            self.live.party = (who.channel_key, who.contact_key)
            if not self.live.muted:
                await list_with_owner(self.transaction, self.key, transcript, listed=False)
                await self._adopt(who, conversation, state_prefix)

    async def _adopt(self, who: Who, conversation: str, state_prefix: str | None) -> None:
        space, transaction, transcript = self.space, self.transaction, self.transcript
        ledger = seen_key(space, who, conversation)
        await transaction.load(ledger, *who.keys)
        customer = Customer(transaction, who)
        if not customer.is_identified:  # a shared number: they may still sign in
            self.live.party = None
            return
        if refusal_of(space, customer, transcript):
            await self.mute()
            return
        transcript.owner = who
        if not transcript.conversation:
            reused = transaction.get(ledger, Seen) is not None
            transcript.conversation = f"{conversation}@{transcript.started:.6f}" if reused else conversation
        customer.link(transcript.started)
        await list_with_owner(transaction, self.key, transcript, listed=True)
        if state_prefix and state_prefix not in (record := customer.home()).state_prefixes:
            record.state_prefixes.append(state_prefix)
        await jobs.hurry(space, transaction, customer, but=self.key)
        self._count()

    def _count(self) -> None:
        """Record the id, so that sending the same conversation whole does not count it twice."""
        transcript = self.transcript
        if owner := transcript.owner:
            seen = Seen(transcript.started, transcript.ended, transcript.revision, owner.contact_key)
            self.transaction.put(seen_key(self.space, owner, transcript.conversation), seen)

    async def add(self, messages: Sequence[Message]) -> None:
        from regulars.extraction.redaction import redact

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
        # The last few go through again, since a secret can span messages.
        recent = [*transcript.messages[-TAIL:], *(Message(m.role, m.text) for m in messages)]
        transcript.messages[-TAIL:] = redact(recent)
        set_aside_pages(self.transaction, self.key, transcript)

    async def end(self) -> bool:
        """Queue it if it has an owner and words, and otherwise leave nothing. True if it was queued."""
        transcript = self.transcript
        transcript.live = None
        if queued := bool(transcript.owner and transcript.revision):
            transcript.state, transcript.urgent = "queued", True
            await list_with_owner(self.transaction, self.key, transcript, listed=True)
            self.save()
            self._count()
        else:
            await discard(self.transaction, self.key, transcript)
        self.transaction.put(self.pointer_key, None)
        return queued


def _after(stamp: float, seconds: float) -> float:
    """Stamps run a few microseconds ahead of a stopped clock, which must not put off the end."""
    return stamp + seconds - 0.01


def _are_different(party: tuple[str | None, str | None], who: Who) -> bool:
    channel_key, contact_key = party
    if contact_key and who.contact_key:
        return contact_key != who.contact_key
    return bool(channel_key and who.channel_key and channel_key != who.channel_key)


async def end_if_idle(space: Space, transaction: Transaction, pointer_key: str) -> None:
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
