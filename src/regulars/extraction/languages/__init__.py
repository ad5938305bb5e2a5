"""The languages that Regulars knows. To add one, write its folder and list it here."""

import re
from collections.abc import Iterable

from regulars.extraction.languages.en import ENGLISH
from regulars.extraction.languages.es import SPANISH
from regulars.extraction.languages.fr import FRENCH
from regulars.extraction.languages.language import Language
from regulars.extraction.languages.th import THAI

__all__ = ["LANGUAGES", "Language", "language_of"]

LANGUAGES = {language.code: language for language in (ENGLISH, FRENCH, SPANISH, THAI)}


def language_of(texts: Iterable[str]) -> str:
    """Return the code of the language that the texts open in, or "en" if there is nothing to go by."""
    text = " ".join(texts)[:1_000].lower()
    return max(LANGUAGES, key=lambda code: len(re.findall(LANGUAGES[code].signs, text)))
