"""The ASGI app."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Self

from litestar import Litestar
from litestar.datastructures import State

from regulars.config import DEFAULT_STORAGE, AgentSource, load_agent
from regulars.extraction.contract import Extractor
from regulars.schema import LLM, Agent
from regulars.server import console, limits, openapi, problems, routes
from regulars.server.agents import Definition
from regulars.server.auth.keys import Key, Keys
from regulars.server.llms import LLMSource, load_llms
from regulars.server.request import SERVICE
from regulars.server.service import Service
from regulars.server.telemetry import Receive, Scope, Send, Telemetry
from regulars.storage import Storage


def create_app(
    agents: Sequence[AgentSource] = (),
    storage: str | Storage = DEFAULT_STORAGE,
    *,
    llms: LLMSource | None = None,
    extractor: Extractor | None = None,
    rate: int = limits.KEY_RATE,
) -> "App":
    """The service for these agents, given as paths or objects, and for those that the console has stored.

    A `Storage` object must be open. `llms` names the endpoints that the console's agents may use.
    `extractor` serves every agent in place of its own, and `rate` is the number of requests a minute that
    one key may make.
    """
    definitions = [
        Definition(load_agent(each), "code" if isinstance(each, Agent) else "file") for each in agents
    ]
    return App(definitions, load_llms(llms or {}), storage, extractor, rate)


class App:
    """An ASGI app, from `create_app`. A server opens it through the lifespan protocol.

    A framework that mounts it sends it no lifespan, so hold it open with `async with` in that app's own.
    """

    def __init__(
        self,
        definitions: Sequence[Definition],
        llms: dict[str, LLM],
        storage: str | Storage,
        extractor: Extractor | None,
        rate: int,
    ) -> None:
        self._open_service = partial(Service.open, definitions, llms, storage, extractor, rate)
        self._service: Service | None = None
        self._resources = AsyncExitStack()
        self._telemetry = Telemetry()
        self._routes = Litestar(
            [routes.router, openapi.router, console.router],
            request_max_body_size=limits.MAX_BODY_BYTES,
            exception_handlers={Exception: problems.respond},
            openapi_config=None,
            logging_config=None,
            lifespan=[self._lifespan],
            state=State({"telemetry": self._telemetry}),
        )

    async def __aenter__(self) -> Self:
        self._service = await self._resources.enter_async_context(self._open_service())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._service = None
        await self._resources.aclose()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._telemetry.observe(self._routes, {**scope, SERVICE: self._opened}, receive, send)
        elif scope["type"] == "lifespan":
            await self._routes(scope, receive, send)  # type: ignore[arg-type]
        else:
            await send({"type": "websocket.close"})

    @property
    def keys(self) -> Keys:
        return self._opened.keys

    async def sign_in_link(self, key: Key, url: str) -> str:
        """A link that signs a browser in as `key`, once, to the service whose root is at `url`."""
        return f"{url.rstrip('/')}/console/#token={await self._opened.access.link(key)}"

    @property
    def _opened(self) -> Service:
        if self._service is None:
            raise RuntimeError(
                "the Regulars app is not open: hold it with `async with` in your app's lifespan"
            )
        return self._service

    @asynccontextmanager
    async def _lifespan(self, _: Litestar) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            if self._service is None:
                await stack.enter_async_context(self)
            yield
