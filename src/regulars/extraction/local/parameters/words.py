"""The words of a text: where they are, how they are spelled, and which of them are numbers."""

import re
from bisect import bisect_right
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from regulars.extraction.digits import numbers_in
from regulars.extraction.local.encoder import Encoded, Floats
from regulars.extraction.text import fold

GRAMS, WORD_IDS = 256, 2**15

_WORD = re.compile(r"[ก-๛]|\b(?:[cdjlmnst]|qu)'|[^\Wก-๛]+(?:'[a-z]+)?|\S")
_TYPED = re.compile(r"\d+(?:[.,:/-]\d+)*")
_THOUSANDS = re.compile(r",(?=\d{3}\b)")


class Word(NamedTuple):
    start: int
    end: int
    token: int
    """Its first token. It has all those before the next word's."""
    spelling: str


def words_of(text: str, encoded: Encoded) -> list[Word]:
    """Thai is written without spaces, so each of its tokens counts as a word."""
    folded = fold(text)
    starts = [match.start() for match in _WORD.finditer(folded)]
    spans: list[list[int]] = []
    last = -1
    for token, (start, end) in enumerate(encoded.offsets.tolist()):
        if start == end:
            continue
        if (word := bisect_right(starts, end - 1)) == last:
            spans[-1][1] = end
        else:
            spans.append([start, end, token])
        last = word
    return [Word(start, end, token, folded[start:end].replace("'", "")) for start, end, token in spans]


def numbers_of(text: str, words: list[Word]) -> list[float]:
    """The number that begins in each word, or NaN."""
    found = [np.nan] * len(words)
    ends = [word.end for word in words]
    spelled = [(match.start(), match[0]) for match in _TYPED.finditer(text)]
    for number in numbers_in(_TYPED.sub(lambda match: "#" * len(match[0]), text)):
        if text[number.start : number.end].lower() != "oh":
            spelled.append((number.start, number.digits))
    for start, digits in spelled:
        digits = _THOUSANDS.sub("", digits).replace(",", ".")
        if digits.replace(".", "", 1).isdecimal() and (at := bisect_right(ends, start)) < len(words):
            found[at] = float(digits)
    return found


def word_id(spelling: str) -> int:
    """A hash, under which the weights keep what is known of a common word. 0 is left for no word."""
    return crc32(spelling.encode()) % (WORD_IDS - 1) + 1


@lru_cache(maxsize=8_192)
def letters(spelling: str) -> Floats:
    """A unit vector of letter triples, which stays close under a typing slip or another ending."""
    padded = f" {spelling.removesuffix('s') if len(spelling) > 3 else spelling} "
    vector = np.zeros(GRAMS, np.float32)
    for start in range(len(padded) - 2):
        code = crc32(padded[start : start + 3].encode())
        vector[code % GRAMS] += 1 if code & GRAMS else -1
    return vector / max(float(np.linalg.norm(vector)), 1)
