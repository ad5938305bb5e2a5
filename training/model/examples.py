"""Turns labelled conversations into what the networks should answer."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from zlib import crc32

import numpy as np

from regulars.conversation import Message
from regulars.extraction.local.model.tokens import TAGS, Span, Tokens, lines_of
from training.conversations import markup, public
from training.conversations.markup import REFERENCES, STATES, Journey, Mark, Turn
from training.model import variation

HELD_OUT_TRADES = "vet", "water utility", "event tickets", "web hosting", "removals"
HELD_OUT_BRIEF = "voicebot"

_FEW_TOPICS = "abcd", "star", "tau"  # Two of their conversations are often about the same thing.
_SETTLED = {"s": 1.0, "u": 0.5, "o": 0.0}


@dataclass
class Earlier:
    """An open request from another conversation, and the number of the one here that continues it, or 0."""

    text: str
    promise: str
    reference: str
    number: int = 0


@dataclass
class Target:
    """What is true of one request."""

    stated: Span | None = None
    restated: list[Span] = field(default_factory=list)
    promise: Span | None = None
    due: list[Span] = field(default_factory=list)
    references: list[Span] = field(default_factory=list)
    states: list[tuple[int, float]] = field(default_factory=list)
    """Each message that changes how settled it is, and to what."""


@dataclass
class Example:
    tokens: Tokens
    tags: np.ndarray
    flags: np.ndarray
    requests: dict[int, Target]
    earlier: list[Earlier]
    is_cut: bool


def journeys(corpora: Path, *, held_out: bool) -> list[Journey]:
    """Held out are whole trades, one brief, and a tenth of each public corpus."""
    files = sorted((Path(markup.__file__).parent / "written").glob("*.txt"))
    written = [journey for path in files for journey in markup.read(path)]
    return [
        *(j for j in written if (j.trade in HELD_OUT_TRADES or j.brief == HELD_OUT_BRIEF) == held_out),
        *(j for j in public.read(corpora) if (crc32(repr(j.conversations).encode()) % 10 == 0) == held_out),
    ]


def messages(turns: list[Turn]) -> list[Message]:
    return [
        Message("tool", "", name=turn.text.rpartition(" ")[0], ok=turn.text.endswith(" ok"))
        if turn.role == "tool"
        else Message(turn.role, turn.text)
        for turn in turns
    ]


def left_open(conversations: list[list[Turn]]) -> list[Earlier]:
    """The requests that are open after these conversations, as memory would hold them."""
    held: dict[int, Earlier] = {}
    for turns in conversations:
        marks = [(mark, turn.text[mark.start : mark.end]) for turn in turns for mark in turn.marks]
        for mark, text in marks:
            if mark.kind == "r":
                held.setdefault(mark.request, Earlier(text, "", "", mark.request))
        for mark, text in marks:
            if mark.request in held and mark.kind in ("p", *REFERENCES):
                setattr(held[mark.request], "promise" if mark.kind == "p" else "reference", text)
        last = {mark.request: mark.kind for mark, _ in marks if mark.kind in STATES}
        held = {number: earlier for number, earlier in held.items() if last.get(number) != "s"}
    return [earlier for earlier in held.values() if earlier.text.strip()]


class Examples:
    """Draws the training set afresh for each pass over it."""

    def __init__(self, journeys: list[Journey], offsets: Callable[[str], np.ndarray]) -> None:
        self._offsets = offsets
        # The short ones teach fine distinctions, and cost little.
        self._journeys = journeys + [journey for journey in journeys if journey.brief == "short"]
        self._fillers: dict[str, list[list[Turn]]] = defaultdict(list)
        self._strangers: dict[tuple[str, str], list[tuple[Journey, Earlier]]] = defaultdict(list)
        self._alike: dict[tuple[str, str], list[list[Turn]]] = defaultdict(list)
        for journey in journeys:
            if len(journey.conversations[0]) < 16 and journey.brief not in _FEW_TOPICS:
                self._alike[journey.language, journey.trade].append(journey.conversations[0])
            self._fillers[journey.language] += variation.fillers_of(journey.conversations[0])
            for earlier in left_open(journey.conversations[:1]):
                for trade in (journey.trade, ""):
                    self._strangers[journey.language, trade].append((journey, earlier))

    def draw(self, seed: int) -> list[Example]:
        rng = random.Random(seed)
        drawn = [example for journey in self._journeys for example in self._of(journey, rng) if example]
        rng.shuffle(drawn)
        return drawn

    def _of(self, journey: Journey, rng: random.Random) -> Iterator[Example | None]:
        conversations = variation.reworded(journey, rng)
        for index, turns in enumerate(conversations):
            # For a first conversation, the next one's wording serves as an earlier way of asking.
            others = conversations[:index] or (conversations[1:2] if rng.random() < 0.4 else [])
            earlier = left_open(others)
            if rng.random() < (0.45 if journey.brief == "short" else 0.2) and (
                pool := self._strangers[journey.language, rng.choice([journey.trade, ""])]
            ):
                whose, other = rng.choice(pool)
                if whose is not journey and journey.brief not in _FEW_TOPICS:
                    earlier.append(Earlier(other.text, other.promise, other.reference))
            if len(turns) < 25 and not earlier and rng.random() < 0.15:
                alike = (
                    self._alike[journey.language, journey.trade] if journey.brief not in _FEW_TOPICS else []
                )
                other = rng.choice([own for own in alike if own is not journey.conversations[0]] or [[]])
                turns = variation.spliced(turns, other)
            if rng.random() < 0.15:
                turns = variation.with_tool_call(turns, rng)
            yield self._example(*variation.rearranged(turns, self._fillers[journey.language], rng), earlier)
        if rng.random() < 0.15 and (cut := _before_restatement(turns := conversations[0], rng)):
            yield self._example(turns[cut:], False, left_open([turns[:cut]]))
        if exchange := variation.name_exchange(variation.reworded(journey, rng)[0]):
            yield self._example(exchange, False, [])

    def _example(self, turns: list[Turn], is_cut: bool, earlier: list[Earlier]) -> Example | None:
        said = messages(turns)
        lines = [line for line in lines_of(said) if len(self._offsets(line.text))]
        if not lines:
            return None
        tokens = Tokens(said, lines, [self._offsets(line.text) for line in lines])
        tags, flags = np.zeros(len(tokens), np.int64), np.zeros((len(tokens), 3), np.float32)
        requests: dict[int, Target] = defaultdict(Target)
        for index, turn in enumerate(turns):
            for mark in turn.marks:
                target = requests[mark.request]
                if mark.kind in STATES:
                    target.states.append((index, _SETTLED[mark.kind]))
                elif not (span := _span(tokens, index, mark)):
                    continue
                elif mark.kind in TAGS:
                    tags[span.tokens], flags[span.first, 0] = TAGS.index(mark.kind), 1
                    target.references.append(span)
                elif mark.kind == "pref":
                    flags[span.tokens, 1] = 1
                elif mark.kind == "p":
                    target.promise = span
                elif mark.kind == "d":
                    target.due.append(span)
                else:
                    flags[span.tokens, 2] = 1
                    target.restated.append(span)
                    if mark.kind == "r" or not target.stated:
                        target.stated = span
        stated = {number: target for number, target in requests.items() if target.stated}
        return Example(tokens, tags, flags, stated, earlier, is_cut)


def _before_restatement(turns: list[Turn], rng: random.Random) -> int:
    """A place from which the rest of a conversation could be a follow-up to its start, or 0."""
    stated = [n for n, turn in enumerate(turns) if any(mark.kind == "r" for mark in turn.marks)]
    again = [n for n, turn in enumerate(turns) if any(mark.kind == "a" for mark in turn.marks)]
    settled = [n for n, turn in enumerate(turns) if any(mark.kind in STATES for mark in turn.marks)]
    return rng.choice([n for n in again if stated and stated[0] < n <= min(settled, default=n)] or [0])


def _span(tokens: Tokens, message: int, mark: Mark) -> Span | None:
    inside = (tokens.message == message) & (tokens.end > mark.start) & (tokens.start < mark.end)
    found = np.flatnonzero(inside & (tokens.end > tokens.start))
    return tokens.whole_words(Span(found[0], found[-1])) if len(found) else None
