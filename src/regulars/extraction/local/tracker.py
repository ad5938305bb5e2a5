"""Follows each matter through a conversation, clause by clause, to its own outcome."""

import re
from collections.abc import Sequence
from typing import Literal

from regulars.extraction.contract import OpenIntent, Outcome
from regulars.extraction.local import phrasing
from regulars.extraction.local.acts import Clause, Turn
from regulars.extraction.local.earlier import Earlier, is_question
from regulars.extraction.local.matters import Kind, Matter, merged, other_action, overlap
from regulars.extraction.topics import Topic, analyse

_IN_MIND = 8  # Only the latest matters are looked at, so that time stays linear.
_SURE = 0.5
_SURE_TO_SETTLE = 0.65
_SURE_OF_ANSWER = 0.2
_FAINT = 0.02
_SURE_OF_FIRST = 0.3  # Nearly everyone gets in touch for a reason.
_SURE_AFTERWARDS = 0.8  # Once it is settled, most of what follows is small talk.

_KINDS: tuple[Kind, ...] = "request", "question", "problem"
_ALL = re.compile(
    r"\b(?:both|all (?:of )?(?:that|those|three)|everything|les deux|ambos|ambas|las dos)\b|ทั้งสอง",
    re.IGNORECASE,
)
_CONTRAST = re.compile(r"(?:but|however|mais|pero)\b|แต่", re.IGNORECASE)
_PURCHASE = re.compile(
    r"^it['’]?s for |\b(?:bought|ordered|purchased|acheté|commandé|compré|pedí)\b|ซื้อ", re.IGNORECASE
)
_ASKS_IF_DONE = re.compile(r"\b(?:has|have you|did|whether|est-ce que|a-t-\w+|ya)\b|หรือยัง", re.IGNORECASE)
_YES = re.compile(r"(?:yes|yep|it (?:has|did)|we (?:have|did)|oui|sí)\b|ใช่", re.IGNORECASE)
_FUTURE = re.compile(r"\b(?:will|should|soon|not|sera|pas|no|\w+rá)\b|['’]ll|จะ|ยัง", re.IGNORECASE)
_ASKS_WHY = re.compile(r"\b(?:why|reason|pourquoi|motif|por qué|motivo)\b|ทำไม|เหตุผล", re.IGNORECASE)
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
    cut_off = bool(turns) and _asks_for_details(turns[-1][-1])
    for matter in tracker.matters:
        _conclude(matter, earlier, cut_off)
    return tracker.matters


def _conclude(matter: Matter, earlier: Earlier, cut_off: bool) -> None:
    if earlier and not matter.intent and matter.kind != "news":
        chases = matter.topic.follows_up or (matter.kind == "question" and matter.verdict is not None)
        if chases or matter.kind != "question" or matter.topic.things:
            matter.intent = earlier.find(matter.topic, matter.title, refers_back=chases)
    if matter.intent and matter.kind == "question" and not (matter.topic.follows_up or matter.verdict):
        matter.intent = matter.intent if is_question(matter.intent) else None
    if matter.outcome:
        return
    # News of something that was asked for is not the thing itself.
    is_awaited = not is_question(matter.intent) if matter.intent else _chases_an_action(matter)
    if is_awaited:
        matter.outcome = "promised" if matter.attended else "cut_off"
    else:
        is_answered = matter.wrapped_up or (matter.attended and matter.kind == "question" and not cut_off)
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
        self._likeliest: tuple[float, Matter] | None = None  # a request too faint to count by itself

    def hear(self, turn: Turn) -> None:
        self._turn += 1
        self._just_decided = None
        if turn[0].sentence.role == "agent":
            for clause in turn:
                self._from_agent(clause)
            self._take_yes_for_done(turn)
            self._last_agent_turn = turn
            return
        if turn[0].does("yes") and not turn[0].does("no"):
            self._confirm_recalled(turn[0])
        for before, clause in zip([None, *turn], turn, strict=False):
            self._from_customer(clause, before)
        if turn[-1].does("thanks", "no") and not any(c.does(*_KINDS, "persists") for c in turn):
            self._wrap_up()

    def _from_customer(self, clause: Clause, before: Clause | None) -> None:
        kind = max(_KINDS, key=lambda kind: clause[kind] + (kind == "request" and clause[kind] > 0.7))
        if clause["withdraw"] >= max(_SURE_TO_SETTLE, clause[kind]):
            self._settle(clause, "withdrawn")
        elif clause["resolved"] >= _SURE_TO_SETTLE and clause[kind] < _SURE:
            self._settle(clause, "done")
        elif clause.does("persists") and self._recent and not clause.does("request"):
            self._recent[-1].reopen()
        elif clause["preference"] >= max(_SURE, clause[kind]):
            return
        elif clause[kind] >= self._threshold():
            self._raise(new := Matter.of(kind, clause, self._turn))
            if new in self._recent and new.is_vague and before and _tells_of_a_purchase(before):
                self._explain(new, before)
        elif self._recent and self._recent[-1].is_vague and self._recent[-1].is_pending:
            self._specify(self._recent[-1], clause)
        elif not self._recent and clause[kind] > (self._likeliest[0] if self._likeliest else _FAINT):
            self._likeliest = clause[kind], Matter.of(kind, clause, self._turn)

    def _threshold(self) -> float:
        if not self._recent or (self._just_decided and self._just_decided.outcome == "withdrawn"):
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
        if in_hand and "book" in in_hand.mentioned.actions and new.topic.actions <= {"change"}:
            new.mentioned = merged(new.mentioned, Topic(in_hand.mentioned.actions, in_hand.mentioned.things))
        self.matters.append(new)
        self._focus(new)

    def _specify(self, matter: Matter, clause: Clause) -> None:
        """Let "the blender", or an order number, say which refund is meant."""
        topic = analyse(clause.text)
        asked = any(said.does("ask") and _ASKS_WHICH.search(said.text) for said in self._last_agent_turn)
        if topic.things and (asked or (self._turn == matter.turn and _tells_of_a_purchase(clause))):
            self._explain(matter, clause)
        elif topic.references and self._earlier:
            numbers = matter.topic._replace(references=topic.references)
            intent = self._earlier.find(numbers, "", refers_back=True)
            if intent and self._earlier.topic(intent).references & topic.references:
                matter.intent = intent

    def _explain(self, matter: Matter, clause: Clause) -> None:
        text = phrasing.gist(clause.text)
        matter.explain(text, analyse(text))

    def _confirm_recalled(self, yes: Clause) -> None:
        """A yes to "are you calling about your refund?" raises it again."""
        for clause in self._last_agent_turn:
            if clause.does("recall") and (intent := self._find(clause)) and not self._holding(intent):
                self._wake(intent, yes).kind = "question"

    def _settle(self, clause: Clause, outcome: Outcome) -> None:
        """The customer withdraws something, or says that it is solved."""
        topic = analyse(clause.text)
        in_hand = self._recent[-1] if self._recent else None
        matter = self._named(clause, topic)
        if not matter and in_hand and not in_hand.is_settled and not other_action(topic, in_hand.topic):
            # "That works" after a promise means only that the promise will do.
            matter = in_hand if outcome == "withdrawn" or in_hand.outcome is None else None
        if not matter:
            self._report(clause, topic, outcome)
        elif outcome == "withdrawn":
            # "I changed my mind" may be the reason for a return, and not the end of it.
            if not any(said.does("ask") and _ASKS_WHY.search(said.text) for said in self._last_agent_turn):
                self._decide(matter, outcome, clause)
        elif matter.kind != "request" or matter.attended or matter.outcome or clause["resolved"] > 0.95:
            self._decide(matter, outcome, clause)

    def _from_agent(self, clause: Clause) -> None:
        if clause.does("recall") and not clause.does("done"):
            return
        in_hand = self._recent[-1] if self._recent else None
        if in_hand and in_hand.kind == "request" and not in_hand.is_settled and not in_hand.mentioned.actions:
            # The agent's own word for it may be the first sign that this is a booking.
            in_hand.mentioned = merged(in_hand.mentioned, Topic(analyse(clause.text).actions & {"book"}))
        if outcome := _outcome_of(clause):
            self._judge(clause, outcome)
        elif _asks_for_details(clause):
            if in_hand and in_hand.outcome is None:
                in_hand.wrapped_up = False
        elif pending := [matter for matter in self._recent if matter.is_pending]:
            self._attend(pending, clause)
        if clause.does("closing"):
            self._wrap_up()

    def _take_yes_for_done(self, turn: Turn) -> None:
        """A plain yes to "has it been refunded?" reports the refund."""
        matter = self._recent[-1] if self._recent else None
        if matter and matter.outcome is None and matter.turn == self._turn - 1 and matter.topic.follows_up:
            is_plain = not any(_FUTURE.search(clause.text) or _asks_for_details(clause) for clause in turn)
            if (
                _ASKS_IF_DONE.search(matter.clause.text)
                and _YES.match(turn[0].text)
                and is_plain
                and matter.attended
            ):
                self._decide(matter, "done", turn[0])

    def _attend(self, pending: list[Matter], clause: Clause) -> None:
        """The agent explains something, or sets about it."""
        weight = clause["inform"] + clause["doing"] + clause["done"]
        topic = analyse(clause.text) if len(pending) > 1 or self._just_decided else Topic()
        matter = max(reversed(pending), key=lambda matter: overlap(topic, matter.mentioned))
        is_still_on_the_last = self._just_decided and not overlap(topic, matter.mentioned)
        if weight >= _SURE and not (is_still_on_the_last and matter.kind == "request"):
            matter.attended = True
        for question in pending:
            question.attended |= question.kind == "question" and weight >= _SURE_OF_ANSWER

    def _judge(self, clause: Clause, outcome: Outcome) -> None:
        """The agent reports an outcome: find whose it is."""
        topic = analyse(clause.text)
        if not self._recent and self._likeliest and outcome != "done" and not self._find(clause):
            self._raise(self._likeliest[1])
        if _ALL.search(clause.text) and (pending := [m for m in self._recent if m.outcome is None]):
            for matter in pending:
                self._decide(matter, outcome, clause)
        elif matter := self._named(clause, topic) or self._implied(topic, outcome):
            is_an_answer = matter.kind == "question" and not matter.topic.follows_up and outcome != "done"
            # To "is it in stock?", "I'm afraid not" is an answer like any other.
            if is_an_answer and (outcome == "failed" or matter.attended):
                matter.attended = True
            else:
                self._decide(matter, outcome, clause)
        elif outcome == "done":
            self._report(clause, topic, outcome)

    def _named(self, clause: Clause, topic: Topic) -> Matter | None:
        """The matter that a clause names, which may be an earlier conversation's."""

        def fit(matter: Matter) -> tuple[int, bool]:
            return overlap(topic, matter.mentioned), not matter.is_settled

        best = max(reversed(self._recent), key=fit, default=None)
        best = best if best and fit(best)[0] else None
        if best and best.is_settled and best.decided_in < self._turn and not self._recent[-1].is_settled:
            best = None  # words in common with a finished matter count for less than being the one in hand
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
        if matter.is_settled and outcome == "promised" and not _CONTRAST.match(clause.text):
            # "It has been refunded. You will see it in three days."
            if not same_breath or same_breath["done"] > _SURE_AFTERWARDS:
                return
        if same_breath and matter.outcome == outcome:
            return
        if same_breath and outcome == "done" and clause["done"] < _SURE_AFTERWARDS:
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


def _outcome_of(clause: Clause) -> Outcome | None:
    outcomes: tuple[Literal["promised", "failed", "done"], ...] = "promised", "failed", "done"
    outcome = max(outcomes, key=clause.__getitem__)
    rival = max(clause["inform"], clause["doing"]) - 0.1
    is_a_question = clause.text.endswith("?") and outcome != "promised" and clause.does("ask")
    return outcome if clause[outcome] >= max(_SURE, rival) and not is_a_question else None


def _tells_of_a_purchase(clause: Clause) -> bool:
    return clause["problem"] >= _SURE_OF_ANSWER or bool(_PURCHASE.search(clause.text))


def _asks_for_details(clause: Clause) -> bool:
    is_something_else = clause.does("closing", "inform", "doing") or clause.sentence.role != "agent"
    return clause.does("ask", "ask_name") and not is_something_else
