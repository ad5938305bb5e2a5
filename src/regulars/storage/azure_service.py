"""What Blob Storage and Cosmos DB share: their URLs, their retries, and how a record is spelled."""

import asyncio
import contextlib
import logging
import os
import random
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeVar
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import aiohttp  # noqa: F401  # the clients import it late, when its absence is harder to explain
from azure.core.exceptions import AzureError, ClientAuthenticationError
from msgspec import Struct

from regulars.errors import ConfigError, StorageError
from regulars.storage.conditional import Record
from regulars.storage.contract import Document

T = TypeVar("T")

RETRY_SECONDS = 10.0
ANSWER_SECONDS = 30.0

SILENT = logging.Logger("regulars.storage.azure", logging.CRITICAL)
"""For the clients, which otherwise log every URL, and with it the ids in a key."""

_ACCOUNT_KEY = r"([A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]{2}"
_PASSING = (None, 408, 429, 449, 500, 502, 503, 504)  # None: no answer came
_CAUSES = {
    None: "is unreachable",
    401: "refused the credential",
    403: "refused the credential, which may have expired or lack a permission, or is full",
    404: "does not exist",
    429: "is busy: it keeps asking for fewer requests",
    503: "is unavailable",
}


class Address(Struct, frozen=True):
    account: str
    path: list[str]
    endpoint: str | None
    credential: Any
    """An account key or a credential object; None if there is a connection string or a signature."""
    connection_string: str | None = None
    signature: str | None = None
    """A shared access signature (SAS) for Blob Storage, as a query string."""


def parse_address(url: str, credential: Any, *, form: str, variable: str) -> Address:
    """Read a URL of the given `form`. The credential is the one given, the URL's `key`, or in `variable`."""
    usage = ConfigError(f"storage: the URL must read {form}, optionally with ?key=...&endpoint=...")
    try:
        parts = urlsplit(url)
    except ValueError:
        raise usage from None
    path = parts.path.strip("/").split("/")
    options = dict(parse_qsl(parts.query.replace("+", "%2B")))  # a key is base64, where + is no space
    if "sig" in options:  # a shared access signature, as the portal puts it after a container's URL
        endpoint = {"endpoint": options.pop("endpoint")} if "endpoint" in options else {}
        options = endpoint | {"key": urlencode(options, quote_via=quote)}
    names_are_plain = all(re.fullmatch(r"[\w .-]+", name) for name in [parts.netloc, *path])
    if not names_are_plain or len(path) != form.count("/") - 2 or options.keys() - {"key", "endpoint"}:
        raise usage
    credential = credential or options.get("key") or os.environ.get(variable)
    if not credential:
        raise ConfigError(f"storage: no credential was given: set {variable}, or add ?key=... to the URL")
    if not isinstance(credential, str) or re.fullmatch(_ACCOUNT_KEY, credential):
        return Address(parts.netloc, path, options.get("endpoint"), credential)
    if ";" not in credential:
        if parts.scheme == "azure-blob" and re.search(r"(?:^|[?&])sig=", credential):
            return Address(parts.netloc, path, options.get("endpoint"), None, None, credential.split("?")[-1])
        raise malformed_credential()
    named = re.search(r"AccountName=(\w+)|//([\w-]+)\.(?:blob|documents)\.", credential)
    if named and parts.netloc not in named.groups():
        raise ConfigError("storage: the connection string is not for the account that the URL names")
    return Address(parts.netloc, path, None, None, credential)


def malformed_credential() -> ConfigError:
    return ConfigError("storage: the Azure key, endpoint or connection string is malformed")


async def request(
    store: str, send: Callable[[], Awaitable[T]], *, none_if: Callable[[Any], bool] = lambda _: False
) -> T | None:
    """Send until the service answers, waiting as long as it asks. An error that `none_if` accepts is None."""
    deadline = time.monotonic() + RETRY_SECONDS
    pause = 0.05
    while True:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                return await send()
        except TimeoutError:
            raise StorageError(f"{store} did not answer in time") from None
        except AzureError as error:
            status = getattr(error, "status_code", None)
            if status and none_if(error):
                return None
            if isinstance(error, ClientAuthenticationError):
                status = status or 401
            wait = _asked_wait(error) or random.uniform(pause / 2, pause)
            if status not in _PASSING or time.monotonic() + wait > deadline:
                # The service's own message can quote a key or a document.
                cause = _CAUSES.get(status, "refused a request")
                raise StorageError(f"{store} {cause} ({status or type(error).__name__})") from None
        await asyncio.sleep(wait)
        pause = min(2 * pause, 2.0)


def _asked_wait(error: AzureError) -> float:
    headers = getattr(getattr(error, "response", None), "headers", {})
    with contextlib.suppress(ValueError):
        return float(headers.get("x-ms-retry-after-ms", 0)) / 1_000 or float(headers.get("Retry-After", 0))
    return 0.0


def spell(key: str) -> str:
    """A key in characters that mean nothing to either service. A prefix's spelling starts the key's."""
    return re.sub(r"[^A-Za-z0-9/-]+", lambda match: "_" + match[0].encode().hex("_"), key).replace("/", "~")


def pack(record: Record) -> tuple[bytes, dict[str, str]]:
    """A record as its content, which only a new version changes, and its labels."""
    document = record.document
    names = "\0".join([record.key, *(document.related if document else ())])
    return names.encode() + b"\0\0" + (document.body if document else b""), labels_of(record)


def labels_of(record: Record) -> dict[str, str]:
    document = record.document
    labels = {
        "version": document and document.version,
        "expires": document and document.expires_at,
        "due": document and document.due_at,
        "holder": record.holder,
        "until": record.holder and record.until,
    }
    return {name: str(value) for name, value in labels.items() if value is not None}


def unpack(store: str, content: bytes, labels: Mapping[str, str], etag: str) -> Record:
    try:
        names, body = content.split(b"\0\0", 1)
        key, *related = names.decode().split("\0")
        expires_at, due_at = (float(labels[name]) if name in labels else None for name in ("expires", "due"))
        holder, document = labels.get("holder"), None
        if "version" in labels or not holder:
            document = Document(key, body, labels["version"], expires_at, due_at, tuple(related))
        return Record(key, etag, document, holder, float(labels.get("until", 0)))
    except (KeyError, ValueError):
        raise damaged(store) from None


def damaged(store: str) -> StorageError:
    return StorageError(f"{store} holds a record that is damaged, or that another program wrote")
