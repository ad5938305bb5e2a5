"""One conversation, or one part of a very long one, as the model has read it."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from regulars.conversation import Message
from regulars.extraction.local.encoder import Encoded, Floats
from regulars.extraction.local.model.network import network
from regulars.extraction.local.model.tokens import SPEAKERS, Line, Span, Tokens

_MOST_TOKENS, _MOST_LINES = (
    8_000,
    800,
)  # About an hour's call. Past this, time and memory would outgrow the text.


class Passage:
    """The reader network's output. `tags` and the flags after it are chances, with a row for each token."""

    def __init__(
        self, messages: Sequence[Message], lines: Sequence[Line], encoded: Sequence[Encoded]
    ) -> None:
        self.tokens = tokens = Tokens(messages, lines, [own.offsets for own in encoded])
        self.vectors = np.concatenate([own.tokens for own in encoded], dtype=np.float32)
        self.token_states, self.line_states, tags, flags = network("reader")(
            self.vectors, tokens.shapes, tokens.echoes, tokens.line, tokens.kinds
        )
        self.tags = np.exp(tags)
        self.begins_tag, self.in_preference, _ = chance(flags).T

    def runs(self, chances: Floats, least: float, *, apart: bool = False) -> Iterator[tuple[Span, float]]:
        """Each stretch of whole words that is more likely than not, and its mean chance if that is `least`.

        With `apart`, a stretch also ends where the next tag begins, as between two references.
        """
        tokens = self.tokens
        if chances.max() < least:
            return
        word = np.cumsum(tokens.opens_word)
        by_word = (np.bincount(word, chances) / np.bincount(word).clip(min=1))[word]
        breaks = np.diff(tokens.message, prepend=-1) > 0
        if apart:
            breaks |= tokens.opens_word & (self.begins_tag > 0.5)
        stretch = np.cumsum(breaks | (by_word <= 0.5))
        for _, group in groupby(np.flatnonzero(by_word > 0.5).tolist(), stretch.__getitem__):
            inside = list(group)
            if (mean := float(by_word[inside].mean())) >= least:
                yield Span(inside[0], inside[-1]), mean

    def is_the_customers(self, span: Span) -> bool:
        return SPEAKERS[int(self.tokens.speaker[span.first])] == "customer"


def passages(
    messages: Sequence[Message], lines: Sequence[Line], encoded: Sequence[Encoded]
) -> Iterator[Passage]:
    """The conversation, in as few parts as will do."""
    part: list[tuple[Line, Encoded]] = []
    size = 0
    for line, own in zip(lines, encoded, strict=True):
        if size + len(own.offsets) > _MOST_TOKENS or len(part) == _MOST_LINES:
            yield Passage(messages, *zip(*part, strict=True))
            part, size = [], 0
        if len(own.offsets):
            part.append((line, own))
            size += len(own.offsets)
    if part:
        yield Passage(messages, *zip(*part, strict=True))


def chance(scores: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(scores / 2)
