"""What a value's own message says about it."""

import re

from regulars.extraction.redaction import forms, wording
from regulars.extraction.redaction.lines import Line, Value
from regulars.extraction.redaction.wording import Cue
from regulars.extraction.redaction_state import HARMLESS, SECRET, Kind

_NEAR = 120
"""How many characters away a cue can be and still bear on a value."""

_NAMED_AFTER = re.compile(rf",? ?{wording.COPULA} ?(?:(?:my|the|your|mon|ma|le|mi|el|la) )?")
_BELONGS_TO = re.compile(rf"(?:\s(?:number|code))?\s?{wording.OWNER}(?:\s[a-z']+){{0,2}}\s?")
_IS_AT = re.compile(rf"\s?{wording.PLACE}(?:\s[a-z']+){{0,2}}\s?")
_CURRENCY_BEFORE = re.compile(r"[$€£฿] ?$")
_SIGN_AFTER = re.compile(r" ?[%€$£฿]|:\d\d(?!\d)")
_BRAND = re.compile(r"[^\s.!?:]\s[A-Za-z]*[A-Z][A-Za-z]* $")
_LETTERS_BEFORE = re.compile(r"(?<![A-Za-z])(?:[A-Z]{1,4}|[b-z](?: [a-z]){0,3}) $")
_WORD_OR_SYMBOL = re.compile(r"[a-z]{4}|[^\w-]")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


class Reading:
    """One value in its line."""

    def __init__(self, line: Line, value: Value) -> None:
        self.line = line
        self.start, self.end, self.digits, self.form = value
        self.text = line.text[self.start : self.end]
        self.key = _NOT_ALPHANUMERIC.sub("", self.text) if self.form == "code" else self.digits
        """The form in which it is recognised when it is said again."""
        self.size = len(self.key)
        self.is_a_number = self.form == "number"
        self.is_a_date = self.form == "date" or forms.is_a_date(self.text)
        self._written = line.written[self.start : self.end]
        self._before = line.text[max(0, self.start - 30) : self.start]
        self._written_before = line.written[max(0, self.start - 30) : self.start]

    def label(self) -> Kind | None:
        """Return what it is outright called: `PIN 8841`, `8841 is my PIN`, `order number: 55120`."""
        text = self.line.text
        for after in self.line.cues_between(self.end, self.end + 20)[:1]:
            is_named = _NAMED_AFTER.fullmatch(text, self.end, after.start)
            if is_named and after.kind in (*SECRET, Kind.REFERENCE):
                return after.kind
        if not (cues := self.line.cues_between(self.start - _NEAR, self.start + 1)[-2:]):
            return None
        first, last = cues[0], cues[-1]
        is_stated = bool(wording.ENDS_IN_COPULA.search(self._before))
        # In `the PIN for my account is 8841`, the account only says whose PIN it is.
        if is_stated and first.kind in SECRET and _BELONGS_TO.fullmatch(text, first.end, last.start):
            return first.kind
        # And in `the key box at the flat is 6027`, the flat only says where it is.
        if is_stated and first.kind is Kind.PIN and _IS_AT.fullmatch(text, first.end, last.start):
            return first.kind
        return last.kind if self._is_named_by(last, is_stated=is_stated) else None

    def kinds_in_its_sentence(self) -> set[Kind]:
        start, end = self.line.sentence_at(self.start)
        cues = self.line.cues_between(max(start, self.start - _NEAR), min(end, self.end + _NEAR))
        return {cue.kind for cue in cues}

    def last_kind_before(self) -> Kind | None:
        cues = self.line.cues_between(self.start - _NEAR, self.start)
        return cues[-1].kind if cues else None

    def could_open_a_lock(self) -> bool:
        """`the gate opens with 731`, `just punch in 2000`."""
        if not (self.is_a_number and 3 <= self.size <= 6):
            return False
        start, end = self.line.sentence_at(self.start)
        locks = wording.LOCK.finditer(self.line.text, max(start, self.start - 60), min(end, self.end + 40))
        cues = self.line.cues_between(self.start - _NEAR, self.end + 40)
        harmless = [range(cue.start, cue.end) for cue in cues if cue.kind in HARMLESS]  # `error code`
        return any(all(lock.start() not in cue for cue in harmless) for lock in locks)

    def could_be(self, kind: Kind) -> bool:
        if kind is Kind.BIRTH:
            return self.is_a_date or forms.could_be_a_birth(self.text, self.digits)
        if kind is Kind.PIN:  # it may have run on from another number
            return self.is_a_number and min(self.size, *map(len, self.text.split())) <= 6
        return self.size >= 3

    def could_repeat_a_birth(self) -> bool:
        """`I have 9 March 2015` or `9 March, is it?`, but not `it will arrive on 9 March.`"""
        ordinals = sum(not word["month"] for word in wording.DATE_WORD.finditer(self.text))
        has_no_year = self.form == "date" and self.size <= 2 and bool(self.size) + ordinals == 1
        is_all_it_says = self.line.is_filler(self.line.sentence_at(self.start)[0], self.start)
        return self.is_a_date and (is_all_it_says or not has_no_year)

    def has_a_unit(self) -> bool:
        return bool(wording.UNIT.match(self.line.text, self.end))

    def is_a_quantity(self) -> bool:
        # A unit speaks for one number only: in `4821 30 dollars` it says nothing of the first.
        if self.size > 9 or re.match(r"\d{4,}\s", self.text):
            return False
        has_a_sign = _CURRENCY_BEFORE.search(self._before) or _SIGN_AFTER.match(self.line.text, self.end)
        return bool(has_a_sign) or self.has_a_unit()

    def is_a_sum(self) -> bool:
        """`paid 1299`."""
        return self.is_a_number and self.size <= 5 and bool(wording.BEFORE_AN_AMOUNT.search(self._before))

    def is_a_time(self) -> bool:
        """`by ten thirty`, `since 2019`."""
        could_be = forms.could_be_a_time(self.digits) or (
            self.size == 4 and forms.is_a_year_or_round(self.digits)
        )
        return could_be and bool(wording.BEFORE_A_TIME.search(self._before))

    def is_a_phone(self) -> bool:
        return forms.is_a_phone(self.text) or (self._before.endswith("+") and 8 <= self.size <= 15)

    def is_plain(self) -> bool:
        return self.is_a_date or self.is_a_quantity() or self.is_a_phone()

    def is_a_model(self) -> bool:
        """`my Inspiron 5510`."""
        return self.size == 4 and bool(_BRAND.search(self._written_before))

    def is_a_printed_code(self) -> bool:
        return self.form == "code" and forms.is_a_printed_code(self._written)

    def is_a_spelled_code(self) -> bool:
        """`b t seven three zero nine four`, but not `OK 4821`."""
        return self.size <= 5 and not self.line.is_bare and bool(_LETTERS_BEFORE.search(self._written_before))

    def could_be_a_reference(self) -> bool:
        """Anything but what is made like a password, as `Sunshine2024` is."""
        return self.size <= 24 and (self.is_a_number or not _WORD_OR_SYMBOL.search(self._written))

    def _is_named_by(self, cue: Cue, *, is_stated: bool) -> bool:
        text = self.line.text
        if cue.end > self.start:  # `PIN8841`, `iPhone15`
            return text[cue.end : self.end].strip("-").isalnum()
        if wording.ONLY_LINKS.fullmatch(text, cue.end, self.start):
            return True
        if cue.kind is Kind.BIRTH and self.is_a_date and self.start - cue.end < 20:
            return True
        # `the PIN that you sent me is 8841`
        in_its_sentence = cue.start >= self.line.sentence_at(self.start)[0]
        return is_stated and in_its_sentence and cue.kind in SECRET and not cue.in_passing
