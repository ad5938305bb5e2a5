"""A conversation as one run of tokens, laid out the same way for training and for use."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from regulars.conversation import Message
from regulars.extraction.local.reading import split
from regulars.extraction.text import fold

SPEAKERS = "customer", "agent", "tool ok", "tool failed"
REFERENCES = "order", "booking", "ticket", "claim", "tracking", "invoice", "policy", "account", "reference"
TAGS = "none", "name", *REFERENCES
SHAPES = 256
WIDEST = 48
"""The most tokens in a request or a promise."""

# Thai has no spaces, so it may break anywhere but between a consonant and its vowel or tone mark.
_UNBROKEN = re.compile(r"[^\Wก-๛]+(?:['’-][^\Wก-๛]+)*|[เ-ไ]?[ก-ฮ][\u0e30-\u0e3a\u0e47-\u0e4e]*")
_SPACED = re.compile(r"\S+")
_CLASSES = {
    code: "9" if letter.isdigit() else "A" if letter.isupper() else "a"
    for code in (*range(0x250), *range(0xE00, 0xE80))
    if (letter := chr(code)).isalnum() or code >= 0xE00
}
_WORD = re.compile(r"[^\W\u0e00-\u0e7f]{4}|[\u0e01-\u0e4e]{3}")


class Line(NamedTuple):
    """A sentence, or the name of a tool that was called."""

    speaker: int
    message: int
    start: int
    text: str


class Span(NamedTuple):
    """The first and the last of some tokens in one message."""

    first: int
    last: int

    @property
    def tokens(self) -> slice:
        return slice(self.first, self.last + 1)


def lines_of(messages: Sequence[Message]) -> Iterator[Line]:
    for index, message in enumerate(messages):
        if message.role == "tool":
            words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", message.name or "").strip().lower()
            yield Line(SPEAKERS.index("tool ok" if message.ok else "tool failed"), index, 0, words[:60])
        else:
            for start, end in split(message.text):
                yield Line(SPEAKERS.index(message.role), index, start, message.text[start:end])


class Tokens:
    """Each attribute is an array with an entry for each token, unless it says otherwise."""

    def __init__(
        self, messages: Sequence[Message], lines: Sequence[Line], offsets: Sequence[NDArray[np.int32]]
    ) -> None:
        """`offsets` are the encoder's for each line. No line may be without a token."""
        self.messages, self.lines = messages, lines
        self.line = np.repeat(np.arange(len(lines)), [len(own) for own in offsets])
        speakers, owners, starts = np.array([line[:3] for line in lines], np.int64).T
        self.speaker, self.message = speakers[self.line], owners[self.line]
        self.start, self.end = np.concatenate(offsets).T + starts[self.line]
        self.kinds = 2 * speakers + (np.diff(owners, prepend=-1) > 0)
        """For each line: who spoke it, and whether it opens a message."""
        pieces = [
            piece
            for line, own in zip(lines, offsets, strict=True)
            for piece in _pieces(line.text, own.tolist())
        ]
        self.texts = [text for text, _, _ in pieces]
        self.shapes = np.array([shape for _, shape, _ in pieces], np.int64)
        self.echoes = _echoes(self.texts, self.speaker.tolist(), self.line.tolist())
        """For each token, in how many other lines the customer says it, and the agent, on a log scale."""
        self.opens_word = np.array([opens for _, _, opens in pieces])
        self.closes_word = np.append(self.opens_word[1:], True)

    def __len__(self) -> int:
        return len(self.line)

    def fits(self, most_characters: int, speakers: Sequence[str]) -> NDArray[np.bool_]:
        """For each first token and each width: whether that span is whole words of one message."""

        def ahead(values: NDArray[np.generic], past_the_end: int) -> NDArray[np.int64]:
            return sliding_window_view(np.append(values, [past_the_end] * (WIDEST - 1)), WIDEST)

        opens = (
            self.opens_word
            & (self.end > self.start)
            & np.isin(self.speaker, [*map(SPEAKERS.index, speakers)])
        )
        fits: NDArray[np.bool_] = (
            opens[:, None]
            & (ahead(self.closes_word, 0) > 0)
            & (ahead(self.message, -1) == self.message[:, None])
            & (ahead(self.end, 0) - self.start[:, None] <= most_characters)
        )
        return fits

    def compared_with(
        self,
        texts: Sequence[str],
        lengths: Sequence[int],
        reference: str | None,
        references: Sequence[set[str]],
    ) -> tuple[NDArray[np.float32], ...]:
        """What the linker is told of an earlier request, besides its vectors.

        `texts` are its text and promise, of `lengths` tokens. `references` are each request's here.
        """
        parts = np.repeat(np.eye(2, dtype=np.float32), lengths, axis=1)
        ours = [own if _WORD.match(own) else "\0" for own in map(fold, self.texts)]
        shared = np.array([[own in text for own in ours] for text in map(fold, texts)], np.float32)
        agree = [(reference in own, bool(reference and own and reference not in own)) for own in references]
        return parts, shared, np.array(agree, np.float32)

    def whole_words(self, span: Span) -> Span:
        first, last = span
        while not self.opens_word[first]:
            first -= 1
        while not self.closes_word[last]:
            last += 1
        return Span(first, last)

    def text(self, span: Span) -> str:
        return self.messages[int(self.message[span.first])].text[self.start[span.first] : self.end[span.last]]


def _echoes(texts: list[str], speakers: list[int], lines: list[int]) -> NDArray[np.float32]:
    """What a conversation is about tends to be said again, and by both sides."""
    stems = [own[:5] if _WORD.match(own) else "" for own in map(str.lower, texts)]
    counts = Counter(
        (stem, speaker) for stem, speaker, _ in set(zip(stems, speakers, lines, strict=True)) if stem
    )
    others = [
        (counts[stem, 0] - (speaker == 0), counts[stem, 1] - (speaker == 1)) if stem else (0, 0)
        for stem, speaker in zip(stems, speakers, strict=True)
    ]
    return np.log1p(np.array(others, np.float32))


def _pieces(text: str, offsets: list[list[int]]) -> Iterator[tuple[str, int, bool]]:
    """Each token's text, the shape of the word that it is in, and whether a span may start with it."""
    shapes = [0] * (len(text) + 1)
    for word in _SPACED.finditer(text.translate(_CLASSES)):
        shapes[word.start() : word.end()] = [_shape(word[0])] * len(word[0])
    inside = {at for word in _UNBROKEN.finditer(text) for at in range(word.start() + 1, word.end())}
    for start, end in offsets:
        yield text[start:end], shapes[start], start not in inside


@lru_cache(maxsize=4096)
def _shape(classes: str) -> int:
    """`AB-1042` and `XY-77310` have one shape, which the encoder's own pieces of them do not show."""
    return crc32(re.sub(r"(.)\1\1+", r"\1\1\1", classes.strip(".,!?*:;\"'()")).encode()) % SHAPES
