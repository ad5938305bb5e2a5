"""Who the business has authenticated on a call, kept until the platform can no longer report that call."""

from contextlib import suppress

import msgspec
from msgspec.structs import replace

from regulars import phone
from regulars.clock import DAY
from regulars.conversation import Conversation, Identity, is_placeholder
from regulars.errors import ConflictError
from regulars.schema import Agent
from regulars.server.auth.tokens import seal, unseal
from regulars.server.service import Service
from regulars.storage import ABSENT, Document, Put


class Authentication:
    """One call's. It is sealed with the call's id, so the store alone names nobody."""

    def __init__(self, service: Service, agent: Agent, platform: str, call_id: str) -> None:
        self._storage = service.storage
        self._agent = agent
        self._call_id = call_id
        self._key = f"service/calls/{service.keys.tokens.digest('call', agent.name, platform, call_id)}"

    async def record(self, identity: Identity) -> bool:
        """Make the whole call this customer's. False if another has passed the check, making it nobody's."""
        while True:
            document = await self._storage.get(self._key)
            customer = self._joined(self._read(document), identity) if document else identity
            body = msgspec.json.encode(seal(self._call_id, msgspec.json.encode(customer)))
            # A report that outlived this would put an authenticated call under its number alone.
            expires = self._storage.clock() + (self._agent.retention_days + 1) * DAY
            with suppress(ConflictError):
                await self._storage.commit(
                    [Put(self._key, body, document.version if document else ABSENT, expires)]
                )
                return customer is not None

    async def apply(self, call: Conversation) -> Conversation:
        """Return the finished call as the authenticated customer's, if it had one."""
        if (document := await self._storage.get(self._key)) is None:
            return call
        if (customer := self._read(document)) is None:
            return replace(call, group=True)
        return replace(call, **{field: getattr(customer, field) for field in Identity.__struct_fields__})

    def _read(self, document: Document) -> Identity | None:
        opened = unseal(self._call_id, msgspec.json.decode(document.body, type=bytes))
        return msgspec.json.decode(opened or b"null", type=Identity | None)

    def _joined(self, earlier: Identity | None, later: Identity) -> Identity | None:
        """Return the fuller of two identities of one customer, or None if nothing shows that they are one."""
        if earlier is None:
            return None
        if not (is_placeholder(earlier.contact_id) or is_placeholder(later.contact_id)):
            return later if later.contact_id == earlier.contact_id else None
        if earlier.user is None or self._number(earlier) != self._number(later):
            return None
        return earlier if is_placeholder(later.contact_id) else later

    def _number(self, identity: Identity) -> str | None:
        return phone.e164(identity.user or "", self._agent.region, international=identity.international)
