"""A request as the routes see it, once `guard` has let it in."""

from contextlib import suppress
from typing import Any

from litestar import Request
from litestar.exceptions import HTTPException

from regulars.conversation import Identity
from regulars.errors import InputError, StorageError, TooLargeError
from regulars.memory import Memory, Profile, Receipt
from regulars.server.agents import Hosted
from regulars.server.audit import Action, identities
from regulars.server.auth.access import Caller
from regulars.server.bodies import decode
from regulars.server.service import Service

AGENT = "/v1/agents/{name:str}"
"""The path under which one agent's routes lie."""

SERVICE, CALLER, HOSTED = "regulars.service", "regulars.caller", "regulars.agent"
"""Keys in the ASGI scope."""

CONDITIONAL = {"headers": ("If-Match", "If-None-Match")}
"""Tells the OpenAPI document of a route that calls `expected_version`."""


class Call(Request[Any, Any, Any]):
    """`caller` is set on a guarded route, and `hosted` on one that concerns an agent."""

    _whole_body = b""

    @property
    def service(self) -> Service:
        service: Service = _extras(self)[SERVICE]
        return service

    @property
    def caller(self) -> Caller:
        caller: Caller = _extras(self)[CALLER]
        return caller

    @property
    def hosted(self) -> Hosted:
        hosted: Hosted = _extras(self)[HOSTED]
        return hosted

    @property
    def memory(self) -> Memory:
        return self.hosted.memory

    @property
    def root_url(self) -> str:
        return root_url(self, "/v1/agents/")

    def raw_header(self, name: bytes) -> bytes:
        """Without building `headers`, which would cost a tenth of a recall."""
        return dict(self.scope["headers"]).get(name, b"")

    def note(
        self, action: Action, identity: Identity | None = None, whose: Profile | Receipt | None = None
    ) -> None:
        """Add to the audit trail, which is written within a second. `whose` adds the linked identities."""
        linked = identities(whose.contact_id, whose.channels) if whose is not None else ()
        self.service.audit.record(self.hosted.agent, self.caller, action, identity, linked)

    async def note_now(
        self, action: Action, identity: Identity | None = None, whose: Profile | Receipt | None = None
    ) -> None:
        """Like `note`, and written before the answer goes out, for what is rare and matters most."""
        self.note(action, identity, whose)
        with suppress(StorageError):  # the action is done, and its entry waits for the store
            await self.service.audit.save()

    async def body(self) -> bytes:
        """Read once, and no further than the route's limit."""
        if self._whole_body:
            return self._whole_body
        most = self.route_handler.resolve_request_max_body_size() or 0
        announced = self.raw_header(b"content-length")
        chunks, size, more = [], 0, not (announced.isdigit() and float(announced) > most)
        while more and size <= most:
            if (event := await self.receive())["type"] != "http.request":
                raise InputError("the connection closed before the body was complete")
            chunks.append(chunk := event.get("body", b""))
            size, more = size + len(chunk), event.get("more_body", False)
        if size > most or not chunks:
            raise TooLargeError(f"this route takes a body of at most {most:,} bytes")
        if not size:
            raise InputError("this route needs a JSON body")
        self._whole_body = b"".join(chunks)
        return self._whole_body

    async def json(self) -> Any:
        """The body as the route's own type. Litestar alone would be lax, and read 1 as true."""
        field = self.route_handler.parsed_data_field
        assert field
        return decode(await self.body(), field.annotation)

    def expected_version(self) -> str | None:
        """From `If-Match` or `If-None-Match: *`: a version, empty for "must not exist", or None for "any"."""
        if self.headers.get("if-none-match") == "*":
            return ""
        # Proxies that compress a response mark its ETag as weak.
        if not (tag := self.headers.get("if-match", "").removeprefix("W/").strip('"')):
            raise HTTPException(
                "send If-Match with the ETag that you read, or If-None-Match: * to create", status_code=428
            )
        return None if tag == "*" else tag


def root_url(request: Request[Any, Any, Any], route: str) -> str:
    """Return where the client reaches the app, from a request whose own path starts with `route`.

    Frameworks differ in how they tell a mounted app its prefix, so it is read from the path.
    """
    path, _, _ = request.scope["raw_path"].decode("latin-1").rpartition(route)
    try:
        return f"{request.url.scheme}://{request.url.netloc}{path}"
    except ValueError:
        raise InputError("the Host header is malformed") from None


def _extras(request: Call) -> dict[str, Any]:
    return request.scope  # type: ignore[return-value]
