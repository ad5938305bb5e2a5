"""Every error as `application/problem+json`."""

import logging
import re
import traceback
from http import HTTPStatus
from typing import Any

from litestar import Request, Response
from litestar.exceptions import HTTPException, MethodNotAllowedException
from msgspec import Struct

from regulars import errors

log = logging.getLogger("regulars.server")

MEDIA_TYPE = "application/problem+json"

_STATUSES: dict[type, int] = {
    errors.ConfigError: 422,
    errors.TooLargeError: 413,
    errors.InputError: 400,
    errors.ConfirmationError: 400,
    errors.NotFoundError: 404,
    errors.MemoryOffError: 409,
    errors.LeaseTimeoutError: 503,
    errors.StateError: 409,
    errors.RegularsError: 503,  # the store or the model
}


class FieldProblem(Struct, frozen=True):
    """`field` is a path such as `parameters[0].description`, or empty for the whole definition."""

    field: str
    message: str


class Problem(Struct, frozen=True, omit_defaults=True):
    """An error, as in RFC 9457."""

    title: str
    status: int
    detail: str
    problems: list[FieldProblem] = []


def by_field(error: errors.ConfigError) -> list[FieldProblem]:
    parts = (re.fullmatch(r"(?:(\S+): )?(.*)", problem, re.DOTALL) for problem in error.problems)
    return [FieldProblem(camel(part[1] or ""), part[2]) for part in parts if part]


def camel(name: str) -> str:
    return re.sub(r"(?<=[a-z])_([a-z])", lambda match: match[1].upper(), name)


def respond(_: Request[Any, Any, Any], error: Exception) -> Response[Problem]:
    headers: dict[str, str] = {}
    if isinstance(error, HTTPException):
        status, detail = error.status_code, _detail(error)
        headers |= error.headers or {}
    elif isinstance(error, errors.RegularsError):
        status, detail = (
            next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES),
            str(error),
        )
    else:
        status, detail = 500, "an unexpected error; the service's log says where"
        log_unexpected(error)
    if status == 503:
        headers["Retry-After"] = "1"
    problems = by_field(error) if isinstance(error, errors.ConfigError) else []
    problem = Problem(HTTPStatus(status).phrase, status, detail, problems)
    return Response(problem, status_code=status, media_type=MEDIA_TYPE, headers=headers)


def log_unexpected(error: Exception) -> None:
    """Its message may quote a customer, so only its type and place are logged."""
    log.error("unexpected %s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))


def _detail(error: HTTPException) -> str:
    if isinstance(error.extra, list):  # Litestar's own check of a query
        return "; ".join(f"{fault.get('key', 'the request')}: {fault['message']}" for fault in error.extra)
    if error.detail == "Not Found":
        return "there is no such route; /docs lists them"
    if isinstance(error, MethodNotAllowedException):
        return "this route takes another method; /docs lists them"
    return error.detail
