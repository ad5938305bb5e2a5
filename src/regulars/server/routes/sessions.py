"""The console's sessions."""

from litestar import Response, delete, get, post
from litestar.params import JSONBody
from msgspec import Struct

from regulars.server.auth.access import SESSION_SECONDS
from regulars.server.auth.guard import COOKIE, PUBLIC, allow, refuse, require_own_page
from regulars.server.auth.keys import Key
from regulars.server.limits import MAX_SIGN_IN_BYTES
from regulars.server.request import Call


class SignIn(Struct, frozen=True):
    """A key, or the token of a sign-in link."""

    secret: str


@post(
    "/v1/session",
    status_code=200,
    opt=PUBLIC | {"headers": ["X-Requested-With"]},
    request_max_body_size=MAX_SIGN_IN_BYTES,
)
async def sign_in(request: Call, data: JSONBody[SignIn]) -> Response[Key]:
    """Start a console session. This, and every request with its cookie, needs `X-Requested-With`."""
    require_own_page(request)
    service, secret = request.service, data.secret.strip()
    if service.keys.tokens.kind_of(secret):
        service.rates.person.count(secret)
    signed_in = await service.access.sign_in(secret)
    session, key = signed_in or refuse(request, "the key or link is unknown, revoked, used or expired")
    return Response(key, headers=_cookie(request, session, SESSION_SECONDS))


@get("/v1/session", opt=allow("runtime", "desk"))
async def who_am_i(request: Call) -> Key:
    """The key that this request rests on."""
    return request.caller.key


@delete("/v1/session", opt=allow("runtime", "desk"))
async def sign_out(request: Call) -> Response[None]:
    """End the console session, in every process."""
    if session := request.cookies.get(COOKIE):
        await request.service.access.sign_out(session)
    return Response(None, status_code=204, headers=_cookie(request, "", 0))


def _cookie(request: Call, session: str, seconds: float) -> dict[str, str]:
    # With no Path, a browser keeps it to this route's folder, under whatever prefix the app is mounted.
    cookie = f"{COOKIE}={session}; Max-Age={seconds:.0f}; HttpOnly; SameSite=Strict"
    return {"Set-Cookie": f"{cookie}; Secure" if request.scope["scheme"] == "https" else cookie}


ROUTES = [sign_in, who_am_i, sign_out]
