"""English."""

from regulars.extraction.languages.en.comparing import KEYWORDS, NAMES
from regulars.extraction.languages.en.dates import DATES
from regulars.extraction.languages.en.numbers import NUMBERS
from regulars.extraction.languages.en.secrets import SECRETS
from regulars.extraction.languages.language import Language, SummaryWords

ENGLISH = Language(
    code="en",
    signs=r"\b(?:the|i|my|to|is|you|and|it|for|of|what|please|thanks)\b",
    summary=SummaryWords(open="still open", settled="settled", due="due"),
    keywords=KEYWORDS,
    names=NAMES,
    dates=DATES,
    references={},
    numbers=NUMBERS,
    secrets=SECRETS,
)
