"""One thing that a customer raised, and how it relates to the next thing that they say."""

import re
from dataclasses import dataclass, field
from typing import Literal

from regulars.extraction.contract import OpenIntent, Outcome
from regulars.extraction.local import phrasing
from regulars.extraction.local.acts import Clause
from regulars.extraction.topics import Topic, analyse, same_request, shared_things
from regulars.extraction.vocabulary import GENERAL_ACTIONS, THINGS

Kind = Literal["request", "question", "problem", "news"]
"""`news` is something that nobody asked about here: an outcome that either side volunteers."""

_ANOTHER = re.compile(
    r"\b(?:also|another (?:thing|question|issue|problem)|as well|second(?:ly)?(?=,| thing)|one more|other thing"
    r"|while (?:i|you|we)|separately|too\W*$|aussi|autre chose|également|también|otra cosa|además)|อีกเรื่อง|แล้วก็",
    re.IGNORECASE,
)
_SURE = 0.8
_GENERIC = re.compile(
    r"\b(?:questions?|more (?:about|info\w*)|information|an? (?:issue|problem)|assistance|do something)\b",
    re.IGNORECASE,
)
_AND = re.compile(r"(?:and|plus|et|y)\b|และ", re.IGNORECASE)
_INSTEAD = re.compile(
    r"\b(?:instead|rather|in that case|plutôt|à la place|mejor|en su lugar)\b|แทน|งั้น", re.IGNORECASE
)
# Actions that are steps of one another, so that naming one does not rule out another.
_RELATED = (GENERAL_ACTIONS | {"change"}, frozenset({"return", "refund"}), frozenset({"return", "replace"}))


@dataclass(eq=False)
class Matter:
    kind: Kind
    clause: Clause
    text: str
    topic: Topic
    turn: int
    detail: str = ""
    """What the customer said it is about, when `text` does not say."""
    intent: OpenIntent | None = None
    outcome: Outcome | None = None
    verdict: Clause | None = None
    """The words that gave the outcome."""
    decided_in: int = -1
    attended: bool = False
    """The agent has explained something or set about it, with no outcome yet."""
    wrapped_up: bool = False
    mentioned: Topic = field(default_factory=Topic)
    """All that the customer has said of it."""

    @classmethod
    def of(cls, kind: Kind, clause: Clause, turn: int) -> "Matter":
        text = phrasing.gist(clause.text)
        topic = analyse(text)._replace(follows_up=analyse(clause.text).follows_up)
        return cls(kind, clause, text, topic, turn, mentioned=topic)

    @property
    def title(self) -> str:
        return f"{self.text} ({self.detail})" if self.detail else self.text

    @property
    def is_settled(self) -> bool:
        return self.outcome in ("done", "withdrawn")

    @property
    def is_pending(self) -> bool:
        return self.outcome is None and not self.wrapped_up

    @property
    def is_vague(self) -> bool:
        return not (self.topic.things or self.topic.references or self.detail)

    @property
    def _is_another(self) -> bool:
        return bool(_ANOTHER.search(self.clause.text))

    @property
    def is_an_alternative(self) -> bool:
        return bool(_INSTEAD.search(self.clause.sentence.text))

    def continues(self, old: "Matter") -> bool:
        """Whether this only restates, explains or retries `old`, the matter in hand."""
        if same_request(str(self.topic), str(old.topic)):
            return True
        if _differ(self.topic, old.topic, "references"):
            return False
        if old.is_settled or old.wrapped_up:
            is_about_it = overlap(self.topic, old.mentioned) > 0 or self.is_vague
            return self.kind != "request" and old.kind != "question" and is_about_it and not self._is_another
        if "book" in old.mentioned.actions and old.kind == "request":
            return self._amends_booking(old)
        if self._is_another:
            return False
        is_listed = self.turn == old.turn and bool(_AND.match(self.clause.text)) and self._is_as_sure_as(old)
        if self.kind != "request":
            return not (is_listed and self.topic.things and not overlap(self.topic, old.mentioned))
        if old.kind != "request" or old.clause["request"] < _SURE:
            return old.outcome is None or overlap(self.topic, old.mentioned) > 0 or self.is_vague
        if other_action(self.topic, old.topic):
            return False
        if not _differ(self.topic, old.topic, "things"):
            return not is_listed or bool(overlap(self.topic, old.topic)) or not self.topic.actions
        if is_listed or self.topic.actions & old.topic.actions - GENERAL_ACTIONS:
            return False
        if old.outcome is None:
            return self.turn > old.turn or not self.topic.actions
        return old.outcome == "failed" and (self.is_an_alternative or not self.clause["request"] > _SURE)

    def _amends_booking(self, old: "Matter") -> bool:
        """Until a booking is made, other dates, places and extras are all part of it."""
        if self.topic.actions - {"book", "change"} or self.topic.things & THINGS - old.mentioned.things:
            return False
        is_a_second = self._is_another or (self.turn == old.turn and bool(_AND.match(self.clause.text)))
        return not (is_a_second and "book" in self.topic.actions and _differ(self.topic, old.topic, "things"))

    def _is_as_sure_as(self, old: "Matter") -> bool:
        return all(matter.clause[matter.kind] >= _SURE for matter in (self, old) if matter.kind != "news")

    def absorb(self, new: "Matter") -> None:
        """Take in a restatement, keeping the words that say best what is wanted."""
        self.mentioned = merged(self.mentioned, new.topic)
        if self.outcome is None and new._worth > self._worth:
            about = self.title if new.is_vague and not self.is_vague else ""
            self.kind, self.clause, self.text, self.detail = new.kind, new.clause, new.text, ""
            is_like = not other_action(new.topic, self.topic) and self.topic.follows_up
            topic, self.topic = self.topic, merged(new.topic, Topic(follows_up=is_like))
            if about:
                self.explain(about, topic)
        elif self.is_vague and not new.is_vague and new.kind != "question":
            self.explain(new.text, new.topic)
        if new.kind == "request" and new.clause["request"] >= _SURE:
            self.reopen()

    @property
    def _worth(self) -> tuple[bool, bool, bool]:
        """How well its words would do as an intent's text."""
        is_sure = self.kind != "news" and self.clause[self.kind] >= _SURE
        is_generic = bool(_GENERIC.search(self.text)) or not (self.topic.actions or self.topic.things)
        return (
            not is_generic and is_sure,
            self.kind == "request" and bool(self.topic.actions),
            not self.is_vague,
        )

    def explain(self, text: str, topic: Topic) -> None:
        self.detail = text
        self.topic = merged(self.topic, topic._replace(actions=frozenset(), follows_up=False))
        self.mentioned = merged(self.mentioned, topic)

    def reopen(self) -> None:
        self.attended = self.wrapped_up = False
        if self.is_settled:
            self.outcome = self.verdict = None


def merged(a: Topic, b: Topic) -> Topic:
    return Topic(
        a.actions | b.actions, a.things | b.things, a.references | b.references, a.follows_up or b.follows_up
    )


def overlap(a: Topic, b: Topic) -> int:
    """How much two topics have in common. A thing says more than an action, and a number more still."""
    things = max(len(shared_things(a.things, b.things)), len(shared_things(b.things, a.things)))
    return 2 * len(a.actions & b.actions) + 3 * things + 6 * len(a.references & b.references)


def other_action(a: Topic, b: Topic) -> bool:
    both = a.actions | b.actions
    return _differ(a, b, "actions") and not any(both <= family for family in _RELATED)


def _differ(a: Topic, b: Topic, part: Literal["actions", "things", "references"]) -> bool:
    ours, theirs = getattr(a, part), getattr(b, part)
    return bool(ours and theirs and not shared_things(ours, theirs) and not shared_things(theirs, ours))
