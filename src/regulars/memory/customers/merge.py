"""Merges visits into what still stands of them. Neither the order of its input nor repeats matter."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from regulars.memory.customers.visits import Fact, Visit, conversation_id, note_id, value_id

MAX_ENTRIES = 200
MAX_NOTES = 100


def merge(visits: Iterable[Visit], elsewhere: Sequence[Visit] = ()) -> tuple[list[Visit], int]:
    """Return what still stands of `visits`, newest first, and how many entries went for want of room.

    The corrections among `elsewhere` apply too, though they are not part of the result.
    """
    unique = {_order(visit): visit for visit in visits}
    merged = [unique[order] for order in sorted(unique, reverse=True)]
    if corrections := [visit for visit in (*merged, *elsewhere) if visit.strikes or visit.removed]:
        merged = list(_corrected(merged, corrections))
    merged = list(_superseded(merged))
    totals: dict[str, int] = {}
    for visit in merged:
        for slot, facts in visit.entries.items():
            totals[slot] = totals.get(slot, 0) + len(facts)
    return merged, sum(_cap_entries(merged, slot) for slot, total in totals.items() if total > MAX_ENTRIES)


def _order(visit: Visit) -> tuple[float, str, int, str, str]:
    return visit.ended, visit.conversation, visit.revision, visit.channel or "", visit.user or ""


def _corrected(visits: list[Visit], corrections: list[Visit]) -> Iterator[Visit]:
    """Strip from each visit what a correction that was made after its start takes back."""
    ever_removed = {id for correction in corrections for id in correction.removed}
    for visit in visits:
        if ever_removed and conversation_id(visit.conversation) in ever_removed:
            continue
        if later := [correction for correction in corrections if correction.ended > visit.started]:
            visit = _without(visit, later)
        yield visit


def _without(visit: Visit, corrections: list[Visit]) -> Visit:
    strikes = [strike for correction in corrections for strike in correction.strikes]
    removed = {id for correction in corrections for id in correction.removed}

    def stands(slot: str, fact: Fact) -> bool:
        is_struck = any(strike.slot == slot and strike.value in (None, fact.value) for strike in strikes)
        return not is_struck and not (removed and value_id(visit, slot, fact) in removed)

    visit = replace(
        visit,
        latest={slot: fact for slot, fact in visit.latest.items() if stands(slot, fact)},
        entries={slot: [f for f in facts if stands(slot, f)] for slot, facts in visit.entries.items()},
        cleared={slot: value for slot, value in visit.cleared.items() if stands(slot, Fact(value))},
    )
    if not removed:
        return visit
    return replace(
        visit,
        notes=[note for note in visit.notes if note_id(note) not in removed],
        mentions=[m for m in visit.mentions if m.id not in removed and m.continues not in removed],
        summaries={of: text for of, text in visit.summaries.items() if conversation_id(of) not in removed},
    )


def _superseded(visits: list[Visit]) -> Iterator[Visit]:
    """Strip from each visit what a newer one restates."""
    stated: dict[str, list[tuple[int, float]]] = {}
    appended: set[tuple[str, str]] = set()
    noted: set[str] = set()
    conversations: set[str] = set()
    for visit in visits:
        # An older value stays behind the newer, unseen, if it has a higher rank. So does one that started
        # later, because a correction made between the two starts would strike only the newer.
        latest = {}
        for slot, fact in visit.latest.items():
            rank, newer = visit.rank(slot, fact), stated.setdefault(slot, [])
            if not any(other >= rank and started >= visit.started for other, started in newer):
                latest[slot] = fact
                newer.append((rank, visit.started))

        entries = {}
        for slot, facts in visit.entries.items():
            if (visit.conversation, slot) not in appended:
                entries[slot] = facts
                appended.add((visit.conversation, slot))

        # What a caller known by number said stays for such calls, even if it was said again signed in.
        notes = []
        for note in visit.notes:
            text = f"{visit.by_caller_id:d}{note.value}".casefold()
            if text not in noted and len(noted) < MAX_NOTES:
                notes.append(note)
                noted.add(text)

        if visit.conversation in conversations:  # a longer version of it has the last word on its requests
            visit = replace(visit, mentions=[], summaries={})
        conversations.add(visit.conversation)
        yield replace(visit, latest=latest, entries=entries, notes=notes)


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
