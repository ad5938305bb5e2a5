"""Which of a message's cues speaks of which of its values."""

import re
from bisect import bisect_right
from typing import NamedTuple

from regulars.extraction.redaction.cues import HARMLESS, Cue, Kind, words
from regulars.extraction.redaction.lines import Line, Value

NEAR = 70
"""How many characters away a cue can be and still speak of a value."""

_IS = words("is are was it's its that's be est c'est sont es son era seria", "คือ เป็น")
_OF = words("for on of to in from de du pour sur dans del para", "ของ สำหรับ")
_LINK = words(
    r"""numbers? num no nr id code digits? details it that which would should will u+[hm]+ e+r+m? e+u+h+ eh
    ends_(?:in|with) ending(?:_(?:in|with))? (?:starts|starting|begins)_with (?:last|first)_(?:four|4) s of
    numero n le la el bancaire bleue de_(?:credit|credito|debito) (?:se_)?termin[a-z]+_(?:par|en)
    finissant_par""",
    "หมายเลข เลขที่ เลข ลงท้าย(?:ด้วย)? ของ(?:ผม|ฉัน|ดิฉัน|หนู) ครับ ค่ะ คะ นะ",
)
_LABELS = re.compile(rf"(?>{_IS}|{_LINK}|[^\w.!?ก-๛]|(?<=\bno)\.|\.(?!\s))*+")
_ENDS_IN_IS = re.compile(rf"(?:{_IS}|[:=])(?:\s(?:the|le|el|u+[hm]+))?\W*$")
_LABEL_FOLLOWS = re.compile(
    rf",? ?(?:(?P<verb>{_IS}|as) ?(?P<whose>(?:my|the|your|mon|ma|le|mi|el|la) )?|\()?"
)
_BELONGS_TO = re.compile(rf"(?:\s(?:number|code))?\s?{_OF}(?:\s[a-z']+){{0,2}}\s?")


class Label(NamedTuple):
    cue: Cue
    outright: bool
    """Nothing but linking words comes between: `PIN 8841`, `8841 is my PIN`."""
    stated: bool
    """The value follows an `is`: `the PIN that you sent me is 8841`."""


def label_of(line: Line, value: Value) -> Label | None:
    text, cues = line.text, line.cues
    at = bisect_right(cues, value.start, key=lambda cue: cue.start)
    stated = bool(_ENDS_IN_IS.search(text, max(0, value.start - 20), value.start))
    reach = 3 * NEAR if stated else NEAR
    before = cues[at - 1] if at and value.start - cues[at - 1].end <= reach else None
    if before:
        # In `the PIN for my account is 8841`, the account only says whose PIN it is.
        if stated and at > 1 and _is_secret_of(text, cues[at - 2], before):
            return Label(cues[at - 2], False, stated)
        if before.end > value.start or _LABELS.fullmatch(text, before.end, value.start):
            return Label(before, True, stated)
    if at < len(cues) and (after := cues[at]).start >= value.end:
        link = _LABEL_FOLLOWS.fullmatch(text, value.end, after.start)
        if link and link["verb"] and after.kind is Kind.DETAIL and not link["whose"]:  # `8841 is expired`
            link = None
        if link and (link["verb"] or line.is_filler(after.end, len(text))):
            return Label(after, True, stated)
        # `I put in 8841 and it said wrong PIN`
        if not before and after.kind is Kind.PIN and not after.weak and after.start - value.end <= NEAR:
            return Label(after, False, stated)
    return Label(before, False, stated) if before else None


def _is_secret_of(text: str, secret: Cue, owner: Cue) -> bool:
    is_secret = secret.kind not in HARMLESS and secret.kind is not Kind.ACCOUNT
    return is_secret and bool(_BELONGS_TO.fullmatch(text, secret.end, owner.start))
