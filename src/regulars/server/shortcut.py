"""A short way in for recall, which every turn waits for.

Litestar's general handling of arguments and responses costs as much as the recall itself. This runs the same
guard, body checks and handler without it. A request that it does not recognise takes the usual way.
"""

import re
from typing import Any

import msgspec
from litestar import Litestar

from regulars.server import problems
from regulars.server.calls import Call
from regulars.server.guard import guard

_PATH = re.compile(r"/v1/agents/([^/]+)/recall")


class RecallShortcut:
    def __init__(self, routes: Litestar) -> None:
        index = routes.get_handler_index_by_name("recall")
        assert index
        self._routes = routes
        self._handler = index["handler"]

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        if scope["method"] != "POST" or not (match := _PATH.fullmatch(path)):
            await self._routes(scope, receive, send)
            return
        scope |= {
            "route_handler": self._handler,
            "path_params": {"name": match[1]},
            "path_template": "/v1/agents/{name}/recall",
        }
        request = Call(scope, receive, send)
        try:
            await guard(request)
            body = msgspec.json.encode(await self._handler.fn(request, await request.json()))
        except Exception as error:
            await problems.respond(request, error).to_asgi_response(None, request)(scope, receive, send)
            return
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})
