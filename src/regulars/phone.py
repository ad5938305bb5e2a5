"""Turns the ways a caller's number is spelled into one."""

import re
from urllib.parse import unquote

import phonenumbers

# What carriers send for a withheld number: ANONYMOUS, RESTRICTED, BLOCKED, UNKNOWN and UNAVAILABLE
# on a keypad, and a few more words of the kind. Some of them parse as real numbers.
_WITHHELD = frozenset({"266696687", "7378742833", "2562533", "8656696", "86282452253", "7748283", "94484353"})

_URI = re.compile(r"(?:[^<>]*<)?(?:tel|sips?):([^@>]*)(?:@[^>]*)?(?:>.*)?", re.IGNORECASE)
_DIGITS = re.compile(r"\(?\+?[\d\s().\-/‐-―]+")
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e]")  # copied along from a phone's contacts


def is_region(code: str) -> bool:
    return code in phonenumbers.SUPPORTED_REGIONS


def e164(spelling: str, region: str | None, *, international: bool = False) -> str | None:
    """Return the number in E.164, or None if it is withheld, invalid or an extension.

    A number with no plus is read by `region`, unless `international` says that it has its country code.
    """
    text = _DIRECTION_MARKS.sub("", spelling).strip().strip(",;").strip()
    if text.lower().startswith("whatsapp:"):
        text, international = text.partition(":")[2], True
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
    digits = re.sub(r"\D", "", text.replace("(0)", ""))
    if digits.startswith("00") and ("+" in text or international or _never_dials_00(region)):
        text = "+" + digits[2:]
    elif "+" in text or (international and not digits.startswith("0")):  # no country code starts with 0
        text = "+" + digits
    try:
        number = phonenumbers.parse(text, region)
    except phonenumbers.NumberParseException:
        return None
    number.national_number = _current_form(number.country_code, str(number.national_number))
    full = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    withheld = full[1:] in _WITHHELD or str(number.national_number) in _WITHHELD
    return None if withheld or number.extension or not phonenumbers.is_valid_number(number) else full


def _never_dials_00(region: str | None) -> bool:
    """Where 00 starts no other dialling code, it can only be the usual way to write a plus."""
    return region is None or phonenumbers.country_code_for_region(region) == 1


def _current_form(country_code: int | None, national: str) -> int:
    """WhatsApp and some carriers still send Mexican and Brazilian mobiles as they used to be written.

    A Brazilian one that starts with 7 is valid in both forms, so it stays as it is.
    """
    if country_code == 52 and re.fullmatch(r"1\d{10}", national):
        return int(national[1:])
    if country_code == 55 and re.fullmatch(r"\d\d[689]\d{7}", national):
        return int(f"{national[:2]}9{national[2:]}")
    return int(national)
