"""Vapi sends a shared secret, or signs with it, as the maker's credential says."""

import logging

import msgspec
from msgspec import Struct

from regulars.clock import MINUTE
from regulars.conversation import Identity
from regulars.schema import Agent
from regulars.server.platforms import signatures
from regulars.server.platforms.protocol import Json, WebhookProtocol, WebhookRequest, by_number
from regulars.transcripts.formats.vapi import number_of

log = logging.getLogger("regulars.server")


class _Message(Struct):
    type: str | None = None


class _Event(Struct):
    message: _Message


class Vapi(WebhookProtocol):
    name = "vapi"
    title = "Vapi"
    secret_env = "VAPI_WEBHOOK_SECRET"

    def verify(self, webhook: WebhookRequest, secret: str) -> None:
        headers = webhook.headers
        if signature := headers.get("x-signature"):
            signatures.check_time(stamp := headers.get("x-timestamp", ""), webhook.received, 5 * MINUTE)
            signatures.check_signature(signature, secret, f"{stamp}.".encode() + webhook.body)
        elif given := signatures.bearer_of(headers.get("authorization", "")) or headers.get("x-vapi-secret"):
            signatures.check_secret(given, secret)
        else:
            raise signatures.SignatureError("send Authorization: Bearer SECRET, X-Vapi-Secret or X-Signature")

    def caller(self, event: Json) -> Identity | None:
        is_start = msgspec.convert(event, _Event).message.type == "assistant-request"
        return by_number(number_of(event)) if is_start else None

    def answer(self, event: Json, variables: dict[str, str], agent: Agent, webhook: WebhookRequest) -> Json:
        overrides = {"variableValues": variables}
        if squad := webhook.query.get("squadId"):
            return {"squadId": squad, "squadOverrides": overrides}
        settings = agent.platforms.vapi
        if assistant := webhook.query.get("assistantId") or (settings and settings.assistant_id):
            return {"assistantId": assistant, "assistantOverrides": overrides}
        log.error("Vapi cannot answer a call for %s: set platforms.vapi.assistant_id", agent.name)
        return {"assistantOverrides": overrides}
