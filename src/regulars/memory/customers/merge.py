"""The rules of memory, as one pure function. Neither the order of its input nor repeats matter."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from regulars.extraction.topics import same_request
from regulars.memory.customers.visits import Fact, Intent, Visit

MAX_OPEN_INTENTS = 50
MAX_ENTRIES = 200
MAX_SUMMARIES = 3
MAX_NOTES = 100
MAX_EMPTY_VISITS = 200


def merge(visits: Iterable[Visit]) -> tuple[list[Visit], int]:
    """What still stands of `visits`, newest first, and how many items went only for want of room."""
    unique = {_order(visit): visit for visit in visits}
    merged = [unique[order] for order in sorted(unique, reverse=True)]
    corrections = [visit for visit in merged if visit.corrector]
    merged = list(_supersede(merged, corrections))
    dropped = _cap_intents(merged)
    totals: dict[str, int] = {}
    for visit in merged:
        for slot, facts in visit.entries.items():
            totals[slot] = totals.get(slot, 0) + len(facts)
    for slot, total in totals.items():
        if total > MAX_ENTRIES:
            dropped += _cap_entries(merged, slot)
    # An emptied visit stays for a while, to close an older intent that has yet to arrive.
    return [v for age, v in enumerate(merged) if age < MAX_EMPTY_VISITS or _holds_anything(v)], dropped


def _order(visit: Visit) -> tuple[float, str, int, str, str]:
    return visit.ended, visit.conversation, visit.revision, visit.channel or "", visit.user or ""


def _supersede(visits: list[Visit], corrections: list[Visit]) -> Iterator[Visit]:
    """Strip from each visit what a newer one restates or settles, or a correction takes back."""
    latest_start: dict[str, float] = {}
    appended: set[tuple[str, str]] = set()
    summarised: set[str] = set()
    noted: set[str] = set()
    newer: list[Visit] = []
    for visit in visits:
        overruling = corrections and [each for each in corrections if each.ended > visit.started]
        if overruling:
            visit = _corrected(visit, overruling)

        # The newest value wins. An older one that started later stays behind it unseen, because a
        # correction made between the two starts would strike only the newer.
        latest = {}
        for slot, fact in visit.latest.items():
            if visit.started > latest_start.get(slot, -1):
                latest[slot], latest_start[slot] = fact, visit.started

        entries = {}
        for slot, facts in visit.entries.items():
            if (visit.conversation, slot) not in appended:
                entries[slot] = facts
                appended.add((visit.conversation, slot))

        summary = ""
        if visit.summary and len(summarised) < MAX_SUMMARIES and visit.conversation not in summarised:
            summary = visit.summary
            summarised.add(visit.conversation)

        notes = []
        for note in visit.notes:
            if (text := str(note.value).casefold()) not in noted and len(noted) < MAX_NOTES:
                notes.append(note)
                noted.add(text)

        intents = visit.intents and [i for i in visit.intents if _stands(i, visit, newer + overruling)]
        newer.append(visit)
        yield replace(visit, latest=latest, entries=entries, summary=summary, notes=notes, intents=intents)


def _corrected(visit: Visit, corrections: list[Visit]) -> Visit:
    strikes = [strike for correction in corrections for strike in correction.strikes]

    def is_struck(slot: str, fact: Fact) -> bool:
        return any(strike.slot == slot and strike.value in (None, fact.value) for strike in strikes)

    return replace(
        visit,
        latest={slot: fact for slot, fact in visit.latest.items() if not is_struck(slot, fact)},
        entries={slot: [f for f in facts if not is_struck(slot, f)] for slot, facts in visit.entries.items()},
    )


def _stands(intent: Intent, visit: Visit, others: list[Visit]) -> bool:
    """False if another visit settled it, asked for it again, or is a longer version of its conversation."""
    for other in others:
        if other.conversation == visit.conversation or intent.id in other.closed:
            return False
        for topic in other.topics:
            if same_request(topic, intent.topic):
                return False
    return True


def _cap_intents(visits: list[Visit]) -> int:
    room, dropped = MAX_OPEN_INTENTS, 0
    for index, visit in enumerate(visits):
        if (excess := len(visit.intents) - room) > 0:
            visits[index] = replace(visit, intents=visit.intents[excess:])
            dropped += excess
        room = max(-excess, 0)
    return dropped


def _cap_entries(visits: list[Visit], slot: str) -> int:
    counts = Counter(fact.value for visit in visits for fact in visit.entries.get(slot, ()))
    excess, dropped = counts.total() - MAX_ENTRIES, 0
    for index in reversed(range(len(visits))):
        if dropped >= excess:
            break
        if slot not in (visit := visits[index]).entries:
            continue
        kept = []
        for fact in visit.entries[slot]:
            if dropped < excess and counts[fact.value] > 1:
                counts[fact.value] -= 1
                dropped += 1
            else:
                kept.append(fact)
        visits[index] = replace(visit, entries=visit.entries | {slot: kept})
    return dropped


def _holds_anything(visit: Visit) -> bool:
    items = (visit.latest, visit.intents, visit.summary, visit.notes, *visit.entries.values())
    return bool(visit.corrector) or any(items)
