"""The OpenAPI document, and a page made from it that loads nothing else.

The schemas are msgspec's, so they say exactly what the decoders accept. Litestar's own generator fails on
a struct whose default is a dict, and its pages load their scripts from a CDN.
"""

import inspect
import json
import shlex
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import Any, get_args, get_origin

import jinja2
import msgspec
from litestar import Litestar, MediaType, Request, Response, Router, get
from litestar.handlers import HTTPRouteHandler
from litestar.params import QueryParameter

from regulars.server import problems, routes
from regulars.server.examples import EXAMPLES
from regulars.server.request import root_url

Json = dict[str, Any]

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
_REFERENCE = "#/components/schemas/{name}"


@get("/openapi.json", sync_to_thread=True)
def document() -> Json:
    return _document()


@get("/docs", sync_to_thread=True)
def page(request: Request[Any, Any, Any]) -> Response[str]:
    return Response(
        _page(root_url(request, "/docs")),
        media_type=MediaType.HTML,
        headers={"Content-Security-Policy": _POLICY},
    )


router = Router("/", route_handlers=[document, page])


@cache
def _document() -> Json:
    operations = list(_operations())
    shapes = [problems.Problem, *(shape for *_, handler in operations for shape in _shapes(handler))]
    schemas, components = msgspec.json.schema_components(shapes, ref_template=_REFERENCE)
    schema_of = dict(zip(shapes, schemas, strict=True))
    paths: dict[str, Json] = defaultdict(dict)
    for path, method, handler in operations:
        paths[path][method.lower()] = _operation(path, handler, schema_of)
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Regulars",
            "version": "1",
            "summary": "Memory and state for customer-service agents.",
        },
        "servers": [{"url": "."}],
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _page(root: str) -> str:
    groups, by_name = defaultdict(list), {}
    for path, methods in _document()["paths"].items():
        for method, operation in methods.items():
            groups[operation["tags"][0]].append((method.upper(), path, operation))
            by_name[operation["operationId"]] = path, operation["description"]
    examples = [(by_name[name][1], _curl(by_name[name][0], body)) for name, body in EXAMPLES.items()]
    schemas = _document()["components"]["schemas"]
    return _template().render(root=shlex.quote(root), examples=examples, groups=groups, schemas=schemas)


@cache
def _template() -> jinja2.Template:
    source = Path(__file__).with_name("docs.html").read_text(encoding="utf-8")
    return jinja2.Environment(autoescape=True).from_string(source)


def _curl(path: str, body: Json) -> str:
    address, headers = f"$URL{path.format(name='$AGENT')}", '-H "Authorization: Bearer $KEY"'
    return f'curl "{address}" {headers} \\\n  --json {shlex.quote(json.dumps(body))}'


def _operations() -> Iterator[tuple[str, str, HTTPRouteHandler]]:
    # A handler inherits its routers' roles and tags only once it is in an app.
    for route in Litestar([routes.router], openapi_config=None, logging_config=None).routes:
        for handler in getattr(route, "route_handlers", ()):
            for method in handler.http_methods - {"OPTIONS"}:
                yield route.path_format, method, handler


def _shapes(handler: HTTPRouteHandler) -> tuple[Any, Any]:
    """The types of its body and of its answer, each None if it has none."""
    body, answer = handler.parsed_data_field, inspect.signature(handler.fn).return_annotation
    return body and body.annotation, get_args(answer)[0] if get_origin(answer) is Response else answer


def _operation(path: str, handler: HTTPRouteHandler, schema_of: dict[Any, Json]) -> Json:
    (body, answer), status = _shapes(handler), HTTPStatus(handler.status_code)
    success: Json = {"description": status.phrase}
    if status != HTTPStatus.NO_CONTENT:
        success["content"] = {handler.media_type or "application/json": {"schema": schema_of[answer]}}
    failure = {
        "description": "An error",
        "content": {problems.MEDIA_TYPE: {"schema": schema_of[problems.Problem]}},
    }
    roles = sorted(handler.opt["roles"] or ())
    operation: Json = {
        "operationId": handler.handler_name,
        "tags": handler.resolve_tags(),
        "description": inspect.getdoc(handler.fn),
        "security": [{"key": roles}] if roles else [],
        "parameters": list(_parameters(path, handler)),
        "responses": {str(status.value): success, "default": failure},
    }
    if body:
        content = {"schema": schema_of[body]}
        if example := EXAMPLES.get(handler.handler_name):
            content["example"] = example
        operation["requestBody"] = {"required": True, "content": {"application/json": content}}
    return operation


def _parameters(path: str, handler: HTTPRouteHandler) -> Iterator[Json]:
    for part in path.split("/"):
        if part.startswith("{"):
            yield {"name": part[1:-1], "in": "path", "required": True, "schema": {"type": "string"}}
    for name, field in handler.parsed_fn_signature.parameters.items():
        if isinstance(given := field.kwarg_definition, QueryParameter):
            limits = {"minimum": given.ge, "maximum": given.le} if given.le else {}
            schema = msgspec.json.schema(field.annotation) | limits
            yield {"name": given.name or name, "in": "query", "schema": schema}
    for name in handler.opt.get("headers", ()):
        yield {"name": name, "in": "header", "schema": {"type": "string"}}
