"""Follows each matter through a conversation, clause by clause, to its own outcome."""

from collections.abc import Sequence

from regulars.extraction.local import cues, phrasing
from regulars.extraction.local.acts import Clause, Turn
from regulars.extraction.local.agenda import Agenda
from regulars.extraction.local.cues import FAINT, LIKELY, SURE, Outcome
from regulars.extraction.local.earlier import Earlier, is_question
from regulars.extraction.local.matters import Matter, merged, other_action, overlap
from regulars.extraction.topics import Topic, analyse
from regulars.extraction.vocabulary import GENERAL_ACTIONS

_AWAITED = frozenset({"refund", "replace", "repair", "claim"})


def follow(turns: Sequence[Turn], earlier: Earlier) -> list[Matter]:
    """The conversation's matters in the order raised, with their outcomes and the intents they repeat."""
    tracker = _Tracker(earlier)
    for turn in turns:
        tracker.hear(turn)
    tracker.end()
    for matter in tracker.agenda.matters:
        if earlier and matter.kind != "news":
            said = [*turns[matter.turn], *filter(None, [matter.verdict])] if matter.is_vague else []
            tracker.agenda.link(matter, _topic_of([c for c in said if not c.does("yes", "no", "thanks")]))
    matters = [m for n, m in enumerate(tracker.agenda.matters) if n == 0 or not m.is_small_talk]
    for matter in matters:
        matter.outcome = _final_outcome(matter, tracker.awaits_details)
    return matters


def _final_outcome(matter: Matter, awaits_details: bool) -> Outcome:
    if matter.outcome:
        return "cut_off" if matter.resumed and matter.outcome == "done" else matter.outcome
    # News of something that was asked for is not the thing itself.
    chases = matter.topic.follows_up and bool(matter.topic.actions & _AWAITED)
    if not is_question(matter.intent) if matter.intent else chases:
        return "promised" if matter.attended else "cut_off"
    is_answered = matter.attended and matter.kind == "question" and not (awaits_details or matter.resumed)
    return "done" if is_answered or matter.wrapped_up else "cut_off"


def _topic_of(clauses: Sequence[Clause]) -> Topic:
    return analyse(" ".join(clause.text for clause in clauses[:12]))


class _Tracker:
    def __init__(self, earlier: Earlier) -> None:
        self.agenda = Agenda(earlier)
        self.awaits_details = False
        self._turn = -1
        self._agent_said: Turn = ()
        self._is_partly_done = False
        self._just_decided: Matter | None = None
        self._faintest: tuple[float, Clause, int] | None = None
        """The likeliest request so far, with its score and turn, while nothing surer has been raised."""

    def hear(self, turn: Turn) -> None:
        self._turn += 1
        self._just_decided = None
        if turn[0].sentence.role == "agent":
            self._agent_said, self._is_partly_done = turn, any(clause.does("done") for clause in turn)
            for clause in turn:
                self._from_agent(clause)
            self._answer(turn)
            self.awaits_details = cues.asks_for_details(turn[-1])
            return
        if cues.says_yes(turn):
            self._confirm_recalled(turn[0])
        for before, clause in zip([None, *turn], turn, strict=False):
            self._from_customer(clause, before)
        for matter in self.agenda.recent:
            matter.passed_over |= turn[-1].does("thanks", "no") and not turn[-1].does(*cues.KINDS)
        if cues.takes_leave(turn):
            self._accept_bare_reply()
            self._wrap_up(by_agent=False)
        elif self.awaits_details and (in_hand := self.agenda.in_hand) and not in_hand.outcome:
            in_hand.resumed = True

    def end(self) -> None:
        """An agent who is still taking details at the end was asked something, however faintly."""
        if self.awaits_details and not self.agenda.matters and self._faintest and self._faintest[0] >= 0.05:
            self._raise(Matter.of("request", *self._faintest[1:]))

    def _from_customer(self, clause: Clause, before: Clause | None) -> None:
        kind, in_hand = cues.kind_of(clause), self.agenda.in_hand
        if in_hand and not in_hand.is_settled and cues.REVISES.search(clause.text):
            in_hand.revised_after = in_hand.clause
        is_an_answer = in_hand and in_hand.is_vague and cues.asks(self._agent_said, cues.WHICH)
        if not is_an_answer and (outcome := cues.settlement_in(clause)):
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
        elif not in_hand and clause[kind] > (self._faintest[0] if self._faintest else 0.005):
            self._faintest = clause[kind], clause, self._turn

    def _threshold(self) -> float:
        """Nearly everyone gets in touch for a reason, but once that is settled most of it is small talk."""
        in_hand = self.agenda.in_hand
        if not in_hand or (self._just_decided and self._just_decided.outcome == "withdrawn"):
            return 0.3
        return SURE if in_hand.is_over else LIKELY

    def _raise(self, said: Matter, before: Clause | None = None) -> None:
        for new in said.apart() if str(said.topic) else ():
            if self.agenda.add(new) is new and new.is_vague and before and _introduces(before, new.clause):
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
            if clause.does("recall", "ask") and cues.ABOUT.search(clause.text):
                intent = self.agenda.earlier.find(analyse(clause.text), clause.text, refers_back=True)
                if intent and not self.agenda.holding(intent):
                    self.agenda.revive(intent, yes, self._turn).kind = "question"

    def _settle(self, clause: Clause, outcome: Outcome) -> None:
        """The customer calls something off, or says that it is solved."""
        if outcome == "withdrawn" and cues.asks(self._agent_said, cues.WHY):
            return  # "I changed my mind" is the reason for a return, and not the end of it.
        topic, in_hand = analyse(clause.text), self.agenda.in_hand
        if not in_hand:
            whole = analyse(cues.up_to_its_exception(clause))
            topic = Topic(topic.actions or whole.actions, whole.things, whole.references, follows_up=True)
        matter = self.agenda.named(clause, topic, self._turn)
        if not matter and in_hand and not in_hand.is_settled and not other_action(topic, in_hand.topic):
            # After a refusal, "never mind then" is giving up, and what failed stays open. After a promise,
            # "that works" may mean only that the promise will do.
            if outcome == "withdrawn":
                matter = in_hand if in_hand.outcome != "failed" else None
            elif in_hand.outcome is None or in_hand.kind == "problem":
                matter = in_hand
        if not matter:
            self.agenda.report(clause, analyse(clause.text), outcome)
        elif outcome == "withdrawn" or matter.kind != "request" or matter.attended or matter.outcome:
            self._decide(matter, outcome, clause)  # "I've paid the fee" does not settle a request just made.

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
            self._resume(in_hand, clause)
        if not outcome and not cues.asks_for_details(clause) and not clause.text.endswith("?"):
            self._attend(clause)
        if clause.does("closing"):
            self._wrap_up(by_agent=True)

    def _resume(self, matter: Matter, clause: Clause) -> None:
        """The agent is still at work, so the thanks or the "done" before this ended nothing."""
        matter.wrapped_up = False
        if matter.kind == "problem" and matter.outcome == "failed" and clause["doing"] >= SURE:
            matter.outcome = matter.verdict = None  # One remedy was refused, and here is another.
        if clause.does("ask_name") and matter.kind != "news" and matter.decided_in <= matter.turn + 1:
            matter.reopen()  # Nothing has been settled for someone whose name is still to be taken.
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
        closest.resumed &= weight < LIKELY
        for matter in pending:
            matter.attended |= matter.kind == "question"

    def _answer(self, turn: Turn) -> None:
        """A yes or no, straight after a question."""
        matter = self.agenda.in_hand
        if matter and matter.kind == "question" and not matter.outcome and matter.turn == self._turn - 1:
            matter.attended |= cues.answers(turn)
            if matter.attended and matter.topic.follows_up and cues.confirms_it_was_done(matter.clause, turn):
                self._decide(matter, "done", turn[0])

    def _accept_bare_reply(self) -> None:
        """A customer who leaves on a bare "of course" has had their question answered."""
        matter = self.agenda.in_hand
        if matter and matter.kind == "question" and matter.turn == self._turn - 2:
            matter.attended |= cues.is_a_bare_reply(self._agent_said)

    def _judge(self, clause: Clause, outcome: Outcome) -> None:
        """The agent reports an outcome: find whose it is."""
        topic, agenda = analyse(clause.text), self.agenda
        if cues.ALL.search(clause.text) and (waiting := [m for m in agenda.recent if m.outcome is None]):
            for each in waiting:
                self._decide(each, outcome, clause)
            return
        named = agenda.named(clause, topic, self._turn)
        if not agenda.recent and self._faintest:
            self._take_up(Matter.of("request", *self._faintest[1:]), clause, topic, outcome)
        matter = named or agenda.implied(topic, outcome, self._just_decided)
        if not matter:
            if outcome == "done":
                agenda.report(clause, topic, outcome)
        elif outcome == "done" and self._explains_a_refusal(clause, topic, matter):
            return
        elif outcome == "failed" and matter.wrapped_up and clause["failed"] < SURE:
            return  # After the goodbyes, it takes plain words to change how a matter ended.
        elif _is_only_an_answer(matter, outcome):
            matter.attended = True
        elif (
            outcome != "done"
            and self._is_partly_done
            and (extra := agenda.singled_out(matter, topic)) is not matter
        ):
            self._decide(extra, outcome, clause)
        elif (
            matter.outcome != "done"
            or outcome == "done"
            or self._overturns(clause, outcome, matter, bool(named))
        ):
            self._decide(matter, _in_effect(outcome, clause, topic, matter), clause)
            if outcome == "done" and matter.turn == self._turn - 1:
                for other in agenda.listed_with(matter, topic):
                    self._decide(other, outcome, clause)

    def _explains_a_refusal(self, clause: Clause, topic: Topic, matter: Matter) -> bool:
        """In "I can't stop it, the van has left", what has happened is the reason and not the request."""
        refusal = matter.verdict if matter.outcome == "failed" else None
        is_its_reason = refusal and refusal.sentence == clause.sentence and not cues.BUT.match(clause.text)
        return bool(is_its_reason) and not topic.actions & matter.topic.actions - GENERAL_ACTIONS

    def _take_up(self, faint: Matter, clause: Clause, topic: Topic, outcome: Outcome) -> None:
        """An outcome shows that something was asked, however faintly."""
        if outcome == "done":
            if faint.topic.follows_up and self.agenda.earlier.find(faint.topic, faint.text, refers_back=True):
                self._raise(faint)
            return
        if topic.actions and not faint.topic.actions:  # The agent has the better words for it.
            faint.text, faint.topic, faint.mentioned = phrasing.gist(clause.text), topic, topic
        self._raise(faint)

    def _overturns(self, clause: Clause, outcome: Outcome, matter: Matter, is_named: bool) -> bool:
        """Whether a refusal or promise undoes a "done". "You will see the money in three days" does not."""
        verdict = matter.verdict if matter.decided_in == self._turn else None
        was_doubtful = verdict and (verdict["done"] < SURE or verdict["inform"] >= LIKELY)
        if matter.resumed or was_doubtful or cues.BUT.match(clause.text):
            return True
        if outcome == "failed":  # Of two things asked for together, this may be the other.
            return is_named or bool(verdict and cues.AND.search(matter.text))
        # Blocking a stolen card is a step, and "the team will call you" is the outcome.
        is_first_aid = verdict and matter.kind == "problem" and not analyse(verdict.text).actions
        return bool(is_first_aid) and clause["promised"] >= SURE

    def _decide(self, matter: Matter, outcome: Outcome, clause: Clause) -> None:
        if matter.outcome == "withdrawn" and outcome == "promised":
            return
        in_one_breath = matter.decided_in == self._turn
        if in_one_breath and (
            outcome == matter.outcome or (outcome == "done" and _is_a_step(clause, matter))
        ):
            return
        if matter.outcome == "failed" and not in_one_breath:
            matter.revised_after = matter.revised_after or matter.clause  # A second try is seldom the same.
        # "Sorry that I couldn't help" says less than the refusal did.
        is_an_echo = outcome == matter.outcome == "failed" and not analyse(clause.text).things
        matter.verdict = matter.verdict if is_an_echo else clause
        matter.outcome, matter.decided_in, matter.resumed = outcome, self._turn, False
        self._just_decided = matter
        self.agenda.focus(matter)
        if outcome == "done" and matter.is_booking:
            self.agenda.complete_booking(matter)

    def _wrap_up(self, *, by_agent: bool) -> None:
        self.awaits_details = False
        for matter in self.agenda.recent:
            # While the agent is at work, a customer's thanks are only good manners.
            matter.resumed &= not by_agent and not matter.outcome
            matter.passed_over |= by_agent
            matter.wrapped_up |= matter.attended and not matter.resumed


def _in_effect(outcome: Outcome, clause: Clause, topic: Topic, matter: Matter) -> Outcome:
    """What was done may be something else: a visit booked, a part ordered, a discount to stay."""
    if outcome == "done" and matter.kind == "problem" and "book" in topic.actions - matter.mentioned.actions:
        return "promised"
    is_progress = matter.topic.follows_up and topic.things and not overlap(topic, matter.mentioned)
    if outcome == "done" and is_progress and cues.looks_ahead(clause):
        return "promised"
    is_kept = "cancel" in matter.topic.actions - topic.actions and cues.OFFER.search(clause.text)
    return "withdrawn" if outcome == "done" and is_kept else outcome


def _is_a_step(clause: Clause, matter: Matter) -> bool:
    """Whether a "done" is too little to undo what came just before: "it needs approval, I've sent it on"."""
    if clause["done"] < SURE:
        return True
    is_named = overlap(analyse(clause.text), matter.mentioned) or cues.BUT.match(clause.text)
    return matter.outcome == "promised" and not is_named


def _is_only_an_answer(matter: Matter, outcome: Outcome) -> bool:
    """To "is it in stock?", "I'm afraid not" is an answer like any other."""
    is_plain_question = matter.kind == "question" and not matter.topic.follows_up and not matter.outcome
    return is_plain_question and (outcome == "failed" or (outcome == "promised" and matter.attended))


def _introduces(before: Clause, clause: Clause) -> bool:
    return cues.describes_an_item(before) or cues.is_its_subject(before, clause)


def _explain(matter: Matter, clause: Clause) -> None:
    text = phrasing.gist(clause.text)
    matter.explain(text, analyse(text))
