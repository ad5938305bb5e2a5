"""The languages' word lists as patterns, which match folded text."""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from operator import attrgetter
from typing import NamedTuple

from regulars.extraction.languages import LANGUAGES, Language
from regulars.extraction.languages.secret_words import SecretWords
from regulars.extraction.redaction_state import SENSITIVE, Kind
from regulars.extraction.text import fold, words


class Cue(NamedTuple):
    """Words that name a kind of value."""

    start: int
    end: int
    kind: Kind
    in_passing: bool = False
    """It is a secret that is only talked about: `I forgot my password`."""


def any_of(phrases: Callable[[SecretWords], str], languages: Iterable[Language] = LANGUAGES.values()) -> str:
    lists = [language.secrets for language in languages]
    return words(
        *(" ".join(phrases(own) for own in lists if own.spaced is spaced) for spaced in (True, False))
    )


COPULA = any_of(lambda own: own.copulas)
OWNER = any_of(lambda own: own.owners)
ENDS_IN_COPULA = re.compile(rf"(?:{COPULA}|[:=])(?:\s(?:the|le|el|u+[hm]+))?\W*$")
ONLY_FILLER = re.compile(rf"(?>{any_of(lambda own: own.fillers)}|[^\wก-๛])*+")
ONLY_LINKS = re.compile(rf"(?>{COPULA}|{any_of(lambda own: own.links)}|[^\w.!?ก-๛]|(?<=\bno)\.|\.(?!\s))*+")
QUESTION = re.compile(rf"[?¿]|{any_of(lambda own: own.questions)}")
ASKS_FOR_THEIRS = re.compile(any_of(lambda own: own.possessives) + r"[^.?!]{0,40}(?:\?|$)")
RETRY = re.compile(any_of(lambda own: own.retries))
PLACE = any_of(lambda own: own.places)
LOCK = re.compile(any_of(lambda own: own.locks))
HEALTH = re.compile(any_of(lambda own: own.health))
CHECK = re.compile(any_of(lambda own: own.checks))
UNIT = re.compile(r"[\s-]?" + any_of(lambda own: own.units))
BEFORE_AN_AMOUNT = re.compile(any_of(lambda own: own.before_amounts) + r"(?: [a-z]{2,4})?\s?$")
BEFORE_A_TIME = re.compile(any_of(lambda own: own.before_times) + r"\s?$")
DATE_WORD = re.compile(rf"(?P<month>{any_of(lambda own: own.months)})|{any_of(lambda own: own.ordinals)}")

# Where two phrases start at the same place, the kind that comes first in `Kind` wins.
_CUE = re.compile("|".join(f"(?P<{kind}>{any_of(attrgetter(f'{kind}s'))})" for kind in Kind))
_NUMBER = re.compile(any_of(lambda own: own.numbers))
_OWN = re.compile(any_of(lambda own: own.possessives) + r"(?:\s\S+){0,3}\s$")
_TROUBLE = re.compile(any_of(lambda own: own.trouble) + r"(?:\s[a-z']+){0,2}\s?$")
_TASK = re.compile(r"\s?" + any_of(lambda own: own.tasks))
_NOT_A_BANK = any_of(lambda own: own.not_banks)
_BANK = re.compile(f"{_NOT_A_BANK}|(?P<found>{any_of(lambda own: own.banks)})")
_PAYMENT = re.compile(f"{_NOT_A_BANK}|(?P<found>{any_of(lambda own: own.payments)})")


def cues_in(text: str, subject: Kind | None, *, banking: bool, health: bool) -> list[Cue]:
    """Return the cues in order, with `account`, `member` and `number` read in the light of the talk."""
    cues = []
    for match in _CUE.finditer(text):
        (start, end), kind = match.span(), Kind(match.lastgroup or "")
        if kind is Kind.ACCOUNT:
            kind = Kind.BANK_ACCOUNT if banking or subject is Kind.BANK_ACCOUNT else Kind.REFERENCE
        elif kind is Kind.MEMBER:
            kind = Kind.NATIONAL_ID if health else Kind.REFERENCE
        in_passing = kind in (Kind.PASSWORD, Kind.PIN) and bool(
            _TROUBLE.search(text, max(0, start - 40), start) or _TASK.match(text, end)
        )
        cues.append(Cue(start, end, kind, in_passing))
    if subject not in SENSITIVE and all(cue.kind is Kind.NAME for cue in cues):
        for number in _NUMBER.finditer(text):
            # `your ... number` with a name that we do not know may well be an id.
            if not _OWN.search(text, max(0, number.start() - 40), number.start()):
                cues.append(Cue(*number.span(), Kind.REFERENCE))
    return sorted(cues)


def language_of(text: str, password: Cue) -> str:
    """Return the language whose word for a password this cue is."""
    return next(code for code in LANGUAGES if own_words(code, "passwords").match(text, password.start))


@cache
def own_words(code: str, field: str) -> re.Pattern[str]:
    """Return one language's list as a pattern."""
    return re.compile(any_of(attrgetter(field), [LANGUAGES[code]]))


def names_a_bank(text: str) -> bool:
    return any(match["found"] for match in _BANK.finditer(text))


@lru_cache(maxsize=256)
def is_a_banks(definition: str) -> bool:
    """Whether an agent's name or instructions, which seldom change, say that it answers for a bank."""
    return names_a_bank(fold(definition))


@lru_cache(maxsize=256)
def is_in_health(definition: str) -> bool:
    """Whether an agent's name or instructions say that it deals with health insurance."""
    return bool(HEALTH.search(fold(definition)))


def moves_money(text: str) -> bool:
    return any(match["found"] for match in _PAYMENT.finditer(text))
