"""English."""

from regulars.extraction.languages.en.dates import DATES
from regulars.extraction.languages.en.numbers import NUMBERS
from regulars.extraction.languages.en.secrets import SECRETS
from regulars.extraction.languages.language import Language, SummaryWords

ENGLISH = Language(
    code="en",
    signs=r"\b(?:the|i|my|to|is|you|and|it|for|of|what|please|thanks)\b",
    summary=SummaryWords(open="still open", settled="settled", due="due"),
    dates=DATES,
    references={},
    numbers=NUMBERS,
    secrets=SECRETS,
)
