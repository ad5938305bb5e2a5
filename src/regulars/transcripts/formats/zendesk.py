"""A Zendesk ticket's comments, as its API lists them or as an export has them beside the ticket."""

from typing import Any

import msgspec
from msgspec import Struct

from regulars.errors import InputError
from regulars.transcripts.drafts import Draft
from regulars.transcripts.fields import as_id
from regulars.transcripts.markup import text_of_html
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.speakers import UNKNOWN_SPEAKER, chosen_side
from regulars.transcripts.times import read_time

_SIDES = {"end-user": "customer", "agent": "agent", "admin": "agent"}
_SYSTEM = "-1"
"""The author of what an automation writes."""


class _User(Struct):
    id: int | str
    role: str | None = None


class _Comment(Struct):
    author_id: int | str
    public: bool
    type: str | None = None
    body: str | None = None
    html_body: str | None = None
    created_at: Any = None


class _Paging(Struct):
    has_more: bool = False


class _Ticket(Struct):
    id: int | str | None = None
    ticket: "_Ticket | None" = None
    comments: list[_Comment] = []
    users: list[_User] = []
    requester: _User | None = None
    assignee: _User | None = None
    requester_id: int | str | None = None
    assignee_id: int | str | None = None
    meta: _Paging | None = None
    next_page: str | None = None
    previous_page: str | None = None


def matches(record: dict[str, Any]) -> bool:
    comments = record.get("comments")
    return isinstance(comments, list) and any(isinstance(c, dict) and "author_id" in c for c in comments)


def read(record: dict[str, Any], place: str, options: ReadOptions) -> Draft:
    draft = Draft(place)
    with draft.reading():
        page = msgspec.convert(record, _Ticket)
        if page.next_page or page.previous_page or (page.meta and page.meta.has_more):
            raise InputError(
                "it is one page of a ticket's comments; join the pages, and drop the paging fields"
            )
        draft.id = as_id((page.ticket or page).id, "id")
        sides = _sides(page)
        for comment in page.comments:
            if comment.public and comment.type != "VoiceComment":  # that one only logs a call
                author = str(comment.author_id)
                if not (side := chosen_side(author, options) or sides.get(author)):
                    raise InputError(
                        f"{UNKNOWN_SPEAKER}, where LABEL is an author_id, or export with include=users"
                    )
                text = text_of_html(comment.html_body) if comment.html_body else comment.body or ""
                draft.say(side, text, read_time(comment.created_at, options, zone="UTC"), author)
        draft.sort()
        draft.identify_by_speaker("zendesk")
    return draft


def _sides(page: _Ticket) -> dict[str, str]:
    """Comments carry no role. Only an agent can be assigned a ticket, or write a private note."""
    ticket = page.ticket or page
    sides = {str(comment.author_id): "agent" for comment in page.comments if not comment.public}
    sides[_SYSTEM] = sides[str(ticket.assignee.id if ticket.assignee else ticket.assignee_id)] = "agent"
    sides[str(ticket.requester.id if ticket.requester else ticket.requester_id)] = "customer"
    users = (*page.users, *filter(None, [ticket.requester]))
    return sides | {str(user.id): _SIDES[user.role] for user in users if user.role in _SIDES}
