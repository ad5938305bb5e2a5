"""vCon, the IETF's container for a conversation: its text dialogs, and the transcripts of its recordings."""

import base64
import json
import re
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
    sip: str | None = None
    type: str | None = None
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
    dialog: int | list[int] | None = None


class _Vcon(Struct):
    uuid: str | None = None
    created_at: Any = None
    # A redacted vCon has null in place of what was taken out, so that the indexes hold.
    parties: Annotated[list[_Party | None], msgspec.Meta(max_length=100)] | None = None
    dialog: list[_Part | None] | None = None
    analysis: list[_Part | None] | None = None


def read(record: dict[str, Any], place: str, options: ReadOptions) -> Draft:
    draft = Draft(place, id_is_global=True)
    with draft.reading():
        vcon = msgspec.convert(record, _Vcon, strict=False)
        draft.id = vcon.uuid
        parties = [party or _Party() for party in vcon.parties or ()]
        dialogs = [dialog or _Part() for dialog in vcon.dialog or ()]
        sides = _sides(parties, options)
        _identify([p for p, side in zip(parties, sides, strict=True) if side == "customer"], draft, options)
        # A transcript may label its lines with the parties' names.
        names = {p.name: side for p, side in zip(parties, sides, strict=True) if p.name and side}
        options = msgspec.structs.replace(options, speakers=options.speakers | names)
        transcripts = _transcripts(list(filter(None, vcon.analysis or ())))
        for index, dialog in enumerate(dialogs):
            at = read_time(dialog.start, options)
            if plain(dialog.type) == "text" and dialog.body:
                _add_text(dialog, at, sides, draft, options, is_alone=len(dialogs) == 1)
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


def _sides(parties: list[_Party], options: ReadOptions) -> list[str | None]:
    sides = [_side(party, options) for party in parties]
    kinds = sorted(plain(party.type or "") for party in parties)
    if kinds == ["bot", "person"] and "customer" not in sides:  # there is nobody else for the bot to serve
        return [side or "customer" for side in sides]
    return sides


def _side(party: _Party, options: ReadOptions) -> str | None:
    labels = (party.name, party.tel, party.sip, party.mailto, _address(party))
    chosen = next(filter(None, (chosen_side(label, options) for label in labels if label)), None)
    role = party.role or str((party.meta or {}).get("role"))
    return chosen or side_of(role, options) or ("agent" if plain(party.type or "") == "bot" else None)


def _address(party: _Party) -> str:
    """An e-mail address is the same with or without its scheme."""
    return re.sub(r"(?i)^mailto:", "", party.mailto or "").partition("?")[0]


def _identify(customers: list[_Party], draft: Draft, options: ReadOptions) -> None:
    draft.group = len(customers) > 1
    if len(customers) != 1:
        return
    [party] = customers
    if party.tel:
        draft.identify({"channel": VOICE, "phone": party.tel})
    elif party.sip and (re.match(r"(?:sips?:)?\+?\d+[@;]", party.sip) or not party.mailto):
        draft.call_with(party.sip if ":" in party.sip.partition("@")[0] else f"sip:{party.sip}")
    else:
        draft.identify({"user": _address(party)})
    draft.channel = options.channel or draft.channel


def _transcripts(analyses: list[_Part]) -> dict[int, list[_Part]]:
    by_dialog: dict[int, list[_Part]] = {}
    for analysis in analyses:
        if plain(analysis.type) in ("transcript", "transcription", "diarized"):
            index = (
                analysis.dialog if isinstance(analysis.dialog, int) else min(analysis.dialog or (), default=0)
            )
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
        raise InputError(f"{UNKNOWN_SPEAKER}, where LABEL is the party's name, tel, sip or mailto")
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
