"""An agent's state buckets, with ETags. A key holds ids, so it travels in the body."""

from typing import Annotated, Any

import msgspec
from litestar import Response, Router, post
from litestar.exceptions import HTTPException
from litestar.params import JSONBody
from msgspec import Meta, Raw, Struct

from regulars.errors import ConflictError, NotFoundError
from regulars.server.calls import AGENT, CONDITIONAL, Call
from regulars.server.guard import allow
from regulars.storage import ABSENT, Delete, Document, Put
from regulars.storage.keys import state_key
from regulars.storage.leases import Hold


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
    if (document := await request.service.storage.get(_place(request, data))) is None:
        raise NotFoundError("there is no bucket with that key")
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
    """Between turns, so that neither this nor a turn in progress loses its update."""
    key, expected = _place(request, data), request.expected_version()
    async with Hold(request.hosted.state.leases, (key,)) as hold:
        held = hold.documents.get(key) or Document(key, b"", ABSENT)
        version = held.version if expected is None else expected
        try:
            if version != held.version:
                raise ConflictError
            change = Put(key, body, version, held.expires_at) if body else Delete(key, version)
            (written,) = await request.service.storage.commit([change])
        except ConflictError:
            raise HTTPException("the bucket changed since you read it", status_code=412) from None
    return written


def _place(request: Call, data: BucketKey) -> str:
    return state_key(request.hosted.agent.name, data.key)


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
