"""A chat as WhatsApp exports it, on Android or iOS."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from regulars.transcripts.drafts import Draft
from regulars.transcripts.lines import Line, tidy, without_marks
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.speakers import known_side, person
from regulars.transcripts.times import read_time

_MARK = "\u200e"
"""iOS puts this before what it wrote itself, such as "image omitted", in any language."""
_DAY = r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}"
_CLOCK = r"\d\d?[:.]\d\d(?:[:.]\d\d)?(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
_START = re.compile(
    rf"{_MARK}?(?P<ios>\[)?(?P<day>{_DAY})(?P<comma>,)? (?P<clock>{_CLOCK})(?(ios)\] | [-–] )"
)
_SENDER = re.compile(r"(?P<name>[^:\"“]{1,80}):(?: |$)")
_STAND_INS = re.compile(
    r"<[^<>]{1,40}>|null|This message was deleted|You deleted this message|\S+ \(file attached\)"
)
_EDITED = re.compile(rf"{_MARK}?<This message was edited>$")


@dataclass
class _Message:
    place: str
    time: str
    sender: str | None
    lines: list[str]


def matches(head: list[str]) -> bool:
    """Other exports start a line with a time too, but lack the comma and seconds, or the invisible mark."""
    if not (start := _START.match(tidy(head[0]))):
        return False
    if start["ios"]:
        return bool(start["comma"] and start["clock"].count(":") == 2) or any(_MARK in line for line in head)
    return not re.match(r"\d{4}-", start["day"]) or bool(start["comma"])


def read(lines: Iterable[Line], name: str, options: ReadOptions) -> Iterator[Draft]:
    draft = Draft(f"{name}:1")
    for message in _messages(lines, name):
        if message.sender and not message.lines[0].startswith(_MARK):
            with draft.reading(message.place):
                lines_typed = message.lines[1:] if _STAND_INS.fullmatch(message.lines[0]) else message.lines
                if text := _EDITED.sub("", "\n".join(lines_typed).strip()).strip():
                    side, at = known_side(message.sender, options), read_time(message.time, options)
                    draft.say(side, text, at, person(message.sender))
    yield from draft.split_at_silences()


def _messages(lines: Iterable[Line], name: str) -> list[_Message]:
    """A line with no time goes on with the message above it, and one with no sender is a notice."""
    messages: list[_Message] = []
    for number, line in ((number, tidy(text)) for number, text in lines):
        if start := _START.match(line):
            rest = line[start.end() :].rstrip()
            sender = _SENDER.match(rest)
            clock = re.sub(r"[.\s]", "", re.sub(r"(?<=\d)\.(?=\d)", ":", start["clock"]))
            who = " ".join(without_marks(sender["name"]).lstrip("~").split()) if sender else None
            first = rest[sender.end() :] if sender else rest
            messages.append(_Message(f"{name}:{number}", f"{start['day']} {clock}", who, [first]))
        else:
            messages[-1].lines.append(line.rstrip())
    return messages
