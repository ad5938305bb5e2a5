"""Whether two requests are the same one, from words alone and without a model.

A topic reads `1|ACTIONS|THINGS|REFERENCES|FLAG`, such as `1|refund|blender||`. Topics are stored, so the
leading version changes with their meaning. A false match loses an open intent and a missed one merely
repeats it, so every doubt is a "no".
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from regulars.extraction import vocabulary

_VERSION = "1"
_FOLLOW_UP = "?"
_AMBIGUOUS = "~"
_STEM = 7
_MAX_THINGS = 8
_MAX_REFERENCES = 3
_MAX_WORD = 24

_LATIN_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[\u0e01-\u0e4e]+|[^\W_\u0e01-\u0e4e]+")
_THAI = re.compile("[\u0e01-\u0e4e]")
_NOT_ABOUT = re.compile(r"\[redacted\]|(?<!\S)[^\s@]+@\S+|['’](?:s|t|d|m|ve|ll|re)\b")
# "A-1042" is one reference, but "9-20" and "7th-22nd" are dates.
_HYPHENATED = re.compile(r"\b(?!\d\d?(?:st|nd|rd|th)?-\d\d?(?:st|nd|rd|th)?\b)\w{1,24}(?:-\w{1,24}){1,5}")
_AMOUNT = re.compile(r"[$€£] ?\d[\d,.]{0,12}|\b\d[\d,.]{0,12} ?(?:[$€£]|dollars?|euros?|pounds?|pesos?|บาท)")


class Topic(NamedTuple):
    """What is to be done, to what, and under which reference numbers."""

    actions: frozenset[str] = frozenset()
    things: frozenset[str] = frozenset()
    references: frozenset[str] = frozenset()
    follows_up: bool = False

    def __str__(self) -> str:
        if not (self.actions or self.things or self.references):
            return ""
        things = sorted(self.things)
        if len(things) > _MAX_THINGS:
            # Dropping the rest would make requests that differ only there the same.
            things[_MAX_THINGS - 1 :] = [f"{crc32(' '.join(things[_MAX_THINGS - 1 :]).encode()):x}"]
        parts = sorted(self.actions), things, sorted(self.references)[:_MAX_REFERENCES]
        return "|".join([_VERSION, *map(" ".join, parts), _FOLLOW_UP * self.follows_up])

    def contradicts(self, other: "Topic") -> bool:
        """Whether they name different actions, or different reference numbers."""
        pairs = (self.actions, other.actions), (self.references, other.references)
        return any(ours and theirs and ours.isdisjoint(theirs) for ours, theirs in pairs)


def topic_of(text: str) -> str:
    """The topic of a request such as "refund for the blender". It is empty when the text names nothing."""
    return str(analyse(text))


@lru_cache(maxsize=16_384)  # each merge asks again about the same pairs
def same_request(topic_a: str, topic_b: str) -> bool:
    """Whether two topics are the same request. It is symmetric, and an empty topic matches nothing."""
    if topic_a == topic_b:
        return bool(topic_a)
    a, b = parse(topic_a), parse(topic_b)
    if a.contradicts(b):
        return False
    if a.things and b.things:
        # With no action to go by, only the very same things will do.
        covered = [shared_things(x, y) == x for x, y in ((a.things, b.things), (b.things, a.things))]
        return any(covered) if a.actions & b.actions else all(covered) and a.actions == b.actions
    if a.references & b.references:
        return a.actions == b.actions or a.follows_up or b.follows_up
    return bool(a.actions & b.actions) and (_is_vague_follow_up(a) or _is_vague_follow_up(b))


def is_ambiguous(topic: str, open_topics: Iterable[str]) -> bool:
    """Whether it could mean several of them, as "my refund" may."""
    return len({other for other in open_topics if same_request(topic, other)}) > 1


def unambiguous(topic: str, open_topics: Iterable[str]) -> str:
    """`topic`, or one that matches no other if it could mean several."""
    return _AMBIGUOUS + topic if is_ambiguous(topic, open_topics) else topic


def analyse(text: str) -> Topic:
    """Sort a text's words into actions, things and reference numbers, and drop the rest."""
    text = _HYPHENATED.sub(_as_one_code, _NOT_ABOUT.sub(" ", _plain(text)))
    chases = bool(vocabulary.FOLLOW_UP.search(text))
    concepts, words = _concepts_and_words(_AMOUNT.sub(" ", text))
    actions = concepts & vocabulary.ACTIONS
    things, references = concepts - actions, set()
    things |= {f"${re.sub('[^0-9]', '', amount)}" for amount in _AMOUNT.findall(text)}
    for word in words:
        if sum(map(str.isdigit, word)) >= 3:
            references.add(word[-_MAX_WORD:])
        else:
            things.add(word[:_MAX_WORD] if _THAI.match(word) else _stem(word))
    if actions & vocabulary.SPECIFIC_ACTIONS:
        actions -= vocabulary.GENERAL_ACTIONS
    elif not actions and not concepts and chases and vocabulary.ORDER.search(text):
        actions = {"deliver"}
    return Topic(frozenset(actions), frozenset(things), frozenset(references), chases)


def follows_up(text: str) -> bool:
    """Whether a text asks after something that was asked for before."""
    return bool(vocabulary.FOLLOW_UP.search(_plain(text)))


def thing_words(text: str) -> list[str]:
    """The words of a text that name things, as they are written, for a model to compare."""
    rest = vocabulary.THAI_FILLER.sub(
        " ", vocabulary.THAI_ACTIONS.sub(" ", _NOT_ABOUT.sub(" ", text.lower()))
    )
    return [word for word in _WORD.findall(rest) if not word.isdigit() and analyse(word).things]


def shared_things(a: frozenset[str], b: frozenset[str]) -> frozenset[str]:
    """Those of `a` that are in `b`. Thai has no spaces, so one of its words may lie inside a longer run."""
    return frozenset(x for x in a if x in b or (_THAI.match(x) and any(x in other for other in b)))


@lru_cache(maxsize=4096)
def parse(topic: str) -> Topic:
    """A stored topic's parts. One of another version has none, so it matches only itself."""
    version, *parts = topic.split("|")
    if version != _VERSION or len(parts) != 4:
        return Topic()
    actions, things, references = (frozenset(part.split()) for part in parts[:3])
    return Topic(actions, things, references, parts[3] == _FOLLOW_UP)


def _plain(text: str) -> str:
    return _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", text.casefold()))


def _as_one_code(hyphenated: re.Match[str]) -> str:
    return hyphenated[0].replace("-", "") if any(map(str.isdigit, hyphenated[0])) else hyphenated[0]


def _concepts_and_words(text: str) -> tuple[set[str], list[str]]:
    """The concepts that the vocabulary knows, and the other words that are not filler."""
    concepts = set()

    def take(match: re.Match[str]) -> str:
        concepts.add(match.lastgroup or "")
        return " "

    words = _WORD.findall(vocabulary.THAI_FILLER.sub(" ", vocabulary.CONCEPTS.sub(take, text)))
    return concepts, [w for w in words if w not in vocabulary.FILLER and (len(w) > 1 or w.isdigit())]


def _is_vague_follow_up(topic: Topic) -> bool:
    return topic.follows_up and not topic.things and not topic.references


def _stem(word: str) -> str:
    return (word.removesuffix("s").removesuffix("e") if len(word) > 3 else word)[:_STEM]
