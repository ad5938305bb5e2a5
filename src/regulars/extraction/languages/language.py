"""What each language supplies."""

from msgspec import Struct


class SummaryWords(Struct, frozen=True, kw_only=True):
    """The few words and marks that code adds to the customer's own in a summary."""

    open: str
    settled: str
    due: str
    colon: str = ": "
    full_stop: str = "."


class Language(Struct, frozen=True, kw_only=True):
    """One language's word lists, which apply to text in that language alone."""

    code: str
    signs: str
    """A pattern for its commonest words, in lower case, by which a text is told to be in it."""
    summary: SummaryWords
