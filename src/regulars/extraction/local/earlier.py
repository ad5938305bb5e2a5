"""Which open intent of an earlier conversation a request or an outcome is about, if exactly one."""

from collections.abc import Sequence

from regulars.extraction.contract import OpenIntent
from regulars.extraction.local.reading import Encodings
from regulars.extraction.topics import Topic, analyse, parse, same_request, shared_things, thing_words

QUESTION = "ask"
"""The action of a mere question. Answering "how long do refunds take?" settles no refund."""

_ALIKE = 0.72
_ALIKE_MARGIN = 0.08
# Words that come with any payment or dispatch, and so do not tell one request from another.
_INCIDENTAL = analyse(
    "account card bank money amount payment sent send way system records shows team compte argent somme cuenta"
    " dinero importe บัญชี เงิน เข้า"
).things


class Earlier:
    def __init__(self, intents: Sequence[OpenIntent], encodings: Encodings) -> None:
        self._topics = {intent: subject_of(intent) for intent in intents}
        self._encodings = encodings

    def __bool__(self) -> bool:
        return bool(self._topics)

    def find(self, topic: Topic, text: str, *, refers_back: bool) -> OpenIntent | None:
        """`refers_back` is for words that presuppose an earlier request, as "the refund has arrived" does."""
        possible = {intent: own for intent, own in self._topics.items() if not own.contradicts(topic)}
        things = topic.things - _INCIDENTAL
        tests = [
            lambda own: own.references & topic.references and (refers_back or own.actions & topic.actions),
            lambda own: topic.things and same_request(str(own), str(topic)),
            lambda own: refers_back and _is_mostly_named(own, things, bool(own.actions & topic.actions)),
            lambda own: not things and own.actions & topic.actions,
            lambda own: not own.things and own.actions & topic.actions and refers_back,
        ]
        for test in tests:
            if found := [intent for intent, own in possible.items() if test(own)]:
                return found[0] if len(found) == 1 else self._most_named(found, topic)
        same_action = [
            intent for intent, own in possible.items() if own.actions == topic.actions or refers_back
        ]
        return self._alike(text, [i for i in same_action if not _overlap(self._topics[i].things, things)])

    def topic(self, intent: OpenIntent) -> Topic:
        return self._topics[intent]

    def _most_named(self, intents: list[OpenIntent], topic: Topic) -> OpenIntent | None:
        counts = [_overlap(self._topics[intent].things, topic.things) for intent in intents]
        return intents[counts.index(max(counts))] if counts.count(max(counts)) == 1 else None

    def _alike(self, text: str, intents: list[OpenIntent]) -> OpenIntent | None:
        """By the meaning of the things named, which holds across languages and synonyms."""
        named = {intent: " ".join(words) for intent in intents if (words := thing_words(intent.text))}
        if not named or not (words := thing_words(text)):
            return None
        ours = self._encodings.vectors([" ".join(words), *words[:6]])
        likeness = (self._encodings.vectors(named.values()) @ ours.T).max(axis=1).tolist()
        best, second, *_ = [*sorted(likeness, reverse=True), 0.0]
        return list(named)[likeness.index(best)] if best >= max(_ALIKE, second + _ALIKE_MARGIN) else None


def as_question(topic: Topic) -> Topic:
    return Topic(frozenset({QUESTION}), topic.things | topic.actions, topic.references)


def is_question(intent: OpenIntent) -> bool:
    return QUESTION in parse(intent.topic).actions


def subject_of(intent: OpenIntent) -> Topic:
    """What an intent is about, whether it asks for that or only asks about it."""
    stored = parse(intent.topic)
    if str(stored) and not is_question(intent):
        return stored
    said = analyse(intent.text)
    return said._replace(references=said.references | stored.references)


def _is_mostly_named(own: Topic, things: frozenset[str], same_action: bool) -> bool:
    shared = _overlap(own.things, things)
    return shared > 0 and (same_action or not own.actions or 2 * shared >= len(things))


def _overlap(a: frozenset[str], b: frozenset[str]) -> int:
    return max(len(shared_things(a, b)), len(shared_things(b, a)))
