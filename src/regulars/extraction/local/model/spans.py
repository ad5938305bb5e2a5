"""Chooses words from the chances that a network gives to every span."""

import numpy as np

from regulars.extraction.local.encoder import Floats
from regulars.extraction.local.model.tokens import WIDEST, Span

_CANDIDATES = 24


def span_chances(answer: Floats) -> Floats:
    """A row for each first token and a column for each width. They sum to the chance that there is a span."""
    chances: Floats = np.exp(answer[:-1]).reshape(-1, WIDEST)
    return chances


def apart_from(chances: Floats, span: Span) -> Floats:
    """The chances of the spans that share no token with this one."""
    first = np.arange(len(chances))[:, None]
    return np.where((first > span.last) | (first + np.arange(WIDEST) < span.first), chances, 0)


def best_span(chances: Floats, least: float) -> Span | None:
    """The span that best covers the likely ones, unless the chance of there being any is under `least`.

    Spans that differ by a word split their chance, so the single likeliest is often not the best.
    """
    if chances.sum() < least:
        return None
    flat = chances.ravel()
    likeliest = np.argpartition(-flat, _CANDIDATES)[:_CANDIDATES]
    first, width = np.divmod(likeliest[flat[likeliest] > 0], WIDEST)
    last = first + width
    shared = (np.minimum.outer(last, last) - np.maximum.outer(first, first) + 1).clip(min=0)
    # A word too many costs a reader less than a word too few.
    overlap = shared / (0.2 * (width + 1)[:, None] + 0.8 * (width + 1))
    best = (overlap @ chances[first, width]).argmax()
    return Span(int(first[best]), int(last[best]))
