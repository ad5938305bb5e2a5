"""One thing that a customer raised, and how the next thing that they say relates to it."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from regulars.extraction.contract import EarlierRequest
from regulars.extraction.local import cues, phrasing
from regulars.extraction.local.acts import Clause
from regulars.extraction.local.cues import FAINT, SURE, Kind, Outcome
from regulars.extraction.topics import Topic, analyse, follows_up, same_request, shared_things
from regulars.extraction.vocabulary import GENERAL_ACTIONS, THINGS

# Actions that are steps of one another, so that naming one does not rule out another.
_RELATED = GENERAL_ACTIONS | {"change"}, frozenset({"return", "refund"}), frozenset({"return", "replace"})
_ITEM = r"(?:the|my|le|la|mon|ma|el|mi) \w+(?: \w+)?"
_TWO_ITEMS = re.compile(rf"(?P<wish>.+ )(?P<first>{_ITEM}) (?:and|et|y) (?P<second>{_ITEM})")


@dataclass(eq=False)
class Matter:
    kind: Kind | Literal["news"]
    """`news` is what nobody asked about here: an outcome that either side volunteers."""
    clause: Clause
    text: str
    topic: Topic
    turn: int
    mentioned: Topic = field(default_factory=Topic)
    """All that has been said of it."""
    detail: str = ""
    """What the customer said it is about, when `text` does not say."""
    extras: list["Matter"] = field(default_factory=list)
    """What was asked for on top of it, and shares its outcome unless the agent says otherwise."""
    intent: EarlierRequest | None = None
    outcome: Outcome | None = None
    verdict: Clause | None = None
    """The words that gave the outcome."""
    decided_in: int = -1
    attended: bool = False
    """The agent has explained something or set about it."""
    wrapped_up: bool = False
    """After that, one side has taken leave."""
    passed_over: bool = False
    """One side moved to close the conversation after it was raised."""
    resumed: bool = False
    """The agent has since gone on working, so what it explained or reported was only a step."""

    revised_after: Clause | None = None
    """The wording that it had when the customer last asked for another day or place."""

    @classmethod
    def of(cls, kind: Kind, clause: Clause, turn: int) -> "Matter":
        text, sentence = phrasing.gist(clause.text), clause.sentence.text
        start = 0 if kind == "problem" and cues.PRONOUN.search(text) else clause.start
        if start < clause.start:  # "I ordered a lamp, but it is cracked"
            text = phrasing.statement(sentence[: clause.end])
        topic = analyse(text)._replace(follows_up=follows_up(clause.text))
        if kind == "problem" and cues.BUT.match(sentence[clause.end :].lstrip()):
            text = phrasing.statement(sentence[start:])  # "I keep trying, but nothing happens"
        return cls(kind, clause, text, topic, turn, topic)

    def apart(self) -> list["Matter"]:
        """One matter for each item of "refund for the lamp and the blender"."""
        pair = _TWO_ITEMS.fullmatch(self.text) if self.kind == "request" and self.topic.actions else None
        texts = [pair["wish"] + pair[item] for item in ("first", "second")] if pair else []
        topics = [analyse(text) for text in texts]
        if (
            not pair
            or topics[0].actions != topics[1].actions
            or not _differ(topics[0].things, topics[1].things)
        ):
            return [self]
        return [
            replace(self, text=x, topic=t, mentioned=t, extras=[]) for x, t in zip(texts, topics, strict=True)
        ]

    @property
    def title(self) -> str:
        text = phrasing.without_particulars(self.text) if self.is_revised else self.text
        return f"{text} ({self.detail.rstrip(' ?')})" if self.detail else text

    @property
    def is_revised(self) -> bool:
        """Whether the day or place in `text` may no longer be the one that is wanted."""
        if self.revised_after is not self.clause or self.kind != "request":
            return False
        return (
            self.topic.actions <= {"book", "change"} and phrasing.without_particulars(self.text) != self.text
        )

    @property
    def is_settled(self) -> bool:
        return self.outcome in ("done", "withdrawn")

    @property
    def is_pending(self) -> bool:
        return self.outcome is None and not self.wrapped_up

    @property
    def is_over(self) -> bool:
        return self.is_settled or (self.outcome is None and self.wrapped_up)

    @property
    def is_vague(self) -> bool:
        return not (self.topic.things or self.topic.references or self.detail)

    @property
    def is_booking(self) -> bool:
        return self.kind == "request" and "book" in self.mentioned.actions

    @property
    def is_small_talk(self) -> bool:
        """Whether it only sounded like a matter: nobody took it up, and it was no plain request."""
        is_ignored = not (self.outcome or self.attended or self.intent)
        names_a_task = self.kind == "request" and (self.topic.actions or self.topic.things & THINGS)
        is_plain = names_a_task or self._is_set_apart
        return is_ignored and (not self._is_sure or (self.passed_over and not is_plain))

    @property
    def is_an_alternative(self) -> bool:
        return self.kind == "request" and bool(cues.INSTEAD.search(self.clause.sentence.text))

    def continues(self, old: "Matter") -> bool:
        """Whether this only restates, explains, amends or retries `old`."""
        if same_request(str(self.topic), str(old.topic)):
            return True
        if self.clause is old.clause or _differ(self.topic.references, old.topic.references):
            return False
        is_another = bool(cues.ANOTHER.search(self.clause.text))
        is_about_it = overlap(self.topic, old.mentioned) > 0 or self.is_vague
        if old.is_over:
            return self.kind != "request" and old.kind != "question" and is_about_it and not is_another
        is_listed = (
            self.turn == old.turn and self._is_sure and old._is_sure and cues.AND.match(self.clause.text)
        )
        if old.is_booking:
            return self._amends_booking(old, (is_another and self.is_booking) or bool(is_listed))
        if is_another:
            return False
        if self.kind != "request":
            return is_about_it or not is_listed
        if old.kind != "request" or not old._is_sure:
            may_be_a_remedy = not self._is_sure or (old.kind, old.outcome) == ("problem", "failed")
            return old.outcome is None or is_about_it or (may_be_a_remedy and not self.topic.actions)
        return self._restates_request(old, bool(is_listed))

    def absorb(self, new: "Matter") -> None:
        """Take in a restatement, keeping the words that say best what is wanted."""
        self.mentioned = merged(self.mentioned, new.topic)
        if new.kind == self.kind == "request" and new._is_set_apart:
            self.extras = [*self.extras[-3:], new]
        if self.outcome is None and new._worth > self._worth:
            title, topic, was_specific = self.title, self.topic, self._worth[1] and not self.is_vague
            self.kind, self.clause, self.text, self.detail = new.kind, new.clause, new.text, ""
            still_chases = topic.follows_up and not other_action(new.topic, topic)
            self.topic = merged(new.topic, Topic(follows_up=still_chases))
            if self.is_vague and was_specific:
                self.explain(title, topic)
        elif self.is_vague and not new.is_vague and new.kind == "problem":
            self.explain(new.text, new.topic)
        if new.kind == self.kind == "request" and new._is_sure:
            self.reopen()

    def explain(self, text: str, topic: Topic) -> None:
        self.detail = text
        self.topic = merged(self.topic, Topic(things=topic.things, references=topic.references))
        self.mentioned = merged(self.mentioned, topic)

    def reopen(self) -> None:
        self.attended = self.wrapped_up = False
        if self.is_settled:
            self.outcome = self.verdict = None

    def belongs_to(self, booking: "Matter") -> bool:
        """Whether it was an earlier try at `booking`, or a change to it."""
        is_a_try = self.kind == "request" and bool(self.topic.actions) and not self.is_settled
        return is_a_try and self._amends_booking(booking, self._is_set_apart) and not booking._is_set_apart

    def _restates_request(self, old: "Matter", is_listed: bool) -> bool:
        if other_action(self.topic, old.topic):
            return False
        if not _differ(self.topic.things, old.topic.things) or cues.ACTS_ON_IT.match(self.text):
            return (
                not (is_listed and self.topic.actions and old.topic.actions)
                or overlap(self.topic, old.topic) > 0
            )
        if is_listed or self.topic.actions & old.topic.actions - GENERAL_ACTIONS:
            return False
        if old.outcome is None:
            return self.turn > old.turn or not self.topic.actions or self.is_booking
        return old.outcome == "failed" and (self.is_an_alternative or not self._is_sure)

    def _amends_booking(self, old: "Matter", is_set_apart: bool) -> bool:
        """Until a booking is made, other dates, places and extras are all part of it."""
        if self.topic.actions - {"book", "change"} or self.topic.things & THINGS - old.mentioned.things:
            return False
        return not (is_set_apart and self.topic.actions and _differ(self.topic.things, old.topic.things))

    @property
    def _is_set_apart(self) -> bool:
        return bool(cues.ANOTHER.search(self.clause.text) or cues.AND.match(self.clause.text))

    @property
    def _is_sure(self) -> bool:
        return self.kind == "news" or self.clause[self.kind] >= SURE

    @property
    def _worth(self) -> tuple[bool, ...]:
        """How well its words would do as an intent's text."""
        names_an_action = (
            self.kind == "request" and self.clause["request"] >= FAINT and bool(self.topic.actions)
        )
        is_specific = not cues.GENERIC.search(self.text)
        return names_an_action, is_specific, self._is_sure, not self.is_vague


def merged(a: Topic, b: Topic) -> Topic:
    return Topic(
        a.actions | b.actions, a.things | b.things, a.references | b.references, a.follows_up or b.follows_up
    )


def overlap(a: Topic, b: Topic) -> int:
    """How much two topics have in common. A thing says more than an action, and a number more still."""
    things = max(len(shared_things(a.things, b.things)), len(shared_things(b.things, a.things)))
    return 2 * len(a.actions & b.actions) + 3 * things + 6 * len(a.references & b.references)


def other_action(a: Topic, b: Topic) -> bool:
    return _differ(a.actions, b.actions) and not any(a.actions | b.actions <= family for family in _RELATED)


def _differ(ours: frozenset[str], theirs: frozenset[str]) -> bool:
    return bool(ours and theirs) and not shared_things(ours, theirs) and not shared_things(theirs, ours)
