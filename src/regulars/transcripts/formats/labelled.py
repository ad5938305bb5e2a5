"""Plain text in which each turn starts with a label, and a rule or a title starts each conversation."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from regulars.errors import InputError
from regulars.transcripts.drafts import Draft
from regulars.transcripts.fields import plain
from regulars.transcripts.formats.labels import (
    BURIED,
    Label,
    buries_a_label,
    could_be_a_name,
    is_time,
    label_of,
)
from regulars.transcripts.formats.subtitles import is_timing
from regulars.transcripts.lines import Line, tidy, without_marks
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.speakers import UNKNOWN_SPEAKER, chosen_side, is_prompt, person, side_of, usual_word
from regulars.transcripts.times import read_time

_CREDIT = re.compile(r"Transcribed by https://otter\.ai|.{1,60} (?:started|stopped) transcription")
_BULLETS = ("- ", "* ", "• ")
_RULE = re.compile(r"(?:[-=*_#~─═] ?){3,}|[-=]{3,}[^-=].{0,80}?[-=]{3,}")
_NOTICE = re.compile(r"\b(?:joined|left|transferred|connected|hold)\b", re.IGNORECASE)
_TITLE = re.compile(
    r"\W*(conversation|call|chat|transcript|dialog|dialogue|session|ticket|case)\b", re.IGNORECASE
)
_NUMBERED_TITLE = re.compile(r"\W*(?:conversation|transcript|dialog|dialogue) #?\d+\W*", re.IGNORECASE)
_DATE = re.compile(r"\b(?:\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4})\b")
_DATE_HEADINGS = {"date", "calldate", "chatdate", "datetime", "started", "startedat", "starttime"}
_OTHER_HEADINGS = re.compile(
    r"(.+ )?(id|name|number|time|subject|title|topic|channel|duration|phone|queue|transcript)"
)
_NAME = re.compile(r"[^\W\d]{1,40}(?:[-' ][^\W\d]{1,40}){0,3}")
_FULL_NAME = re.compile(r"[^\W\d]{1,40}(?:[-' ][^\W\d]{1,40}){1,3}")
_GOES_ON = f"{UNKNOWN_SPEAKER}, or LABEL=text if the line goes on with the message above it"
_SIGNED = re.compile(r"(?P<name>[^\s;>\])][^;\t>\])]{0,59}?)(?P<sign>[;\t>\])]|\s[-–—>]\s)")
_UNREAD_ROW = (
    "lines start alike, but not all with a label that says who spoke; end each label with a colon, "
    "or for CSV with unusual headings pass --column text=NAME --column role=NAME"
)


@dataclass
class _Turn:
    place: str
    label: Label
    lines: list[str]


@dataclass
class _Section:
    """One conversation's header and turns."""

    draft: Draft
    headings: set[str] = field(default_factory=set)
    turns: list[_Turn] = field(default_factory=list)
    is_bulleted: bool = False
    signs: dict[str, bool] = field(default_factory=dict)
    """Each sign other than a colon that has followed a name, and whether that began a turn."""

    def only_names_people(self) -> bool:
        """Whether its turns are lines of a header, such as `Customer: Ann Lee`."""
        return len(self.turns) <= 2 and all(
            len(turn.lines) == 1 and _FULL_NAME.fullmatch(turn.lines[0]) and turn.lines[0].istitle()
            for turn in self.turns
        )


def read(lines: Iterable[Line], name: str, options: ReadOptions) -> Iterator[Draft]:
    """Text with no labels yields nothing."""
    follows_dated = False
    for section in _sections(lines, name, options):
        draft = _finish(section, options)
        if follows_dated and not draft.is_dated:
            draft.spoil("it has no date, though one above has; add a Date: line, or delete the rule above it")
        follows_dated |= draft.is_dated
        yield from draft.split_at_silences()


def _sections(lines: Iterable[Line], name: str, options: ReadOptions) -> Iterator[_Section]:
    section: _Section | None = None
    follows_blank = False
    for number, line in _tidied(lines, options):
        place = f"{name}:{number}"
        is_rule = bool(_RULE.fullmatch(line))
        if not line or (is_rule and _NOTICE.search(line)):
            follows_blank = not line
            continue
        label = None if is_rule else label_of(line, options)
        heading = _heading(line, label)
        if section and (is_rule or heading) and section.only_names_people():
            section.turns.clear()
        if section and section.turns:
            repeats_header = follows_blank and heading in section.headings
            if is_rule or repeats_header or _NUMBERED_TITLE.fullmatch(line):
                yield section
                section = None
        section = section or _Section(Draft(place))
        with section.draft.reading(place):
            if heading and not section.turns:
                section.headings.add(heading)
                _date(section.draft, line, label, options)
            elif not is_rule:
                _add(section, place, line, label, options)
        follows_blank = False
    if section and (section.turns or section.draft.fault):
        yield section


def _tidied(lines: Iterable[Line], options: ReadOptions) -> Iterator[Line]:
    """Without what programs add, and with a name and the time below it, as Slack has them, on one line."""
    held: Line | None = None
    for number, text in lines:
        line = without_marks(tidy(text)).strip()
        if held and is_time(line) and _is_a_name(held[1], options):
            held = held[0], f"{held[1]}  {line}"
        # A time in brackets starts the same speaker's next message.
        elif not (_CREDIT.fullmatch(line) or (line.startswith("[") and is_time(line))):
            if held:
                yield held
            held = number, line
    if held:
        yield held


def _is_a_name(line: str, options: ReadOptions) -> bool:
    if not line or ":" in line or len(line) > 60:
        return False
    return bool(side_of(line.removesuffix(" APP"), options) or (_NAME.fullmatch(line) and line.istitle()))


def _heading(line: str, label: Label | None) -> str | None:
    """The kind of header line that this could be."""
    if label and label.side:
        return None
    if title := _TITLE.match(line):
        return title[1].casefold()
    if label and (plain(label.name) in _DATE_HEADINGS or _OTHER_HEADINGS.fullmatch(label.name.casefold())):
        return plain(label.name)
    return None


def _date(draft: Draft, line: str, label: Label | None, options: ReadOptions) -> None:
    if label and plain(label.name) in _DATE_HEADINGS:
        draft.started = read_time(label.rest, options) or draft.started
    elif not draft.started and _TITLE.match(line) and (date := _DATE.search(line)):
        draft.started = read_time(date[0], options)


def _add(section: _Section, place: str, line: str, label: Label | None, options: ReadOptions) -> None:
    turns = section.turns
    if is_timing(line):
        raise InputError("it has a cue's times; save the subtitles as a file of their own")
    _check_sign(section, line, label, options)
    is_list_item = line.startswith(_BULLETS) and turns and not section.is_bulleted
    if not (is_list_item or (label and label.side == "text")):
        if label and label.side:
            section.is_bulleted |= not turns and line.startswith(_BULLETS)
            turns.append(_Turn(place, label, [label.rest]))
            return
        # Below a name on a line of its own, `Note: ...` is something that they wrote.
        is_below_a_name = turns and not (turns[-1].label.has_colon or turns[-1].label.rest)
        if label and could_be_a_name(label.name, options) and not (label.has_colon and is_below_a_name):
            raise InputError(_GOES_ON)
        if buries_a_label(line):
            raise InputError(BURIED)
    if turns:
        turns[-1].lines.append(line)


def _check_sign(section: _Section, line: str, label: Label | None, options: ReadOptions) -> None:
    """Beside `Bot;Hello`, `Zoe;Hi` is a turn too, which must not be dropped or given to the last speaker."""
    signed = _SIGNED.match(line)
    if not signed or (label and label.side and label.has_colon):
        return
    is_a_turn = bool(label and label.side)
    is_a_row = is_a_turn or could_be_a_name(signed["name"], options)
    if is_a_row and section.signs.setdefault(signed["sign"], is_a_turn) != is_a_turn:
        raise InputError(_UNREAD_ROW)


def _finish(section: _Section, options: ReadOptions) -> Draft:
    draft, turns = section.draft, section.turns
    has_prompt = any(plain(turn.label.name) == "assistant" for turn in turns)
    is_one_sided = len({turn.label.side for turn in turns}) == 1
    words = set()
    for turn in turns:
        name, side, stamp, rest, _ = turn.label
        with draft.reading(turn.place):
            if is_one_sided and buries_a_label(rest, even_after_a_word=True):
                raise InputError(BURIED)
            # Beside `Customer:`, a `Guest:` or `Contact:` is more likely a line of the agent's booking.
            if side == "customer" and not chosen_side(name, options):
                words.add("customer" if usual_word(name) == "user" else usual_word(name))
                if len(words) > 1:
                    raise InputError(_GOES_ON)
            if side and not (has_prompt and is_prompt(name, options)):
                draft.say(side, "\n".join(turn.lines).strip(), read_time(stamp, options), person(name))
    if any(message.at for message in draft.messages):
        draft.started = None  # a header has the day at best, or is about the whole export
    return draft
