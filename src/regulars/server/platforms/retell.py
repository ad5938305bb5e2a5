"""Retell signs every webhook with the account's API key."""

import msgspec
from msgspec import Struct

from regulars.clock import MINUTE
from regulars.conversation import Identity
from regulars.schema import Agent
from regulars.server.platforms import signatures
from regulars.server.platforms.protocol import Json, WebhookProtocol, WebhookRequest, by_number


class _Inbound(Struct):
    from_number: str | None = None


class _Start(Struct):
    call_inbound: _Inbound


class Retell(WebhookProtocol):
    name = "retell"
    title = "Retell"
    secret_env = "RETELL_API_KEY"

    def verify(self, webhook: WebhookRequest, secret: str) -> None:
        if not (header := webhook.headers.get("x-retell-signature")):
            raise signatures.SignatureError("the header X-Retell-Signature is missing")
        fields = signatures.fields_of(header)
        signatures.check_time(stamp := fields.get("v", ""), webhook.received, 5 * MINUTE)
        signatures.check_signature(fields.get("d", ""), secret, webhook.body + stamp.encode())

    def caller(self, event: Json) -> Identity | None:
        if event.get("event") == "call_inbound":
            return by_number(msgspec.convert(event, _Start).call_inbound.from_number)
        # A text message identifies nobody, but a variable that is left unset would show as its braces.
        return Identity("sms") if event.get("event") == "chat_inbound" else None

    def answer(self, event: Json, variables: dict[str, str], agent: Agent, webhook: WebhookRequest) -> Json:
        return {event["event"]: {"dynamic_variables": variables}}

    def retracts(self, event: Json) -> bool:
        match event:
            case {"call": {"disconnection_reason": "voicemail_reached"}}:
                return False  # `call_ended` said so too, and nothing was queued
            case {"call": {"call_analysis": {"in_voicemail": True}}}:
                return True
        return False
