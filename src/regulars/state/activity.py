"""An activity of the Activity protocol: the few fields that Regulars reads, and all the others untouched."""

from collections.abc import Mapping
from typing import Any, Self

import msgspec
from msgspec import Struct

from regulars.conversation import MAX_ID_LENGTH, size_of
from regulars.errors import InputError, TooLargeError

MESSAGE = "message"
END = "endOfConversation"
INVOKE = "invoke"
INVOKE_RESPONSE = "invokeResponse"
DELETE_USER_DATA = "deleteUserData"


class _Party(Struct, rename="camel"):
    id: str | None = None
    is_group: bool | None = None


class _Known(Struct, rename="camel"):
    type: str
    id: str | None = None
    text: str | None = None
    name: str | None = None
    channel_id: str | None = None
    sender: _Party | None = msgspec.field(default=None, name="from")
    conversation: _Party | None = None
    recipient: _Party | None = None
    entities: list[dict[str, Any]] | None = None
    members_added: list[_Party] | None = None


_NOBODY = _Party()


class Activity:
    """A message or event. Any field is there under its JSON name, as in `activity["channelData"]`.

    `user_id` is `from.id`, which nobody has verified. An id that is missing reads as an empty string.
    """

    __slots__ = (
        "_fields",
        "channel_id",
        "conversation_id",
        "id",
        "is_group",
        "name",
        "text",
        "type",
        "user_id",
    )

    def __init__(self, fields: Mapping[str, Any]) -> None:
        try:
            known = msgspec.convert(fields, _Known)
        except msgspec.ValidationError as error:
            raise InputError(f"the activity is not valid: {error}") from None
        except UnicodeEncodeError:
            raise InputError("the activity is not valid: a field's name is not valid Unicode") from None
        conversation = known.conversation or _NOBODY
        self._fields = dict(fields)
        self.type = known.type
        self.id = known.id or ""
        self.text = known.text or ""
        self.name = known.name or ""
        self.channel_id = known.channel_id or ""
        self.conversation_id = conversation.id or ""
        self.user_id = (known.sender or _NOBODY).id or ""
        self.is_group = bool(conversation.is_group)

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """Read the JSON form, or raise `InputError` naming the field at fault."""
        return cls(fields)

    def to_dict(self) -> dict[str, Any]:
        return dict(self._fields)

    def __getitem__(self, field: str) -> Any:
        return self._fields[field]

    def __contains__(self, field: str) -> bool:
        return field in self._fields

    def get(self, field: str, default: Any = None) -> Any:
        return self._fields.get(field, default)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Activity) and self._fields == other._fields

    def __repr__(self) -> str:
        return f"<Activity {self.type}>"  # no text or ids, as this ends up in logs

    @property
    def value(self) -> Any:
        return self._fields.get("value")

    @property
    def text_without_mention(self) -> str:
        """The text less the agent's own @mention, with which group chats start a message to it."""
        for entity in self._fields.get("entities") or ():
            match entity, self._fields.get("recipient"):
                case {"type": "mention", "mentioned": {"id": who}, "text": str(at)}, {"id": us} if who == us:
                    return self.text.replace(at, "").strip()
        return self.text.strip()

    def reply(self, content: "Content") -> "Activity":
        """`content` addressed to this activity's sender."""
        if isinstance(content, str):
            content = {"text": content}
        elif isinstance(content, Activity):
            content = content._fields
        elif not isinstance(content, Mapping):
            raise InputError(f"a reply is a string, a dict or an Activity, not {type(content).__name__}")
        address = {to: value for to, source in _ADDRESS if (value := self._fields.get(source)) is not None}
        return Activity({"type": MESSAGE, **content, **address})

    def check_ids(self) -> None:
        """Refuse an activity that does not say whose turn it is."""
        ids = self.channel_id, self.conversation_id, self.user_id
        if all(ids) and (joined := "".join(ids)).isascii() and len(joined) <= MAX_ID_LENGTH:
            return
        for field, value in zip(("channelId", "conversation.id", "from.id"), ids, strict=True):
            if not value:
                raise InputError(f"the activity has no {field}")
            if size_of(value) > MAX_ID_LENGTH:
                raise TooLargeError(f"the activity's {field} is longer than {MAX_ID_LENGTH:,} bytes")


Content = str | Mapping[str, Any] | Activity

_ADDRESS = (
    ("channelId", "channelId"),
    ("conversation", "conversation"),
    ("serviceUrl", "serviceUrl"),
    ("recipient", "from"),
    ("from", "recipient"),
    ("replyToId", "id"),
)
