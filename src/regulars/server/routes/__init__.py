"""The JSON API. Every route passes one guard, and is for admins unless its `opt` says otherwise."""

from litestar import Router

from regulars.server.calls import Call, allow, guard
from regulars.server.routes import agents, conversations, customers, operations, panel, sessions, state

_GROUPS = {
    "Conversations": conversations,
    "Customers": customers,
    "Panel": panel,
    "Agents": agents,
    "State": state,
    "Operations": operations,
    "Keys and sessions": sessions,
}

router = Router(
    "/",
    route_handlers=[Router("/", route_handlers=group.ROUTES, tags=[tag]) for tag, group in _GROUPS.items()],
    request_class=Call,
    # As one of `guards`, it would have each request copy its handler.
    before_request=guard,  # type: ignore[arg-type]
    opt=allow(),
)
