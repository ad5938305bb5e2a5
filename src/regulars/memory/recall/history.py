"""The summary of past conversations, made from their requests as those stand now."""

import re
from collections.abc import Iterable

from msgspec import Struct

from regulars.extraction.contract import MAX_SUMMARY, Request
from regulars.extraction.summary import summarise
from regulars.extraction.text import shorten
from regulars.memory.customers.requests import TrackedRequest
from regulars.memory.customers.visits import Visit

MAX_LINES = 3
MAX_LINE = MAX_SUMMARY - len("2027-01-02: ")

_REFERENCE = re.compile(r"[0-9A-Za-z-]*\d[0-9A-Za-z-]*")
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")
_BARE_REFERENCE = re.compile(r"(?:[^\s\d]+ )?#?(?=[0-9A-Za-z-]{5})([A-Za-z-]*\d[0-9A-Za-z-]*|[A-Z]+)")
"""Such as `order 48213977`: a number too long to occur by chance, and at most one word for its kind."""


class Line(Struct, frozen=True):
    """One conversation in the summary."""

    visit: Visit
    requests: list[TrackedRequest]
    author: Visit | None
    """The correction whose words stand in place of those that are made from the requests."""


def history(visits: list[Visit], requests: list[TrackedRequest], *, by_caller_id: bool = False) -> list[Line]:
    """Return a line for each of three conversations, newest first.

    They are the last three that had a request, except that a request which is still open keeps its place.
    With `by_caller_id`, they hold nothing but what was said on such calls.
    """
    raised: dict[str, list[TrackedRequest]] = {}
    for request in requests:
        for visit, mention in request.mentions:
            if mention.quote and request not in (theirs := raised.setdefault(visit.conversation, [])):
                theirs.append(request)
    authors = {of: visit for visit in reversed(visits) for of in visit.summaries}

    lines: dict[str, Line] = {}
    for visit in visits:
        if (by_caller_id and not visit.by_caller_id) or visit.conversation in lines:
            continue
        theirs, author = raised.get(visit.conversation, []), authors.get(visit.conversation)
        if author is None:
            # Unconfirmed words are shown beside their request, where a line would only repeat it.
            if theirs := [r for r in theirs if not (r.unconfirmed and _is_unconfirmed(visit, r))]:
                lines[visit.conversation] = Line(visit, theirs, None)
        elif author.summaries[visit.conversation] and (author is visit or not by_caller_id):
            is_outdated = any(_was_settled_since(author, request) for request in theirs)
            lines[visit.conversation] = Line(visit, theirs, None if is_outdated else author)
    return _choose(list(lines.values()))


def words_of(lines: list[Line]) -> list[str]:
    """Return each line's text. A promise is told once, in the newest line that has its request."""
    texts = []
    told: list[TrackedRequest] = []
    for line in lines:
        if line.author:
            texts.append(shorten(line.author.summaries[line.visit.conversation], MAX_LINE))
        else:
            now = [_as_it_stands(request, with_promise=request not in told) for request in line.requests]
            texts.append(summarise(now, line.visit.language, MAX_LINE))
            told += line.requests
    return texts


def _choose(lines: list[Line]) -> list[Line]:
    """Choose the newest, then the latest word on each open request, then the next newest."""
    if len(lines) <= MAX_LINES:
        return lines
    first = [0]
    covered: set[str] = set()
    for index, line in enumerate(lines):
        if still_open := {request.id for request in line.requests if request.open} - covered:
            first.append(index)
            covered |= still_open
    chosen = list(dict.fromkeys([*first, *range(MAX_LINES)]))[:MAX_LINES]
    return [lines[index] for index in sorted(chosen)]


def _is_unconfirmed(visit: Visit, request: TrackedRequest) -> bool:
    return any(step.visit is visit for step in request.unconfirmed)


def _was_settled_since(author: Visit, request: TrackedRequest) -> bool:
    """Words that were set while it was open could now contradict the open list."""
    return not request.open and request.steps[-1].visit.ended > author.ended


def _as_it_stands(request: TrackedRequest, *, with_promise: bool) -> Request:
    promise, due = (request.promise, request.due) if with_promise else (None, None)
    return Request(request.text, "", request.open, promise, due, request.reference)


def adds_nothing(note: str, texts: Iterable[str]) -> bool:
    """Whether the lines already say what the note does. A preference is more than a number in it."""
    shown = _DATE.sub("", "\n".join(texts))
    bare = _BARE_REFERENCE.fullmatch(note)
    gist = bare[1] if bare else note
    return gist in shown and set(_REFERENCE.findall(gist)) <= set(_REFERENCE.findall(shown))
