"""Decides which numbers and codes go. One stays only if it is short, or something shows it to be harmless.

The nearest evidence wins: a check digit, a label, the value before it, the agent's question, then its form.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto

from regulars.extraction.redaction import forms
from regulars.extraction.redaction.lines import Line
from regulars.extraction.redaction.reading import Reading
from regulars.extraction.redaction_state import HARMLESS, SECRET, SENSITIVE, Kind, RedactionState

_LONGEST_REFERENCE = 40
_LONGEST_DETAIL = 15
_NEXT_IN_A_LIST = re.compile(r"[\W_]*+(?:(?:and|or|et|ou|y|o|และ|กับ)[\W_]*+)?")


class Verdict(Enum):
    SECRET = auto()
    UNEXPLAINED = auto()
    """Nothing says what it is, so it goes too."""
    REFERENCE = auto()
    HARMLESS = auto()

    @property
    def goes(self) -> bool:
        return self in (Verdict.SECRET, Verdict.UNEXPLAINED)


def judge(line: Line, state: RedactionState) -> Iterator[tuple[Reading, Verdict]]:
    previous: tuple[Reading, Verdict] | None = None
    for value in (Reading(line, value) for value in line.values):
        verdict = (
            _by_itself(value)
            or _by_label(value)
            or (_by_neighbour(value, *previous, state) if previous else None)
            or _by_question(value, state)
            or _by_form(value, state)
            or _by_subject(value, state)
        )
        yield value, verdict
        if not (previous and value.is_a_date):  # a card's expiry does not part it from its security code
            previous = value, verdict


def _by_itself(value: Reading) -> Verdict | None:
    if value.form == "mark" or forms.holds_a_card(value.text, value.digits) or forms.is_an_iban(value.text):
        return Verdict.SECRET
    is_one_word = value.is_a_number and value.size == 1 and not value.text.isdecimal()
    may_be_an_answer = value.line.is_bare and not value.line.by_agent and value.text != "oh"
    return Verdict.HARMLESS if is_one_word and not may_be_an_answer else None  # `the blue one`


def _by_label(value: Reading) -> Verdict | None:
    kind = value.label()
    if kind is Kind.REFERENCE and value.size <= _LONGEST_REFERENCE:
        return Verdict.REFERENCE if value.size >= 4 else Verdict.HARMLESS
    if kind is Kind.DETAIL and value.size <= _LONGEST_DETAIL:
        return None if forms.looks_like_an_id(value.text, value.digits) else Verdict.HARMLESS
    if kind is Kind.HINT:  # `code 731`, but not `code E24`
        is_a_secret = value.is_a_number and value.size >= 3 and not (value.is_a_date or value.is_a_quantity())
    elif kind in (Kind.CARD, Kind.BANK_ACCOUNT):  # but not `my checking account, $500`
        is_a_day = value.line.by_agent and (value.form == "date" or value.size <= 2)  # `en su cuenta el 15`
        is_a_secret = not (is_a_day or value.is_a_quantity())
    else:  # but not `I tried my PIN 3 times`
        is_a_secret = kind in SECRET and not (value.size < 4 and value.has_a_unit())
    return Verdict.SECRET if is_a_secret else None


def _by_neighbour(value: Reading, other: Reading, verdict: Verdict, state: RedactionState) -> Verdict | None:
    """The rest of a secret is secret, and the next in a list of references is one."""
    line, distance = value.line, value.start - other.end
    if distance > 30:
        return None
    if verdict.goes:
        is_more = value.size == 3 or (value.size > 3 and line.is_filler(other.end, value.start))
        is_explained = value.is_plain() or (value.size > 4 and state.asked & HARMLESS)
        return verdict if distance <= 1 or (is_more and not is_explained) else None
    is_alike = value.form == other.form and abs(value.size - other.size) <= 1
    is_listed = verdict is Verdict.REFERENCE and _NEXT_IN_A_LIST.fullmatch(line.text, other.end, value.start)
    return verdict if is_alike and is_listed and not state.asked & SECRET else None


def _by_question(value: Reading, state: RedactionState) -> Verdict | None:
    is_all_of_the_answer = value.line.is_bare and state.asked & SECRET
    if _is_the_pin(value, state):
        return Verdict.SECRET
    if value.is_a_quantity() and not (is_all_of_the_answer and value.size > 1):
        return Verdict.HARMLESS
    if value.key in state.references and not is_all_of_the_answer:
        return Verdict.REFERENCE
    is_a_secret = _echoes_a_secret if value.line.by_agent else _answers_for_a_secret
    return Verdict.SECRET if is_a_secret(value, state) else None


def _is_the_pin(value: Reading, state: RedactionState) -> bool:
    """A recogniser writes a PIN as a time, a date or two numbers, so those go from the direct answer."""
    is_direct = not (value.line.by_agent or state.age or state.answered or state.asked & HARMLESS)
    is_a_measure = value.is_a_quantity() and not value.line.text.startswith(":", value.end)
    shortest = 2 if value.text.isdecimal() else 3  # but not `since I was sixteen`
    could_be = value.is_a_number and shortest <= value.size <= 6 and value.key not in state.references
    return is_direct and Kind.PIN in state.asked and could_be and not is_a_measure


def _echoes_a_secret(value: Reading, state: RedactionState) -> bool:
    is_a_birth = Kind.BIRTH in state.asked and value.could_repeat_a_birth()
    is_unexplained = value.is_a_number and value.size >= 3 and not value.is_plain()
    return state.after_secret and (value.line.is_bare or is_a_birth or is_unexplained)


def _answers_for_a_secret(value: Reading, state: RedactionState) -> bool:
    wanted, is_bare = state.asked & SECRET, value.line.is_bare
    if not wanted and Kind.HINT in state.asked and Kind.REFERENCE not in state.asked:  # `and the code?`
        return is_bare and value.size >= (2 if value.is_a_number else 5) and not value.is_a_phone()
    if not wanted:
        is_hinted = state.after_secret or (state.subject in SENSITIVE and value.size >= 3)
        return is_hinted and is_bare and value.is_a_number and not (value.is_a_date or state.asked & HARMLESS)
    if Kind.BIRTH in wanted and value.could_be(Kind.BIRTH):
        return True
    if state.asked & HARMLESS:  # both were asked for in one breath, so the form must tell which this is
        return not value.is_a_phone() and any(map(value.could_be, wanted))
    shortest = 3 if state.age < 2 else 4
    return is_bare or (value.size >= shortest and not (value.is_a_date or value.is_a_sum()))


def _by_form(value: Reading, state: RedactionState) -> Verdict | None:
    """Its form, read with the rest of its sentence and with a question about something harmless."""
    if value.is_a_date:
        return Verdict.UNEXPLAINED if forms.is_long_ago(value.text) else Verdict.HARMLESS
    near = value.kinds_in_its_sentence()
    secrets = set(filter(value.could_be, near & SECRET))
    is_round = value.is_a_number and forms.is_a_year_or_round(value.digits)
    if Kind.BIRTH in secrets and is_round:
        return Verdict.SECRET
    if forms.is_an_amount(value.text) or value.is_a_phone() or value.is_a_sum() or value.is_a_time():
        return Verdict.HARMLESS
    if Kind.PIN in secrets and value.size == 3:
        return Verdict.SECRET
    is_asked_for = state.asked & HARMLESS and not value.line.by_agent
    if (is_round or value.size <= 4) and not is_asked_for and value.could_open_a_lock():
        return Verdict.UNEXPLAINED
    if (value.is_a_number and value.size <= 3) or forms.is_small(value.text):
        return Verdict.HARMLESS
    if secrets:
        return Verdict.SECRET
    asked = frozenset() if value.line.by_agent else state.asked
    if Kind.REFERENCE in asked and value.size <= _LONGEST_REFERENCE:
        return Verdict.REFERENCE
    if forms.looks_like_an_id(value.text, value.digits):
        return Verdict.SECRET
    if Kind.DETAIL in asked and value.size <= 12 and Kind.HINT not in near:
        return Verdict.HARMLESS
    could_be_a_pin = value.size == 4 and value.line.is_bare and not value.line.by_agent
    return Verdict.HARMLESS if is_round and not could_be_a_pin else None


def _by_subject(value: Reading, state: RedactionState) -> Verdict:
    """A long value that nothing names stays as a reference or a product, or not at all."""
    near = value.kinds_in_its_sentence()
    if value.size <= 6 and Kind.HINT in near:
        return Verdict.UNEXPLAINED
    if value.is_a_printed_code():
        return Verdict.REFERENCE
    if value.is_a_model() and not state.asked:
        return Verdict.HARMLESS
    if value.is_a_spelled_code():
        return Verdict.REFERENCE
    is_sensitive = state.subject in SENSITIVE or state.banking or state.after_secret
    is_issued = value.line.by_agent and not is_sensitive and 5 <= value.size <= 14
    subjects = near | {value.last_kind_before() or state.subject}
    is_spoken_of = Kind.REFERENCE in subjects and (value.size >= 5 or value.line.is_bare)
    is_a_reference = (is_issued or is_spoken_of) and value.could_be_a_reference()
    return Verdict.REFERENCE if is_a_reference else Verdict.UNEXPLAINED
