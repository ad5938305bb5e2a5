"""Numbers as people give them: typed, spaced, or spoken in English, French, Spanish or Thai."""

import re
import unicodedata
from typing import NamedTuple

from regulars.extraction.text import fold


class Number(NamedTuple):
    """A stretch of text that spells a string of digits."""

    start: int
    end: int
    digits: str


def _counted(words: str, first: int, step: int = 1) -> dict[str, int]:
    return {word: first + step * n for n, forms in enumerate(words.split()) for word in forms.split("/")}


_WORDS = (
    _counted("zero/oh/nought one two three four five six seven eight nine ten eleven twelve", 0)
    | _counted("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 13)
    | _counted("twenty thirty forty fifty sixty seventy eighty ninety hundred", 20, 10)
    | _counted("zero un/une deux trois quatre cinq six sept huit neuf dix onze douze treize", 0)
    | _counted("quatorze quinze seize", 14)
    | _counted("vingt/vingts trente quarante cinquante soixante septante huitante nonante cent/cents", 20, 10)
    | _counted("cero uno/una dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce", 0)
    | _counted("quince dieciseis diecisiete dieciocho diecinueve veinte veintiuno", 15)
    | _counted("veintidos veintitres veinticuatro veinticinco", 22)
    | _counted("veintiseis veintisiete veintiocho veintinueve", 26)
    | _counted("treinta cuarenta cincuenta sesenta setenta ochenta noventa cien/ciento", 30, 10)
    | _counted("doscientos trescientos cuatrocientos quinientos seiscientos setecientos", 200, 100)
    | _counted("ochocientos novecientos thousand/mille/mil", 800, 100)
)
_THAI = _counted("ศูนย์ หนึ่ง/เอ็ด สอง/ยี่/โท สาม สี่ ห้า หก เจ็ด แปด เก้า สิบ", 0) | {"ร้อย": 100, "พัน": 1000}
_SOUND_ALIKE = {"o": 0, "won": 1, "to": 2, "too": 2, "for": 4, "fore": 4, "ate": 8}
_VALUES = _WORDS | _THAI | _SOUND_ALIKE
_REPEATS = {"double": 2, "doble": 2, "ดับเบิล": 2, "triple": 3, "treble": 3, "ตอง": 3}

_TOKEN = re.compile(
    rf"\d+|(?<![a-z])(?:{'|'.join([*_WORDS, 'double', 'doble', 'triple', 'treble'])})(?![a-z'])|"
    # Thai has no spaces, so leave out the common words that merely begin with a number.
    rf"(?=[ก-ไ])(?!ห้า[มง]|สามารถ|สามี|โท[รษ]|ยี่ห้อ|พันธ|เก้าอี้)(?<!เรียบ)(?:{'|'.join(_THAI)}|ดับเบิล|ตอง)"
)
_PAUSE = (
    r"[\s,.…)/_*·‐-―\-\u200b-\u200d]|เอ่อ|อ่า|แล้วก็|ขีด|ครับ|ค่ะ"
    r"|(?:u+[hm]+|e+r+m?|a+h+|e+u+h+|e+[hm]+|h?mm+|and|then|dash|hyphen|space|et|puis|tiret|y|luego|este|guion)\b"
)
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


def is_a_count(text: str, start: int) -> bool:
    """Whether the number that starts here says how many digits follow, as in `last four 0366`."""
    return text.endswith(("first ", "next ", "last "), 0, start)


def _continues(last: re.Match[str], token: re.Match[str]) -> bool:
    gap = token.string[last.end() : token.start()]
    typed = [len(word) for word in (last[0], token[0]) if word.isdecimal()]
    if not (_GAP if typed else _SPOKEN_GAP).fullmatch(gap):
        return False
    if len(typed) == 1 and token[0].isdecimal() and is_a_count(token.string, last.start()):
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
    if tens == 10 and not (word in _THAI or word in ("sept", "huit", "neuf")):
        return None
    room = 1000 if group % 1000 == 0 else 100 if tens == 0 else 10 if units == 0 else 0
    return group + value if group and 0 < value < room else None


def _ascii(digits: str) -> str:
    return "".join(str(unicodedata.decimal(digit)) for digit in digits)
