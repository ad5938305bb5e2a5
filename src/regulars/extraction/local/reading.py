"""The one view of a conversation that every part of the local extractor works from."""

import re
import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np
from msgspec import Struct

from regulars.conversation import Role
from regulars.extraction.contract import MAX_QUOTE, Task
from regulars.extraction.local.encoder import Encoded, Floats
from regulars.extraction.local.model_files import WIDTH

MAX_SENTENCE = 240

_STOCK = re.compile(r"[^\d@]{1,60}")
_MOST_STOCK = 4_000
_BOUNDARY = re.compile(
    r"""(?<=[.!?…。])(?<!\b\w\.)(?<!\b(?:mr|ms|dr|st|sr|vs)\.)(?<!\b(?:mrs|sra|mme|dra|apt|ave)\.)\s+(?![!?»])
    | \n
    | (?:(?<=ครับ)|(?<=ค่ะ)|(?<=คะ))[ ]+(?=[ก-๛])  # Thai has no full stop, but has polite particles.
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Where to cut speech that has no punctuation, best first.
_PAUSES = (
    re.compile(r"[,;:]\s|\s(?=(?:but|and|so|also|mais|et|pero|y)\s)|(?=แต่|แล้วก็)", re.IGNORECASE),
    re.compile(r"\s"),
)


class Sentence(Struct, frozen=True):
    """`text` is `messages[message].text[start:end]`, never blank, and at most `MAX_SENTENCE` long."""

    role: Role
    message: int
    text: str
    start: int
    end: int

    def quote(self, start: int = 0, end: int = 0) -> str:
        """The sentence, or as many whole words around `text[start:end]` as a quote may hold."""
        text = self.text
        first = max(0, min((start + end - MAX_QUOTE) // 2, start, len(text) - MAX_QUOTE))
        last = first + MAX_QUOTE
        if first and (space := text.find(" ", first - 1, start)) >= 0:
            first = space + 1
        if last < len(text) and (space := text.rfind(" ", max(end, first + 1), last + 1)) >= 0:
            last = space
        return text[first:last].strip()


class Reading:
    """A task, with its messages split into sentences."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.sentences = [
            Sentence(message.role, index, message.text[start:end], start, end)
            for index, message in enumerate(task.messages)
            for start, end in split(message.text)
        ]


class Encodes(Protocol):
    def encode(self, texts: Sequence[str]) -> list[Encoded]: ...


class StockPhrases:
    """An encoder that keeps its results for short texts, as every conversation has its `How can I help?`.

    It holds a bounded number of vectors under hashes, and no text.
    """

    def __init__(self, encoder: Encodes) -> None:
        self._encoder = encoder
        self._kept: OrderedDict[int, Encoded] = OrderedDict()
        self._lock = threading.Lock()

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        with self._lock:
            known = {text: self._kept[hash(text)] for text in texts if hash(text) in self._kept}
        missing = [text for text in texts if text not in known]
        known.update(zip(missing, self._encoder.encode(missing), strict=True))
        with self._lock:
            for text in filter(_STOCK.fullmatch, known):
                self._kept[hash(text)] = known[text]
                self._kept.move_to_end(hash(text))
            while len(self._kept) > _MOST_STOCK:
                self._kept.popitem(last=False)
        return [known[text] for text in texts]


class Encodings:
    """Encodings by text, shared by the conversations of one batch. Text that nobody asks for costs nothing.

    `fetch` what you need from all the conversations at once, as the encoder is faster in bulk.
    """

    def __init__(self, encoder: Encodes) -> None:
        self._encoder = encoder
        self._known: dict[str, Encoded] = {}

    def fetch(self, texts: Iterable[str]) -> list[Encoded]:
        wanted = list(texts)
        if missing := [text for text in wanted if text not in self._known]:
            self._known.update(zip(missing, self._encoder.encode(missing), strict=True))
        return [self._known[text] for text in wanted]

    def vectors(self, texts: Iterable[str]) -> Floats:
        """The unit vector of each text, a row each."""
        return np.array([encoded.vector for encoded in self.fetch(texts)], np.float32).reshape(-1, WIDTH)

    def __getitem__(self, text: str) -> Encoded:
        return self._known.get(text) or self.fetch([text])[0]


def split(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence, without the space around it."""
    start = 0
    for stop in [*(boundary.end() for boundary in _BOUNDARY.finditer(text)), len(text)]:
        while start < stop:
            end = stop if stop - start <= MAX_SENTENCE else _pause(text, start)
            piece = text[start:end]
            if piece.strip():
                yield end - len(piece.lstrip()), start + len(piece.rstrip())
            start = end


def _pause(text: str, start: int) -> int:
    for pattern in _PAUSES:
        if pauses := list(pattern.finditer(text, start + MAX_SENTENCE // 3, start + MAX_SENTENCE)):
            return pauses[-1].end()
    return start + MAX_SENTENCE
