"""What a person or the application sets right. It outranks every conversation that started before it."""

import secrets
from collections.abc import Mapping
from datetime import date, datetime
from typing import Any, Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from regulars.conversation import Conversation, Value, size_of
from regulars.errors import InputError, MemoryOffError, NotFoundError
from regulars.extraction.contract import MAX_PROMISE, MAX_REFERENCE, MAX_REQUEST_TEXT
from regulars.extraction.keywords import keywords, plain_reference
from regulars.extraction.text import one_line
from regulars.memory.customers.customer import Customer
from regulars.memory.customers.identity import Who
from regulars.memory.customers.requests import TrackedRequest
from regulars.memory.customers.visits import (
    NAME_SLOT,
    Corrector,
    Fact,
    Mention,
    Strike,
    Visit,
    conversation_id,
    expiry,
    facts_of,
    item_id,
    note_id,
)
from regulars.memory.documents import Transaction
from regulars.memory.keyspace import Keyspace
from regulars.memory.promises.reminders import watching
from regulars.memory.queue.transcript import Transcript, discard
from regulars.memory.recall.context import Evidence
from regulars.memory.recall.history import MAX_LINE
from regulars.memory.recall.release import Release
from regulars.schema import NAME, Agent, fold

MAX_NOTE = 160


class RequestChange(Struct, frozen=True):
    """What `Memory.set_request` did. "unknown" is a closure of a reference that no request has."""

    id: str
    outcome: Literal["opened", "updated", "closed", "unchanged", "unknown"]


class Editor:
    """Makes one correction to one customer's memory, inside a transaction."""

    def __init__(self, space: Keyspace, release: Release, customer: Customer, by: Corrector) -> None:
        if by not in ("application", "human"):
            raise InputError('a correction is by "application" or by "human"')
        self.customer = customer
        self._space, self._release, self._by = space, release, by
        self._now = space.storage.clock()
        self._takes_out = False
        self._visits = customer.visits(self._now)

    @classmethod
    async def load(
        cls, space: Keyspace, release: Release, transaction: Transaction, who: Who, by: Corrector
    ) -> Self:
        customer = await Customer.load_to_change(space, transaction, who)
        if customer.has_opted_out:
            raise MemoryOffError("this customer has opted out of memory")
        customer.require_one()
        return cls(space, release, customer, by)

    def set_value(self, variable: str, value: Value | None, replacing: Value | None = None) -> None:
        agent, slot = self._space.agent, fold(variable.removeprefix("/"))
        latest, entries = checked_values(agent, {variable: value})
        self._takes_out |= value is None
        strikes = [Strike(slot)]
        parameter = agent.parameter(slot)
        if parameter and parameter.mode == "append" and (value is not None or replacing is not None):
            if replacing is not None and (replacing := parameter.match(replacing)) is None:
                raise InputError(f"the value to replace is not one of those of {parameter.variable}")
            strikes = [] if replacing is None else [Strike(slot, replacing)]
        self.save(latest=latest, entries=entries, strikes=strikes)

    def set_all(self, latest: dict[str, Fact], entries: dict[str, list[Fact]], notes: list[Fact]) -> None:
        """Set checked values in one correction. An entry that the application has set is not added again."""
        own = [visit.entries for visit in self._visits if visit.corrector]
        entries = {slot: new for slot, new in entries.items() if not any(e.get(slot) == new for e in own)}
        self.save(latest=latest, entries=entries, notes=notes, strikes=[Strike(slot) for slot in latest])

    def add_note(self, text: str) -> None:
        self.save(notes=[Fact(checked_text(self._space.agent, "a note", text, MAX_NOTE))])

    def set_request(
        self, reference: str, text: str | None, promise: str | None, due: date | None, *, close: bool
    ) -> RequestChange:
        given, reference = (
            reference,
            checked_text(self._space.agent, "the reference", reference, MAX_REFERENCE),
        )
        if reference != one_line(given):  # all such references would be one request
            raise InputError("the reference must not hold a card number or another secret")
        if not plain_reference(reference):
            raise InputError("the reference needs a letter or a digit")
        if due is not None and (not isinstance(due, date) or isinstance(due, datetime)):
            raise InputError("due must be a date, such as 2027-01-08, with no time of day")
        mention = Mention(
            id=item_id("reference", plain_reference(reference)),
            text="" if text is None else checked_text(self._space.agent, "the text", text, MAX_REQUEST_TEXT),
            open=not close,
            reference=reference,
            promise=promise and checked_text(self._space.agent, "the promise", promise, MAX_PROMISE),
            due=due,
        )
        if (request := self._request_by_reference(mention)) is None:
            if not (close or mention.text):
                raise InputError("no request has that reference, and a new one needs its text")
            if not any(mention in visit.mentions for visit in self._visits):
                self.save(mentions=[mention])  # a closure also covers a conversation that has yet to arrive
            return RequestChange(mention.id, "unknown" if close else "opened")
        if mention.promise and mention.promise == request.promise:  # the same promise keeps its date
            mention = replace(mention, due=due or request.due)
        last = request.steps[-1].mention
        if replace(last, continues=None, earlier=None) == mention:
            return RequestChange(request.id, "unchanged")
        self._continue(request, mention)
        if request.open == close:
            return RequestChange(request.id, "closed" if close else "opened")
        return RequestChange(request.id, "unchanged" if close else "updated")

    def _request_by_reference(self, mention: Mention) -> TrackedRequest | None:
        """Prefer the request that the application opened, then one from a conversation, then a closed one."""
        requests, ours = self._release.requests(self._visits), keywords(mention.text, mention.reference)
        code = plain_reference(mention.reference or "")
        named = [request for request in requests if code in keywords(request.text, request.reference).codes]
        own = [request for request in requests if mention.id in request.ids]
        still_open = [r for r in own if r.open] or [r for r in named if r.open]
        if len(still_open) > 1:
            still_open = [request for request in still_open if keywords(request.text).words == ours.words]
            if len(still_open) != 1 and not (mention.open and mention.text):
                raise InputError("several open requests have that reference; give the text of one, or its id")
        return next(iter(still_open or own or ([] if mention.open else named)), None)

    def close_request(self, id: str) -> None:
        requests = (request for request in self._release.requests(self._visits) if id in request.ids)
        if (request := next(requests, None)) is None:
            raise NotFoundError("this customer has no open request with that id")
        if request.open:
            self._continue(request, Mention(request.id, open=False))

    def reword(self, id: str, value: Value) -> None:
        item, self._takes_out = self._item(id), True
        if value == item.value and type(value) is type(item.value):
            return
        if item.kind == "request":
            text = checked_text(self._space.agent, "a request", value, MAX_REQUEST_TEXT)
            self._continue(self._request(id), Mention(id, text))
        elif item.kind == "summary":
            self.save(
                summaries={item.conversation: checked_text(self._space.agent, "a summary", value, MAX_LINE)}
            )
        elif item.kind == "note":
            self.save(notes=[Fact(checked_text(self._space.agent, "a note", value, MAX_NOTE))], removed=[id])
        elif entries := checked_values(self._space.agent, {item.variable: value})[1]:
            self.save(removed=[id])
            # The entry keeps its time, since the order of entries says which is current.
            original = next(visit for visit in self._visits if visit.conversation == item.conversation)
            self.save(entries=entries, ended=original.ended, expires=original.expires)
        else:
            self.set_value(item.variable, value)

    def remove(self, id: str) -> None:
        item, self._takes_out = self._item(id), True
        parameter = self._space.agent.parameter(item.variable)
        if item.kind == "request":
            request = self._request(id)
            # Words that were set for a summary may speak of it. Without them, the line is made afresh.
            self._drop_set_summaries({visit.conversation for visit, _ in request.mentions})
            # Its reference was also kept as a note, under the same quote.
            notes = {note_id(Fact(m.reference)) for _, m in request.mentions if m.reference and m.quote}
            self.save(removed=sorted(request.ids | notes))
        elif item.kind == "summary":
            self._drop_set_summaries({item.conversation})
            self.save(summaries={item.conversation: ""})
        elif item.kind == "note" or (parameter and parameter.mode == "append"):
            self.save(removed=[id])
        else:
            self.set_value(item.variable, None)

    async def remove_conversation(self, conversation: str) -> bool:
        """Remove what a conversation left, and its transcript. Return whether it had left anything."""
        transaction, self._takes_out = self.customer.transaction, True
        held = any(visit.conversation == conversation for visit in self._visits)
        for key in [key for record in self.customer.records.values() for key in record.pending]:
            transcript = await transaction.fetch(key, Transcript)
            if transcript and transcript.conversation == conversation:
                held = True
                await discard(transaction, key, transcript, "forgotten")

        # Later visits hold copies of its requests' words.
        requests = self._release.requests(self._visits)
        copied = {
            id for r in requests if any(v.conversation == conversation for v, _ in r.steps) for id in r.ids
        }

        def without_copies(visit: Visit) -> Visit:
            mentions = [replace(m, earlier=None) if m.continues in copied else m for m in visit.mentions]
            return replace(visit, mentions=mentions)

        for record in self.customer.records.values():
            record.edit(without_copies)
        self.save(removed=[conversation_id(conversation)])
        return held

    def save(self, **fields: Any) -> None:
        """Store a correction with these fields of a visit."""
        now = self.customer.after_all_known(self._space.stamp())
        expires = expiry(now, self._space.agent.retention_days)
        blank = Visit(f"correction-{secrets.token_hex(4)}", now, now, expires, corrector=self._by)
        visit = replace(blank, takes_out=self._takes_out, **fields)
        # The first record keeps it. The others only lose what it takes back, which must outlast an unlink.
        with watching(self._space, self._release, self.customer, next(iter(self.customer.records))):
            for index, (key, record) in enumerate(self.customer.records.items()):
                record.add(self._only_removals(visit) if index else visit, self._now)
                self.customer.transaction.put(key, record)
            self.customer.note_address()

    def _only_removals(self, visit: Visit) -> Visit:
        """Its lower revision keeps this copy from standing in for the original."""
        closed = {mention.continues for mention in visit.mentions if mention.open is False}
        ids = [id for r in self._release.requests(self._visits) if r.id in closed for id in sorted(r.ids)]
        closures = [Mention(id, open=False) for id in ids]
        hidden = dict.fromkeys(visit.summaries, "")
        return replace(
            visit, revision=-1, latest={}, entries={}, notes=[], mentions=closures, summaries=hidden
        )

    def _continue(self, request: TrackedRequest, mention: Mention) -> None:
        self.save(mentions=[replace(mention, continues=request.id, earlier=self._release.snapshot(request))])

    def _drop_set_summaries(self, conversations: set[str]) -> None:
        def without(visit: Visit) -> Visit:
            kept = {of: text for of, text in visit.summaries.items() if not (text and of in conversations)}
            return replace(visit, summaries=kept)

        for record in self.customer.records.values():
            record.edit(without)

    def _item(self, id: str) -> Evidence:
        for item in self._release.context(self._visits, self._now, evidence=True).evidence:
            if item.id == id:
                return item
        raise NotFoundError("this customer has no item with that id; it may have changed or expired")

    def _request(self, id: str) -> TrackedRequest:
        return next(request for request in self._release.requests(self._visits) if request.id == id)


def checked_values(
    agent: Agent, values: Mapping[str, Value | None]
) -> tuple[dict[str, Fact], dict[str, list[Fact]]]:
    """Check names and parameters as a conversation's own are, and return them as a visit holds them."""
    from regulars.extraction.pipeline import known_values

    name, parameters = None, {}
    for variable, value in values.items():
        slot = fold(variable.removeprefix("/"))
        if slot == NAME_SLOT:
            if value is not None and not (isinstance(value, str) and value.strip()):
                raise InputError(f"{NAME} must be text, or null to clear it")
            name = value
        elif (parameter := agent.parameter(slot)) is None:
            names = ", ".join([NAME, *(parameter.variable for parameter in agent.parameters)])
            raise InputError(f"only these variables can be corrected: {names}")
        elif value is not None:
            parameters[parameter.variable] = value
    given = Conversation([], customer_name=name, parameters=dict(parameters))
    return facts_of(known_values(given, agent), agent.parameters)


def checked_text(agent: Agent, what: str, text: object, limit: int) -> str:
    """Return the text on one line and without secrets, or raise `InputError` if it is empty or too long."""
    from regulars.extraction.redaction import redact_text

    if not isinstance(text, str) or not (line := one_line(text[: 10 * limit])):
        raise InputError(f"{what} must be text, and not empty")
    if max(len(line), len(text) // 10) > limit:
        raise InputError(f"{what} is at most {limit} characters long")
    size_of(line)  # refuses what is not valid Unicode
    return redact_text(line, agent)
