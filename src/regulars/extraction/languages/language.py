"""What each language supplies."""

from msgspec import Struct

from regulars.extraction.languages.number_words import NumberWords
from regulars.extraction.languages.secret_words import SecretWords


class SummaryWords(Struct, frozen=True, kw_only=True):
    """The few words and marks that code adds to the customer's own in a summary."""

    open: str
    settled: str
    due: str
    colon: str = ": "
    full_stop: str = "."


class DateWords(Struct, frozen=True, kw_only=True):
    """Patterns for the words that name a day, in lower case and without accents."""

    weekdays: tuple[str, ...]
    """From Monday."""
    months: tuple[str, ...]
    days_ahead: tuple[str, str, str]
    """Today, tomorrow and the day after."""
    this: str
    next: str
    next_month: str
    hour: str
    """A time of day, whose number is no day of the month."""
    one: str
    hours: str
    days: str
    working_days: str
    weeks: str
    has_spelled_numbers: bool = True
    """Whether text2num reads the language's number words."""


def whole_words(patterns: str) -> tuple[str, ...]:
    """Each of the patterns, which spaces part, as a whole word."""
    return tuple(rf"\b(?:{pattern})\b" for pattern in patterns.split())


class KeywordRules(Struct, frozen=True, kw_only=True):
    """Patterns for what two wordings of one request may differ in, in lower case and without accents."""

    filler: str
    ending: str = r"(?!)"


class NameWords(Struct, frozen=True, kw_only=True):
    """What shows that two names may be one person's, in lower case and without accents."""

    titles: str
    mens_titles: str
    womens_titles: str
    explains_name: str
    """A pattern for a stated change of name, or a nickname that is given as one."""
    nicknames: tuple[str, ...] = ()
    """Each is a name and then its nicknames, where they do not resemble it."""


def any_word(words: str) -> str:
    """A pattern for any one of the words, which spaces part."""
    return rf"\b(?:{'|'.join(words.split())})\b"


class Language(Struct, frozen=True, kw_only=True):
    """One language's word lists, which apply to text in that language alone."""

    code: str
    signs: str
    """A pattern for its commonest words, in lower case, by which a text is told to be in it."""
    summary: SummaryWords
    keywords: KeywordRules
    names: NameWords
    dates: DateWords
    references: dict[str, str]
    """The word for each kind of reference number, where it is not the English one."""
    numbers: NumberWords
    secrets: SecretWords
