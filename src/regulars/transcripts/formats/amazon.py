"""Amazon Connect chat transcripts, and the call analytics of Contact Lens and Amazon Transcribe."""

from typing import Annotated, Any

import msgspec
from msgspec import Struct

from regulars.errors import InputError
from regulars.transcripts.drafts import Draft
from regulars.transcripts.fields import plain
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.speakers import known_side
from regulars.transcripts.times import read_time


class _Item(Struct, rename="pascal"):
    type: str = "MESSAGE"
    content: str | None = None
    content_type: str = "text/plain"
    participant_id: str | None = None
    participant_role: str | None = None
    absolute_time: Any = None
    begin_offset_millis: Annotated[float, msgspec.Meta(ge=0)] = 0


class _Contact(Struct, rename="pascal"):
    transcript: list[_Item] = []
    participants: list[_Item] = []
    channel: str | None = None
    contact_id: str | None = None
    initial_contact_id: str | None = None
    customer_metadata: "_Contact | None" = None


class _Question(Struct):
    title: str | None = None
    subtitle: str | None = None


class _Template(Struct):
    content: _Question | None = None


class _Interactive(Struct, rename="camel"):
    """A question with buttons or a list, or the answer to one."""

    data: _Template | None = None
    action: str | None = None
    selection_text: str | None = None


def read(record: dict[str, Any], place: str, options: ReadOptions) -> Draft:
    draft = Draft(place, id_is_global=True)
    with draft.reading():
        contact = msgspec.convert(record, _Contact, strict=False)
        # Amazon's "contact" is the call or chat itself. Taken for a contact id, it would make up a customer.
        draft.id = (contact.customer_metadata or contact).contact_id or contact.initial_contact_id
        draft.channel = plain(contact.channel or "") or None
        roles = {
            each.participant_id: each.participant_role for each in contact.participants if each.participant_id
        }
        for item in sorted(contact.transcript, key=lambda item: item.begin_offset_millis):
            if plain(item.type) == "message" and (text := _text(item)):
                label = item.participant_role or roles.get(item.participant_id or "") or item.participant_id
                at = read_time(item.absolute_time, options, zone="UTC")
                draft.say(known_side(label or "", options), text, at, item.participant_id)
        draft.sort()
        if not draft.messages:
            draft.spoil("its Transcript holds no messages")
    return draft


def _text(item: _Item) -> str:
    kind, content = plain(item.content_type), item.content or ""
    if kind.startswith("text"):
        return content
    if "messageinteractive" not in kind or not content:
        return ""
    if kind.endswith("response") and not content.startswith("{"):
        return content
    try:
        message = msgspec.json.decode(content, type=_Interactive)
    except msgspec.DecodeError:
        raise InputError("an interactive message's Content is not in the form of a template") from None
    question = (message.data and message.data.content) or _Question()
    return "\n".join(
        filter(None, [question.title, question.subtitle, message.selection_text or message.action])
    )
