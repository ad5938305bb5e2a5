"""Who may use a route, and the one check that every request passes."""

from typing import Any, NoReturn

from litestar.exceptions import NotAuthorizedException, PermissionDeniedException

from regulars.server.auth.access import Caller
from regulars.server.request import CALLER, HOSTED, SERVICE, Call
from regulars.server.service import Service

COOKIE = "regulars_session"


def allow(*roles: str, all_agents: bool = False, opens_agent: bool = True) -> dict[str, Any]:
    """A route's `opt`: the roles beside admin that may use it.

    `all_agents` refuses a key that is limited to one. Without `opens_agent`, the path's agent need not exist.
    """
    return {"roles": frozenset({"admin", *roles}), "all_agents": all_agents, "opens_agent": opens_agent}


PUBLIC: dict[str, Any] = {"roles": None}
PANEL = allow() | {"roles": frozenset({"panel"})}


async def guard(request: Call) -> None:
    """Runs before the body is read. A route that says nothing of roles is for admins."""
    route = request.route_handler
    if (roles := route.opt["roles"]) is None:
        return
    extras: dict[str, Any] = request.scope  # type: ignore[assignment]
    service: Service = extras[SERVICE]
    caller = extras[CALLER] = await _authenticate(request, service)
    (service.rates.key if caller.via == "key" else service.rates.person).count(caller.id)
    if ("panel" if caller.panel else caller.key.role) not in roles:
        raise PermissionDeniedException(f"this route is for: {', '.join(sorted(roles))}")
    name = caller.panel.agent if caller.panel else request.scope["path_params"].get("name")
    if (route.opt["all_agents"] and caller.key.agent) or (name and not caller.key.reaches(name)):
        raise PermissionDeniedException(f"this key is limited to the agent {caller.key.agent!r}")
    if name and route.opt["opens_agent"]:
        extras[HOSTED] = await service.agents.get(name)


def refuse(request: Call, reason: str) -> NoReturn:
    request.service.rates.failures.count(request.client.host if request.client else "")
    raise NotAuthorizedException(reason, headers={"WWW-Authenticate": "Bearer"})


def require_own_page(request: Call) -> None:
    """Another site can make a browser send a cookie, but never a header of this kind."""
    if "x-requested-with" not in request.headers:
        raise PermissionDeniedException("a console session needs the header X-Requested-With")


async def _authenticate(request: Call, service: Service) -> Caller:
    if (authorization := request.raw_header(b"authorization"))[:7].lower() == b"bearer ":
        caller = await service.access.authenticate(authorization[7:].strip().decode("latin-1"))
        return caller or refuse(request, "the key or token is unknown, revoked or expired")
    if session := request.cookies.get(COOKIE):
        require_own_page(request)
        if caller := await service.access.authenticate(session):
            return caller
    # A console that is not signed in yet has tried nothing, so this is no failure to count.
    raise NotAuthorizedException(
        "sign in, or send Authorization: Bearer KEY", headers={"WWW-Authenticate": "Bearer"}
    )
