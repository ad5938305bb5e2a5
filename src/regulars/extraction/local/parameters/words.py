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

GRAMS = 256

_WORD = re.compile(r"[ก-๛]|\b(?:[cdjlmnst]|qu)'|[^\Wก-๛]+(?:'[a-z]+)?|\S")
_TYPED = re.compile(r"\d+(?:[.,:/-]\d+)*")
_THOUSANDS = re.compile(r",(?=\d{3}\b)")
_IMPLIED = {
    0: "no none nobody any without aucun aucune pas sans ningun ninguno ninguna sin ไม่มี",
    1: "me myself alone single once seul seule solo sola un เดียว คนเดียว",
    2: "both couple pair twice ambos ambas",
}
_IMPLIES = {word: number for number, words in _IMPLIED.items() for word in words.split()}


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
    found = [float(_IMPLIES.get(word.spelling, "nan")) for word in words]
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


@lru_cache(maxsize=8_192)
def letters(spelling: str) -> Floats:
    """A unit vector of letter triples, which stays close under a typing slip or another ending."""
    padded = f" {spelling.removesuffix('s') if len(spelling) > 3 else spelling} "
    vector = np.zeros(GRAMS, np.float32)
    for start in range(len(padded) - 2):
        code = crc32(padded[start : start + 3].encode())
        vector[code % GRAMS] += 1 if code & GRAMS else -1
    return vector / max(float(np.linalg.norm(vector)), 1)
