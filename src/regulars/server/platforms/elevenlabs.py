"""ElevenLabs signs what it sends after a call. At the start it only sends headers that the maker chose."""

import msgspec
from msgspec import Struct

from regulars.clock import MINUTE
from regulars.conversation import Identity
from regulars.schema import Agent
from regulars.server.platforms import signatures
from regulars.server.platforms.protocol import Json, WebhookProtocol, WebhookRequest, by_number


class _Start(Struct):
    caller_id: str | None = None


class ElevenLabs(WebhookProtocol):
    name = "elevenlabs"
    title = "ElevenLabs"
    secret_env = "ELEVENLABS_WEBHOOK_SECRET"

    def verify(self, webhook: WebhookRequest, secret: str) -> None:
        if header := webhook.headers.get("elevenlabs-signature"):
            fields = signatures.fields_of(header)
            signatures.check_time(stamp := fields.get("t", ""), webhook.received, 30 * MINUTE)
            signatures.check_signature(fields.get("v0", ""), secret, f"{stamp}.".encode() + webhook.body)
        elif given := signatures.bearer_of(webhook.headers.get("authorization", "")):
            signatures.check_secret(given, secret)
        else:
            raise signatures.SignatureError("send ElevenLabs-Signature, or Authorization: Bearer SECRET")

    def caller(self, event: Json) -> Identity | None:
        is_start = "agent_id" in event and event.keys().isdisjoint({"type", "transcript"})
        return by_number(msgspec.convert(event, _Start).caller_id) if is_start else None

    def answer(self, event: Json, variables: dict[str, str], agent: Agent, webhook: WebhookRequest) -> Json:
        return {"type": "conversation_initiation_client_data", "dynamic_variables": variables}
