"""What a CRM or a ticket system tells memory, and the promises that are still to be kept."""

import asyncio
import io
from datetime import date
from itertools import islice
from typing import Annotated

from litestar import Router, get, post
from litestar.params import JSONBody, QueryParameter
from msgspec import Struct

from regulars.conversation import Identity
from regulars.errors import InputError, TooLargeError
from regulars.memory import ContactReader, ContactRow, Promise, RequestChange
from regulars.memory.promises.listing import MAX_LISTED
from regulars.memory.promises.reminders import MAX_DAYS_AHEAD
from regulars.schema import Agent
from regulars.server.auth.guard import allow
from regulars.server.limits import MAX_CONTACTS
from regulars.server.request import AGENT, Call
from regulars.server.routes.customers import corrector, note_change

_CONTACTS_AT_ONCE = 50  # few, as recalls wait while a batch is merged

_Numbered = list[tuple[int, ContactRow | InputError]]


class RequestUpdate(Identity, frozen=True, kw_only=True):
    reference: str
    text: str | None = None
    promise: str | None = None
    due: date | None = None
    close: bool = False


class Contacts(Struct, frozen=True):
    """Either `contacts`, or the text of a `csv` file, whose numbers may be `international` with no plus."""

    contacts: list[ContactRow] | None = None
    csv: str | None = None
    international: bool = False


class RefusedContact(Struct, frozen=True):
    """`line` is the line of the CSV text or the place in `contacts`, counted from 1."""

    line: int
    problem: str


class LoadReport(Struct, rename="camel"):
    """`ignored` lists the CSV headings that were of no use."""

    loaded: int
    opted_out: int
    problems: list[RefusedContact]
    ignored: list[str]


@post("/requests", status_code=200)
async def set_request(request: Call, data: JSONBody[RequestUpdate]) -> RequestChange:
    """Open, update or close a request by your own `reference`. Sending it twice changes nothing."""
    change = await request.memory.set_request(
        data,
        data.reference,
        text=data.text,
        promise=data.promise,
        due=data.due,
        close=data.close,
        by=corrector(request),
    )
    if change.outcome != "unchanged":
        await note_change(request, "set_request", data)
    return change


@post("/contacts", status_code=200, opt=allow("runtime"))
async def load_contacts(request: Call, data: JSONBody[Contacts]) -> LoadReport:
    """Link and fill in contacts. A bad row is reported, and the good ones still land."""
    rows, ignored = await asyncio.to_thread(_read, data, request.hosted.agent)
    problems = [RefusedContact(line, str(row)) for line, row in rows if isinstance(row, InputError)]
    report = LoadReport(0, 0, problems, ignored)
    readable = ((line, row) for line, row in rows if isinstance(row, ContactRow))
    request.note("load_contacts")
    while batch := dict(islice(readable, _CONTACTS_AT_ONCE)):
        for line, outcome in zip(batch, await request.memory.load_contacts([*batch.values()]), strict=True):
            if isinstance(outcome, InputError):
                problems.append(RefusedContact(line, str(outcome)))
            elif outcome == "loaded":
                report.loaded += 1
            else:
                report.opted_out += 1
    problems.sort(key=lambda problem: problem.line)
    return report


@get("/promises")
async def list_promises(
    request: Call,
    days: Annotated[int, QueryParameter(ge=0, le=MAX_DAYS_AHEAD)] = 0,
    limit: Annotated[int, QueryParameter(ge=1, le=MAX_LISTED)] = 100,
) -> list[Promise]:
    """The open requests of all customers that are overdue or due within `days`, earliest first."""
    promises = await request.memory.promises(days=days, limit=limit)
    if promises:
        request.note("list_promises")
    return promises


def _read(data: Contacts, agent: Agent) -> tuple[_Numbered, list[str]]:
    rows: _Numbered
    if data.csv is not None and data.contacts is None:
        reader = ContactReader(io.StringIO(data.csv, newline=""), agent, international=data.international)
        rows, ignored = list(islice(reader, MAX_CONTACTS + 1)), reader.ignored
    elif data.contacts is not None and data.csv is None:
        rows, ignored = list(enumerate(data.contacts, 1)), []
    else:
        raise InputError("send either contacts or csv")
    if len(rows) > MAX_CONTACTS:
        raise TooLargeError(f"send at most {MAX_CONTACTS:,} contacts at a time; none of these was loaded")
    return rows, ignored


ROUTES = [
    Router(AGENT, route_handlers=[set_request, load_contacts, list_promises], opt=allow("runtime", "desk"))
]
