"""SRT and WebVTT, as Zoom and Teams save a call: a voice tag or a label says who speaks in a cue."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, NamedTuple

from regulars.errors import InputError
from regulars.transcripts.drafts import Draft
from regulars.transcripts.formats.labels import BURIED, buries_a_label, could_be_a_name, label_of
from regulars.transcripts.lines import Line, tidy
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.speakers import UNKNOWN_SPEAKER, chosen_side, known_side, person

if TYPE_CHECKING:
    from webvtt import Caption

_TIMING = re.compile(r"\s*\d[\d:]*:\d\d(?:[.,]\d+)?\s*-->\s*\d[\d:.,]*(?:\s+[A-Za-z]\w*:\S+)*\s*")
_UTTERANCE = re.compile(r"(.+/\d+)-\d+")
"""Teams cuts an utterance into cues with ids such as `.../15-0`, between which another speaker's may come."""
_UNNAMED = "unnamed"


class _Piece(NamedTuple):
    cue: int
    label: str | None
    text: str


def is_timing(line: str) -> bool:
    return bool(_TIMING.fullmatch(line))


def matches(head: list[str]) -> bool:
    """`head` is the first lines that are not blank."""
    return head[0].startswith("WEBVTT") or any(map(is_timing, head))


def read(lines: Iterable[Line], name: str, options: ReadOptions) -> Draft:
    draft = Draft(name)
    with draft.reading():
        cues = _parse([tidy(text).rstrip() for _, text in lines])
        pieces = [piece for number, cue in _in_utterances(cues) for piece in _pieces(number, cue, options)]
        # Subtitles name a speaker once for each turn. Zoom and Teams name one in every cue that they can.
        names_every_cue = any(cue.voices for cue in cues) or (
            any(a.label and a.label == b.label for a, b in pairwise(pieces))
            and sum(not piece.label for piece in pieces) * 4 < len(pieces)
        )
        turns: list[tuple[str, str, str]] = []
        for piece in pieces:
            with draft.reading(f"{name}, cue {piece.cue}"):
                side = _side(piece, options, goes_on=not names_every_cue)
                if side == "text" and not turns:
                    raise InputError("it starts with words that name no speaker; pass --speaker unnamed=SIDE")
                speaker = turns[-1][:2] if side == "text" else (side, piece.label or _UNNAMED)
                turns.append((*speaker, piece.text))
        for (side, label), turn in groupby(turns, lambda each: each[:2]):
            draft.say(side, " ".join(text for *_, text in turn), speaker=person(label))
        if not pieces:
            raise InputError("the file holds no cues")
    return draft


def _parse(lines: list[str]) -> list["Caption"]:
    import webvtt
    from webvtt.errors import MalformedCaptionError, MalformedFileError

    kind = "vtt" if lines[0].lstrip().startswith("WEBVTT") else "srt"
    try:
        parsed = webvtt.WebVTT.from_buffer([lines[0].lstrip(), *lines[1:]], format=kind)
    except (MalformedFileError, MalformedCaptionError):
        raise InputError(
            "it has cue times, but is not valid SRT or WebVTT; start it at WEBVTT or cue 1"
        ) from None
    if parsed.parse_issues or any("-->" in cue.text for cue in parsed.captions):
        line = f" near line {parsed.parse_issues[0].line}" if parsed.parse_issues else ""
        raise InputError(f"a cue{line} is damaged; each needs its times, as in 00:00:01.000 --> 00:00:02.000")
    return parsed.captions


def _in_utterances(cues: list["Caption"]) -> Iterator[tuple[int, "Caption"]]:
    utterances: dict[object, list[tuple[int, Caption]]] = {}
    for number, cue in enumerate(cues, 1):
        match = _UTTERANCE.fullmatch(cue.identifier or "")
        utterances.setdefault(match[1] if match else number, []).append((number, cue))
    return (cue for utterance in utterances.values() for cue in utterance)


def _pieces(number: int, cue: "Caption", options: ReadOptions) -> Iterator[_Piece]:
    """A cue may hold the words of two speakers."""
    from webvtt import Caption

    if cue.voices:
        for span in (Caption(text=raw) for raw in re.split(r"(?=<v[ .])", cue.raw_text) if raw.strip()):
            if text := " ".join(span.text.split()):
                yield _Piece(number, span.voice, text)
        return
    speaker = None
    for line in filter(None, map(str.strip, cue.text.splitlines())):
        label = label_of(line, options)
        if label and label.side != "text" and (label.side or could_be_a_name(label.name, options)):
            speaker = label.name
            yield _Piece(number, speaker, label.rest)
        else:
            yield _Piece(number, speaker, line)


def _side(piece: _Piece, options: ReadOptions, *, goes_on: bool) -> str:
    if buries_a_label(piece.text):
        raise InputError(BURIED)
    if piece.label:
        return known_side(piece.label, options)
    if side := chosen_side(_UNNAMED, options):
        return side
    if goes_on and not piece.text.startswith(("- ", ">>")):  # these mark a change of speaker
        return "text"
    raise InputError(f"{UNKNOWN_SPEAKER}, where LABEL is {_UNNAMED} for a cue that names nobody")
