"""What an agent is told about a customer."""

import datetime as dt
from typing import Any, Literal

import msgspec
from msgspec import Struct

from regulars.conversation import Value

Status = Literal["known", "new", "unidentified", "off"]
Basis = Literal["callerId", "authentication"]
Reason = Literal["no_id", "not_authenticated", "invalid_number", "unverified", "shared", "group"]
"""Why a customer is unidentified."""
Kind = Literal["name", "request", "summary", "note", "value"]


class Unconfirmed(Struct, frozen=True):
    """What a caller known by number alone said of a request that such a call may not change."""

    quote: str
    at: dt.datetime
    date: dt.date
    open: bool


class OpenIntent(Struct, frozen=True):
    """An open request. `at` is when it last came up, in UTC, and `date` is that day where the customer is."""

    id: str
    text: str
    at: dt.datetime
    date: dt.date
    since: dt.date
    """The day on which it was first raised."""
    promise: str | None = None
    due: dt.date | None = None
    reference: str | None = None
    overdue: bool = False
    unconfirmed: list[Unconfirmed] = []


class Entry(Struct, frozen=True):
    """One value of an append parameter."""

    value: Value
    at: dt.datetime
    date: dt.date


class Evidence(Struct, frozen=True, rename="camel"):
    """Where one item of a context came from. `Memory.reword` and `Memory.remove` take its `id`."""

    variable: str
    value: Value
    quote: str
    source: Literal["extracted", "application", "human"]
    conversation: str
    channel: str | None
    user: str | None
    at: dt.datetime
    expires_at: dt.datetime
    id: str
    kind: Kind


class Context(Struct, rename="camel"):
    """A customer's memory. Unless `status` is "known" it is empty.

    `basis` says what the recognition rests on. `withheld` counts the items that are kept from a caller
    until they are authenticated. `pending` says that something they said is not in it yet.
    """

    status: Status
    customer_name: str | None = None
    past_conversation_summary: str | None = None
    past_open_intent_list: list[OpenIntent] = []
    parameters: dict[str, Value | list[Entry]] = {}
    basis: Basis | None = None
    pending: bool = False
    evidence: list[Evidence] = []
    withheld: int = 0
    reason: Reason | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the camelCase JSON form."""
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return fields
