"""The words in which a language says numbers."""

from msgspec import Struct


class NumberWords(Struct, frozen=True, kw_only=True):
    """All are in lower case with no accents."""

    values: dict[str, int]
    repeats: dict[str, int]
    """`double`, `triple`."""
    pauses: str
    """A pattern for what may be said in the middle of a number."""
    misheard: dict[str, int] = {}
    """What a speech recogniser writes for a digit."""
    lookalikes: str = ""
    """In a script with no spaces, a pattern for the common words that merely begin with a number."""


def counted(words: str, first: int, step: int = 1) -> dict[str, int]:
    """Number the words in order. A slash separates the forms of one."""
    return {word: first + step * n for n, forms in enumerate(words.split()) for word in forms.split("/")}
