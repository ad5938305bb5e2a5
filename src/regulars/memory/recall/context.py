"""What an agent is told about a customer: their visits, held to today's schema."""

import re
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal

import msgspec
from msgspec import Struct

from regulars.clock import DAY, moment
from regulars.conversation import Value
from regulars.extraction.contract import MAX_SUMMARY
from regulars.extraction.text import shorten
from regulars.memory.customers.visits import NAME_SLOT, Fact, Visit
from regulars.schema import NAME, OPEN_INTENTS, SUMMARY, Agent, Parameter, fold

Status = Literal["known", "new", "unidentified", "off"]
Basis = Literal["callerId", "authentication"]

_REFERENCE = re.compile(r"[0-9A-Za-z-]*\d[0-9A-Za-z-]*")
_BARE_REFERENCE = re.compile(r"(?:[^\s\d]+ )?#?(?=[0-9A-Za-z-]{5})([A-Za-z-]*\d[0-9A-Za-z-]*)")
"""Such as `order 48213977`: a number too long to occur by chance, and at most one word for its kind."""
_LINE_DATE = re.compile(r"^\S+", re.MULTILINE)


class OpenIntent(Struct, frozen=True):
    id: str
    text: str
    at: datetime


class Entry(Struct, frozen=True):
    """One value of an append parameter."""

    value: Value
    at: datetime


class Evidence(Struct, frozen=True, rename="camel"):
    """Where one item of a context came from. `id` is set for an open intent."""

    variable: str
    value: Value
    quote: str
    source: Literal["extracted", "application", "human"]
    conversation: str
    channel: str | None
    user: str | None
    at: datetime
    expires_at: datetime
    id: str | None = None


class Context(Struct, rename="camel"):
    """A customer's memory. Unless `status` is "known" it is empty.

    `basis` says what the recognition rests on. Caller ID can be forged or shared, so confirm who is
    speaking before disclosing anything. `pending` says that something they said is not in it yet.
    """

    status: Status
    customer_name: str | None = None
    past_conversation_summary: str | None = None
    past_open_intent_list: list[OpenIntent] = []
    parameters: dict[str, Value | list[Entry]] = {}
    basis: Basis | None = None
    pending: bool = False
    evidence: list[Evidence] = []

    def to_dict(self) -> dict[str, Any]:
        """The camelCase JSON form."""
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return fields


class Release:
    """Builds contexts for one agent. What no longer fits its parameters is held back."""

    def __init__(self, agent: Agent) -> None:
        self._slots = [(fold(p.name), p.variable, p, _spellings(p)) for p in agent.parameters]

    def context(self, visits: list[Visit], basis: Basis | None, *, pending: bool, evidence: bool) -> Context:
        """`visits` are merged, unexpired and newest first."""
        context = Context("new", pending=pending)
        sources: list[tuple[str, Fact, Visit, str | None]] = []

        latest = {slot: (fact, visit) for visit in reversed(visits) for slot, fact in visit.latest.items()}
        if NAME_SLOT in latest:
            fact, visit = latest[NAME_SLOT]
            context.customer_name = str(fact.value)
            sources.append((NAME, fact, visit, None))

        for visit in visits:
            for intent in visit.intents:
                context.past_open_intent_list.append(OpenIntent(intent.id, intent.text, moment(visit.ended)))
                sources.append((OPEN_INTENTS, Fact(intent.text, intent.quote), visit, intent.id))

        context.past_conversation_summary = _summary(visits)
        if evidence:
            sources += [(SUMMARY, Fact(visit.summary), visit, None) for visit in visits if visit.summary]
            sources += [(SUMMARY, note, visit, None) for visit in visits for note in visit.notes]

        for slot, variable, parameter, spellings in self._slots:
            replaces = parameter.mode == "replace"
            held = ([latest[slot]] if slot in latest else []) if replaces else _entries(visits, slot)
            entries = []
            for fact, visit in held:
                value = spellings.get((type(fact.value), fact.value))
                if value is None and (value := parameter.match(fact.value)) is None:
                    continue
                sources.append((variable, fact, visit, None))
                if replaces:
                    context.parameters[variable] = value
                else:
                    entries.append(Entry(value, moment(visit.ended)))
            if entries:
                context.parameters[variable] = entries

        if sources or context.past_conversation_summary:
            context.status, context.basis = "known", basis
        if evidence:
            context.evidence = [_evidence(*source) for source in sources]
        return context


def _spellings(parameter: Parameter) -> dict[tuple[type, Value], Value]:
    """A shortcut past `Parameter.match` for values stored just as the schema has them."""
    return {(type(value), value): value for value in parameter.values}


def _entries(visits: list[Visit], slot: str) -> list[tuple[Fact, Visit]]:
    """Oldest first, but a correction comes after every conversation that was under way when it was made."""
    stating = [visit for visit in reversed(visits) if slot in visit.entries]
    if len(stating) > 1 and (corrections := [visit.ended for visit in stating if visit.corrector]):

        def rank(visit: Visit) -> tuple[float, bool]:
            during = (at for at in corrections if visit.started < at < visit.ended)
            return next(during, visit.ended), bool(visit.corrector)

        stating.sort(key=rank)
    return [(fact, visit) for visit in stating for fact in visit.entries[slot]]


def _summary(visits: list[Visit]) -> str | None:
    """A dated line for each of the last conversations, then one of the notes that they do not mention."""
    lines = [shorten(f"{_date(v.ended // DAY)}: {v.summary}", MAX_SUMMARY) for v in visits if v.summary]
    shown = "\n".join(lines)
    notes = [
        f"{note.value} ({_date(visit.ended // DAY)})"
        for visit in visits
        for note in visit.notes
        if not _mentions(shown, str(note.value))
    ]
    return f"{shown}\n{'; '.join(notes)}".lstrip() if notes else shown or None


def _mentions(lines: str, note: str) -> bool:
    """Whether the note would add nothing to the dated lines. A preference is more than a number in it."""
    bare = _BARE_REFERENCE.fullmatch(note)
    if (gist := bare[1] if bare else note) not in lines:
        return False
    return set(_REFERENCE.findall(gist)) <= set(_REFERENCE.findall(_LINE_DATE.sub("", lines)))


@lru_cache(maxsize=512)
def _date(day: float) -> str:
    return moment(day * DAY).date().isoformat()


def _evidence(variable: str, fact: Fact, visit: Visit, intent: str | None) -> Evidence:
    extracted = fact.quote or variable in (SUMMARY, OPEN_INTENTS)
    return Evidence(
        variable=variable,
        value=fact.value,
        quote=fact.quote,
        source=visit.corrector or ("extracted" if extracted else "application"),
        conversation=visit.conversation,
        channel=visit.channel,
        user=visit.user,
        at=moment(visit.ended),
        expires_at=moment(visit.expires),
        id=intent,
    )
