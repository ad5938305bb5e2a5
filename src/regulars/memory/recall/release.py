"""Builds a context from a customer's visits: held to today's schema, and to what the speaker may hear."""

from datetime import date
from typing import Literal

from msgspec.structs import replace

from regulars.clock import local_date, moment
from regulars.memory.customers.customer import Customer
from regulars.memory.customers.requests import MAX_OPEN_REQUESTS, TrackedRequest, track
from regulars.memory.customers.visits import (
    BY_CALLER_ID,
    NAME_SLOT,
    SIGNED_IN,
    Fact,
    Snapshot,
    Visit,
    conversation_id,
    note_id,
    value_id,
)
from regulars.memory.recall.context import Basis, Context, Entry, Evidence, Kind, OpenIntent, Unconfirmed
from regulars.memory.recall.history import adds_nothing, history, words_of
from regulars.schema import NAME, OPEN_INTENTS, SUMMARY, Agent, Parameter, fold

Access = Literal["all", "caller_id", "shared_number"]

MAX_UNCONFIRMED = 3

_Held = tuple[Fact, Visit]


class Release:
    """Builds contexts for one agent. What no longer fits its parameters is held back."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._slots = [(fold(parameter.name), parameter) for parameter in agent.parameters]
        self._supplied_only = {slot for slot, parameter in self._slots if parameter.source == "application"}

    def to_speaker(
        self, customer: Customer, now: float, basis: Basis | None, *, evidence: bool, own: str = ""
    ) -> Context:
        """Return what may be released on that `basis`. The asker's `own` transcript is not pending."""
        if not customer.is_identified:
            return Context("unidentified", reason="shared")
        if customer.has_opted_out:
            return Context("off")
        access: Access = "all"
        if basis == "callerId" and customer.shares_number:
            access = "shared_number"
        elif basis == "callerId" and not self._agent.trust_caller_id:
            access = "caller_id"
        context = self.context(customer.visits(now), now, access, evidence=evidence)
        context.pending = bool(customer.pending(now).keys() - {own})
        context.basis = basis if context.status == "known" else None
        return context

    def context(
        self, visits: list[Visit], now: float, access: Access = "all", *, evidence: bool = False
    ) -> Context:
        """`visits` are merged, unexpired and newest first."""
        context = Context("new")
        sources = context.evidence if evidence else None
        latest = self._latest(visits)
        if access != "shared_number" and (name := latest.get(NAME_SLOT)):
            context.customer_name = str(name[0].value)
            _cite_value(sources, NAME, NAME_SLOT, *name)
        self._add_requests_and_history(context, sources, visits, now, access)
        for slot, parameter in self._slots:
            if parameter.mode == "append":
                self._add_entries(context, sources, visits, slot, parameter)
            elif (held := latest.get(slot)) and (value := parameter.match(held[0].value)) is not None:
                context.parameters[parameter.variable] = value
                _cite_value(sources, parameter.variable, slot, *held)
        if evidence and access != "all":
            context.evidence = [_for_a_caller(item, visits, access) for item in context.evidence]
        told = context.customer_name, context.past_open_intent_list, context.past_conversation_summary
        if any(told) or context.parameters or context.withheld:
            context.status = "known"
        return context

    def requests(self, visits: list[Visit]) -> list[TrackedRequest]:
        """Return the requests that have words to show, open or settled."""
        return [r for r in track(visits, trust_caller_id=self._agent.trust_caller_id) if r.text]

    def open_intent(self, request: TrackedRequest, now: float) -> OpenIntent:
        last = request.steps[-1].visit
        unconfirmed = [
            Unconfirmed(mention.quote, moment(visit.ended), self.date_of(visit), bool(mention.open))
            for visit, mention in request.unconfirmed[-MAX_UNCONFIRMED:]
            if visit.ended > last.ended
        ]
        return OpenIntent(
            id=request.id,
            text=request.text,
            at=moment(last.ended),
            date=self.date_of(last),
            since=self._since(request),
            promise=request.promise,
            due=request.due,
            reference=request.reference,
            overdue=bool(
                request.due and request.due < local_date(now, last.utc_offset, self._agent.timezone)
            ),
            unconfirmed=unconfirmed,
        )

    def snapshot(self, request: TrackedRequest) -> Snapshot:
        return Snapshot(request.text, self._since(request), request.reference, request.promise, request.due)

    def date_of(self, visit: Visit) -> date:
        return local_date(visit.ended, visit.utc_offset, self._agent.timezone)

    def _since(self, request: TrackedRequest) -> date:
        visit, mention = request.steps[0]
        return mention.earlier.since if mention.earlier else self.date_of(visit)

    def _add_requests_and_history(
        self,
        context: Context,
        sources: list[Evidence] | None,
        visits: list[Visit],
        now: float,
        access: Access,
    ) -> None:
        requests = self.requests(visits)
        lines, notes = history(visits, requests), _notes(visits)
        if access == "shared_number":
            context.withheld = sum(request.open for request in requests) + len(lines) + len(notes)
            return
        if access == "caller_id" and not all(visit.by_caller_id for visit in visits):
            said = [request.as_said_by_caller_id() for request in requests]
            context.withheld = sum(r.open and _differs(r, own) for r, own in zip(requests, said, strict=True))
            requests = [request for request in said if request]
            heard = history(visits, requests, by_caller_id=True)
            spoken = _notes([visit for visit in visits if visit.by_caller_id])
            context.withheld += len(
                {line.visit.conversation for line in lines} - {h.visit.conversation for h in heard}
            )
            context.withheld += len(notes) - len(spoken)
            lines, notes = heard, spoken

        still_open = [request for request in requests if request.open][:MAX_OPEN_REQUESTS]
        context.past_open_intent_list = [self.open_intent(request, now) for request in still_open]
        texts = words_of(lines)
        summary = [f"{self.date_of(line.visit)!s}: {text}" for line, text in zip(lines, texts, strict=True)]
        if extra := [(note, visit) for note, visit in notes if not adds_nothing(str(note.value), texts)]:
            summary.append("; ".join(f"{note.value} ({self.date_of(visit)})" for note, visit in extra))
        context.past_conversation_summary = "\n".join(summary) or None

        if sources is not None:
            for request in still_open:
                visit, mention = request.steps[-1]
                fact = Fact(request.text, mention.quote)
                sources.append(_evidence(OPEN_INTENTS, "request", request.id, fact, visit))
            for line, text in zip(lines, texts, strict=True):
                id = conversation_id(line.visit.conversation)
                sources.append(_evidence(SUMMARY, "summary", id, Fact(text), line.visit, line.author))
            sources += [_evidence(SUMMARY, "note", note_id(note), note, visit) for note, visit in notes]

    def _add_entries(
        self,
        context: Context,
        sources: list[Evidence] | None,
        visits: list[Visit],
        slot: str,
        parameter: Parameter,
    ) -> None:
        entries = []
        for fact, visit in _entries(visits, slot):
            if (value := parameter.match(fact.value)) is not None and not (
                fact.quote and slot in self._supplied_only
            ):
                entries.append(Entry(value, moment(visit.ended), self.date_of(visit)))
                _cite_value(sources, parameter.variable, slot, fact, visit)
        if entries:
            context.parameters[parameter.variable] = entries

    def _latest(self, visits: list[Visit]) -> dict[str, _Held]:
        """Return each slot's newest fact that no higher rank holds off, unless it has been taken back."""
        held: dict[str, _Held] = {}
        for visit in reversed(visits):
            for slot, value in visit.cleared.items():
                is_held = slot in held and held[slot][0].value == value and slot not in self._supplied_only
                if is_held and self._may_change(
                    BY_CALLER_ID if visit.by_caller_id else SIGNED_IN, slot, held[slot]
                ):
                    del held[slot]
            for slot, fact in visit.latest.items():
                if fact.quote and slot in self._supplied_only:
                    continue
                if slot not in held or self._may_change(visit.rank(slot, fact), slot, held[slot]):
                    held[slot] = fact, visit
        return held

    def _may_change(self, rank: int, slot: str, held: _Held) -> bool:
        fact, visit = held
        return (max(rank, SIGNED_IN) if self._agent.trust_caller_id else rank) >= visit.rank(slot, fact)


def _for_a_caller(item: Evidence, visits: list[Visit], access: Access) -> Evidence:
    """A caller gets a name or a value from any source, but not the words and ids that came with it."""
    origins = (visit for visit in visits if visit.conversation == item.conversation)
    if access == "caller_id" and all(visit.by_caller_id for visit in origins):
        return item
    return replace(item, quote="", conversation="", channel=None, user=None)


def _differs(request: TrackedRequest, said: TrackedRequest | None) -> bool:
    return not said or (said.text, said.promise, said.due) != (request.text, request.promise, request.due)


def _notes(visits: list[Visit]) -> list[_Held]:
    newest: dict[str, _Held] = {}
    for visit in visits:
        for note in visit.notes:
            newest.setdefault(str(note.value).casefold(), (note, visit))
    return list(newest.values())


def _entries(visits: list[Visit], slot: str) -> list[_Held]:
    """Oldest first, but a correction comes after every conversation that was under way when it was made."""
    stating = [visit for visit in reversed(visits) if slot in visit.entries]
    if len(stating) > 1 and (corrections := [visit.ended for visit in stating if visit.corrector]):

        def rank(visit: Visit) -> tuple[float, bool]:
            during = (at for at in corrections if visit.started < at < visit.ended)
            return next(during, visit.ended), bool(visit.corrector)

        stating.sort(key=rank)
    return [(fact, visit) for visit in stating for fact in visit.entries[slot]]


def _cite_value(sources: list[Evidence] | None, variable: str, slot: str, fact: Fact, visit: Visit) -> None:
    if sources is not None:
        kind: Kind = "name" if slot == NAME_SLOT else "value"
        sources.append(_evidence(variable, kind, value_id(visit, slot, fact), fact, visit))


def _evidence(
    variable: str, kind: Kind, id: str, fact: Fact, visit: Visit, author: Visit | None = None
) -> Evidence:
    is_extracted = fact.quote or kind in ("summary", "request")
    return Evidence(
        variable=variable,
        value=fact.value,
        quote=fact.quote,
        source=(author or visit).corrector or ("extracted" if is_extracted else "application"),
        conversation=visit.conversation,
        channel=visit.channel,
        user=visit.user,
        at=moment(visit.ended),
        expires_at=moment(visit.expires),
        id=id,
        kind=kind,
    )
