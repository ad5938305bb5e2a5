"""Serves the console and the one-customer panel. Both are static clients of the JSON API.

Every address in them is relative, so they work under any path prefix.
"""

from functools import cache
from pathlib import Path
from typing import Any

from litestar import Request, Response, Router, get
from litestar.exceptions import NotFoundException
from litestar.params import FromPath
from litestar.response import Redirect

__all__ = ["router"]

_FOLDER = Path(__file__).with_name("static")
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

# Trusted Types make the browser refuse any string as markup, so customer text stays inert after a slip too.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
# The panel sends no cookie, so a page that frames it can do no more than the token that it supplies.
_FRAMEABLE = "panel.html"


@get("/", sync_to_thread=False)
def home(request: Request[Any, Any, Any]) -> Redirect:
    folder = _last_segment(request)
    return Redirect(f"./{folder}/console/" if folder else "console/")


@get("/console", sync_to_thread=False)
def console(request: Request[Any, Any, Any]) -> Response[Any]:
    return Redirect("console/") if _last_segment(request) else _serve("index.html")


@get("/console/panel", sync_to_thread=False)
def panel(request: Request[Any, Any, Any]) -> Response[Any]:
    return _serve("panel.html") if _last_segment(request) else Redirect("../panel")


@get("/console/static/{name:path}", sync_to_thread=False)
def asset(name: FromPath[str]) -> Response[bytes]:
    if name.endswith(".html") or name[1:] not in _files():
        raise NotFoundException("the console has no such file")
    return _serve(name[1:])


def _last_segment(request: Request[Any, Any, Any]) -> str:
    """As the browser sees it. The router ignores a final slash, but relative addresses depend on it."""
    return request.scope["raw_path"].decode("latin-1").partition("?")[0].rpartition("/")[2]


@cache
def _files() -> dict[str, bytes]:
    served = (file for file in _FOLDER.rglob("*") if file.suffix in _MEDIA_TYPES)
    return {file.relative_to(_FOLDER).as_posix(): file.read_bytes() for file in served}


def _serve(name: str) -> Response[bytes]:
    headers = {
        "Content-Security-Policy": _POLICY if name == _FRAMEABLE else f"{_POLICY}; frame-ancestors 'none'",
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "same-origin",
        "Cache-Control": "no-cache",
    }
    return Response(_files()[name], media_type=_MEDIA_TYPES[Path(name).suffix], headers=headers)


router = Router("/", route_handlers=[home, console, panel, asset], include_in_schema=False)
