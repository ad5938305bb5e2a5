"""Decides which numbers and codes go. One stays only if it is short, or something shows it to be harmless."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from regulars.extraction.redaction import forms, wording
from regulars.extraction.redaction.lines import Line, Value
from regulars.extraction.redaction.wording import Cue
from regulars.extraction.redaction_state import HARMLESS, SECRET, SENSITIVE, Kind, RedactionState

_NEAR = 120
"""How many characters away a cue can be and still bear on a value."""

_LONGEST_REFERENCE = 40

_NAMED_AFTER = re.compile(rf",? ?{wording.COPULA} ?(?:(?:my|the|your|mon|ma|le|mi|el|la) )?")
_BELONGS_TO = re.compile(rf"(?:\s(?:number|code))?\s?{wording.OWNER}(?:\s[a-z']+){{0,2}}\s?")
_NEXT_IN_A_LIST = re.compile(r"[\W_]*+(?:(?:and|or|et|ou|y|o|และ|กับ)[\W_]*+)?")
_CURRENCY_BEFORE = re.compile(r"[$€£฿] ?$")
_SIGN_AFTER = re.compile(r" ?[%€$£฿]|:\d\d(?!\d)")
_BRAND = re.compile(r"[^\s.!?:]\s[A-Za-z]*[A-Z][A-Za-z]* $")
_PREFIX = re.compile(r"(?<![A-Za-z])(?:[A-Z]{1,4}|[b-z](?: [a-z]){0,3}) $")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


class Verdict(Enum):
    SECRET = auto()
    UNEXPLAINED = auto()
    """Nothing says what it is, so it goes too."""
    REFERENCE = auto()
    HARMLESS = auto()


def judge(line: Line, state: RedactionState) -> Iterator[tuple[Value, Verdict]]:
    previous: tuple[Value, Verdict] | None = None
    for value in line.values:
        verdict = _Reading(line, value, state).verdict(previous)
        yield value, verdict
        if not (
            previous and forms.is_a_date(line.text[value.start : value.end])
        ):  # a card, its expiry, its code
            previous = value, verdict


def reference_key(line: Line, value: Value) -> str:
    """Return the form in which a reference is recognised when it is said again."""
    is_code = value.form == "code"
    return _NOT_ALPHANUMERIC.sub("", line.text[value.start : value.end]) if is_code else value.digits


class _Reading:
    """One value and its surroundings. The nearest evidence wins: its label, the question, then its form."""

    def __init__(self, line: Line, value: Value, state: RedactionState) -> None:
        self.line, self.value, self.state = line, value, state
        self.text = line.text[value.start : value.end]
        self.size = len(reference_key(line, value))
        self.before = line.text[max(0, value.start - 30) : value.start]

    def verdict(self, previous: tuple[Value, Verdict] | None) -> Verdict:
        line, value, state = self.line, self.value, self.state
        if value.form == "mark" or forms.holds_a_card(self.text, value.digits) or forms.is_an_iban(self.text):
            return Verdict.SECRET
        if (
            value.form == "number"
            and self.size == 1
            and not (self.text.isdecimal() or (line.is_bare and not line.by_agent))
        ):
            return Verdict.HARMLESS  # `the blue one`
        if verdict := self._by_label():
            return verdict
        if previous and (verdict := self._by_neighbour(*previous)):
            return verdict
        if self._is_a_quantity() and not (line.is_bare and self.size > 1 and state.asked & SECRET):
            return Verdict.HARMLESS
        is_known = reference_key(line, value) in state.references
        if not (is_known and not line.is_bare) and self._answers_for_a_secret():
            return Verdict.SECRET
        if value.form == "date" or forms.is_a_date(self.text):
            return Verdict.UNEXPLAINED if forms.is_long_ago(self.text) else Verdict.HARMLESS
        if is_known:
            return Verdict.REFERENCE
        return self._by_context()

    def _by_label(self) -> Verdict | None:
        """`PIN 8841`, `8841 is my PIN`, `order number: 55120`."""
        kind = self._label()
        if kind is None or kind is Kind.NAME:
            return None
        if kind in HARMLESS:
            if kind is Kind.DETAIL and forms.looks_like_an_id(self.text, self.value.digits):
                return None
            is_too_long = self.size > (_LONGEST_REFERENCE if kind is Kind.REFERENCE else 15)
            return None if is_too_long else self._kept(kind)
        if kind is Kind.HINT:
            is_plain = self.value.form == "number" and not forms.is_a_date(self.text)
            return Verdict.SECRET if is_plain and self.size >= 3 and not self._is_a_quantity() else None
        if self.size < 4 and wording.UNIT.match(self.line.text, self.value.end):
            return None  # `I tried my PIN 3 times`
        is_owned = self._is_a_quantity() and kind in (Kind.CARD, Kind.BANK_ACCOUNT)
        return None if is_owned else Verdict.SECRET

    def _label(self) -> Kind | None:
        line, value = self.line, self.value
        for cue in line.cues_between(value.end, value.end + 20)[:1]:
            if cue.kind in (*SECRET, Kind.REFERENCE) and _NAMED_AFTER.fullmatch(
                line.text, value.end, cue.start
            ):
                return cue.kind
        cues = line.cues_between(value.start - _NEAR, value.start + 1)[-2:]
        if not cues:
            return None
        is_stated = bool(wording.ENDS_IN_COPULA.search(self.before))
        # In `the PIN for my account is 8841`, the account only says whose PIN it is.
        if (
            is_stated
            and cues[0].kind in SECRET
            and _BELONGS_TO.fullmatch(line.text, cues[0].end, cues[-1].start)
        ):
            return cues[0].kind
        cue = cues[-1]
        if cue.end > value.start:  # `PIN8841`, `iPhone15`
            return (
                cue.kind
                if cue.end < value.end and line.text[cue.end : value.end].strip("-").isalnum()
                else None
            )
        if wording.ONLY_LINKS.fullmatch(line.text, cue.end, value.start):
            return cue.kind
        if cue.kind is Kind.BIRTH and self._is_a_date() and value.start - cue.end < 20:
            return cue.kind
        in_its_sentence = cue.start >= line.sentence_at(value.start)[0]
        return (
            cue.kind if is_stated and in_its_sentence and cue.kind in SECRET and not cue.in_passing else None
        )

    def _by_neighbour(self, other: Value, verdict: Verdict) -> Verdict | None:
        """The rest of a secret is secret, and the next in a list of references is one."""
        line, value = self.line, self.value
        distance = value.start - other.end
        if distance > 30:
            return None
        if verdict in (Verdict.SECRET, Verdict.UNEXPLAINED):
            if distance <= 1:
                return verdict
            is_more = self.size >= 3 and (self.size == 3 or line.is_filler(other.end, value.start))
            is_asked_too = self.size > 4 and self.state.asked & HARMLESS
            return verdict if is_more and not (is_asked_too or self._is_plain()) else None
        is_alike = value.form == other.form and abs(self.size - len(reference_key(line, other))) <= 1
        is_listed = verdict is Verdict.REFERENCE and _NEXT_IN_A_LIST.fullmatch(
            line.text, other.end, value.start
        )
        return verdict if is_alike and is_listed and not self.state.asked & SECRET else None

    def _answers_for_a_secret(self) -> bool:
        """Whether it is what was asked for, the rest of that, or the agent's echo of it."""
        line, state = self.line, self.state
        if self.text == "oh":
            return False
        if line.by_agent:
            is_an_echo = line.is_bare or (
                self.size >= 3 and not self._is_plain() and self.value.form != "code"
            )
            is_a_birth = Kind.BIRTH in state.asked and self._is_a_date()
            return state.after_secret and (is_an_echo or is_a_birth)
        wanted = state.asked & SECRET
        if not wanted:
            is_hinted = state.after_secret or (state.subject in SENSITIVE and self.size >= 3)
            is_a_code = self.value.form == "number" or (Kind.HINT in state.asked and self.size > 4)
            return is_hinted and line.is_bare and is_a_code and not self._is_explained()
        if Kind.BIRTH in wanted and self._could_be(Kind.BIRTH):
            return True
        if not state.asked & HARMLESS:
            return line.is_bare or (
                self.size >= (3 if state.age < 2 else 4) and not (self._is_a_date() or self._is_a_sum())
            )
        # Something harmless was asked for in the same breath, so the form must tell which this is.
        return not forms.is_a_phone(self.text) and any(map(self._could_be, wanted))

    def _could_be(self, kind: Kind) -> bool:
        if kind is Kind.BIRTH:
            return self._is_a_date() or forms.could_be_a_birth(self.text, self.value.digits)
        if kind is Kind.PIN:  # it may have run on from another number
            return self.value.form == "number" and min(self.size, *map(len, self.text.split())) <= 6
        return self.size >= 3

    def _by_context(self) -> Verdict:
        line, value, state = self.line, self.value, self.state
        start, end = line.sentence_at(value.start)
        near = line.cues_between(max(start, value.start - _NEAR), min(end, value.end + _NEAR))
        secrets = {cue.kind for cue in near if cue.kind in SECRET and self._could_be(cue.kind)}
        if Kind.BIRTH in secrets and forms.is_a_year_or_round(value.digits):
            return Verdict.SECRET
        if forms.is_an_amount(self.text) or forms.is_a_phone(self.text) or self._is_dialled():
            return Verdict.HARMLESS
        if self._is_a_sum():
            return Verdict.HARMLESS
        if Kind.PIN in secrets and self.size == 3 and value.form == "number":
            return Verdict.SECRET
        if (value.form == "number" and self.size <= 3) or forms.is_small(self.text):
            return Verdict.HARMLESS
        is_asked = state.asked & HARMLESS and not line.by_agent and not secrets
        if is_asked and Kind.REFERENCE in state.asked and self.size <= _LONGEST_REFERENCE:
            return Verdict.REFERENCE
        if forms.looks_like_an_id(self.text, value.digits):
            return Verdict.SECRET
        if is_asked and self.size <= 12 and not any(cue.kind is Kind.HINT for cue in near):
            return Verdict.HARMLESS
        if (
            value.form == "number"
            and forms.is_a_year_or_round(value.digits)
            and (self.size > 4 or line.by_agent or not line.is_bare)
        ):
            is_a_pin = secrets and not self.before.endswith((" in ", " since "))
            return Verdict.SECRET if is_a_pin else Verdict.HARMLESS
        if secrets:
            return Verdict.SECRET
        return self._by_default(near)

    def _by_default(self, near: list[Cue]) -> Verdict:
        """A long value that nothing names: it stays as a reference, an amount or a product, or not at all."""
        line, value = self.line, self.value
        if value.form == "code" and forms.is_a_printed_code(line.written[value.start : value.end]):
            return Verdict.REFERENCE
        if self.size <= 6 and any(cue.kind is Kind.HINT for cue in near):
            return Verdict.UNEXPLAINED
        written_before = line.written[max(0, value.start - 30) : value.start]
        if self.size == 4 and _BRAND.search(written_before) and not self.state.asked:
            return Verdict.HARMLESS
        if self.size <= 5 and _PREFIX.search(written_before):  # a printed code, spelled out
            return Verdict.REFERENCE
        is_quiet = not (self.state.subject in SENSITIVE or self.state.banking or self.state.after_secret)
        if (
            line.by_agent
            and is_quiet
            and 5 <= self.size <= 14
            and not re.search("[a-z]{4}", self.text * (value.form == "code"))
        ):
            return Verdict.REFERENCE  # the business issues it
        earlier = line.cues_between(value.start - _NEAR, value.start)
        kinds = {cue.kind for cue in near} | {earlier[-1].kind if earlier else self.state.subject}
        is_long = self.size >= 5 or line.is_bare
        is_a_number = value.form == "number" or not re.search(
            r"[a-z]{4}|[^\w-]", line.written[value.start : value.end]
        )
        if Kind.REFERENCE in kinds and is_long and is_a_number and self.size <= 24:
            return Verdict.REFERENCE
        return Verdict.UNEXPLAINED

    def _kept(self, kind: Kind) -> Verdict:
        return Verdict.REFERENCE if kind is Kind.REFERENCE and self.size >= 4 else Verdict.HARMLESS

    def _is_explained(self) -> bool:
        return bool(self.state.asked & HARMLESS) or forms.is_a_date(self.text)

    def _is_plain(self) -> bool:
        return self._is_a_quantity() or self._is_a_date() or forms.is_a_phone(self.text)

    def _is_a_date(self) -> bool:
        return self.value.form == "date" or forms.is_a_date(self.text)

    def _is_a_sum(self) -> bool:
        return (
            self.size <= 5
            and self.value.form == "number"
            and bool(wording.BEFORE_AN_AMOUNT.search(self.before))
        )

    def _is_dialled(self) -> bool:
        return self.before.endswith("+") and 8 <= self.size <= 15

    def _is_a_quantity(self) -> bool:
        text, end = self.line.text, self.value.end
        # A unit speaks for one number only: in `4821 30 dollars` it says nothing of the first.
        if self.size > 9 or re.match(r"\d{4,}\s", self.text):
            return False
        return bool(
            _CURRENCY_BEFORE.search(self.before)
            or _SIGN_AFTER.match(text, end)
            or wording.UNIT.match(text, end)
        )
