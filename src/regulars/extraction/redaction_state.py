"""What redaction carries from one message to the next.

A live conversation stores it, so it is kept apart from `redaction/`, whose patterns are slow to import.
"""

from enum import StrEnum, auto

from msgspec import Struct


class Kind(StrEnum):
    """What a value is said to be. `SecretWords` describes each."""

    PIN = auto()
    PASSWORD = auto()
    CARD = auto()
    BANK_ACCOUNT = auto()
    NATIONAL_ID = auto()
    BIRTH = auto()
    MEMBER = auto()
    REFERENCE = auto()
    DETAIL = auto()
    NAME = auto()
    ACCOUNT = auto()
    HINT = auto()


SECRET = frozenset({Kind.PIN, Kind.PASSWORD, Kind.CARD, Kind.BANK_ACCOUNT, Kind.NATIONAL_ID, Kind.BIRTH})
SENSITIVE = SECRET | {Kind.HINT}
HARMLESS = frozenset({Kind.REFERENCE, Kind.DETAIL})


class RedactionState(Struct, frozen=True, omit_defaults=True):
    """All that redaction carries from one message to the next. It is small and holds no secret."""

    asked: frozenset[Kind] = frozenset()
    """What the agent last asked for, or the customer announced."""
    answered: bool = False
    age: int = 0
    subject: Kind | None = None
    """What was last named, asked for or not."""
    after_secret: bool = False
    """The last thing of substance was a secret, so a number may be the rest of it, or its echo."""
    password_language: str | None = None
    """The language in which a password is being talked about."""
    banking: bool = False
    """An account number is a bank account's."""
    health: bool = False
    """A member's number is a health insurer's."""
    checking: bool = False
    """The agent is checking who this is, so a personal question is a security question."""
    pieces: tuple[str, ...] = ()
    """The customer's latest numbers that were kept, which the next may turn into a card number."""
    references: tuple[str, ...] = ()
    """The latest references that were kept, which may be said again with nothing to explain them."""
