"""Decides whom an identity identifies, and which records are theirs."""

import re

from msgspec import Struct
from msgspec.structs import replace

from regulars.conversation import VOICE, Identity, is_placeholder
from regulars.errors import InputError
from regulars.memory.documents import Transaction
from regulars.memory.keyspace import Keyspace
from regulars.memory.recall.context import Basis, Reason

OWN = ""
"""The part of a record that came through no other identity."""

_NOBODY = (
    "that number identifies nobody: it is withheld, invalid, an extension or the business's own "
    "(a national spelling needs `region`)"
)
_E164 = re.compile(r"\+[1-9][0-9]{6,14}")
_OPTIONAL_NINE = re.compile(r"(\+54)9?(\d{10})|(\+55\d\d)9?(7\d{7})")
"""Argentine mobiles, and Brazilian ones that start with 7, are valid with or without a 9 in front."""


class Address(Struct, frozen=True, array_like=True):
    """A user of one channel. On voice, `user` is in E.164."""

    channel: str
    user: str


class Who(Struct, frozen=True, omit_defaults=True):
    """An identified customer: the keys of their channel record, their contact record, or both."""

    address: Address | None = None
    channel_key: str | None = None
    contact_id: str | None = None
    contact_key: str | None = None
    basis: Basis = "authentication"

    @property
    def keys(self) -> list[str]:
        return list(filter(None, (self.contact_key, self.channel_key)))

    @property
    def home(self) -> str:
        """The record that keeps what they say."""
        return self.keys[0]

    @property
    def part(self) -> str:
        """The part of that record which keeps it."""
        return (self.contact_key and self.channel_key) or OWN


def channel_of(identity: Identity) -> str:
    """As the application spells it, which its state keys do too. Memory's own keys ignore the case."""
    channel = (identity.channel or "").strip() or "chat"
    return VOICE if channel.lower() == VOICE else channel


class Identifier:
    def __init__(self, space: Keyspace) -> None:
        self._space = space
        self._own_numbers = {
            form for number in space.agent.own_numbers for form in forms(VOICE, self._e164(number) or "")
        }

    def customer(self, identity: Identity, *, hopeful: bool = False) -> Who | None:
        """Who is speaking, or None if the application has not shown that.

        `hopeful` takes a number that looks like E.164 as valid. Checking costs more than all the rest of
        a recall, and a number that has a record was checked when the record was made.
        """
        channel, user = channel_of(identity), _given(identity.user)
        if channel != VOICE:
            trusted = identity.authenticated
        else:
            user = None if identity.verified is False else self._caller(user, identity, hopeful=hopeful)
            by_number = user is not None and not self._space.agent.voice_requires_authentication
            trusted = identity.authenticated or by_number
        if not trusted:
            return None
        basis: Basis = "authentication" if identity.authenticated else "callerId"
        return self._who(channel, user, _given(identity.contact_id), basis)

    def why_unidentified(self, identity: Identity) -> Reason:
        """Say what an identity lacks, for one that `customer` takes for nobody."""
        user = _given(identity.user)
        if channel_of(identity) == VOICE and identity.user and not identity.user.isspace():
            if identity.verified is False:
                return "unverified"
            if self._caller(user, identity, hopeful=False) is None:
                return "invalid_number"
        return "not_authenticated" if user or _given(identity.contact_id) else "no_id"

    def proven(self, identity: Identity) -> Identity | None:
        """`identity` without a number that failed its check and may be another's. None if it is nobody."""
        if (who := self.customer(identity)) is None:
            return None
        return identity if who.address else replace(identity, user=None)

    def subject(self, identity: Identity) -> Who:
        """Whom an administrator means, authenticated or not."""
        channel, user = channel_of(identity), _given(identity.user)
        if channel == VOICE and user is not None:
            user = self._e164(user, international=identity.international)
        if who := self._who(channel, user, _given(identity.contact_id), "authentication"):
            return who
        if channel == VOICE:
            raise InputError(_NOBODY)
        raise InputError(
            "name the customer by a phone number, a channel and user, or a contact id; "
            "a placeholder such as null or guest names nobody"
        )

    def pair(self, identity: Identity, contact_id: str, *, joining: bool) -> Who:
        """A channel identity together with the contact that it is to join or leave."""
        who = self.subject(
            Identity(
                identity.channel, identity.user, contact_id=contact_id, international=identity.international
            )
        )
        if who.contact_key is None:
            raise InputError("the contact id must not be empty, nor a placeholder such as null")
        if channel_of(identity) == VOICE and (
            who.address is None or (joining and who.address.user in self._own_numbers)
        ):
            raise InputError(_NOBODY)
        if who.address is None:
            raise InputError("name the channel identity by a phone number, or a channel and user")
        return who

    def _caller(self, number: str | None, identity: Identity, *, hopeful: bool) -> str | None:
        if number is not None and not (hopeful and _E164.fullmatch(number)):
            number = self._e164(number, international=identity.international)
        return None if number in self._own_numbers else number

    def _e164(self, number: str, *, international: bool = False) -> str | None:
        from regulars import phone

        return phone.e164(number, self._space.agent.region, international=international)

    def _who(self, channel: str, user: str | None, contact_id: str | None, basis: Basis) -> Who | None:
        if user is None and contact_id is None:
            return None
        space = self._space
        return Who(
            Address(channel, user) if user else None,
            channel_key(space, channel, forms(channel, user)[0]) if user else None,
            contact_id,
            f"{space.customers}contact/{space.digest(contact_id)}" if contact_id else None,
            basis,
        )


async def locate(space: Keyspace, transaction: Transaction, who: Who) -> Who:
    """Return `who` with the key that their number's record has, which in format 1 could be either form's.

    Such a record stays where it is: an opt-out holds no number, so no migration could work out its new key.
    Where both forms have a record, each keeps its own, since they may belong to two contacts.
    """
    if who.address is None or len(users := forms(who.address.channel, who.address.user)) == 1:
        return who
    keys = {user: channel_key(space, VOICE, user) for user in users}
    await transaction.load(*keys.values())
    held = (keys[user] for user in (who.address.user, *users) if transaction.exists(keys[user]))
    return replace(who, channel_key=next(held, who.channel_key))


def forms(channel: str, user: str) -> tuple[str, ...]:
    """Return the ids that mean this user. A new record is filed under the first."""
    if channel == VOICE and (match := _OPTIONAL_NINE.fullmatch(user)):
        prefix, rest = filter(None, match.groups())
        return f"{prefix}9{rest}", f"{prefix}{rest}"
    return (user,)


def channel_key(space: Keyspace, channel: str, user: str) -> str:
    """Return the key of the record that is filed under exactly this id."""
    return f"{space.customers}channel/{space.digest(channel.lower(), user)}"


def _given(text: str | None) -> str | None:
    return None if is_placeholder(text) else text
