"""Numbers that are plainly no secret: quantities, amounts, dates and phone numbers."""

import re

from regulars.extraction.digits import is_a_count
from regulars.extraction.redaction.cues import words
from regulars.extraction.redaction.lines import Line, Value

_UNIT = re.compile(
    r"\s?(?:[%€$£฿]|:\d\d|(?:st|nd|rd|th|[ap]m)\b)|[\s-]?"
    + words(
        r"""dollars? bucks usd euros? eur pounds? gbp pesos? dolares baht cents? percent points? miles
        [ckm]m kg
        [mg]b kwh sec(?:ond)?s? moment minutes? hours? days? weeks? months? years? times digits? characters?
        more instant secondes? heures? jours? semaines? mois ans fois chiffres momento segundos? minutos?
        horas? dias? semanas? mes(?:es)? anos? veces digitos
        [a-z]+_(?:street|st|road|rd|avenue|ave|drive|lane) rue avenue""",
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
        r"""in since from until of en depuis desde de
        (?:jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6} may""",
        "ปี",
    )
    + r"\s?$"
)
_BEFORE_A_SUM = re.compile(
    words("of de pa(?:y|id) paye pague withdr[ae]w retire costs?", "จ่าย ถอน โปร") + r"\s?$"
)
_PHONE = re.compile(r"\d{3}(?:\) ?|-)\d{3}-\d{4}|0\d(?:[ .]\d\d){4}|0[689]\d{8}")
_DATE = re.compile(r"(?:[0-3]?\d,? )?(?:19|20)\d\d")


def is_quantity(line: Line, value: Value) -> bool:
    text = line.text
    if len(value.digits) > 12:
        return False
    if len(value.digits) == 1 and is_a_count(text, value.start):
        return True
    signed = text[max(0, value.start - 2) : value.start].rstrip().endswith(("$", "€", "£", "฿"))
    # A unit speaks for a short number only: in `4821 30 dollars` it says nothing of the first part.
    has_unit = _UNIT.match(text, value.end) and not re.match(r"\d{4,}\W+\w", line.text_of(value))
    return bool(signed or has_unit or _MEASURE.fullmatch(text, value.start, value.end))


def is_amount_or_date(line: Line, value: Value) -> bool:
    if _AMOUNT_OR_DATE.fullmatch(line.text, value.start, value.end):
        return True
    before = line.text[max(0, value.start - 12) : value.start]
    return bool(_DATE.fullmatch(line.text, value.start, value.end) and _BEFORE_A_DATE.search(before))


def may_be_a_sum(line: Line, value: Value) -> bool:
    return bool(_BEFORE_A_SUM.search(line.text, max(0, value.start - 12), value.start))


def is_phone(line: Line, value: Value) -> bool:
    international = line.text[value.start - 1 : value.start] == "+" and len(value.digits) in range(8, 16)
    return international or bool(_PHONE.fullmatch(line.text, value.start, value.end))
