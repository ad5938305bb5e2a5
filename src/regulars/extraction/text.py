"""The forms in which a customer's text is compared and shown."""

import re
import unicodedata

_ACCENTS = str.maketrans("áàâäçéèêëíîïñóôöúùûü’‘“”\xa0\u202f", "aaaaceeeeiiinooouuuu''\"\"  ")
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]")
_STRETCH = re.compile(r"(?s).{1,200}(?!\S)|.{1,200}")


def compose(text: str) -> str:
    """NFC, a stretch at a time, as `normalize` is quadratic in a run of combining marks."""
    return text if text.isascii() else _STRETCH.sub(lambda part: unicodedata.normalize("NFC", part[0]), text)


def lower(text: str) -> str:
    """Lower case with every character where it was. `str.lower` alone makes two of İ."""
    return text.replace("İ", "i").lower()


def fold(text: str) -> str:
    """Like `lower`, with no accents or curly quotes."""
    return text.lower() if text.isascii() else lower(text).translate(_ACCENTS)


def one_line(text: str) -> str:
    """Text with nothing in it that breaks a line, drives a terminal or hides from a reader."""
    return _BLANKS.sub(" ", compose(_INVISIBLE.sub("", text))).strip()


def shorten(text: str, limit: int) -> str:
    """Cut between words where there are any, and never inside a number: half a reference is a wrong one."""
    if len(text) <= limit:
        return text
    head = text[:limit]
    space = head.rfind(" ")
    return (head[:space] if space > limit // 2 else head[:-1].rstrip("0123456789")).rstrip() + "…"


def words(spaced: str, unspaced: str = "") -> str:
    """Return a pattern for any of the phrases, which are separated by spaces and use `_` for a space.

    `~` joins an acronym's letters, which a speech recogniser may write apart: `c v v`, `C.V.V`.
    The first phrases match whole words. The second, for a script with no spaces, match anywhere.
    """
    return rf"(?:(?<![a-z0-9])(?:{_either(spaced)})(?![a-z])|{_either(unspaced)})"


def _either(phrases: str) -> str:
    longest_first = sorted(phrases.split(), key=lambda phrase: "_" not in phrase)
    return "|".join(longest_first).replace("_", r"[\s_-]").replace("~", r"\.?\s?") or "(?!)"
