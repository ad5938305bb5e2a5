"""Secrets that give themselves away by their form or their check digits."""

import re

from stdnum import luhn
from stdnum.es import ccc, dni, nie
from stdnum.fr import nir
from stdnum.iso7064 import mod_97_10
from stdnum.th import pin as thai_id

IBAN = re.compile(
    r"(?<![a-z0-9])[a-z]{2} ?\d\d(?:[ -]?[a-z]{4})?(?:[ -]?(?=[a-z]{0,3}\d)[a-z0-9]{4}){2,7}"
    r"(?:[ -]?(?=[a-z]{0,2}\d)[a-z0-9]{1,3})?(?![a-z0-9])"
)
NINO = re.compile(r"(?<![a-z0-9])[a-z]{2} ?\d\d ?\d\d ?\d\d ?[a-d](?![a-z0-9'])(?<! a(?= [a-z]))")

# The first digits and lengths that card networks issue.
_CARD = re.compile(r"4\d{12}|3[47]\d{13}|3[0689]\d{12}|(?:2[2-7]|35|[456]\d)\d{14}|[46]\d{18}")
_CARD_LAYOUT = re.compile(r"[2-6]\d{3}([ .-])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{5})|[2-6]\d{15}$")
_EXPIRY_AND_CODE = re.compile(r"(?:(?:0[1-9]|1[0-2])(?:20)?|20)[23]\d\d{3,4}")
_ID_LAYOUT = re.compile(
    r"\d{3}([ -])\d\d\1\d{4}"  # a US social security number
    r"|\d([ -])\d{4}\2\d{5}\2\d\d\2\d"  # a Thai citizen id
    r"|[a-z]{4}\d{6}[hm][a-z]{5}[a-z\d]\d"  # a Mexican CURP
    r"|[a-z]{2}(?:\d{6}|(?: \d\d){3} )[a-d]"  # a British national insurance number
    r"|\d{3}-\d-\d{5}-\d"  # a Thai bank account
    r"|\d{8}\W+\d\d-\d\d-\d\d|\d\d-\d\d-\d\d\W+\d{8}"  # a British one, beside its sort code
    r"|[12](?: \d\d){3}(?: \d{3}){2}(?: \d\d)?"  # a French social security number
)
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def is_card(digits: str) -> bool:
    return bool(_CARD.fullmatch(digits)) and luhn.is_valid(digits)


def is_iban(text: str) -> bool:
    compact = _NOT_ALPHANUMERIC.sub("", text).upper()
    return bool(IBAN.fullmatch(text)) and len(compact) >= 15 and mod_97_10.is_valid(compact[4:] + compact[:4])


def is_expiry_and_code(text: str, digits: str) -> bool:
    """`0928 221`: a card's expiry date that runs on into its security code."""
    return not text.isdecimal() and bool(_EXPIRY_AND_CODE.fullmatch(digits))


def has_secret_layout(text: str, digits: str) -> bool:
    """Whether it is given the way only a secret is, even if a digit is mistyped or misheard."""
    is_read_out = len(digits) >= 14 and not any(map(str.isdecimal, text))
    is_spaced_iban = " " in text and IBAN.fullmatch(text)
    return bool(is_read_out or is_spaced_iban or _CARD_LAYOUT.match(text) or _ID_LAYOUT.fullmatch(text))


def has_secret_checksum(text: str, digits: str) -> bool:
    """A card may be followed by its expiry date and code, or come after another number."""
    if len(digits) < 13:
        return len(digits) in (7, 8) and not text.isdecimal() and (dni.is_valid(text) or nie.is_valid(text))
    pieces = [digits] if text.isdecimal() else [digits, digits[:16], digits[:15], digits[-16:]]
    return any(map(is_card, pieces)) or any(scheme.is_valid(digits[:21]) for scheme in (thai_id, nir, ccc))
