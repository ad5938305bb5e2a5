"""Decides which numbers are secrets. The nearest evidence wins: a label, then the question, then the form."""

import re
from collections.abc import Iterable, Sequence

from regulars.extraction.redaction import ordinary, shapes
from regulars.extraction.redaction.cues import HARMLESS, Kind
from regulars.extraction.redaction.labels import NEAR, Label, label_of
from regulars.extraction.redaction.lines import Line, Value
from regulars.extraction.redaction.questions import Question

LONG = 7
"""The digits from which a number could be a bank account's, and is seldom an amount."""

_LETTER_AND_DIGIT = re.compile(r"[a-z]\d|\d[a-z]")
_FOURS = re.compile(r"\d{4}(?:\D+\d{4}){0,2}")
_ANY_LENGTH = range(4, 10**9)
_DIGITS = {
    Kind.CARD: _ANY_LENGTH,
    Kind.PIN: range(3, 9),
    Kind.PASSWORD: range(4, 10),
    Kind.BANK: _ANY_LENGTH,
    Kind.NATIONAL_ID: _ANY_LENGTH,
}


class Numbers:
    """Marks the secret numbers of one conversation, given its lines in order."""

    def __init__(self, lines: Sequence[Line], question: Question, *, banking: bool) -> None:
        self._question = question
        self._banking = banking
        self._split_cards = _split_cards(lines)
        self._known: set[str] = set()

    def mark(self, line: Line) -> bool:
        """Add the line's secret numbers to its `secrets`. True if it holds one, or the mark of one."""
        previous: Value | None = None
        for value in line.values:
            if not value.digits:
                previous = value
            elif self._is_secret(line, value, previous):
                line.secrets.append(value[:2])
                self._known.add(value.digits)
                previous = value
        return previous is not None

    def _is_secret(self, line: Line, value: Value, previous: Value | None) -> bool:
        text, label = line.text_of(value), label_of(line, value)
        follows_a_card = previous or self._question.is_taking_a_card
        if shapes.is_iban(text) or (follows_a_card and shapes.is_expiry_and_code(text, value.digits)):
            return True
        if label and label.outright and (verdict := self._by_label(line, value, label)) is not None:
            return verdict
        if ordinary.is_quantity(line, value):
            return False

        asked = {self._kind(kind) for kind in self._question.asked}
        is_the_reference = Kind.REFERENCE in asked and asked <= HARMLESS and line.is_bare
        if len(value.digits) >= 4 and value.digits in self._known:
            return True
        if shapes.has_secret_checksum(text, value.digits) and not (is_the_reference and text.isdecimal()):
            return True
        if ordinary.is_amount_or_date(line, value):
            return False
        if ordinary.is_phone(line, value) and not asked & {Kind.BANK, Kind.CARD}:
            return False
        if (
            (label and self._is_spoken_of(value, label))
            or (previous and _goes_with(line, previous, value))
            or self._answers(line, value, asked)
        ):
            return True
        if is_the_reference or (label and label.stated and label.cue.kind is Kind.REFERENCE):
            return False
        explained = asked & HARMLESS or (label and label.cue.kind is Kind.DETAIL)
        if not explained and self._suits_the_subject(line, value):
            return True
        return shapes.has_secret_layout(text, value.digits) or (line, value) in self._split_cards

    def _suits_the_subject(self, line: Line, value: Value) -> bool:
        """Secrets are named in too many ways to list, and a number that nothing explains is little loss."""
        size = len(value.digits)
        if self._banking and size >= LONG:
            return True
        if line.role == "agent" or _LETTER_AND_DIGIT.search(line.text_of(value)):
            return False
        if self._question.wants_a_code:
            return 3 <= size <= 6
        return size in (4, 6) and line.hints_at_a_code and not ordinary.may_be_a_sum(line, value)

    def _by_label(self, line: Line, value: Value, label: Label) -> bool | None:
        """What a label right beside the value settles, or None if it settles nothing."""
        text, digits, kind = line.text_of(value), value.digits, self._kind(label.cue.kind)
        if kind is Kind.DETAIL:
            return shapes.has_secret_checksum(text, digits)
        if kind is Kind.REFERENCE:
            runs_into_a_card = text[-20:-19] == " " and len(digits) > 17 and shapes.is_card(digits[-16:])
            return runs_into_a_card or (Kind.CARD in self._question.asked and shapes.is_card(digits))
        if kind in (Kind.PIN, Kind.NATIONAL_ID) and not label.cue.weak and len(digits) >= 4:
            return True
        if ordinary.is_quantity(line, value):
            return None
        if kind is Kind.PIN and label.cue.weak:  # `code 731`, but not `code SAVE20`
            return text[0].isalpha() == text[-1].isalpha() if self._fits([kind], value) else None
        # Two digits at the end of a message are the start of one that goes on in the next.
        return len(digits) >= (2 if line.is_filler(value.end, len(line.text)) else 3) or None

    def _is_spoken_of(self, value: Value, label: Label) -> bool:
        """`the PIN that you sent me, 8841`, but not `my card was billed 1500`."""
        kind, size = label.cue.kind, len(value.digits)
        if not self._fits([kind], value):
            return False
        if kind is Kind.ACCOUNT:
            return label.stated or size >= LONG
        if label.cue.weak and kind in (Kind.CARD, Kind.BANK):
            return label.stated or size >= (12 if kind is Kind.CARD else 8)
        return True

    def _answers(self, line: Line, value: Value, asked: set[Kind]) -> bool:
        """Whether it is what was asked for, the rest of that, or the agent's echo of it."""
        question, size = self._question, len(value.digits)
        if line.role == "agent":
            return question.after_secret and size >= (2 if line.is_bare else 3)
        if not line.is_bare:
            goes_on = question.after_secret and size >= 3 and value is line.values[0]
            return (goes_on and line.is_filler(0, value.start)) or self._fits(asked, value)
        if line.text_of(value) == "oh":
            return False
        if question.after_secret and not question.asked & HARMLESS:
            return True
        wants_only_secrets = question.is_direct and bool(asked) and not asked & HARMLESS
        return wants_only_secrets or self._fits(asked | question.mentioned, value)

    def _kind(self, kind: Kind) -> Kind:
        return (Kind.BANK if self._banking else Kind.REFERENCE) if kind is Kind.ACCOUNT else kind

    def _fits(self, kinds: Iterable[Kind], value: Value) -> bool:
        return any(len(value.digits) in _DIGITS.get(self._kind(kind), ()) for kind in kinds)


def _goes_with(line: Line, secret: Value, value: Value) -> bool:
    """Whether a value is more of the secret before it, or the security code that follows a card's expiry."""
    size, distance = len(value.digits), value.start - secret.end
    if size in (3, 4) and distance < (NEAR if size == 3 and len(secret.digits) >= 13 else NEAR // 3):
        return True
    return size >= (2 if distance == 1 else 3) and distance < NEAR and line.is_filler(secret.end, value.start)


def _is_a_part(line: Line, value: Value) -> bool:
    """Whether it is given as the parts of a card are: typed in fours, or read out."""
    text = line.text_of(value)
    return bool(_FOURS.fullmatch(text)) or (len(value.digits) >= 4 and not any(map(str.isdecimal, text)))


def _split_cards(lines: Sequence[Line]) -> set[tuple[Line, Value]]:
    """The parts of each card number that a customer gave over several messages, unannounced."""
    found: set[tuple[Line, Value]] = set()
    chain: list[tuple[Line, Value]] = []
    for line in lines:
        if line.role == "agent":
            chain = [] if line.cues and line.asks else chain
            continue
        for value in line.values:
            if not value.digits or ordinary.is_quantity(line, value):
                continue
            in_parts = chain and _is_a_part(*chain[-1]) and _is_a_part(line, value)
            if not (in_parts or line.is_filler(max(0, value.start - NEAR), value.start)):
                chain = []
            chain = [*chain[-18:], (line, value)]
            digits = ""
            for first in range(len(chain) - 1, -1, -1):
                digits = chain[first][1].digits[:20] + digits
                if len(digits) > 19:
                    break
                if shapes.is_card(digits):
                    found.update(chain[first:])
    return found
