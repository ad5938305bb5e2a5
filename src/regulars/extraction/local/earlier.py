"""Which open intent of an earlier conversation a request or an outcome is about, if exactly one."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise, product

from regulars.extraction.contract import EarlierRequest
from regulars.extraction.languages import language_of
from regulars.extraction.local.reading import Encodings
from regulars.extraction.topics import Topic, analyse, same_request, shared_things, thing_words

_ALIKE = 0.9  # "Sofa" and "couch" score 0.96, but "mattress" and "pillow" 0.82.
_ALIKE_IN_A_FOLLOW_UP = 0.72
_ALIKE_IN_TRANSLATION = 0.55
_MARGIN = 0.1
_AFTER_AN_ARTICLE = re.compile(
    r"\b(?:the|an?|my|your|our|that|this|those|these|for|of|on|le|la|les|l|du|de|mon|ma|mes|votre|ce|cette|pour"
    r"|el|los|las|del|mi|mis|su|por)\b[ '’](?=(\w+(?: \w+)?))",
    re.IGNORECASE,
)
# Words that come with any payment, and so do not tell one refund from another.
_INCIDENTAL = analyse(
    "account card bank money amount payment system records shows team compte argent somme cuenta dinero"
    " importe บัญชี เงิน เข้า"
).things


class Earlier:
    """The open intents that a conversation starts with."""

    def __init__(self, intents: Sequence[EarlierRequest], encodings: Encodings) -> None:
        self._topics = {intent: _subject_of(intent) for intent in intents}
        self._encodings = encodings

    def __bool__(self) -> bool:
        return bool(self._topics)

    def topic(self, intent: EarlierRequest) -> Topic:
        return self._topics[intent]

    def find(self, topic: Topic, text: str, *, refers_back: bool) -> EarlierRequest | None:
        """`refers_back` is for words that presuppose an earlier request, as "the refund has arrived" does."""
        if not self._topics:
            return None
        possible = {intent: own for intent, own in self._topics.items() if not own.contradicts(topic)}
        things = telling(topic)
        same_action = [intent for intent, own in possible.items() if own.actions & topic.actions]

        def by_number(own: Topic) -> object:
            return own.references & topic.references and (refers_back or own.actions & topic.actions)

        def by_words(own: Topic) -> object:
            return topic.things and own.things and same_request(str(own), str(topic))

        def by_mention(own: Topic) -> object:
            shared = _shared(own.things, things)
            is_enough = topic.follows_up or own.actions & topic.actions or 2 * shared >= len(own.things)
            return refers_back and shared and is_enough

        tests: list[Callable[[Topic], object]] = [by_number, by_words, by_mention]
        for test in tests:
            found = [intent for intent, own in possible.items() if test(own)]
            if found := [i for i in found if test is not by_mention or not _are_siblings(i.text, text)]:
                return self._most_named(found, topic)
        if not things or (refers_back and not _nouns(text, things)):
            is_plain = topic.follows_up or not topic.references
            return same_action[0] if len(same_action) == 1 and is_plain else None
        unnamed = [intent for intent, own in possible.items() if not _shared(own.things, things)]
        rivals = [intent for intent in unnamed if refers_back or possible[intent].actions == topic.actions]
        if alike := self._alike(text, rivals, topic.follows_up):
            return alike
        is_the_only_one = refers_back and len(same_action) == 1 and not possible[same_action[0]].things
        return same_action[0] if is_the_only_one else None

    def _most_named(self, intents: list[EarlierRequest], topic: Topic) -> EarlierRequest | None:
        counts = [_shared(self._topics[intent].things, topic.things) for intent in intents]
        return intents[counts.index(max(counts))] if counts.count(max(counts)) == 1 else None

    def _alike(self, text: str, intents: list[EarlierRequest], follows_up: bool) -> EarlierRequest | None:
        """By the meaning of the things named, which holds across languages and synonyms."""
        named = {intent: " ".join(words) for intent in intents if (words := thing_words(intent.text))}
        if not named or not (words := thing_words(text)):
            return None
        ours = self._encodings.vectors([" ".join(words)])[0]
        likeness = (self._encodings.vectors(named.values()) @ ours).tolist()
        best, second, *_ = [*sorted(likeness, reverse=True), 0.0]
        intent = list(named)[likeness.index(best)]
        is_translated = language_of([text]) != language_of([intent.text])
        least = (
            _ALIKE if not follows_up else _ALIKE_IN_TRANSLATION if is_translated else _ALIKE_IN_A_FOLLOW_UP
        )
        return intent if best >= max(least, second + _MARGIN) else None


def telling(topic: Topic) -> frozenset[str]:
    """The things that could tell one request from another."""
    return topic.things - _INCIDENTAL if "refund" in topic.actions else topic.things


def is_question(intent: EarlierRequest) -> bool:
    return intent.text.endswith("?")


def _subject_of(intent: EarlierRequest) -> Topic:
    """What an intent is about, whether it asks for that or only asks about it."""
    return analyse(f"{intent.text} {intent.reference or ''}")


def _nouns(text: str, things: frozenset[str]) -> frozenset[str]:
    """Those of `things` that stand where an item's name would: not "ever" in "was my refund ever paid?"."""
    if not text or language_of([text]) == "th":
        return things
    nouns: set[str] = set()
    for phrase in _AFTER_AN_ARTICLE.findall(text):
        head = analyse(phrase.split()[0])
        nouns |= head.things if head.actions else analyse(phrase).things
    return things & nouns


def _are_siblings(a: str, b: str) -> bool:
    """The red lamp is not the blue lamp, nor the credit card the debit card."""
    pairs = product(_compounds(a), _compounds(b))
    return any((x[0] == y[0]) != (x[1] == y[1]) for x, y in pairs) and not _compounds(a) & _compounds(b)


def _compounds(text: str) -> set[tuple[frozenset[str], frozenset[str]]]:
    """Each two things named side by side."""
    return {pair for pair in pairwise(analyse(word).things for word in text.split()) if all(pair)}


def _shared(a: frozenset[str], b: frozenset[str]) -> int:
    return max(len(shared_things(a, b)), len(shared_things(b, a)))
