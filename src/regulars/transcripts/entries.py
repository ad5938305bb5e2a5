"""What reading yields: a conversation, or the reason that a record gave none."""

from msgspec import Struct

from regulars.conversation import Conversation


class Entry(Struct, frozen=True):
    """A conversation and where it was found, such as `calls.jsonl:12`."""

    place: str
    conversation: Conversation


class BadRecord(Struct, frozen=True):
    """A record that could not be read. `problem` names the cause and holds none of the record's words."""

    place: str
    problem: str
