"""What a person tells the readers, where a file does not say."""

import io
from collections.abc import Iterable
from typing import Literal, get_args
from zoneinfo import ZoneInfo

from msgspec import Struct

from regulars.errors import InputError

DateOrder = Literal["dmy", "mdy", "ymd"]
Side = Literal["customer", "agent", "ignore", "text"]
Column = Literal[
    "conversation", "role", "text", "time", "private", "public", "tool", "ok",
    "channel", "user", "phone", "contact", "authenticated", "verified",
]  # fmt: skip


class ReadOptions(Struct, frozen=True, kw_only=True):
    """What the files leave out. None of it is ever guessed.

    `columns` maps a `Column` to its heading, or to "" for none. `speakers` maps a label, in which `*`
    stands for anything, to a `Side`. `customers` is a CSV file's content: who each conversation was with.
    `international` says that a phone number with no plus has its country code.
    """

    channel: str | None = None
    user: str | None = None
    contact_id: str | None = None
    authenticated: bool = False
    international: bool = False
    customers: bytes | None = None
    columns: dict[str, str] = {}
    speakers: dict[str, str] = {}
    timezone: str | None = None
    date_order: str | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        _check_choice("the field of --column", self.columns, Column)
        _check_choice("the side of --speaker", self.speakers.values(), Side)
        _check_choice("--date-order", filter(None, [self.date_order]), DateOrder)
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except (LookupError, ValueError):
            raise InputError("--encoding is the name of a text encoding, such as cp1252 or utf-16") from None
        try:
            ZoneInfo(self.timezone or "UTC")
        except (LookupError, ValueError, OSError):
            raise InputError("--timezone is UTC or the name of a zone, such as Europe/Paris") from None


def _check_choice(what: str, given: Iterable[str], choices: object) -> None:
    if not set(given) <= set(get_args(choices)):
        raise InputError(f"{what} is one of: {', '.join(get_args(choices))}")
