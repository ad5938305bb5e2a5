"""Numbers as people give them: typed, spaced, or spoken in any of the languages."""

import re
import unicodedata
from typing import NamedTuple

from regulars.extraction.languages import LANGUAGES
from regulars.extraction.text import fold


class Number(NamedTuple):
    """A stretch of text that spells a string of digits."""

    start: int
    end: int
    digits: str


_NUMBERS = [language.numbers for language in LANGUAGES.values()]
_SOUND_ALIKE = {word: value for own in _NUMBERS for word, value in own.misheard.items()}
_WORDS = {word: value for own in _NUMBERS for word, value in own.values.items()}
_VALUES = _WORDS | _SOUND_ALIKE
_REPEATS = {word: times for own in _NUMBERS for word, times in own.repeats.items()}
_SPACED = "|".join(word for word in _WORDS | _REPEATS if word.isascii())
_UNSPACED = "|".join(word for word in _WORDS | _REPEATS if not word.isascii())
_LOOKALIKES = "|".join(own.lookalikes for own in _NUMBERS if own.lookalikes)

_TOKEN = re.compile(rf"\d+|(?<![a-z])(?:{_SPACED})(?![a-z'])|(?=[^\0-\x7f])(?!{_LOOKALIKES})(?:{_UNSPACED})")
_PAUSE = rf"[\s,.…)/_*·‐-―\-\u200b-\u200d]++|(?:{'|'.join(f'(?:{own.pauses})(?![a-z])' for own in _NUMBERS)})"
_GAP = re.compile(rf"(?>{_PAUSE}){{0,12}}")
_SPOKEN_GAP = re.compile(rf"(?>{_PAUSE}|(?:o|too?|for|like)\b){{0,12}}")  # with what a recogniser mishears
_DIGIT_OR_ALIKE = "|".join([*_SOUND_ALIKE, "zero|oh|one|two|three|four|five|six|seven|eight|nine"])
# Three or more in a row. The last is a real number or ends the clause: `one two three for my son` is 123.
_HEARD_AS_DIGITS = re.compile(
    rf"\b(?:(?:{_DIGIT_OR_ALIKE}) ){{2,40}}(?!(?:{'|'.join(_SOUND_ALIKE)}) )(?:{_DIGIT_OR_ALIKE})(?![a-z'])"
)
_ALIKE = re.compile(rf"\b(?:{'|'.join(_SOUND_ALIKE)})\b")
_SEPARATOR = re.compile(r"[,.] |[a-z\n]")


def numbers_in(text: str, *, misheard: bool = False) -> list[Number]:
    """Each run of digits and number words, read through the pauses and fillers between them.

    With `misheard`, `for ate two one` is 4821: a guess that is fit for removing a number, not for keeping it.
    """
    text = fold(text)
    tokens = list(_TOKEN.finditer(text))
    if misheard and tokens:
        tokens += [
            word for run in _HEARD_AS_DIGITS.finditer(text) for word in _ALIKE.finditer(text, *run.span())
        ]
        tokens.sort(key=re.Match.start)
    runs: list[list[re.Match[str]]] = []
    for token in tokens:
        if runs and _continues(runs[-1][-1], token):
            runs[-1].append(token)
        else:
            runs.append([token])
    numbers = []
    for run in runs:
        while run and run[-1][0] in _REPEATS:
            run.pop()
        if run:
            numbers.append(Number(run[0].start(), run[-1].end(), _read([token[0] for token in run])))
    return numbers


def _is_a_count(text: str, start: int) -> bool:
    """Whether the number that starts here says how many digits follow, as in `last four 0366`."""
    return text.endswith(("first ", "next ", "last "), 0, start)


def _continues(last: re.Match[str], token: re.Match[str]) -> bool:
    gap = token.string[last.end() : token.start()]
    typed = [len(word) for word in (last[0], token[0]) if word.isdecimal()]
    if not (_GAP if typed else _SPOKEN_GAP).fullmatch(gap):
        return False
    if len(typed) == 1 and token[0].isdecimal() and _is_a_count(token.string, last.start()):
        return False
    ends_a_date = token.string[last.start() - 1 : last.start()] == "/"
    if typed and " " in gap and (ends_a_date or max(typed) > 12):
        return False
    # A long typed number is whole, so a comma or an `and` after it starts another.
    return not (typed and max(typed) > (4 if len(typed) == 2 else 2) and _SEPARATOR.search(gap))


def _read(words: list[str]) -> str:
    """The digits that words spell, one by one (`four two`), in groups (`forty two`) or repeated."""
    groups: list[int | str] = []
    times = 1
    for word in words:
        if word in _REPEATS:
            times = _REPEATS[word]
            continue
        if word.isdecimal():
            groups.append((word if word.isascii() else _ascii(word)) * (times if len(word) == 1 else 1))
        elif times > 1:
            groups.append(str(_VALUES[word]) * times)
        elif groups and isinstance(groups[-1], int) and (joined := _join(groups[-1], word)):
            groups[-1] = joined
        else:
            groups.append(_VALUES[word])
        times = 1
    return "".join(map(str, groups))


def _join(group: int, word: str) -> int | None:
    """The one number that a group and the next word make, such as `forty` `two`, if they make one."""
    value, units, tens = _VALUES[word], group % 10, group % 100
    if value in (100, 1000) and 0 < tens < (10 if group > 99 else 100):
        return group - tens + tens * value
    if units and (word == "สิบ" or (units == 4 and word.startswith("vingt"))) and tens < 10:
        return group - units + units * value
    if tens in (60, 80) and word in ("dix", "onze", "douze", "treize", "quatorze", "quinze", "seize"):
        return group + value
    if tens == 10 and not (not word.isascii() or word in ("sept", "huit", "neuf")):
        return None
    room = 1000 if group % 1000 == 0 else 100 if tens == 0 else 10 if units == 0 else 0
    return group + value if group and 0 < value < room else None


def _ascii(digits: str) -> str:
    return "".join(str(unicodedata.decimal(digit)) for digit in digits)
