"""The JSON API. Every route passes one guard, and is for admins unless its `opt` says otherwise."""

from litestar import Router

from regulars.server.auth.guard import allow, guard
from regulars.server.platforms import routes as platforms
from regulars.server.request import Call
from regulars.server.routes import (
    agents,
    business,
    conversations,
    customers,
    keys,
    operations,
    panel,
    sessions,
    state,
)

_GROUPS = {
    "Conversations": conversations,
    "Customers": customers,
    "Platforms": platforms,
    "Business": business,
    "Panel": panel,
    "Agents": agents,
    "State": state,
    "Operations": operations,
    "Keys": keys,
    "Sessions": sessions,
}

router = Router(
    "/",
    route_handlers=[Router("/", route_handlers=group.ROUTES, tags=[tag]) for tag, group in _GROUPS.items()],
    request_class=Call,
    # Not among `guards`: for those, Litestar copies the handler on every request.
    before_request=guard,  # type: ignore[arg-type]
    opt=allow(),
)
