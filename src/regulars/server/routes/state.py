"""An agent's state buckets, with ETags. A key holds ids, so it travels in the body."""

from typing import Annotated, Any

import msgspec
from litestar import Response, Router, post
from litestar.exceptions import HTTPException
from litestar.params import JSONBody
from msgspec import Meta, Raw, Struct

from regulars.errors import ConflictError
from regulars.server.auth.guard import allow
from regulars.server.request import AGENT, CONDITIONAL, Call


class BucketKey(Struct, frozen=True):
    """Such as `webchat/users/ada`. An id's `%`, `/` and `#` are percent-encoded."""

    key: Annotated[str, Meta(min_length=1, pattern="^[^#]*$")]


class BucketWrite(BucketKey, frozen=True):
    value: dict[str, Any]


class BucketValue(Struct, frozen=True):
    value: dict[str, Any]
    etag: str


@post("/read", status_code=200)
async def read_state(request: Call, data: JSONBody[BucketKey]) -> Response[BucketValue]:
    """A bucket's properties, and the ETag that a write must name."""
    document = await request.hosted.state.read(data.key)
    return _tagged(document.body, document.version)


@post("/write", status_code=200, opt=CONDITIONAL)
async def write_state(request: Call, data: JSONBody[BucketWrite]) -> Response[BucketValue]:
    """Replace a bucket's properties, with `If-Match`, or create it with `If-None-Match: *`."""
    body = msgspec.json.encode(data.value)
    return _tagged(body, await _change(request, data, body))


@post("/delete", status_code=204, opt=CONDITIONAL)
async def delete_state(request: Call, data: JSONBody[BucketKey]) -> None:
    """Delete a bucket, with `If-Match`."""
    await _change(request, data, None)


async def _change(request: Call, data: BucketKey, body: bytes | None) -> str:
    try:
        return await request.hosted.state.write(data.key, body, request.expected_version())
    except ConflictError as stale:
        raise HTTPException(str(stale), status_code=412) from None


def _tagged(body: bytes, version: str) -> Response[BucketValue]:
    value: Any = Raw(body)
    return Response(BucketValue(value, f'"{version}"'), headers={"ETag": f'"{version}"'})


ROUTES = [
    Router(
        f"{AGENT}/state",
        route_handlers=[read_state, write_state, delete_state],
        opt=allow("runtime"),
    )
]
