"""Follows each matter through a conversation, clause by clause, to its own outcome."""

from collections.abc import Sequence

from regulars.extraction.contract import Outcome
from regulars.extraction.local import cues, phrasing
from regulars.extraction.local.acts import Clause, Turn
from regulars.extraction.local.agenda import Agenda
from regulars.extraction.local.cues import FAINT, LIKELY, SURE
from regulars.extraction.local.earlier import Earlier, is_question
from regulars.extraction.local.matters import Matter, merged, other_action, overlap
from regulars.extraction.topics import Topic, analyse

_AWAITED = frozenset({"refund", "replace", "repair", "claim"})


def follow(turns: Sequence[Turn], earlier: Earlier) -> list[Matter]:
    """The conversation's matters in the order raised, each with its outcome and any intent that it repeats."""
    tracker = _Tracker(earlier)
    for turn in turns:
        tracker.hear(turn)
    for matter in tracker.agenda.matters:
        if earlier and matter.kind != "news":
            said = [*turns[matter.turn], *filter(None, [matter.verdict])] if matter.is_vague else []
            tracker.agenda.link(matter, _topic_of([c for c in said if not c.does("yes", "no", "thanks")]))
        matter.outcome = _final_outcome(matter, tracker.awaits_details)
    return tracker.agenda.matters


def _final_outcome(matter: Matter, awaits_details: bool) -> Outcome:
    if matter.outcome:
        return "cut_off" if matter.resumed and matter.outcome == "done" else matter.outcome
    # News of something that was asked for is not the thing itself.
    chases = matter.topic.follows_up and bool(matter.topic.actions & _AWAITED)
    if not is_question(matter.intent) if matter.intent else chases:
        return "promised" if matter.attended else "cut_off"
    is_answered = matter.attended and matter.kind == "question" and not awaits_details
    return "done" if is_answered or matter.wrapped_up else "cut_off"


def _topic_of(clauses: Sequence[Clause]) -> Topic:
    return analyse(" ".join(clause.text for clause in clauses[:12]))


class _Tracker:
    def __init__(self, earlier: Earlier) -> None:
        self.agenda = Agenda(earlier)
        self.awaits_details = False
        self._turn = -1
        self._agent_said: Turn = ()
        self._just_decided: Matter | None = None
        self._faintest: tuple[float, Matter] | None = None

    def hear(self, turn: Turn) -> None:
        self._turn += 1
        self._just_decided = None
        if turn[0].sentence.role == "agent":
            for clause in turn:
                self._from_agent(clause)
            self._answer(turn)
            self._agent_said, self.awaits_details = turn, cues.asks_for_details(turn[-1])
            return
        if cues.says_yes(turn):
            self._confirm_recalled(turn[0])
        for before, clause in zip([None, *turn], turn, strict=False):
            self._from_customer(clause, before)
        if cues.takes_leave(turn):
            self._wrap_up()

    def _from_customer(self, clause: Clause, before: Clause | None) -> None:
        kind, in_hand = cues.kind_of(clause), self.agenda.in_hand
        if outcome := cues.settlement_in(clause):
            self._settle(clause, outcome)
        elif clause.does("persists") and not clause.does("request"):
            if in_hand:
                in_hand.reopen()
            else:
                self._raise(Matter.of("problem", clause, self._turn), before)
        elif clause["preference"] >= max(LIKELY, clause[kind]):
            return
        elif clause[kind] >= self._threshold():
            self._raise(Matter.of(kind, clause, self._turn), before)
        elif in_hand and in_hand.is_vague and in_hand.is_pending:
            self._specify(in_hand, clause)
        elif not in_hand and clause[kind] > (self._faintest[0] if self._faintest else 0.02):
            self._faintest = clause[kind], Matter.of(kind, clause, self._turn)

    def _threshold(self) -> float:
        """Nearly everyone gets in touch for a reason, but once that is settled most of it is small talk."""
        in_hand = self.agenda.in_hand
        if not in_hand or (self._just_decided and self._just_decided.outcome == "withdrawn"):
            return 0.3
        return SURE if in_hand.is_over else LIKELY

    def _raise(self, new: Matter, before: Clause | None = None) -> None:
        if str(new.topic) and self.agenda.add(new) is new and before:
            if new.is_vague and cues.describes_an_item(before):
                _explain(new, before)

    def _specify(self, matter: Matter, clause: Clause) -> None:
        """Let "the blender", or an order number, say which refund is meant."""
        topic, earlier = analyse(clause.text), self.agenda.earlier
        goes_on = self._turn == matter.turn and cues.describes_an_item(clause)
        if topic.things and (goes_on or cues.asks(self._agent_said, cues.WHICH)):
            _explain(matter, clause)
        elif topic.references:
            intent = earlier.find(matter.topic._replace(references=topic.references), "", refers_back=True)
            if intent and earlier.topic(intent).references & topic.references:
                matter.intent = intent

    def _confirm_recalled(self, yes: Clause) -> None:
        """A yes to "are you calling about your refund?" raises it again."""
        for clause in self._agent_said:
            if clause.does("recall") and not clause.text.endswith("."):
                intent = self.agenda.earlier.find(analyse(clause.text), clause.text, refers_back=True)
                if intent and not self.agenda.holding(intent):
                    self.agenda.revive(intent, yes, self._turn).kind = "question"

    def _settle(self, clause: Clause, outcome: Outcome) -> None:
        """The customer calls something off, or says that it is solved."""
        if outcome == "withdrawn" and cues.asks(self._agent_said, cues.WHY):
            return  # "I changed my mind" is the reason for a return, and not the end of it.
        topic, in_hand = analyse(clause.text), self.agenda.in_hand
        if not str(topic) and not in_hand:
            topic = analyse(clause.sentence.text)
        matter = self.agenda.named(clause, topic, self._turn)
        if not matter and in_hand and not in_hand.is_settled and not other_action(topic, in_hand.topic):
            # After a promise, "that works" may mean only that the promise will do.
            may_end = outcome == "withdrawn" or in_hand.outcome is None or in_hand.kind == "problem"
            matter = in_hand if may_end else None
        if not matter:
            self.agenda.report(clause, topic, outcome)
        elif (
            outcome == "withdrawn" or matter.kind != "request" or matter.attended or clause["resolved"] > 0.95
        ):
            self._decide(matter, outcome, clause)

    def _from_agent(self, clause: Clause) -> None:
        if clause.does("recall") and not clause.does("done"):
            return
        in_hand = self.agenda.in_hand
        if in_hand and in_hand.kind == "request" and not in_hand.is_over and not in_hand.topic.actions:
            # The agent's word for it may be the first sign that this is a booking.
            in_hand.mentioned = merged(in_hand.mentioned, Topic(analyse(clause.text).actions & {"book"}))
        if outcome := cues.outcome_in(clause):
            self._judge(clause, outcome)
        elif in_hand and (cues.asks_for_details(clause) or clause.does("doing")):
            self._resume(in_hand)
        if not outcome and not cues.asks_for_details(clause):
            self._attend(clause)
        if clause.does("closing"):
            self._wrap_up()

    def _resume(self, matter: Matter) -> None:
        """The agent is still at work, so the thanks or the "done" before this ended nothing."""
        matter.wrapped_up = False
        if (verdict := matter.verdict) and verdict.sentence.role == "agent" and matter.kind != "news":
            said = analyse(verdict.text)
            matter.resumed = not overlap(said, matter.mentioned) and bool(
                said.things or verdict["done"] < SURE
            )

    def _attend(self, clause: Clause) -> None:
        """The agent may be explaining something, or setting about it."""
        weight = clause["inform"] + clause["doing"] + clause["done"]
        pending = [matter for matter in self.agenda.recent if matter.is_pending]
        if weight < FAINT or not pending:
            return
        topic = analyse(clause.text) if len(pending) > 1 or self._just_decided else Topic()
        closest = max(reversed(pending), key=lambda matter: overlap(topic, matter.mentioned))
        is_still_on_the_last = self._just_decided and not overlap(topic, closest.mentioned)
        closest.attended |= weight >= LIKELY and not (is_still_on_the_last and closest.kind == "request")
        for matter in pending:
            matter.attended |= matter.kind == "question"

    def _answer(self, turn: Turn) -> None:
        """A yes or no, straight after a question."""
        matter = self.agenda.in_hand
        if matter and matter.kind == "question" and not matter.outcome and matter.turn == self._turn - 1:
            matter.attended |= cues.answers(turn)
            if matter.attended and matter.topic.follows_up and cues.confirms_it_was_done(matter.clause, turn):
                self._decide(matter, "done", turn[0])

    def _judge(self, clause: Clause, outcome: Outcome) -> None:
        """The agent reports an outcome: find whose it is."""
        topic, agenda = analyse(clause.text), self.agenda
        if cues.ALL.search(clause.text) and (waiting := [m for m in agenda.recent if m.outcome is None]):
            for each in waiting:
                self._decide(each, outcome, clause)
            return
        named = agenda.named(clause, topic, self._turn)
        if not agenda.recent and self._faintest and outcome != "done":
            self._raise(self._faintest[1])  # Nobody is refused what they did not ask for.
        matter = named or agenda.implied(topic, outcome, self._just_decided)
        if not matter:
            if outcome == "done":
                agenda.report(clause, topic, outcome)
        elif _is_only_an_answer(matter, outcome):
            matter.attended = True
        elif named or not matter.is_settled or cues.BUT.match(clause.text) or self._is_shaky(matter):
            self._decide(matter, outcome, clause)

    def _decide(self, matter: Matter, outcome: Outcome, clause: Clause) -> None:
        is_an_aside = matter.is_settled and not cues.BUT.match(clause.text) and not self._is_shaky(matter)
        if outcome == "promised" and is_an_aside:
            return  # "It has been refunded. You will see it in three days."
        in_one_breath = matter.decided_in == self._turn
        if in_one_breath and (outcome == matter.outcome or (outcome == "done" and clause["done"] < SURE)):
            return
        matter.outcome, matter.verdict, matter.decided_in, matter.resumed = outcome, clause, self._turn, False
        self._just_decided = matter
        self.agenda.focus(matter)

    def _is_shaky(self, matter: Matter) -> bool:
        """Whether its "done" was doubtful, or only a step."""
        is_doubtful = matter.decided_in == self._turn and matter.verdict and matter.verdict["done"] < SURE
        return matter.resumed or bool(is_doubtful)

    def _wrap_up(self) -> None:
        self.awaits_details = False
        for matter in self.agenda.recent:
            matter.wrapped_up |= matter.attended
            matter.resumed = False


def _is_only_an_answer(matter: Matter, outcome: Outcome) -> bool:
    """To "is it in stock?", "I'm afraid not" is an answer like any other."""
    is_plain_question = matter.kind == "question" and not matter.topic.follows_up
    return is_plain_question and (outcome == "failed" or (outcome == "promised" and matter.attended))


def _explain(matter: Matter, clause: Clause) -> None:
    text = phrasing.gist(clause.text)
    matter.explain(text, analyse(text))
