"""What the service needs to know of one platform. `transcripts/formats` reads its finished calls."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from regulars.conversation import Identity
from regulars.schema import Agent
from regulars.transcripts.platforms import PlatformName

Json = dict[str, Any]


class WebhookRequest(Struct, frozen=True):
    """One webhook request. The names of its headers are in lower case."""

    body: bytes
    headers: Mapping[str, str]
    query: Mapping[str, str]
    received: float


class WebhookProtocol:
    """How a platform proves that a webhook is its own, and how it asks for a call's variables."""

    name: PlatformName
    title: str
    secret_env: str
    """The variable that holds the secret, unless the agent names another."""

    def verify(self, webhook: WebhookRequest, secret: str) -> None:
        """Raise `SignatureError` unless the webhook came from the holder of `secret`."""
        raise NotImplementedError

    def caller(self, event: Json) -> Identity | None:
        """Return who is calling if the event asks for variables, and otherwise None."""
        raise NotImplementedError

    def answer(self, event: Json, variables: dict[str, str], agent: Agent, webhook: WebhookRequest) -> Json:
        """Return the body that hands the variables to the platform."""
        raise NotImplementedError

    def retracts(self, event: Json) -> bool:
        """Whether the event says that a call which was already reported had only reached voicemail."""
        return False


def by_number(number: str | None) -> Identity:
    """No webhook authenticates a caller: a model can have a say in what a platform sends."""
    return Identity.voice(number, international=True)
