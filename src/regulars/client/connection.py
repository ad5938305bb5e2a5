"""Requests to one agent of the service. A failure raises what `Memory` would have."""

import asyncio
import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self, TypeVar

import msgspec

from regulars import errors

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")

KEY_VARIABLE = "REGULARS_KEY"
TIMEOUT_SECONDS = 30.0

_KEEP_ALIVE_SECONDS = 4.0  # under the service's, so that no request goes out on a connection that it closes
_ERRORS: dict[int, type[errors.RegularsError]] = {
    400: errors.InputError,
    401: errors.ConfigError,
    403: errors.ConfigError,
    404: errors.NotFoundError,
    409: errors.MemoryOffError,
    413: errors.TooLargeError,
}


class Connection:
    def __init__(self, http: "httpx.AsyncClient", url: str) -> None:
        self._http = http
        self._url = url

    @classmethod
    async def open(cls, url: str, key: str | None, options: dict[str, Any]) -> Self:
        if not re.fullmatch(r"https?://[^?#]+/v1/agents/[^/?#]+/?", url):
            raise errors.ConfigError("the URL must read https://HOST/v1/agents/NAME")
        key = (key or os.environ.get(KEY_VARIABLE, "")).strip()
        if not re.fullmatch(r"\w+", key, re.ASCII):
            raise errors.ConfigError(f"pass key= or set {KEY_VARIABLE}; `regulars key create` makes one")
        # Loading httpx and the certificates would hold up a call's audio.
        return cls(await asyncio.to_thread(_client, key, options), url.rstrip("/"))

    async def close(self) -> None:
        await self._http.aclose()

    async def get(self, path: str, shape: type[T], **query: int) -> T:
        return await self._send("GET", path, shape, params=query)

    async def post(self, path: str, body: object, shape: type[T]) -> T:
        try:
            content = msgspec.json.encode(body)
        except (TypeError, UnicodeEncodeError) as error:
            raise errors.InputError(f"a value cannot be sent as JSON ({type(error).__name__})") from None
        return await self._send("POST", path, shape, content=content)

    async def _send(self, method: str, path: str, shape: type[T], **request: Any) -> T:
        import httpx

        if self._http.is_closed:
            raise errors.StorageError("the client is closed: use it inside `async with`")
        try:
            response = await self._http.request(method, f"{self._url}/{path}", **request)
        except httpx.InvalidURL:
            raise errors.ConfigError("the service's URL is malformed") from None
        except httpx.HTTPError as error:
            raise errors.StorageError(f"the service is unreachable ({type(error).__name__})") from None
        with suppress(msgspec.DecodeError):
            if response.is_success:
                return msgspec.json.decode(response.content or b"null", type=shape)
            problem = msgspec.json.decode(response.content, type=_Problem)
            raise _ERRORS.get(response.status_code, errors.StorageError)(problem.detail)
        raise errors.StorageError(f"the answer (HTTP {response.status_code}) is not the service's")


class _Problem(msgspec.Struct):
    detail: str


def _client(key: str, options: dict[str, Any]) -> "httpx.AsyncClient":
    import httpx

    limits = httpx.Limits(max_connections=100, keepalive_expiry=_KEEP_ALIVE_SECONDS)
    options = {"timeout": TIMEOUT_SECONDS, "limits": limits, **options}
    client = httpx.AsyncClient(**options)
    client.headers.update({"Authorization": f"Bearer {key}", "Content-Type": "application/json"})
    return client
