"""Plain text in which each turn starts with a label: `Agent: ...`, `[10:02] Customer (Ana): ...`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from regulars.errors import InputError
from regulars.transcripts.drafts import Draft
from regulars.transcripts.fields import plain
from regulars.transcripts.lines import Line
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.speakers import UNKNOWN_SPEAKER, is_prompt, person, side_of
from regulars.transcripts.times import read_time

_STAMP = r"[^\[\]()]{0,24}?\d:\d\d[^\[\]()]{0,20}"
_BARE_STAMP = r"(?:\d[-/.\d]{5,9},?[ T])?\d\d?:\d\d[:.\d]{0,13}(?: ?[AP]M|Z|[+-]\d\d:?\d\d)?"
_TURN = re.compile(
    rf"[\W_]{{0,12}}?(?:\d{{1,4}}[.)] )?"
    rf"(?:(?:[\[(](?P<before>{_STAMP})[\])]|(?P<bare>{_BARE_STAMP}))[-|\s]{{0,4}})?"
    rf"\*{{0,2}}(?P<label>[^\W\d_][^:：\[\]*]{{0,59}}?)\*{{0,2}}\s?(?:[\[(](?P<after>{_STAMP})[\])])?"
    r"\*{0,2}\s?[:：](?!//)\*{0,2}"
)
_COLOUR = re.compile(r"\x1b\[[\d;]{0,16}m")
_BULLETS = ("- ", "* ", "• ")
_RULE = re.compile(r"(?:-{3,}|={3,})(?:.{0,80}[-=]{3})?")
_DATE_HEADINGS = {"date", "calldate", "chatdate", "datetime", "started", "startedat", "starttime"}
_OTHER_HEADINGS = re.compile(
    r"(.+ )?(id|name|number|time|subject|title|topic|channel|duration|phone|queue|transcript)"
)


@dataclass
class _Turn:
    number: int
    label: str
    side: str
    stamp: str | None
    lines: list[str]
    is_bulleted: bool


def is_turn(line: str, options: ReadOptions) -> bool:
    match = _TURN.match(line)
    return bool(match and side_of(match["label"], options) in ("customer", "agent"))


def read(lines: Iterable[Line], name: str, options: ReadOptions) -> Iterator[Draft]:
    """A rule, such as `---`, parts one conversation from the next. Text with no labels yields nothing."""
    draft: Draft | None = None
    turns: list[_Turn] = []
    for number, text in lines:
        line = _COLOUR.sub("", text).strip()
        if _RULE.fullmatch(line):
            if draft and turns:
                yield _finish(draft, turns, name, options)
                draft, turns = None, []
            continue
        if line:
            draft = draft or Draft(f"{name}:{number}")
            with draft.reading(f"{name}:{number}"):
                _add(number, line, turns, draft, options)
    if draft and (turns or draft.fault):
        yield _finish(draft, turns, name, options)


def _add(number: int, line: str, turns: list[_Turn], draft: Draft, options: ReadOptions) -> None:
    is_list_item = line.startswith(_BULLETS) and turns and not turns[0].is_bulleted
    match = None if is_list_item else _TURN.match(line)
    label = match["label"].strip() if match else ""
    side = side_of(label, options) if match else "text"
    if match and side and side != "text":
        stamp = match["before"] or match["bare"] or match["after"]
        turns.append(
            _Turn(number, label, side, stamp, [line[match.end() :].strip()], line.startswith(_BULLETS))
        )
    elif match and not turns and plain(label) in _DATE_HEADINGS:
        draft.started = read_time(line[match.end() :], options) or draft.started
    elif not turns and _OTHER_HEADINGS.fullmatch(label.casefold()):
        return
    elif side is None and _could_be_a_name(label):
        raise InputError(f"{UNKNOWN_SPEAKER}, or LABEL=text if the line goes on with the message above it")
    elif turns:
        turns[-1].lines.append(line)


def _could_be_a_name(label: str) -> bool:
    """`Jane Doe:` could start a turn. `Your order number is:` goes on with one."""
    words = re.sub(r"\([^()]*\)", "", label).split()
    return len(words) == 1 or (len(words) <= 4 and not (words[0][0].islower() or words[-1][0].islower()))


def _finish(draft: Draft, turns: list[_Turn], name: str, options: ReadOptions) -> Draft:
    has_prompt = any(plain(turn.label) == "assistant" for turn in turns)
    for turn in turns:
        with draft.reading(f"{name}:{turn.number}"):
            if not (has_prompt and is_prompt(turn.label, options)):
                text = "\n".join(turn.lines).strip()
                draft.say(turn.side, text, read_time(turn.stamp, options), person(turn.label))
    return draft
