"""What a value's form alone shows: that it is a secret, or that it is harmless."""

import re
from collections.abc import Iterator

from stdnum import luhn
from stdnum.es import ccc, dni, nie
from stdnum.fr import nir
from stdnum.iso7064 import mod_97_10
from stdnum.th import pin as thai_id

_IBAN = (
    r"[a-z]{2} ?\d\d(?:[ -]?[a-z]{4})?(?:[ -]?(?=[a-z]{0,3}\d)[a-z0-9]{4}){2,7}"
    r"(?:[ -]?(?=[a-z]{0,2}\d)[a-z0-9]{1,3})?"
)
_SPACED_CODE = re.compile(rf"(?<![a-z0-9-])(?:{_IBAN}|[a-z]{{2}}(?: \d\d){{3}} [a-d])(?![a-z0-9'-])")

# The first digits and lengths that card networks issue.
_CARD = re.compile(
    r"4\d{12}|3[47]\d{13}|3[0689]\d{12}|(?:2[2-7]|35|[456]\d|8[12])\d{14}|9792\d{12}|(?:[46]\d|50)\d{17}"
)
_ID_LAYOUT = re.compile(
    r"\d{3}([ -])\d\d\1\d{4}"  # a US social security number
    r"|[a-z]{4}\d{6}[hm][a-z]{5}[a-z\d]\d"  # a Mexican CURP
    r"|[a-z]{2} ?(?:\d\d ?){3}[a-d]"  # a British national insurance number
    r"|\d{3}-\d-\d{5}-\d"  # a Thai bank account
    r"|[2-6]\d{3}([ .-])(?:\d{4}\2\d{4}\2\d{4}|\d{6}\2\d{5})"  # a card with a digit mistyped
)
_CREDENTIAL = re.compile(
    r"(?<![\w-])(?:(?:[sprw]k|ghp|gho|glpat|xox[a-z]|hf|whsec)[_-][\w-]{16,}+|eyJ[\w.-]{16,}+|A[KS]IA[A-Z\d]{16}"
    r"|(?=(?:[A-Z]*+[a-z]++(?=[A-Z])){6})[A-Za-z]{20,}+)"  # letters in no word's case
    r"|-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[^-]*+"
    r"|(?<=://)[^\s/@:]++:[^\s/@]++(?=@)"
    r"|(?:(?<=\w\?)|(?<=\S&))[\w.-]{1,40}+=[^\s)\]>\"']++",  # a link's query, which may sign one in
    re.ASCII,
)
_AMOUNT = re.compile(
    r"\d{1,3}(?:,\d{3}){1,2}\.\d\d|\d{1,2}[, .]\d{3}(?:,\d\d)?"
    r"|\d{1,3}(?:[, .]\d00|[, .]\d{3}[, .]000)|\d{1,6}[.,]\d\d"
)
_DATE = re.compile(
    r"(?:19|20)\d\d-[01]\d-[0-3]\d|[0-3]?\d/[0-3]?\d(?:/(?:19|20|25)?\d\d)?|[01]?\d/20\d\d"
    r"|[0-3]?\d([.-])[0-3]?\d\1(?:19|20)\d\d"
)
_LONG_AGO = re.compile(r"\D*+\d\d?\D.*?\b(?:19\d\d|200\d|25[0-4]\d)|(?:19\d\d|200\d)-.*|\d+/\d+/[3-9]\d")
_DAY_MONTH_YEAR = re.compile(r"(?:[0-2]?\d|3[01]){2}(?:19|20|24|25)?\d\d|(?:19|20)\d\d[01]\d[0-3]\d")
_TIME = re.compile(r"(?:[01]\d|2[0-3])[0-5][05]")
_PHONE = re.compile(
    r"(?:1[ -])?\d{3}(?:\) ?|[-.])\d{3}[-.]\d{4}|0\d(?:[ .]\d\d){4}|0[689]\d-?\d{3}-?\d{4}|0\d{4} \d{6}"
)
_SMALL = re.compile(r"\d{1,3}(?:(?:[-–/]|,? (?:and|et|y) |, )\d{1,3})?|\d{1,2}(?:\.\d{1,3}){1,2}")
_YEAR_OR_ROUND = re.compile(r"(?:19[5-9]|20[0-4])\d|[1-9]\d{1,2}00|[1-9]\d{2,5}000")
_SHORT_CODE = re.compile(
    r"[a-z]{1,3}-?\d{1,3}[a-z]?|\d{1,3}(?:-\d\d?)?-?[a-z][a-z-]*"  # E24, 24-hour
    r"|\d{1,4}(?:x\d{1,4})?[a-z]{0,3}"  # 1080p, 140x200cm
    r"|\d\d?h\d\d?|\d\d?(?:[ap]m|h\d?\d?)?-\d\d?(?:[ap]m|h\d?\d?)"  # 9h30, 8am-1pm
)
_PRINTED_CODE = re.compile(
    r"[A-Z]{1,5}(?:-[A-Z]{1,3})?(?:-\d{2,8}){1,2}|(?!(?:\D*\d){6})[A-Z\d]{1,11}(?:-[A-Z\d]{1,7})?"
)
_GROUP = re.compile(r"\d+")


def credentials_in(written: str) -> Iterator[tuple[int, int]]:
    """Find the keys and tokens that are secret whatever is said of them."""
    return (found.span() for found in _CREDENTIAL.finditer(written))


def spaced_codes_in(text: str) -> Iterator[re.Match[str]]:
    """Find IBANs and British national insurance numbers, each one value in spite of its spaces."""
    for code in _SPACED_CODE.finditer(text):
        if code[0][2] != " " or code[0][-2:] in (" b", " c", " d") or is_an_iban(code[0]):  # `is 4111 1111`
            yield code


def holds_a_card(text: str, digits: str = "") -> bool:
    """Whether a card number is in it, perhaps after another number or before its expiry date and code."""
    groups = _GROUP.findall(text)
    if len(digits or "".join(groups)) < 13:
        return False
    if len("".join(groups)) != len(digits) > 0 or not text.isascii():  # spoken, so its groups are unknown
        return any(map(is_a_card, (digits, digits[:16], digits[:15], digits[-16:])))
    for first in range(len(groups)):
        number = ""
        for group in groups[first : first + 19]:
            if len(number := number + group) > 19:
                break
            # Some inner stretch of a long tracking number would often pass by chance.
            if (first <= 1 or len(group) > 12 or len(digits) > 30 or digits.endswith(number)) and is_a_card(
                number
            ):
                return True
    return False


def is_an_iban(text: str) -> bool:
    compact = re.sub(r"[ -]", "", text).upper()
    return (
        len(compact) >= 15
        and bool(re.fullmatch(_IBAN, text))
        and mod_97_10.is_valid(compact[4:] + compact[:4])
    )


def looks_like_an_id(text: str, digits: str) -> bool:
    """Whether it has the layout or check digits of an id or a bank account. A reference may, by chance."""
    schemes = (thai_id, nir, ccc) if len(digits) >= 13 else (dni, nie) if not text.isdecimal() else ()
    number = digits if len(digits) >= 13 else text
    return len(text) < 40 and (bool(_ID_LAYOUT.fullmatch(text)) or any(s.is_valid(number) for s in schemes))


def is_a_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text))


def is_long_ago(date: str) -> bool:
    """Whether a whole date is so early that it is likely to be someone's birth."""
    return bool(_LONG_AGO.fullmatch(date))


def could_be_a_birth(text: str, digits: str) -> bool:
    if len(digits) <= 4:
        return True
    groups = _GROUP.findall(text)
    return bool(_DAY_MONTH_YEAR.fullmatch(digits)) or (len(groups) >= 3 and max(map(len, groups[-3:-1])) <= 2)


def could_be_a_time(digits: str) -> bool:
    return bool(_TIME.fullmatch(digits))


def is_an_amount(text: str) -> bool:
    return bool(_AMOUNT.fullmatch(text))


def is_a_phone(text: str) -> bool:
    return bool(_PHONE.fullmatch(text))


def is_small(text: str) -> bool:
    """Whether it is a small number, a range or a version, or a code such as `E24` or `12oz`."""
    return bool(_SMALL.fullmatch(text) or (_SHORT_CODE.fullmatch(text) and not text.isdecimal()))


def is_a_year_or_round(digits: str) -> bool:
    return bool(_YEAR_OR_ROUND.fullmatch(digits))


def is_a_printed_code(written: str) -> bool:
    """Whether it is written as products and references are, in capitals: `WH-1000XM5`, `INV-220764`."""
    return bool(_PRINTED_CODE.fullmatch(written))


def is_a_card(digits: str) -> bool:
    return bool(_CARD.fullmatch(digits)) and luhn.is_valid(digits)
