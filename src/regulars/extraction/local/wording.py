"""Makes the words that the model points at fit to keep."""

import re

from regulars.extraction.contract import MAX_QUOTE

# Contact details have fixed forms, and the schema names none of them.
_DETAILS = re.compile(
    r"""\[redacted\] | https?://\S+
    | (?<![^\s(:,])[^\s@(:,]+@[\w.-]*\w
    | (?<![\w.])[\w.]+\ (?:at|arobase|arroba)\ \w+\ (?:dot|point|punto)\ \w+
    # street addresses, with the town and postcode that follow
    | \b\d+[a-z]?,?\s+(?:(?!(?:the|a|to|in|on|by|for|of|days?|and|my|your)\b)[\w'.]+\s+){1,3}?
      (?:street|st|road|rd|avenue|ave|lane|ln|drive|dr|way|boulevard|blvd|court|ct|place|close|row|square
        |terrace|crescent|gardens|highway|parkway|circle|trail)\b
      (?:[^.!?]{0,40}\b\d{5}\b|,?\s+(?!I\b)(?-i:[A-Z0-9])\w*)*
    | \b\d+(?:\ bis)?,?\s+(?:rue|avenue|boulevard|chemin|allée|impasse|place|quai)\b[^.!?;]*
    | \b(?:calle|avenida|paseo|plaza|carrera)\s[^.!?;]{0,40}\d[^.!?;]*
    | (?:บ้านเลขที่\s*|(?<![\d/])(?=\d[\d/]*\s*(?:ถนน|ซอย|หมู่)))\d.*
    # phone numbers, which unlike references come in groups
    | (?<!\w)(?:\+\d[\d\ ().-]{7,16}\d | \(?\d{3}\)?[\ .-]+\d{3}[\ .-]\d{4} | 0\d(?:[\ .-]\d\d){4}
      | 0\d{1,4}[\ .-]\d{3,4}[\ .-]?\d{3,4})(?!\w)""",
    re.VERBOSE | re.IGNORECASE,
)
_MARKDOWN = re.compile(r"\*+|`|(?<!\S)#+ |(?<=\n)\s*(?:[-•]|\d\.) ")
_LOOSE_ENDS = " ,;:.!-–—\"'“”("


def is_a_contact_detail(text: str, at: int) -> bool:
    """Whether that place in the text is inside a phone number, an address or a link."""
    start = max(at - 40, 0)
    return any(found.start() <= at < found.end() for found in _DETAILS.finditer(text, start, at + 40))


def phrase_and_quote(words: str) -> tuple[str, str]:
    """The words without Markdown or contact details, and the longest stretch of them that has no detail."""
    phrase = " ".join(_DETAILS.sub("…", _MARKDOWN.sub("", words)).split())
    return phrase.strip(_LOOSE_ENDS), max(_DETAILS.split(words), key=len).strip()[:MAX_QUOTE]
