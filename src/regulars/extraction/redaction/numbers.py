"""Decides which numbers are secrets. The nearest evidence wins: a label, then the question, then the form."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from regulars.extraction.redaction import shapes
from regulars.extraction.redaction.cues import HARMLESS, Cue, Kind, words
from regulars.extraction.redaction.lines import Line, Value
from regulars.extraction.redaction.questions import Question

_NEAR = 70
"""How many characters away a cue can be and still speak of a value."""

_DIGITS = {
    Kind.CARD: range(4, 1_000_000),
    Kind.PIN: range(3, 9),
    Kind.PASSWORD: range(4, 10),
    Kind.BANK: range(4, 1_000_000),
    Kind.NATIONAL_ID: range(4, 1_000_000),
}

_IS = words("is are was it's its that's be est c'est sont es son era seria", "คือ เป็น")
_LINK = words(
    r"""numbers? num no nr id code digits? details it that which would should will u+[hm]+ e+r+m? e+u+h+ eh
    ends_(?:in|with) ending(?:_(?:in|with))? (?:starts|starting|begins)_with (?:last|first)_(?:four|4) s
    numero n le la el bancaire bleue de_(?:credit|credito|debito) (?:se_)?termin[a-z]+_(?:par|en) finissant_par""",
    "หมายเลข เลขที่ เลข ลงท้าย(?:ด้วย)? ของ(?:ผม|ฉัน|ดิฉัน|หนู) ครับ ค่ะ คะ นะ",
)
_LABELS = re.compile(rf"(?>{_IS}|{_LINK}|[^\w.!?ก-๛]|(?<=\bno)\.|\.(?!\s))*+")
_ENDS_IN_IS = re.compile(rf"(?:{_IS}|[:=])(?:\s(?:the|le|el|u+[hm]+))?\W*$")
_LABEL_FOLLOWS = re.compile(rf",?\s*(?:{_IS}\s*(?:{words('my the mon ma le mi el la')}\s*)?|\()?")
_BELONGS_TO = re.compile(
    rf"(?:\s(?:number|code))?\s*{words('for on of to de du pour sur del para', 'ของ สำหรับ')}(?:\s[a-z']+){{0,2}}\s*"
)
_UNIT = re.compile(
    r"\s?(?:[%€$£฿]|:\d\d|(?:st|nd|rd|th|[ap]m)\b)|[\s-]?"
    + words(
        r"""dollars? bucks usd euros? eur pounds? gbp pesos? dolares baht cents? percent points? miles km kg [mg]b kwh
        sec(?:ond)?s? moment minutes? hours? days? weeks? months? years? times digits? characters? more
        instant secondes? heures? jours? semaines? mois ans fois chiffres momento segundos? minutos? horas? dias?
        semanas? mes(?:es)? anos? veces digitos""",
        "บาท วัน เดือน ปี นาที ชั่วโมง ครั้ง หลัก ตัว",
    )
)
_MEASURE = re.compile(r"\d{1,4}(?:st|nd|rd|th|[ap]m|[mg]b|k|h\d*|usd|eur|digits?)")
_AMOUNT_OR_DATE = re.compile(
    r"\d{1,3}(?:,\d{3})+(?:\.\d\d)?|\d{1,6}[.,]\d\d|(?:19|20)\d\d-\d\d-\d\d"
    r"|[0-3]?\d/[0-3]?\d(?:/(?:19|20)?\d\d)?|[01]?\d/20\d\d|[0-3]?\d([.-])[0-3]?\d\1(?:19|20)\d\d"
)
_BEFORE_A_DATE = re.compile(
    words(
        r"""in since from until of en depuis desde de (?:jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6} may""",
        "ปี",
    )
    + r"\s?$"
)
_DATE = re.compile(r"(?:[0-3]?\d,? )?(?:19|20)\d\d")


class Numbers:
    """Marks the secret numbers of one conversation, given its lines in order."""

    def __init__(self, lines: Sequence[Line], *, banking: bool) -> None:
        self._banking = banking
        self._split_cards = _split_cards(lines)
        self._known: set[str] = set()

    def mark(self, line: Line, question: Question) -> bool:
        """Add the line's secret numbers to its `secrets`. True if it holds one, or the mark of one."""
        last_secret: Value | None = None
        for value in line.values:
            if value.digits and self._is_secret(line, value, question, last_secret):
                line.secrets.append(value[:2])
                self._known.add(value.digits)
            elif value.digits:
                continue
            last_secret = value
        return last_secret is not None

    def _is_secret(self, line: Line, value: Value, question: Question, last_secret: Value | None) -> bool:
        text, digits = line.text[value.start : value.end], value.digits
        label, topic = _cues_of(line, value)
        is_code = label and not label.weak and label.kind in (Kind.PIN, Kind.NATIONAL_ID) and len(digits) >= 4
        if len(digits) < 13 and not is_code and _is_quantity(line, value):
            return False
        if shapes.is_iban(text):
            return True
        checks_out = shapes.has_secret_checksum(text, digits)
        if label and label.kind is Kind.DETAIL:
            return checks_out
        if label and self._kind(label.kind) is Kind.REFERENCE:
            runs_into_a_card = len(digits) > 19 and " " in text and shapes.is_card(digits[-16:])
            return runs_into_a_card or (checks_out and Kind.CARD in question.asked)
        if label and self._is_labelled_secret(line, value, label):
            return True
        asked = {self._kind(kind) for kind in question.asked}
        expected = Kind.REFERENCE in asked and asked <= HARMLESS and line.is_bare
        if (checks_out and not (expected and text.isdecimal())) or (len(digits) >= 4 and digits in self._known):
            return True
        if _is_amount_or_date(line, value):
            return False
        if topic and self._is_spoken_of(line, value, topic):
            return True
        if last_secret and len(digits) >= 3 and line.is_filler(last_secret.end, value.start):
            return True
        if self._answers(line, value, question):
            return True
        if expected or (topic and topic.kind is Kind.REFERENCE and _ENDS_IN_IS.search(line.text[topic.end : value.start])):
            return False
        spoken_card = len(digits) in range(14, 24) and text[0].isalpha() and text[-1].isalpha() and " " in text
        return shapes.has_secret_layout(text) or spoken_card or (id(line), value) in self._split_cards

    def _kind(self, kind: Kind) -> Kind:
        return (Kind.BANK if self._banking else Kind.REFERENCE) if kind is Kind.ACCOUNT else kind

    def _fits(self, kinds: Iterable[Kind], value: Value) -> bool:
        return any(len(value.digits) in _DIGITS.get(self._kind(kind), ()) for kind in kinds)

    def _is_labelled_secret(self, line: Line, value: Value, label: Cue) -> bool:
        """`my PIN is 8841`, or the start of it at the end of a message."""
        if label.kind is Kind.PIN and label.weak:
            return self._fits([Kind.PIN], value) and not re.search(r"[a-z]\d", line.text[value.start : value.end])
        return len(value.digits) >= (2 if line.is_filler(value.end, len(line.text)) else 3)

    def _is_spoken_of(self, line: Line, value: Value, topic: Cue) -> bool:
        """`the PIN that you sent me, 8841`, but not `my card was billed 1500`."""
        if not self._fits([topic.kind], value):
            return False
        stated = _ENDS_IN_IS.search(line.text[topic.end : value.start])
        if topic.kind is Kind.ACCOUNT or (topic.weak and topic.kind not in (Kind.PIN, Kind.PASSWORD)):
            return bool(stated) or len(value.digits) >= (7 if topic.kind is Kind.ACCOUNT else 12)
        return True

    def _answers(self, line: Line, value: Value, question: Question) -> bool:
        """Whether it is what was asked for, the rest of that, or the agent's echo of it."""
        size = len(value.digits)
        if line.role == "agent":
            opens = line.is_filler(0, value.start) or line.asks
            return question.after_secret and size >= (2 if line.is_bare else 3 if opens else 4)
        if not line.is_bare:
            goes_on = question.after_secret and size >= 3 and line.is_filler(0, value.start)
            return goes_on or self._fits(question.asked, value)
        if line.text[value.start : value.end] == "oh":
            return False
        only_secrets = question.asked and all(self._kind(kind) in _DIGITS for kind in question.asked)
        if question.after_secret and not question.asked & HARMLESS:
            return True
        return bool(only_secrets and question.is_direct) or self._fits(question.asked | question.mentioned, value)


def _cues_of(line: Line, value: Value) -> tuple[Cue | None, Cue | None]:
    """The cue that labels a value outright, and failing that the one that its sentence is about."""
    text, cues = line.text, line.cues
    at = bisect_right(cues, value.start, key=lambda cue: cue.start)
    before = cues[at - 1] if at and value.start - cues[at - 1].end <= _NEAR else None
    if before:
        head = cues[at - 2] if at > 1 else None
        # In `the PIN for my account is 8841`, the account only says whose PIN it is.
        if (
            head
            and head.kind in _DIGITS
            and _BELONGS_TO.fullmatch(text, head.end, before.start)
            and _ENDS_IN_IS.search(text[before.end : value.start])
        ):
            return None, head
        if before.end > value.start or _LABELS.fullmatch(text, before.end, value.start):
            return before, None
    after = cues[at] if at < len(cues) and cues[at].start >= value.end else None
    if after and _LABEL_FOLLOWS.fullmatch(text, value.end, after.start):
        if re.search(_IS, text[value.end : after.start]) or line.is_filler(after.end, len(text)):
            return after, None
    return None, before


def _is_quantity(line: Line, value: Value) -> bool:
    text = line.text
    signed = text[max(0, value.start - 2) : value.start].rstrip().endswith(("$", "€", "£", "฿"))
    # A unit speaks for a short number only: in `4821 30 dollars` it says nothing of the first part.
    has_unit = _UNIT.match(text, value.end) and not re.match(r"\d{4,}\W+\d", text[value.start : value.end])
    return bool(signed or has_unit or _MEASURE.fullmatch(text, value.start, value.end))


def _is_amount_or_date(line: Line, value: Value) -> bool:
    if _AMOUNT_OR_DATE.fullmatch(line.text, value.start, value.end):
        return True
    before = line.text[max(0, value.start - 12) : value.start]
    return bool(_DATE.fullmatch(line.text, value.start, value.end) and _BEFORE_A_DATE.search(before))


def _split_cards(lines: Sequence[Line]) -> set[tuple[int, Value]]:
    """The parts of each card number that a customer gave over several messages with nothing to announce it."""
    found: set[tuple[int, Value]] = set()
    chain: list[tuple[int, Value]] = []
    for line in lines:
        if line.role == "agent":
            chain = [] if line.cues and line.asks else chain
            continue
        for value in line.values:
            if not value.digits or _is_quantity(line, value):
                continue
            if not line.is_filler(max(0, value.start - _NEAR), value.start):
                chain = []
            chain = [*chain[-18:], (id(line), value)]
            digits = ""
            for first in range(len(chain) - 1, -1, -1):
                digits = chain[first][1].digits[:20] + digits
                if len(digits) > 19:
                    break
                if shapes.is_card(digits):
                    found.update(chain[first:])
    return found
