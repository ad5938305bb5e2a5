"""Follows each request through the visits that mention it, to how it stands now."""

from datetime import date
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from regulars.extraction.keywords import Keywords, keywords, plain_reference
from regulars.memory.customers.visits import Mention, Visit

MAX_OPEN_REQUESTS = 50
MAX_MENTIONS = 100
"""Older mentions stay only while an open request rests on them."""


class Step(NamedTuple):
    visit: Visit
    mention: Mention

    @property
    def by_caller_id(self) -> bool:
        return self.visit.by_caller_id and bool(self.mention.quote)


class TrackedRequest(Struct, eq=False):
    """A request as it stands after its `steps`, which run from oldest to newest."""

    id: str
    text: str = ""
    open: bool = False
    reference: str | None = None
    promise: str | None = None
    due: date | None = None
    steps: list[Step] = []
    """The mentions that changed it."""
    overruled: list[Step] = []
    """Mentions from conversations that a correction outranks."""
    unconfirmed: list[Step] = []
    """Mentions from calls that may not change it."""
    protected: bool = False
    """A signed-in conversation, the application or a person has spoken of it."""
    has_set_text: bool = False
    """The application or a person gave its text, which no conversation then replaces."""
    corrected_at: float = 0

    @property
    def mentions(self) -> list[Step]:
        return self.steps + self.overruled + self.unconfirmed

    @property
    def ids(self) -> set[str]:
        """Its id, and those that it had before a late arrival or a link showed where it began."""
        return {self.id, *(id for _, m in self.mentions for id in (m.id, m.continues) if id)}

    def apply(self, step: Step) -> None:
        visit, mention = step
        if not self.steps and (earlier := mention.earlier):
            self.text, self.open, self.reference = earlier.text, True, earlier.reference
            self.promise, self.due = earlier.promise, earlier.due
        self.steps.append(step)
        self.protected |= not visit.by_caller_id
        if mention.text and (visit.corrector or not self.text or self._gains_by(mention.text)):
            self.text, self.has_set_text = mention.text, bool(visit.corrector)
        self.reference = self.reference or mention.reference
        if mention.promise is not None:
            self.promise, self.due = mention.promise or None, mention.due
        elif mention.due:
            self.due = mention.due
        if mention.open is not None:
            self.open = mention.open
            self.corrected_at = visit.ended if visit.corrector else self.corrected_at

    def _gains_by(self, text: str) -> bool:
        """Only words that say all that the present ones do, and more, replace them."""
        return not self.has_set_text and text != self.text and keywords(text).is_fuller(keywords(self.text))

    def as_said_by_caller_id(self) -> "TrackedRequest | None":
        """Return as much of it as a caller known by number alone said, or None if that is nothing."""
        if not self.protected:
            return self
        said = TrackedRequest(self.id)
        for step in self.steps:
            if step.by_caller_id:
                said.apply(step)
            elif step.mention.open is None:  # it was reworded, so the caller's words for it were wrong
                return None
        if (said.promise, said.due) != (self.promise, self.due):
            said.promise = said.due = None
        said.open = self.open
        return said if said.steps else None


def track(visits: list[Visit], *, trust_caller_id: bool = False) -> list[TrackedRequest]:
    """Return the requests of merged visits, with the most recently changed first."""
    requests: list[TrackedRequest] = []
    by_id: dict[str | None, TrackedRequest] = {}
    for visit in reversed(visits):
        if not visit.mentions:
            continue
        # What a mention may turn out to be: an earlier request that this visit has not yet spoken of.
        standing = [r for r in requests if r.open or r.corrected_at > visit.started]
        for mention in visit.mentions:
            request = by_id.get(mention.continues) or by_id.get(mention.id)
            if request is None and mention.unconfirmed:
                continue
            if request is None and standing:
                request = _find(mention, visit, standing)
            if request is None:
                if not (mention.quote or visit.corrector):  # format 1's record of a closure
                    continue
                requests.append(
                    request := TrackedRequest((mention.earlier and mention.continues) or mention.id)
                )
            by_id[mention.id] = by_id[mention.continues or mention.id] = request
            if request in standing:
                standing.remove(request)

            step = Step(visit, mention)
            if mention.unconfirmed or (request.protected and step.by_caller_id and not trust_caller_id):
                request.unconfirmed.append(step)
            elif request.corrected_at > visit.started:
                request.overruled.append(step)
            else:
                request.apply(step)
    return sorted(requests, key=lambda request: -request.steps[-1].visit.ended)


def _find(mention: Mention, visit: Visit, candidates: list[TrackedRequest]) -> TrackedRequest | None:
    """Return the request that a mention plainly is, though no extractor said so.

    A false match loses a request and a missed one only repeats it, so every doubt is a no.
    """
    earlier = mention.earlier or mention
    ours = keywords(earlier.text, earlier.reference or mention.reference)
    likeness = [_likeness(ours, visit, request) for request in candidates]
    best = max(likeness)
    return candidates[likeness.index(best)] if best and likeness.count(best) == 1 else None


def _likeness(ours: Keywords, visit: Visit, request: TrackedRequest) -> int:
    theirs = keywords(request.text, request.reference)
    if ours.codes and theirs.codes and ours.codes.isdisjoint(theirs.codes):
        return 0
    shares_a_code = bool(ours.codes and theirs.codes)
    if ours.words.isdisjoint(theirs.words) and not shares_a_code:  # as most pairs are
        return 0
    fewer, more = sorted((ours.words, theirs.words), key=len)
    if fewer and fewer == more and (len(fewer) > 1 or shares_a_code or ours.codes == theirs.codes):
        return 4
    if shares_a_code and fewer and fewer <= more:
        return 3
    if shares_a_code and (visit.corrector or _names_the_applications(ours, request)):
        return 2
    # With less to go by, the extractor's word stands, unless it never saw the request.
    return int(len(fewer) > 1 and fewer <= more and request.ids.isdisjoint(visit.shown))


def _names_the_applications(ours: Keywords, request: TrackedRequest) -> bool:
    given = (mention.reference for visit, mention in request.steps if visit.corrector)
    return any(reference and plain_reference(reference) in ours.codes for reference in given)


def trim(visits: list[Visit]) -> tuple[list[Visit], int]:
    """Keep merged visits within the limits. Also count the open requests that went for want of room."""
    mentions = [(visit.conversation, mention.id) for visit in visits for mention in visit.mentions]
    dropped: list[TrackedRequest] = []
    if len(mentions) > MAX_OPEN_REQUESTS:
        still_open = [request for request in track(visits) if request.open]
        dropped = still_open[MAX_OPEN_REQUESTS:]
        kept = {*mentions[:MAX_MENTIONS], *_places([step for r in still_open for step in _essential(r)])}
        kept -= _places([step for request in dropped for step in request.mentions])
        visits = [
            replace(visit, mentions=[m for m in visit.mentions if (visit.conversation, m.id) in kept])
            for visit in visits
        ]
    return [visit for visit in visits if _holds_anything(visit)], len(dropped)


def _essential(request: TrackedRequest) -> list[Step]:
    return [request.steps[0], *request.steps[-2:], *request.unconfirmed[-1:]]


def _places(steps: list[Step]) -> set[tuple[str, str]]:
    return {(visit.conversation, mention.id) for visit, mention in steps}


def _holds_anything(visit: Visit) -> bool:
    return any((visit.mentions, visit.strikes, visit.removed, visit.summaries)) or not visit.is_only_removals
