"""What the Agents SDK examples share: `/api/messages` on loopback, and a channel that posts to it.

It lets anonymous requests in. A real agent keeps its own connection manager and authentication settings.
"""

import logging
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer
from microsoft_agents.hosting import core as sdk
from microsoft_agents.hosting.aiohttp import CloudAdapter, jwt_authorization_middleware
from microsoft_agents.hosting.core.authorization.connection_manager import ConnectionManager

logging.getLogger("microsoft_agents").setLevel(logging.ERROR)  # it warns of each anonymous request

ANONYMOUS = sdk.AgentAuthConfiguration(anonymous_allowed=True)
CONNECTIONS = ConnectionManager(lambda _: sdk.AnonymousTokenProvider(), {"SERVICE_CONNECTION": ANONYMOUS})


def new_adapter() -> CloudAdapter:
    no_token_service = {"token_service_endpoint": "http://127.0.0.1"}
    return CloudAdapter(
        connection_manager=CONNECTIONS, channel_service_client_factory_options=no_token_service
    )


def new_agent(storage: sdk.Storage, **options: Any) -> sdk.AgentApplication[sdk.TurnState]:
    settings = sdk.ApplicationOptions(storage=storage, start_typing_timer=False, **options)
    return sdk.AgentApplication(settings, connection_manager=CONNECTIONS)


class Channel:
    def __init__(self, client: TestClient[Any, Any]) -> None:
        self.client = client

    async def post(self, *, user: str = "u-42", conversation: str = "c1", **fields: Any) -> Any:
        activity = {
            "type": "message",
            "id": uuid.uuid4().hex,
            "channelId": "webchat",
            "serviceUrl": str(self.client.make_url("/")),
            "deliveryMode": "expectReplies",
            "conversation": {"id": conversation},
            "from": {"id": user},
            "recipient": {"id": "agent"},
        }
        return await self.client.post("/api/messages", json=activity | fields)

    async def say(self, text: str | None = None, **fields: Any) -> list[str]:
        """Post an activity, and give the text of the replies."""
        response = await self.post(text=text, **fields)
        response.raise_for_status()
        return [reply["text"] for reply in (await response.json())["activities"] if "text" in reply]


@asynccontextmanager
async def serve(
    adapter: CloudAdapter, agent: Any, authentication: sdk.AgentAuthConfiguration = ANONYMOUS
) -> AsyncIterator[Channel]:
    async def messages(request: web.Request) -> Any:
        return await adapter.process(request, agent)

    site = web.Application(middlewares=[jwt_authorization_middleware])
    site["agent_configuration"] = authentication
    site.router.add_post("/api/messages", messages)
    async with TestClient(TestServer(site, host="127.0.0.1")) as client:
        yield Channel(client)
