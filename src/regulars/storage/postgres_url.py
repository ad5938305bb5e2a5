"""Reads a PostgreSQL URL as hosted databases hand it out. asyncpg knows only some of libpq's parameters."""

import os
import re
import ssl
from pathlib import Path
from urllib.parse import unquote, urlencode

from msgspec import Struct

from regulars.errors import ConfigError

CONNECT_SECONDS = 10.0
MALFORMED = "storage: the PostgreSQL URL is malformed; percent-encode any @ : / ? # in its password"

_FOR_ASYNCPG = frozenset({
    "host", "port", "dbname", "database", "user", "password", "passfile", "service", "target_session_attrs",
    "sslmode", "sslcert", "sslkey", "sslpassword", "sslrootcert", "sslcrl", "sslnegotiation",
    "ssl_min_protocol_version", "ssl_max_protocol_version", "krbsrvname", "gsslib", "application_name",
    "options",
})  # fmt: skip
_FOR_OTHER_CLIENTS = frozenset({
    "keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "sslsni", "sslcompression",
    "fallback_application_name", "client_encoding", "load_balance_hosts", "gssencmode",
    "pgbouncer", "connection_limit", "pool_timeout", "supa", "uselibpqcompat",
})  # fmt: skip
"""They tune libpq or an ORM's pool, and change neither what is stored nor who can read it."""

_SETTING = re.compile(r"(?:^|(?<= ))(?:-c ?|--)(?!cluster=)([\w.-]+)=((?:\\.|\S)*)")


class Target(Struct, frozen=True):
    """`settings` are applied once connected: a pooler would refuse or drop them in the start-up message."""

    dsn: str
    settings: dict[str, str]
    connect_seconds: float
    tls: ssl.SSLContext | None
    """None leaves TLS to asyncpg, as the DSN says."""


def parse_url(url: str) -> Target:
    """Raises `ConfigError`, which never repeats a password."""
    base, _, query = url.partition("?")
    pairs = [pair.partition("=") for pair in query.split("&") if pair]
    if not all(re.fullmatch(r"[\w.]+", name) and equals for name, equals, _ in pairs):
        raise ConfigError(MALFORMED)
    given = {name: unquote(value) for name, _, value in pairs}
    if given.get("gssencmode") == "require":
        raise ConfigError("storage: gssencmode=require is not supported; use sslmode=verify-full")
    seconds = _connect_seconds(given.pop("connect_timeout", None))
    tls = _tls(given)
    settings = _take_options(given)
    settings |= {name: given[name] for name in given if name not in _FOR_ASYNCPG | _FOR_OTHER_CLIENTS}
    passed = {name: value for name, value in given.items() if name in _FOR_ASYNCPG}
    return Target(f"{base}?{urlencode(passed)}", settings, seconds, tls)


def _connect_seconds(given: str | None) -> float:
    given = given or os.environ.get("PGCONNECT_TIMEOUT") or "0"
    if not re.fullmatch(r"[0-9]{1,6}", given):
        raise ConfigError("storage: connect_timeout must be a whole number of seconds")
    return int(given) or CONNECT_SECONDS


def _take_options(given: dict[str, str]) -> dict[str, str]:
    """Move the `-c NAME=VALUE` parts out of `options`. The rest is for a provider's proxy to route by."""
    options = given.pop("options", "").replace("-c+", "-c ")
    if rest := _SETTING.sub("", options).strip():
        given["options"] = rest
    return {
        name.replace("-", "_"): re.sub(r"\\(.)", r"\1", value) for name, value in _SETTING.findall(options)
    }


def _tls(given: dict[str, str]) -> ssl.SSLContext | None:
    """Return a context that trusts the system's authorities, if the URL calls for one."""
    if given.pop("ssl", "false") != "false":  # as Node's and Java's clients spell it
        given.setdefault("sslmode", "require")

    def option(name: str) -> str | None:
        return given.get(name) or os.environ.get("PG" + name.replace("_", "").upper())

    # Channel binding shows that nobody stands between client and server. asyncpg has none, but a
    # verified certificate shows the same.
    if option("channel_binding") == "require":
        given["sslmode"] = "verify-full"
    given.pop("channel_binding", None)
    root = option("sslrootcert")
    for name in ("sslrootcert", "sslcert", "sslkey"):
        if (file := given.get(name)) and file != "system" and not Path(file).is_file():
            raise ConfigError(f"storage: the file that {name} names does not exist")
    has_own_root = root or Path(os.path.expanduser("~/.postgresql/root.crt")).is_file()  # noqa: PTH111
    if root != "system" and (has_own_root or option("sslmode") != "verify-full"):
        return None
    context = ssl.create_default_context()
    if certificate := option("sslcert"):
        context.load_cert_chain(certificate, option("sslkey"), given.get("sslpassword", ""))
    return context
