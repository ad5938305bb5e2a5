"""The words that tell one request from another, for comparing two without a model."""

import re
from functools import lru_cache
from typing import NamedTuple

from regulars.extraction.languages import LANGUAGES, language_of
from regulars.extraction.text import fold

_STEM = 6
_RUN = 3
_UNSPACED = re.compile("[\u0e01-\u0e4e]+")
_WORD = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
_LABEL = re.compile(r"^[^\W\d]{4,}[ :#]+(?=.*\d)")


class Keywords(NamedTuple):
    words: frozenset[str]
    codes: frozenset[str]
    """Its reference, and any other long number."""

    def is_fuller(self, other: "Keywords") -> bool:
        return self != other and self.words >= other.words and self.codes >= other.codes


@lru_cache(maxsize=4_096)  # each recall asks again about the same requests
def keywords(text: str, reference: str | None = None) -> Keywords:
    """Return the stems of a request's words, without its language's filler, and its reference numbers."""
    language = LANGUAGES[language_of([text])].keywords
    text = re.sub(language.filler, " ", fold(text))
    # Where no spaces part the words, every short stretch of a run stands for one.
    runs = _UNSPACED.findall(text)
    words = {run[n : n + _RUN] for run in runs for n in range(max(len(run) - _RUN + 1, 1))}
    codes = {plain_reference(reference)} if reference else set()
    for word in _WORD.findall(_UNSPACED.sub(" ", text)):
        if sum(map(str.isdigit, word)) >= 3 or plain_reference(word) in codes:
            codes.add(plain_reference(word))
        else:
            words |= {re.sub(language.ending, "", part)[:_STEM] for part in word.split("-")}
    return Keywords(frozenset(words), frozenset(codes))


def plain_reference(reference: str) -> str:
    """Return the form in which references are compared: `Ticket #T-1042` is `t1042`."""
    return re.sub(r"[\W_]", "", _LABEL.sub("", fold(reference)))
