"""The OpenAPI document, and a page made from it that loads nothing else."""

from functools import cache
from typing import Any

from litestar import Litestar, MediaType, Response, Router, get
from litestar.openapi import OpenAPIConfig
from litestar.openapi.spec import Components, SecurityScheme

from regulars.server import routes
from regulars.server.calls import Call

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


@get("/openapi.json", sync_to_thread=True)
def document() -> dict[str, Any]:
    return _document()


@get("/docs", sync_to_thread=True)
def page() -> Response[str]:
    return Response(_page(), media_type=MediaType.HTML, headers={"Content-Security-Policy": _POLICY})


router = Router("/", route_handlers=[document, page])


@cache
def _document() -> dict[str, Any]:
    config = OpenAPIConfig(
        title="Regulars",
        version="1",
        description="Memory and state for customer-service agents. Bodies are camelCase JSON.",
        use_handler_docstrings=True,
        components=Components(security_schemes={"key": SecurityScheme("http", scheme="bearer")}),
        operation_id_creator=lambda handler, *_: handler.handler_name,
    )
    app = Litestar([routes.router], openapi_config=config, request_class=Call, logging_config=None)
    schema = app.openapi_schema.to_schema()
    return schema


@cache
def _page() -> str:
    return ""
