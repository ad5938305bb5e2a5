"""The start of a turn in plain text: `Agent: ...`, `[10:02] Customer (Ana): ...`, `Agent - ...`."""

import re
from typing import NamedTuple

from regulars.transcripts.fields import plain
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.speakers import side_of

_STAMP = r"[^\[\]()\d]{0,24}\d[^\[\]()]{0,40}"
_CLOCK_STAMP = r"[^\[\]()]{0,40}?\d:\d\d[^\[\]()]{0,20}"
_DAY = r"(?:\d[-/.\d]{5,9}|(?:\d\d? [A-Za-z]{3,9}|[A-Za-z]{3,9} \d\d?),? \d{4}),?[ T]"
_BARE_STAMP = (
    rf"(?:{_DAY})?\d\d?:\d\d(?:[:.]\d{{1,9}}){{0,2}}(?: ?(?i:[AP]M))?(?:Z| UTC| GMT|[+-]\d\d:?\d\d)?"
)
_BEFORE = (
    rf"[\W_]{{0,12}}?(?:\d{{1,4}}[.)] )?"
    rf"(?:(?:[\[(](?P<before>{_STAMP})[\])]|(?P<bare>{_BARE_STAMP}))[-|\s]{{0,4}})?"
)
_AFTER = rf"(?:[\[(](?P<after>{_CLOCK_STAMP})[\])]|(?<=\s)(?P<last>{_BARE_STAMP}))"
_WITH_COLON = re.compile(
    rf"{_BEFORE}\*{{0,2}}(?P<label>[^\W\d_][^:：\[\]*]{{0,59}}?|\+\d[-\d ()]{{6,20}})\*{{0,2}}\s?{_AFTER}?"
    r"\*{0,2}\s?(?!(?<=\d):\d\d)[:：](?!//)\*{0,2}"
)
# Without a colon, only these words are plainly labels.
_WITHOUT_COLON = re.compile(
    rf"{_BEFORE}[\[<]?(?P<label>(?i:agent|assistant|bot|customer|caller|user))"
    rf"(?:[\])>;\t]|\s[-–—>]\s|\s{_AFTER}$|[*_]{{0,2}}$)"
)
# Slack, Teams and Otter put a name and a time on a line of their own, in either order.
_NAME = r"(?P<label>[^\W\d_][^:：\[\]\t]{0,59}?)"
_RECENT_DAY = r"(?:[A-Z][a-z]{1,6}day|\d\d?/\d\d?|[A-Z][a-z]{2} \d\d?(?:st|nd|rd|th)?),?(?: at)? "
_WHEN = rf"(?P<day>{_RECENT_DAY})?(?P<stamp>{_BARE_STAMP})"
_HEADERS = (
    re.compile(rf"{_NAME}(?:\s{{1,8}}APP)?(?P<gap>,?\s{{1,40}})(?P<open>\[)?{_WHEN}\]?(?P<rest> .*)?"),
    re.compile(rf"(?P<open>\[){_WHEN}\](?P<gap>\s{{1,40}}){_NAME}(?P<rest>)"),
)
_DAYS = re.compile(r"(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun|To|Yester)day|Tomorrow|^At|^By)$")
_LONE_TIME = re.compile(rf"\[?{_WHEN}\]?")
_INSIDE = re.compile(r"(?P<word>[a-z] )?\b(?:Agent|Assistant|Customer|User|AGENT|ASSISTANT|CUSTOMER|USER):")
_OFFSET = re.compile(r"(?:\d{1,5}(?::\d\d){0,2}(?:[.,]\d+)?s?(?:\s*(?:-->|[-–])\s*|$)){1,2}")

BURIED = "a label such as Agent: stands inside the line; start each turn on a line of its own"


class Label(NamedTuple):
    """`side` is None where nothing says who this is, and `stamp` where it is only an offset into a call."""

    name: str
    side: str | None
    stamp: str | None
    rest: str
    has_colon: bool


def label_of(line: str, options: ReadOptions) -> Label | None:
    if not (match := _WITHOUT_COLON.match(line) or _WITH_COLON.match(line)):
        return _header(line, options)
    name = match["label"].strip()
    stamp = match["after"] or match["last"] or match["before"] or match["bare"]
    stamp = None if stamp and _OFFSET.fullmatch(stamp) else stamp
    return Label(
        name,
        side_of(name, options),
        stamp,
        line[match.end() :].lstrip(":：").strip(),
        match.re is _WITH_COLON,
    )


def _header(line: str, options: ReadOptions) -> Label | None:
    """`Sam Lee 10:00 AM` starts a turn, but `See you Friday at 10:00 AM` goes on with one."""
    if not (match := next(filter(None, (header.fullmatch(line) for header in _HEADERS)), None)):
        return None
    name, stamp = match["label"].strip(), match["stamp"]
    is_set_off = match["open"] or match["gap"] not in (" ", ", ")
    words = name.split()
    is_capitalised = words[0][0].isupper() and words[-1][0].isupper() and not _DAYS.search(name)
    # After one word, as in `Delivery Friday at 10:00`, a day is more likely part of a message.
    is_capitalised &= len(words) > 1 or not match["day"]
    if rest := (match["rest"] or "").strip():  # only a wide gap tells these from `Gate B 10:00 is open`
        is_set_off, is_capitalised = is_set_off and is_capitalised, False
    is_named = plain(name) in map(plain, options.speakers)  # a pattern such as * would fit any sentence
    if is_named or ((is_set_off or is_capitalised) and could_be_a_name(name, options)):
        return Label(name, side_of(name, options), None if _OFFSET.fullmatch(stamp) else stamp, rest, False)
    return None


def is_time(line: str) -> bool:
    return bool(_LONE_TIME.fullmatch(line))


def is_turn(line: str, options: ReadOptions) -> bool:
    label = label_of(line, options)
    return bool(label and label.side in ("customer", "agent"))


def buries_a_label(text: str, *, even_after_a_word: bool = False) -> bool:
    """After a word, as in `ask your Agent: ...`, it is usually part of a sentence."""
    return any(even_after_a_word or not match["word"] for match in _INSIDE.finditer(text))


def could_be_a_name(label: str, options: ReadOptions) -> bool:
    """`Jane Doe:` or `Sam from support:` could start a turn. `Your order number is:` goes on with one."""
    words = re.sub(r"\([^()]*\)", "", label).split()
    if len(words) > 4:
        return False
    is_capitalised = not (words[0][0].islower() or words[-1][0].islower())
    is_lower_pair = len(words) == 2 and label.islower()
    return len(words) == 1 or is_capitalised or is_lower_pair or bool(side_of(words[-1], options))
