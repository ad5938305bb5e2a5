"""vCon, the IETF's container for a conversation: its text dialogs, and the transcripts of its recordings."""

import base64
import json
from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from regulars.conversation import VOICE
from regulars.errors import InputError
from regulars.transcripts.drafts import Draft
from regulars.transcripts.fields import plain, text_of
from regulars.transcripts.formats import labelled, labels, messages
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.speakers import UNKNOWN_SPEAKER, chosen_side, side_of
from regulars.transcripts.times import read_time


class _Party(Struct):
    tel: str | None = None
    mailto: str | None = None
    name: str | None = None
    role: str | None = None
    meta: dict[str, Any] | None = None


class _Part(Struct):
    """A dialog or an analysis."""

    type: str = ""
    body: Any = None
    encoding: str | None = None
    mediatype: str | None = None
    mimetype: str | None = None
    start: Any = None
    parties: int | list[Any] | None = None
    originator: int | None = None
    dialog: int | list[int] = 0


class _Vcon(Struct):
    uuid: str | None = None
    created_at: Any = None
    parties: Annotated[list[_Party], msgspec.Meta(max_length=100)] = []
    dialog: list[_Part] = []
    analysis: list[_Part] | None = None


def read(record: dict[str, Any], place: str, options: ReadOptions) -> Draft:
    draft = Draft(place, id_is_global=True)
    with draft.reading():
        vcon = msgspec.convert(record, _Vcon, strict=False)
        draft.id = vcon.uuid
        sides = [_side(party, options) for party in vcon.parties]
        _identify(
            [p for p, side in zip(vcon.parties, sides, strict=True) if side == "customer"], draft, options
        )
        # A transcript may label its lines with the parties' names.
        names = {p.name: side for p, side in zip(vcon.parties, sides, strict=True) if p.name and side}
        options = msgspec.structs.replace(options, speakers=options.speakers | names)
        transcripts = _transcripts(vcon.analysis or [])
        for index, dialog in enumerate(vcon.dialog):
            at = read_time(dialog.start, options)
            if plain(dialog.type) == "text" and dialog.body:
                _add_text(dialog, at, sides, draft, options, is_alone=len(vcon.dialog) == 1)
            elif index in transcripts:
                _add_transcript(transcripts.pop(index), at, draft, options)
        draft.sort()
        if not draft.messages:
            raise InputError(
                "it holds neither text nor a transcript; recordings have to be transcribed first"
            )
        if not draft.is_dated:
            draft.ended = read_time(vcon.created_at, options)
    return draft


def _side(party: _Party, options: ReadOptions) -> str | None:
    chosen = (chosen_side(label, options) for label in (party.name, party.tel, party.mailto) if label)
    return next(filter(None, chosen), None) or side_of(
        party.role or str((party.meta or {}).get("role")), options
    )


def _identify(customers: list[_Party], draft: Draft, options: ReadOptions) -> None:
    draft.group = len(customers) > 1
    if len(customers) == 1:
        draft.phone = customers[0].tel or None
        draft.user = None if draft.phone else customers[0].mailto or None
        draft.channel = options.channel or (VOICE if draft.phone else None)


def _transcripts(analyses: list[_Part]) -> dict[int, list[_Part]]:
    by_dialog: dict[int, list[_Part]] = {}
    for analysis in analyses:
        if plain(analysis.type) in ("transcript", "transcription", "diarized"):
            index = analysis.dialog if isinstance(analysis.dialog, int) else min(analysis.dialog, default=0)
            by_dialog.setdefault(index, []).append(analysis)
    return by_dialog


def _add_text(
    dialog: _Part,
    at: datetime | None,
    sides: list[str | None],
    draft: Draft,
    options: ReadOptions,
    *,
    is_alone: bool,
) -> None:
    if not plain(dialog.mediatype or dialog.mimetype or "text").startswith("text"):
        raise InputError("a dialog is not plain text; whole emails and multipart messages are not read")
    text = text_of(_body(dialog))
    if is_alone and labels.is_turn(text.lstrip().partition("\n")[0], options):
        _add_transcript([dialog], at, draft, options)
        return
    first = dialog.parties[0] if isinstance(dialog.parties, list) and dialog.parties else dialog.parties
    sender = first if dialog.originator is None else dialog.originator
    if type(sender) is not int or not 0 <= sender < len(sides):
        raise InputError("a dialog names none of the parties, so the file does not say who spoke")
    if not (side := sides[sender]):
        raise InputError(f"{UNKNOWN_SPEAKER}, where LABEL is the party's name, tel or mailto")
    draft.say(side, text, at)


def _add_transcript(versions: list[_Part], at: datetime | None, draft: Draft, options: ReadOptions) -> None:
    """Take the first version that says who spoke."""
    problem = ""
    for version in versions:
        body = _body(version)
        if isinstance(body, dict):
            body = body.get("segments") or body.get("transcript") or body.get("text")
        if isinstance(body, str):
            parts = list(labelled.read(enumerate(body.splitlines(), 1), "", options))
        else:
            parts = [messages.read({"messages": body}, "", options)]
        faults = [part.fault.problem for part in parts if part.fault]
        if parts and not faults:
            for message in (message for part in parts for message in part.messages):
                draft.messages.append(msgspec.structs.replace(message, at=message.at or at))
            return
        problem = problem or next(iter(faults), "")
    raise InputError(f"in its transcript, {problem}" if problem else "its transcript does not say who spoke")


def _body(part: _Part) -> object:
    if not isinstance(part.body, str):
        return part.body
    try:
        match plain(part.encoding or ""):
            case "base64url" | "base64":
                return base64.urlsafe_b64decode(part.body + "==").decode()
            case "json":
                return json.loads(part.body)
    except ValueError:
        raise InputError("a body is not in the encoding that it names") from None
    return part.body
