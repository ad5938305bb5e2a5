"""Follows each matter through a conversation, clause by clause, to its own outcome."""

import re
from collections.abc import Sequence

from regulars.extraction.contract import OpenIntent, Outcome
from regulars.extraction.local import phrasing
from regulars.extraction.local.acts import Clause, Turn
from regulars.extraction.local.earlier import Earlier, is_question
from regulars.extraction.local.matters import Kind, Matter, merged, other_action, overlap
from regulars.extraction.topics import Topic, analyse

_IN_MIND = 8  # Only the latest matters are looked at, so that time stays linear.
_SURE = 0.5
_SURE_OF_FIRST = 0.2  # Nearly everyone gets in touch for a reason.
_SURE_AFTERWARDS = 0.8  # Once it is settled, most of what follows is small talk.

_ALL = re.compile(
    r"\b(?:both|all (?:of )?(?:that|those|three)|everything|les deux|ambos|ambas|las dos)\b|ทั้งสอง", re.IGNORECASE
)
_ASKS_WHICH = re.compile(
    r"\b(?:which|what (?:item|product|is it|was it|did you)|quel(?:le)? (?:article|produit)|lequel|cuál de"
    r"|qué (?:artículo|producto))\b|ชิ้นไหน|อันไหน|สินค้าอะไร",
    re.IGNORECASE,
)


def follow(turns: Sequence[Turn], earlier: Earlier) -> list[Matter]:
    """The conversation's matters in the order raised, each with its outcome and the intent that it repeats."""
    tracker = _Tracker(earlier)
    for turn in turns:
        tracker.hear(turn)
    for matter in tracker.matters:
        _conclude(matter, earlier)
    return tracker.matters


def _conclude(matter: Matter, earlier: Earlier) -> None:
    if earlier and not matter.intent and matter.kind != "news":
        chases = matter.topic.follows_up
        if chases or matter.kind != "question" or matter.topic.things:
            matter.intent = earlier.find(matter.topic, f"{matter.text} {matter.detail}", refers_back=chases)
    if matter.intent and matter.kind == "question" and not (matter.topic.follows_up or matter.verdict):
        matter.intent = matter.intent if is_question(matter.intent) else None
    if matter.outcome:
        return
    # News of something that was asked for is not the thing itself.
    is_awaited = not is_question(matter.intent) if matter.intent else _chases_an_action(matter)
    if is_awaited:
        matter.outcome = "promised" if matter.attended else "cut_off"
    else:
        is_answered = matter.wrapped_up or (matter.attended and matter.kind == "question")
        matter.outcome = "done" if is_answered else "cut_off"


def _chases_an_action(matter: Matter) -> bool:
    return matter.topic.follows_up and bool(matter.topic.actions & {"refund", "replace", "repair"})


class _Tracker:
    def __init__(self, earlier: Earlier) -> None:
        self.matters: list[Matter] = []
        self._earlier = earlier
        self._turn = 0
        self._recent: list[Matter] = []  # the one in hand is last
        self._last_agent_turn: Turn = ()
        self._just_decided: Matter | None = None

    def hear(self, turn: Turn) -> None:
        self._turn += 1
        self._just_decided = None
        if turn[0].sentence.role == "agent":
            for clause in turn:
                self._from_agent(clause)
            self._last_agent_turn = turn
            return
        if turn[0].does("yes") and not turn[0].does("no"):
            self._confirm_recalled(turn[0])
        for clause in turn:
            self._from_customer(clause)
        if turn[-1].does("thanks") and not any(
            c.does("request", "question", "problem", "persists") for c in turn
        ):
            self._wrap_up()

    def _from_customer(self, clause: Clause) -> None:
        kinds: tuple[Kind, ...] = "request", "question", "problem"
        kind = max(kinds, key=lambda kind: clause[kind] + (kind == "request" and clause[kind] > 0.7))
        if clause["withdraw"] >= max(_SURE, clause[kind]):
            self._settle(clause, "withdrawn")
        elif clause["resolved"] >= max(_SURE, clause[kind]):
            self._settle(clause, "done")
        elif clause.does("persists") and self._recent and not clause.does("request"):
            self._recent[-1].reopen()
        elif clause[kind] >= self._threshold() and clause["preference"] < max(_SURE, clause[kind]):
            self._raise(Matter.of(kind, clause, self._turn))
        elif self._recent and self._recent[-1].is_vague and self._recent[-1].is_pending:
            self._specify(self._recent[-1], clause)

    def _threshold(self) -> float:
        if not self._recent:
            return _SURE_OF_FIRST
        return _SURE_AFTERWARDS if self._recent[-1].is_settled or self._recent[-1].wrapped_up else _SURE

    def _raise(self, new: Matter) -> None:
        if not str(new.topic):
            return
        in_hand = self._recent[-1] if self._recent else None
        named = max(reversed(self._recent), key=lambda old: overlap(new.topic, old.mentioned), default=None)
        for old in named, in_hand:
            if old and old.kind != "news" and new.continues(old):
                old.absorb(new)
                self._focus(old)
                return
        if in_hand and new.is_an_alternative and new.kind == "request" and not in_hand.is_settled:
            self._decide(in_hand, "withdrawn", new.clause)
        self.matters.append(new)
        self._focus(new)

    def _specify(self, matter: Matter, clause: Clause) -> None:
        """Let "the blender" say which refund is meant."""
        text = phrasing.trimmed(clause.text)
        topic = analyse(text)._replace(actions=frozenset())
        asked = any(said.does("ask") and _ASKS_WHICH.search(said.text) for said in self._last_agent_turn)
        if topic.things and (
            asked or (self._turn == matter.turn and re.match(r"(?i)it['’]?s (?:for|the) ", text))
        ):
            matter.explain(text, topic)

    def _confirm_recalled(self, yes: Clause) -> None:
        """A yes to "are you calling about your refund?" raises it again."""
        for clause in self._last_agent_turn:
            if clause.does("recall") and (intent := self._find(clause)) and not self._holding(intent):
                self._wake(intent, yes).kind = "question"

    def _settle(self, clause: Clause, outcome: Outcome) -> None:
        """The customer withdraws something, or says that it is solved."""
        topic = analyse(clause.text)
        if matter := self._named(clause, topic):
            self._decide(matter, outcome, clause)
        elif (
            self._recent
            and not self._recent[-1].is_settled
            and not other_action(topic, self._recent[-1].topic)
        ):
            # "That works" after a promise means only that the promise will do.
            if outcome == "withdrawn" or self._recent[-1].outcome is None:
                self._decide(self._recent[-1], outcome, clause)
        else:
            self._report(clause, topic, outcome)

    def _from_agent(self, clause: Clause) -> None:
        if clause.does("recall"):
            return
        outcomes: tuple[Outcome, ...] = "promised", "failed", "done"
        if outcome := max((o for o in outcomes if clause.does(o)), key=clause.__getitem__, default=None):
            self._judge(clause, outcome)
        elif clause.does("inform", "doing"):
            pending = [matter for matter in self._recent if matter.is_pending]
            topic = analyse(clause.text) if len(pending) > 1 else Topic()
            if pending and not (
                self._just_decided and not overlap(topic, pending[-1].mentioned) and pending[1:]
            ):
                max(reversed(pending), key=lambda matter: overlap(topic, matter.mentioned)).attended = True
        if clause.does("closing"):
            self._wrap_up()

    def _judge(self, clause: Clause, outcome: Outcome) -> None:
        """The agent reports an outcome: find whose it is."""
        topic = analyse(clause.text)
        if _ALL.search(clause.text) and (pending := [m for m in self._recent if m.outcome is None]):
            for matter in pending:
                self._decide(matter, outcome, clause)
        elif matter := self._named(clause, topic) or self._implied(topic, outcome):
            self._decide(matter, outcome, clause)
        elif outcome == "done":
            self._report(clause, topic, outcome)

    def _named(self, clause: Clause, topic: Topic) -> Matter | None:
        """The matter that a clause names, which may be an earlier conversation's."""

        def fit(matter: Matter) -> tuple[int, bool]:
            return overlap(topic, matter.mentioned), not matter.is_settled

        best = max(reversed(self._recent), key=fit, default=None)
        best = best if best and fit(best)[0] else None
        if intent := self._find(clause):
            own = self._earlier.topic(intent)
            if holder := self._holding(intent):
                return holder
            if best and not best.intent and not best.topic.contradicts(own) and self._may_be(best, intent):
                best.intent = intent
            elif not best or overlap(topic, own) > fit(best)[0]:
                is_ours = not topic.things and any(matter.outcome is None for matter in self._recent) and best
                return best if is_ours else self._wake(intent, clause)
        return best

    def _may_be(self, matter: Matter, intent: OpenIntent) -> bool:
        if matter.is_vague:
            return matter.topic.follows_up
        return self._earlier.find(matter.topic, matter.text, refers_back=matter.topic.follows_up) == intent

    def _implied(self, topic: Topic, outcome: Outcome) -> Matter | None:
        """The matter of an outcome that names none, as "that's done" or "I've passed it on"."""
        last = self._just_decided
        if last and (last.outcome == outcome or not any(matter.is_pending for matter in self._recent)):
            return last
        waiting = [matter for matter in self._recent if matter.outcome is None]
        for matter in reversed(waiting or self._recent[-1:]):
            if outcome != "done":
                return matter if not matter.is_settled else None
            is_something_else = topic.things and other_action(topic, matter.topic)
            if not is_something_else and not (
                matter.outcome == "promised" and (topic.things or topic.actions)
            ):
                return matter
        return None

    def _decide(self, matter: Matter, outcome: Outcome, clause: Clause) -> None:
        same_breath = matter.decided_in == self._turn and matter.verdict
        if matter.is_settled and outcome == "promised" and not _contrasts(clause):
            return  # "It has been refunded. You will see it in three days."
        if same_breath and matter.outcome == outcome:
            return
        if same_breath and matter.outcome == "promised" and outcome == "done" and not clause["done"] > 0.9:
            return
        matter.outcome, matter.verdict, matter.decided_in = outcome, clause, self._turn
        self._just_decided = matter
        self._focus(matter)

    def _report(self, clause: Clause, topic: Topic, outcome: Outcome) -> None:
        """Keep a settlement that matches nothing here, for an older intent that may arrive late."""
        if topic.actions and (topic.things or topic.references):
            self.matters.append(
                Matter("news", clause, phrasing.trimmed(clause.text), topic, self._turn, outcome=outcome)
            )

    def _wrap_up(self) -> None:
        for matter in self._recent:
            matter.wrapped_up |= matter.attended

    def _find(self, clause: Clause) -> OpenIntent | None:
        return (
            self._earlier.find(analyse(clause.text), clause.text, refers_back=True) if self._earlier else None
        )

    def _holding(self, intent: OpenIntent) -> Matter | None:
        return next((matter for matter in self._recent if matter.intent == intent), None)

    def _wake(self, intent: OpenIntent, clause: Clause) -> Matter:
        topic = merged(self._earlier.topic(intent), Topic(follows_up=True))
        matter = Matter("news", clause, intent.text, topic, self._turn, intent=intent, mentioned=topic)
        self.matters.append(matter)
        self._focus(matter)
        return matter

    def _focus(self, matter: Matter) -> None:
        self._recent = [*(other for other in self._recent[1 - _IN_MIND :] if other is not matter), matter]


def _contrasts(clause: Clause) -> bool:
    return bool(re.match(r"(?i)(?:but|however|mais|pero)\b|แต่", clause.text))
