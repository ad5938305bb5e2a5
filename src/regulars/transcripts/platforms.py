"""What a hosted voice platform posts at the end of a call, as a conversation."""

from typing import Any, Literal, Protocol

from regulars.conversation import Conversation
from regulars.errors import InputError
from regulars.transcripts.drafts import Draft
from regulars.transcripts.formats import elevenlabs, retell, vapi
from regulars.transcripts.options import ReadOptions

PlatformName = Literal["retell", "vapi", "elevenlabs"]


class Platform(Protocol):
    """A module of `formats` that reads one platform's payloads."""

    def matches(self, record: dict[str, Any]) -> bool: ...
    def has_ended(self, record: dict[str, Any]) -> bool: ...
    def read(self, record: dict[str, Any], place: str, options: ReadOptions) -> Draft: ...


PLATFORMS: dict[str, Platform] = {"retell": retell, "vapi": vapi, "elevenlabs": elevenlabs}


def read_call(platform: PlatformName, payload: object) -> Conversation | None:
    """Return the finished call in a webhook's decoded body, or None if the event is of another kind.

    A call that reached voicemail has its id and number, but no messages.
    Raises `InputError`, naming the field at fault, if the payload is not as the platform documents it.
    """
    if platform not in PLATFORMS:
        raise InputError(f"the platform is one of: {', '.join(PLATFORMS)}")
    if not isinstance(payload, dict):
        raise InputError("the payload must be a JSON object")
    if not PLATFORMS[platform].has_ended(payload):
        return None
    draft = PLATFORMS[platform].read(payload, platform, ReadOptions())
    with draft.reading():
        if not draft.fault:
            return draft.conversation()
    assert draft.fault
    raise InputError(draft.fault.problem)
