"""Finds a conversation's requests one at a time, and follows each to how it stands at the end."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from regulars.extraction.contract import MAX_PROMISE, MAX_REQUEST_TEXT, EarlierRequest, Request
from regulars.extraction.due_dates import due_date
from regulars.extraction.languages import language_of
from regulars.extraction.local.encoder import Floats
from regulars.extraction.local.model.network import network
from regulars.extraction.local.model.passage import Passage, chance
from regulars.extraction.local.model.spans import apart_from, best_span, span_chances
from regulars.extraction.local.model.tokens import Span
from regulars.extraction.local.notes import Reference
from regulars.extraction.local.reading import Encodings
from regulars.extraction.local.wording import phrase_and_quote

# The least chance at which each thing is believed. To lose an open request does the most harm.
_FIRST_REQUEST, _ANOTHER_REQUEST, _IN_PASSING = 0.4, 0.5, 0.02
_SETTLED, _CONTINUES, _CLOSES = 0.85, 0.3, 0.5
_PROMISE, _DUE, _SECOND_WORDING = 0.4, 0.5, 0.02
_MOST_REQUESTS = 8
_BETWEEN_WORDINGS = "; "

LEAD = 2.0
"""By how much an earlier request must outscore the next best. "My refund" could be either of two."""


class _Followed(NamedTuple):
    """The follower network's answers for one request. The arrays have an entry for each token."""

    span: Span
    second_wording: Span | None
    is_sure: bool
    """If it is not, it counts only as the mention of an earlier request."""
    is_settled: bool
    promise: Span | None
    stated: Floats
    names_due_day: Floats
    is_reference: Floats
    gist: Floats


def requests(
    passage: Passage,
    references: Sequence[Reference],
    earlier: Sequence[EarlierRequest],
    today: date,
    encodings: Encodings,
) -> Iterator[Request]:
    found = list(_follow_each(passage, bool(earlier)))
    codes = [_codes(own, references) for own in found]
    continued = _continued(passage, found, codes, earlier, encodings) if found and earlier else {}
    for index, own in enumerate(found):
        if not own.is_sure and index not in continued:
            continue
        text, quote = _wording(passage, own, found)
        said = passage.tokens.text(own.promise) if own.promise and not own.is_settled else None
        yield Request(
            text=text,
            quote=quote,
            open=not own.is_settled,
            promise=said and phrase_and_quote(said)[0],
            due=_due(passage, own, today) if said else None,
            reference=next(iter(codes[index]), None),
            continues=continued.get(index),
        )


def _follow_each(passage: Passage, has_earlier: bool) -> Iterator[_Followed]:
    tokens = passage.tokens
    read = passage.token_states, passage.line_states, tokens.line
    requests_fit = tokens.fits(MAX_REQUEST_TEXT, ["customer", "agent"])
    promises_fit = tokens.fits(MAX_PROMISE, ["agent"])
    taken = np.zeros((1, len(tokens)), np.float32)
    for sure in [_FIRST_REQUEST, *[_ANOTHER_REQUEST] * (_MOST_REQUESTS - 1)]:
        chances = span_chances(network("picker")(*read, taken, requests_fit)[0][0])
        span = best_span(chances, _IN_PASSING if has_earlier else sure)
        if not span or taken[0, span.tokens].mean() > 0.8:
            return
        stated = np.zeros_like(taken)
        stated[0, span.tokens] = 1
        settled, promise, per_token, _, gist = network("follower")(
            passage.vectors, *read, stated, promises_fit
        )
        restated, due, reference = chance(per_token[0]).T
        stated = np.maximum(stated, restated)
        taken = np.maximum(taken, stated)
        yield _Followed(
            span=span,
            second_wording=best_span(apart_from(chances, span), _SECOND_WORDING),
            is_sure=chances.sum() >= sure,
            is_settled=bool(chance(settled[0]) >= _SETTLED),
            promise=best_span(span_chances(promise[0]), _PROMISE),
            stated=stated[0],
            names_due_day=due,
            is_reference=reference,
            gist=gist[0],
        )


def _wording(passage: Passage, request: _Followed, found: Sequence[_Followed]) -> tuple[str, str]:
    """Its text and quote. Where the model hesitates between two statements, the text has both if they fit."""
    text, quote = phrase_and_quote(passage.tokens.text(request.span))
    second = request.second_wording
    if not second or any(o.stated[second.tokens].mean() > 0.5 for o in found if o is not request):
        return text, quote
    other = phrase_and_quote(passage.tokens.text(second))[0]
    both = _BETWEEN_WORDINGS.join([other, text] if second < request.span else [text, other])
    adds_words = len(set(other.casefold().split()) - set(text.casefold().split())) > 2
    return both if adds_words and len(both) <= MAX_REQUEST_TEXT else text, quote


def _due(passage: Passage, request: _Followed, today: date) -> date | None:
    """The day named in the promise, or else nearest to it."""
    assert request.promise
    first, last = request.promise
    spans = [span for span, _ in passage.runs(request.names_due_day, _DUE)]
    if not spans:
        return None
    tokens, span = passage.tokens, min(spans, key=lambda span: max(first - span.last, span.first - last, 0))
    language = language_of(message.text for message in tokens.messages if message.role == "agent")
    return due_date(tokens.text(span), today, language)


def _codes(request: _Followed, references: Sequence[Reference]) -> list[str]:
    """The references that it concerns, the likeliest first. An account is the customer's, not a request's."""
    scored = [
        (request.is_reference[own.span.tokens].mean(), own.code)
        for own in references
        if own.kind != "account"
    ]
    return [code for score, code in sorted(scored, reverse=True) if score > 0.5]


def _continued(
    passage: Passage,
    found: Sequence[_Followed],
    codes: Sequence[list[str]],
    earlier: Sequence[EarlierRequest],
    encodings: Encodings,
) -> dict[int, str]:
    """For each request that continues an earlier one, by its index, the id of that one."""
    ours = passage.vectors, np.stack([own.stated for own in found]), np.stack([own.gist for own in found])
    scores = np.full((len(found), len(earlier) + 1), -np.inf)  # The last column is for a new request.
    for column, own in enumerate(earlier):
        texts = own.text, own.promise or own.text
        theirs = [encoded.tokens for encoded in encodings.fetch(texts)]
        compared = passage.tokens.compared_with(texts, [*map(len, theirs)], own.reference, [*map(set, codes)])
        scores[:, column] = network("linker")(*ours, np.concatenate(theirs, dtype=np.float32), *compared)[0]
    scores[:, -1] = np.maximum(np.sort(scores)[:, -2] + LEAD, 0)
    chances = np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))[:, :-1]
    return {
        index: own.id
        for own, column in zip(earlier, chances.T, strict=True)
        if column[index := int(column.argmax())] == chances[index].max()
        if column[index] > (_CLOSES if found[index].is_settled else _CONTINUES)
    }
