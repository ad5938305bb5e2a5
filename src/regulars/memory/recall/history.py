"""The summary of past conversations, made from their requests as those stand now."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from regulars.extraction.contract import MAX_SUMMARY, Request
from regulars.extraction.summary import summarise
from regulars.extraction.text import shorten
from regulars.memory.customers.requests import TrackedRequest
from regulars.memory.customers.visits import Visit

MAX_LINES = 3
MAX_LINE = MAX_SUMMARY - len("2027-01-02: ")

_REFERENCE = re.compile(r"[0-9A-Za-z-]*\d[0-9A-Za-z-]*")
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")
_BARE_REFERENCE = re.compile(r"(?:[^\s\d]+ )?#?(?=[0-9A-Za-z-]{5})([A-Za-z-]*\d[0-9A-Za-z-]*)")
"""Such as `order 48213977`: a number too long to occur by chance, and at most one word for its kind."""


class Line(NamedTuple):
    """One conversation's summary. `author` is the correction that worded it, or else the visit itself."""

    visit: Visit
    text: str
    author: Visit


def history(visits: list[Visit], requests: list[TrackedRequest], *, by_caller_id: bool = False) -> list[Line]:
    """Return a line for each of three conversations, newest first.

    They are the last three that had a request, except that a request which is still open keeps its place.
    With `by_caller_id`, they hold nothing but what was said on such calls.
    """
    raised: dict[str, list[TrackedRequest]] = {}
    for request in requests:
        for visit, mention in request.mentions:
            if mention.quote and request not in raised.setdefault(visit.conversation, []):
                raised[visit.conversation].append(request)
    authors = {of: visit for visit in reversed(visits) for of in visit.summaries}

    candidates: dict[str, Visit] = {}
    for visit in visits:
        if (by_caller_id and not visit.by_caller_id) or visit.conversation in candidates:
            continue
        if author := authors.get(visit.conversation):
            if author.summaries[visit.conversation] and (author is visit or not by_caller_id):
                candidates[visit.conversation] = visit
        elif visit.conversation in raised:
            candidates[visit.conversation] = visit

    lines = []
    told: list[TrackedRequest] = []
    for conversation in _choose(list(candidates), raised):
        visit, author, theirs = (
            candidates[conversation],
            authors.get(conversation),
            raised.get(conversation, []),
        )
        if author and not any(_was_settled_since(author, request) for request in theirs):
            lines.append(Line(visit, shorten(author.summaries[conversation], MAX_LINE), author))
        else:
            now = [_as_it_stands(request, with_promise=request not in told) for request in theirs]
            lines.append(Line(visit, summarise(now, visit.language, MAX_LINE), visit))
            told += theirs
    return lines


def _choose(conversations: list[str], raised: dict[str, list[TrackedRequest]]) -> list[str]:
    """Choose the newest, then the latest word on each open request, then the next newest."""
    if len(conversations) <= MAX_LINES:
        return conversations
    first = conversations[:1]
    covered: set[str] = set()
    for conversation in conversations:
        if still_open := {request.id for request in raised.get(conversation, ()) if request.open} - covered:
            first.append(conversation)
            covered |= still_open
    chosen = list(dict.fromkeys(first + conversations))[:MAX_LINES]
    return sorted(chosen, key=conversations.index)


def _was_settled_since(author: Visit, request: TrackedRequest) -> bool:
    """Words that were set while it was open could now contradict the open list."""
    return not request.open and request.steps[-1].visit.ended > author.ended


def _as_it_stands(request: TrackedRequest, *, with_promise: bool) -> Request:
    promise, due = (request.promise, request.due) if with_promise else (None, None)
    return Request(request.text, "", request.open, promise, due, request.reference)


def adds_nothing(note: str, lines: Iterable[Line]) -> bool:
    """Whether the lines already say what the note does. A preference is more than a number in it."""
    shown = _DATE.sub("", "\n".join(line.text for line in lines))
    bare = _BARE_REFERENCE.fullmatch(note)
    gist = bare[1] if bare else note
    return gist in shown and set(_REFERENCE.findall(gist)) <= set(_REFERENCE.findall(shown))
