"""The matters of one conversation, and which of them a clause is about."""

from regulars.extraction.contract import EarlierRequest
from regulars.extraction.local import cues, phrasing
from regulars.extraction.local.acts import Clause
from regulars.extraction.local.cues import Outcome
from regulars.extraction.local.earlier import Earlier, is_question, telling
from regulars.extraction.local.matters import Matter, merged, other_action, overlap
from regulars.extraction.topics import Topic

_IN_MIND = 8  # Only the latest matters are looked at, so that time stays linear.


class Agenda:
    def __init__(self, earlier: Earlier) -> None:
        self.matters: list[Matter] = []
        self.recent: list[Matter] = []
        self.earlier = earlier

    @property
    def in_hand(self) -> Matter | None:
        return self.recent[-1] if self.recent else None

    def focus(self, matter: Matter) -> None:
        self.recent = [*(other for other in self.recent[1 - _IN_MIND :] if other is not matter), matter]

    def add(self, new: Matter) -> Matter:
        """Take up a matter, or fold it into the one that it continues."""
        in_hand = self.in_hand
        closest = max(reversed(self.recent), key=lambda old: overlap(new.topic, old.mentioned), default=None)
        for old in closest, in_hand:
            if old and old.kind != "news" and new.continues(old):
                old.absorb(new)
                self.focus(old)
                return old
        if in_hand and new.is_an_alternative and not in_hand.is_settled:
            in_hand.outcome = "withdrawn"
        if in_hand and in_hand.is_booking and in_hand.is_over and new.topic.actions <= {"change"}:
            new.mentioned = merged(new.mentioned, in_hand.mentioned._replace(follows_up=False))
        self.matters.append(new)
        self.focus(new)
        return new

    def named(self, clause: Clause, topic: Topic, turn: int) -> Matter | None:
        """The matter that an outcome names. It may be an earlier conversation's."""
        own = self._best_fit(topic, turn)
        intent = self.earlier.find(
            topic, clause.sentence.text if topic.follows_up else clause.text, refers_back=True
        )
        if not intent:
            return own
        if holder := self.holding(intent):
            return holder
        theirs = self.earlier.topic(intent)
        if not cues.bears_on(clause, topic.actions, theirs.actions):
            return own
        if own and not own.is_settled and not (telling(topic) or topic.references):
            return own  # "The refund is paid" is about the refund being talked of.
        if own and not own.intent and self._may_repeat(own, theirs):
            own.intent = intent
        elif not own or own.intent or overlap(topic, theirs) > overlap(topic, own.mentioned):
            return self.revive(intent, clause, turn)
        return own

    def implied(self, topic: Topic, outcome: Outcome, just_decided: Matter | None) -> Matter | None:
        """The matter of an outcome that names none, as in "that's done" or "I've passed it on"."""
        if just_decided and (just_decided.outcome == outcome or not any(m.is_pending for m in self.recent)):
            return just_decided
        waiting = [matter for matter in self.recent if matter.outcome is None]
        for matter in reversed(waiting or self.recent[-1:]):
            if outcome != "done":
                is_tried_again = matter.outcome == "withdrawn" and outcome == "failed"
                return matter if is_tried_again or not matter.is_settled else None
            is_something_else = topic.things and other_action(topic, matter.topic)
            is_beside_a_promise = matter.outcome == "promised" and (topic.things or topic.actions)
            if not is_something_else and not is_beside_a_promise:
                return matter
        return None

    def singled_out(self, matter: Matter, topic: Topic) -> Matter:
        """The extra that a refusal or a promise names, as a matter of its own, or else `matter`."""
        for extra in matter.extras:
            if overlap(topic, extra.topic) > overlap(topic, matter.topic):
                matter.extras.remove(extra)
                self.matters.append(extra)
                return extra
        return matter

    def listed_with(self, matter: Matter, topic: Topic) -> list[Matter]:
        """The others asked for in the same breath, which `topic` fits just as well."""
        fit = overlap(topic, matter.mentioned)
        if not fit and (topic.things or topic.actions):
            return []
        others = [other for other in self.recent if other.turn == matter.turn and not other.outcome]
        return [
            other for other in others if other.kind == "request" and overlap(topic, other.mentioned) == fit
        ]

    def complete_booking(self, booking: Matter) -> None:
        """A booking that is made leaves no earlier try at it, or change to it, open."""
        parts = [matter for matter in self.recent if matter is not booking and matter.belongs_to(booking)]
        self.recent = [matter for matter in self.recent if matter not in parts]
        for part in parts:
            part.kind, part.outcome = "news", "done"

    def holding(self, intent: EarlierRequest) -> Matter | None:
        return next((matter for matter in self.recent if matter.intent == intent), None)

    def revive(self, intent: EarlierRequest, clause: Clause, turn: int) -> Matter:
        topic = self.earlier.topic(intent)._replace(follows_up=True)
        self.matters.append(matter := Matter("news", clause, intent.text, topic, turn, topic, intent=intent))
        self.focus(matter)
        return matter

    def report(self, clause: Clause, topic: Topic, outcome: Outcome) -> None:
        """Keep a settlement that matches nothing here, for an older intent that may arrive late."""
        if topic.actions and (topic.things or topic.references):
            self.matters.append(
                Matter("news", clause, phrasing.trimmed(clause.text), topic, 0, outcome=outcome)
            )

    def link(self, matter: Matter, around: Topic) -> None:
        """Find the open intent that a matter repeats. `around` is what was said with it, and in answer."""
        if not self.earlier or matter.kind == "news":
            return
        chases = matter.topic.follows_up or (matter.kind == "question" and matter.verdict is not None)
        if not matter.intent and matter.is_vague and (things := telling(around)):
            matter.intent = self.earlier.find(matter.topic._replace(things=things), "", refers_back=True)
            if not chases:
                return  # "I want a refund", with talk of something else, is a new request.
        if not matter.intent and (chases or matter.kind != "question" or matter.topic.things):
            matter.intent = self.earlier.find(matter.topic, matter.title, refers_back=chases)
        if matter.intent and matter.kind == "question" and not chases and not is_question(matter.intent):
            matter.intent = None

    def _best_fit(self, topic: Topic, turn: int) -> Matter | None:
        def fit(matter: Matter) -> tuple[int, bool]:
            return overlap(topic, matter.mentioned), not matter.is_settled

        best = max(reversed(self.recent), key=fit, default=None)
        if not best or not fit(best)[0]:
            return None
        # Words in common with a finished matter count for less than being the one in hand.
        is_stale = best.is_settled and best.decided_in < turn and not self.recent[-1].is_settled
        return None if is_stale else best

    def _may_repeat(self, matter: Matter, theirs: Topic) -> bool:
        if matter.topic.contradicts(theirs):
            return False
        if matter.is_vague:
            return True
        found = self.earlier.find(matter.topic, matter.title, refers_back=matter.topic.follows_up)
        return found is not None and self.earlier.topic(found) == theirs
