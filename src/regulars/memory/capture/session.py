"""The stored side of a live conversation: it begins, gains an owner and messages, and ends."""

import asyncio
import secrets
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from regulars.clock import DAY, HOUR
from regulars.conversation import Message, check_size, size_of
from regulars.extraction.redaction_state import SENSITIVE, RedactionState
from regulars.memory.capture.intake import definition_of, refuse_arrival
from regulars.memory.customers import links
from regulars.memory.customers.customer import Customer, Refusal
from regulars.memory.customers.identity import Who
from regulars.memory.documents import Stored, Transaction
from regulars.memory.keyspace import Keyspace
from regulars.memory.queue import duplicates, jobs
from regulars.memory.queue.transcript import (
    Live,
    Page,
    Party,
    Transcript,
    discard,
    list_pending,
    set_aside_pages,
    unlist_pending,
)

HOLD_SECONDS = 2 * HOUR
"""After a pause no longer than this, a conversation may be the rest of the one that went idle."""

_AWAITS_A_SECRET = 365 * DAY
"""How long a request for a secret waits for its answer, once its conversation has gone idle."""
_STALE = 7 * DAY
"""After a longer pause the next message is more likely a new request, so only a short answer is removed."""

_MOST_WRITERS = 8
_SHORT_BYTES = 200
"""Redacting more than this would hold up the event loop, so it is done on a thread."""


class Pause(Struct, frozen=True):
    """What is kept of a conversation that went idle. It holds no words and names nobody."""

    began: float
    ended: float
    redaction: RedactionState
    """A question about a secret may still be waiting for its answer."""

    def kept_until(self) -> float:
        is_waiting = self.redaction.asked & SENSITIVE and not self.redaction.answered
        return self.ended + (_AWAITS_A_SECRET if is_waiting else DAY)

    def redaction_at(self, now: float) -> RedactionState:
        return replace(self.redaction, age=1) if now - self.ended > _STALE else self.redaction


class Pointer(Stored):
    """Leads from a channel's conversation id, which may be reused, to the conversation that has it now."""

    transcript: str | None
    check_at: float
    """When to see whether it has gone idle."""
    pause: Pause | None = None

    def due_at(self) -> float:
        return self.check_at

    def related(self) -> tuple[str, ...]:
        return (self.transcript,) if self.transcript else ()


class Ending(Struct, frozen=True):
    """What became of a live conversation: its key if it was queued, or why its words were not."""

    queued: str | None = None
    skipped_as: str | None = None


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
        if not (pointer and pointer.transcript):
            return None
        if (transcript := transaction.get(pointer.transcript, Transcript)) and transcript.live:
            return cls(space, transaction, pointer_key, pointer.transcript, transcript, transcript.live)
        return None

    @classmethod
    def begin(
        cls, space: Keyspace, transaction: Transaction, pointer_key: str, idle_seconds: float
    ) -> "Session":
        now, key = space.stamp(), space.queue + secrets.token_hex(16)
        # A pointer with no transcript belongs to a start that is half done. Joining it keeps them one.
        pointer = transaction.get(pointer_key, Pointer)
        if pointer and pointer.transcript and transaction.get(pointer.transcript, Transcript) is None:
            key = pointer.transcript
        pause = pointer.pause if pointer else None
        transaction.put(pointer_key, Pointer(key, _after(now, idle_seconds), pause))
        live = Live(idle_seconds, redaction=pause.redaction_at(now) if pause else RedactionState())
        transcript = Transcript("", definition_of(space), now, now, now, "live", live=live)
        transcript.resumes = pause.began if pause and now - pause.ended <= HOLD_SECONDS else None
        return cls(space, transaction, pointer_key, key, transcript, live)

    @property
    def idle_at(self) -> float:
        return _after(self.transcript.ended, self.live.idle_seconds)

    @property
    def is_authenticated(self) -> bool:
        return self.live.party is not None and self.live.party.basis == "authentication"

    def save(self) -> None:
        self.transaction.put(self.key, self.transcript)

    async def mute(self, why: Refusal) -> None:
        self.live.group |= why == "group"
        await discard(self.transaction, self.key, self.transcript, why)

    async def identify(self, who: Who, conversation: str) -> None:
        """Make the whole conversation this customer's, or nobody's if it already is another's."""
        if await self.is_with(who):
            await self._confirm(who)
            return
        party, customer = self.live.party, await Customer.load(self.transaction, who)
        if not customer.is_identified:  # a shared number: they may still sign in
            await self.note_unidentified(who)
        elif party is None or _signs_in(party, who):
            self.live.party = Party(who.channel_key, customer.contact_key, bool(who.contact_key), who.basis)
            if not self.live.muted:
                await unlist_pending(self.transaction, self.key, self.transcript)
                await self._adopt(customer, conversation)
        else:
            await self.mute("group")

    async def is_with(self, who: Who) -> bool:
        """Whether `who` is the customer that it already has, and tells nothing new about whose it is."""
        if (party := self.live.party) is None:
            return False
        if party.channel_key == who.channel_key and who.contact_key is None:
            return True
        if party.stated and party.contact_key == who.contact_key:
            return True
        if party.contact_key is None or _signs_in(party, who):
            return False
        return party.contact_key == (await Customer.load(self.transaction, who)).contact_key

    async def is_over_for(self, who: Who, *, writing: bool) -> bool:
        """Whether a customer has signed out of it, so that what `who` says belongs to a new conversation."""
        if self.live.signed_out and not await self.is_with(who):
            return True
        # On a call, signing out leaves the number, which vouches for less.
        return (
            writing
            and self.is_authenticated
            and who.basis == "callerId"
            and not self.live.muted
            and await self.is_with(who)
        )

    async def _confirm(self, who: Who) -> None:
        """The customer is still here, and may have passed the application's check since the call began."""
        self.live.signed_out = False
        party, owner = self.live.party, self.transcript.owner
        if party and owner and who.basis == "authentication" and not self.is_authenticated:
            self.live.party = replace(party, basis=who.basis)
            self.transcript.owner = replace(owner, basis=who.basis)
            self._count(await Customer.load(self.transaction, owner))

    def sign_out(self) -> None:
        self.live.signed_out = self.live.party is not None

    async def note_unidentified(self, who: Who) -> None:
        """Someone speaks who is not identified. Under another id than the customer's, they are another."""
        if (party := self.live.party) and party.channel_key != who.channel_key and not self.live.signed_out:
            await self.mute("group")

    async def _adopt(self, customer: Customer, conversation: str) -> None:
        space, transcript = self.space, self.transcript
        is_forgotten = transcript.resumes is not None and customer.was_just_forgotten(transcript.started)
        if refusal := "forgotten" if is_forgotten else await refuse_arrival(space, customer, transcript):
            await self.mute(refusal)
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
        seen = duplicates.Seen(
            transcript.started, transcript.ended, transcript.revision, self.is_authenticated
        )
        duplicates.note(self.space, customer, transcript.conversation, seen)

    def unsaved(self, writer: str, first: int, messages: Sequence[Message]) -> Sequence[Message]:
        """Of a writer's messages from number `first` on, return those that no earlier try has stored."""
        saved = self.live.saved.pop(writer, 0)
        self.live.saved = dict([*self.live.saved.items(), (writer, first + len(messages))][-_MOST_WRITERS:])
        return messages[max(saved - first, 0) :]

    async def add(self, messages: Sequence[Message]) -> None:
        from regulars.extraction.redaction import redact, redact_next

        transcript, live = self.transcript, self.live
        speakers = {self.space.digest(m.speaker) for m in messages if m.role == "customer" and m.speaker}
        speakers = set() if live.signed_out else speakers
        if len(speakers := speakers | set(filter(None, [live.speaker]))) > 1:
            await self.mute("group")
        live.speaker = min(speakers, default=None)
        transcript.ended = max(transcript.ended, self.space.stamp())
        live.has_messages |= bool(messages)
        if live.muted or live.signed_out:
            return
        live.size += (size := sum(size_of(message.text) for message in messages))
        check_size(transcript.revision + len(messages), live.size)
        before, bare = live.redaction, [message.bare() for message in messages]
        if size > _SHORT_BYTES:
            said, after, card_pieces = await asyncio.to_thread(redact_next, bare, before, self.space.agent)
        else:
            said, after, card_pieces = redact_next(bare, before, self.space.agent)
        live.redaction = after
        if card_pieces:
            await self._take_back(card_pieces)
        transcript.messages += said
        # An earlier account or member number may now prove to be a bank's or a health insurer's.
        if (after.banking, after.health) != (before.banking, before.health):
            transcript.messages = await asyncio.to_thread(redact, transcript.messages, self.space.agent)
        set_aside_pages(self.space, self.transaction, self.key, transcript)

    async def _take_back(self, card_pieces: set[str]) -> None:
        """Remove the first parts of a card number, which passed for references until the last one came."""
        from regulars.extraction.redaction import without_pieces

        self.transcript.messages = await asyncio.to_thread(
            without_pieces, self.transcript.messages, card_pieces
        )
        for key in self.transcript.pages[-1:]:
            if page := await self.transaction.fetch(key, Page):
                page.messages = await asyncio.to_thread(without_pieces, page.messages, card_pieces)
                self.transaction.put(key, page)

    async def end(self, *, idle: bool = False) -> Ending:
        """Queue it if it has an owner and words, and otherwise leave nothing."""
        transcript = self.transcript
        redaction = replace(self.live.redaction, references=(), pieces=())
        pause = Pause(transcript.resumes or transcript.started, transcript.ended, redaction)
        may_resume = idle and (self.live.party or redaction.asked & SENSITIVE)
        transcript.live = None
        if owner := transcript.owner if transcript.revision else None:
            transcript.state, transcript.urgent = "queued", True
            await list_pending(self.transaction, self.key, transcript)
            self.save()
            self._count(await Customer.load(self.transaction, owner))
        else:
            await discard(self.transaction, self.key, transcript)
        self.transaction.put(
            self.pointer_key, Pointer(None, pause.kept_until(), pause) if may_resume else None
        )
        return (
            Ending(self.key)
            if owner
            else Ending(skipped_as=self.live.skipped_as if self.live.has_messages else None)
        )


def _after(stamp: float, seconds: float) -> float:
    """Stamps run a few microseconds ahead of a stopped clock, which must not put off the end."""
    return stamp + seconds - 0.01


def _signs_in(party: Party, who: Who) -> bool:
    """Whether `who` is the same speaker, whose contact id the application now gives."""
    if party.stated or not who.contact_key:
        return False
    caller_proves_it = party.basis == "callerId" and who.channel_key is None
    return party.channel_key == who.channel_key or caller_proves_it


async def end_if_idle(space: Keyspace, transaction: Transaction, pointer_key: str) -> Ending | None:
    session = await Session.find(space, transaction, pointer_key)
    pointer = transaction.get(pointer_key, Pointer)
    now = space.storage.clock()
    if session is None:
        if pointer and pointer.check_at <= now:
            transaction.put(pointer_key, None)
    elif session.idle_at <= now:
        return await session.end(idle=True)
    else:
        transaction.put(pointer_key, Pointer(session.key, session.idle_at))
    return None
