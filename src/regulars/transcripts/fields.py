"""Names, ids and flags, as exports spell them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from regulars.conversation import is_placeholder
from regulars.errors import InputError

Aliases = Mapping[str, str]
"""A field, and the spellings that mean it: separated by spaces, the most telling first."""

IDENTITY: Aliases = {
    "channel": "channel channelid",
    "user": "user userid customerid enduserid visitorid",
    "phone": "customerphone customerphonenumber callernumber callerid ani phone phonenumber",
    "contact": "contactid",
    "authenticated": "authenticated isauthenticated signedin loggedin",
    "verified": "verified isverified",
    "international": "international",
}
ANY_TIME = "timestamp datetime date time createdat created"
"""These could as well be when a record was saved, or a ticket opened."""
SPAN: Aliases = {
    "started": f"startedat starttime started start {ANY_TIME}",
    "ended": "endedat endtime ended end finishedat closedat",
}
MESSAGE: Aliases = {
    "role": "role participantrole speakerrole senderrole sendertype authortype speaker sender author from",
    "text": "text content messagetext utterance body message",
    "time": "at timestamp datetime sentat createdat created absolutetime starttime ts time date",
}
VISIBILITY: Aliases = {
    "private": "private isprivate internal isinternal privatenote isprivatenote internalnote isnote",
    "public": "public ispublic publiccomment commentpublic",
}
"""These must be true or false. `private_notes` knows more headings, which may hold anything."""
TRUE = {"true", "yes", "y", "t", "1"}
FALSE = {"false", "no", "n", "f", "0", ""}

_NO_VALUE = re.compile(
    r"|null|none|nan|na|n/a|nil|undefined|unknown|anonymous|-|\\n|#n/a|#(?:null|div/0|value|ref|name|num)[!?]",
    re.IGNORECASE,
)


def plain(name: str) -> str:
    """A name without what people vary: letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find(names: Iterable[str], aliases: Aliases) -> dict[str, str]:
    """Which of `names` holds each field."""
    spelled: dict[str, list[str]] = {}
    for name in names:
        spelled.setdefault(plain(name), []).append(name)
    found = {}
    for field, spellings in aliases.items():
        spelling = next((each for each in spellings.split() if each in spelled), None)
        if spelling and len(spelled[spelling]) > 1:
            raise InputError(f"{spelling} is given twice; keep one")
        if spelling:
            found[field] = spelled[spelling][0]
    return found


def is_no_value(text: str) -> bool:
    """Whether it only marks an absence: all the customers called NULL are not one customer."""
    return bool(_NO_VALUE.fullmatch(text.strip()))


def is_nobody(id: str) -> bool:
    """Whether a user's or contact's id stands for a missing one."""
    return is_no_value(id) or is_placeholder(id)


def as_id(value: object, field: str) -> str | None:
    if value is None or isinstance(value, str):
        return value if value and value.strip() else None
    if type(value) is int:
        return str(value)
    raise InputError(f"{field} must be a string, not {type(value).__name__}")


def as_flag(value: object, field: str) -> bool | None:
    if value is None:
        return None
    word = str(value).strip().casefold() if isinstance(value, str | int) else None
    if word not in TRUE | FALSE:
        raise InputError(f"{field} must be true or false")
    return word in TRUE


def text_of(content: object) -> str:
    """The words of a message, whose content may be a list of parts, such as images and tool results."""
    if isinstance(content, list):
        parts = (
            part.get("text", part.get("transcript")) if isinstance(part, dict) else part for part in content
        )
        return "\n".join(filter(None, map(text_of, parts)))
    if isinstance(content, dict) and "value" in content:
        return text_of(content["value"])
    if content is None or isinstance(content, str):
        return content or ""
    raise InputError(f"its text must be a string, not {type(content).__name__}")
