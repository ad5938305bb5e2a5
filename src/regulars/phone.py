"""Turns the ways a caller's number is spelled into one."""

import re
from urllib.parse import unquote

import phonenumbers

# What carriers send for a withheld number: ANONYMOUS, RESTRICTED, BLOCKED, UNKNOWN and UNAVAILABLE
# on a keypad, and a few more words of the kind. Some of them parse as real numbers.
_WITHHELD = frozenset({"266696687", "7378742833", "2562533", "8656696", "86282452253", "7748283", "94484353"})

_URI = re.compile(r"(?:[^<>]*<)?(?:tel|sips?):([^@>]*)(?:@[^>]*)?(?:>.*)?", re.IGNORECASE)
_DIGITS = re.compile(r"\+?[\d\s().\-/‐-―]+")
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e]")  # copied along from a phone's contacts


def is_region(code: str) -> bool:
    return code in phonenumbers.SUPPORTED_REGIONS


def e164(spelling: str, region: str | None) -> str | None:
    """The number in E.164, or None if it is withheld, invalid or an extension."""
    text = _DIRECTION_MARKS.sub("", spelling).strip()
    if uri := _URI.fullmatch(text):
        text, _, options = unquote(uri[1]).lower().partition(";")
        context = re.search(r"phone-context=([^;]*)", options)
        if re.search(r"\b(?:ext|isub)=", options):
            return None
        if context and context[1].startswith("+") and not text.startswith("+"):
            text = context[1] + text
    # Letters are refused because phonenumbers would dial them, and make a number of any word.
    if not _DIGITS.fullmatch(text):
        return None
    try:
        number = phonenumbers.parse(text, region)
    except phonenumbers.NumberParseException:
        return None
    full = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    withheld = full[1:] in _WITHHELD or str(number.national_number) in _WITHHELD
    return None if withheld or number.extension or not phonenumbers.is_valid_number(number) else full
