"""Choose a back end by URL. Each is imported only when chosen."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from regulars.clock import Clock
from regulars.errors import ConfigError
from regulars.storage.contract import Storage


def open_storage(
    url: str, *, clock: Clock = time.time, credential: Any = None, create: bool = True
) -> Storage:
    """The store at `url`, to be used with `async with`.

    The URL is `memory://`, `sqlite:///PATH`, `postgresql://...`, `azure-blob://ACCOUNT/CONTAINER` or
    `azure-cosmos://ACCOUNT/DATABASE/CONTAINER`. `credential` is for the last two: a connection string, an
    account key or an async Azure credential. No error repeats the URL, which may hold a password.
    Without `create`, opening a store that does not exist fails and makes nothing.
    """
    storage = _choose(url, clock, credential)
    storage.may_create = create
    return storage


def _choose(url: str, clock: Clock, credential: Any) -> Storage:
    scheme, _, rest = url.partition("://")
    match scheme:
        case "memory":
            from regulars.storage.in_memory import MemoryStorage

            return MemoryStorage(clock=clock)
        case "sqlite":
            from regulars.storage.sqlite import SqliteStorage

            if not rest.startswith("/") or rest in ("/", "/:memory:"):
                raise ConfigError(
                    "storage: name a file, as in sqlite:///regulars.db or sqlite:////srv/regulars.db"
                )
            return SqliteStorage(Path(rest[1:]).expanduser(), clock=clock)
        case "postgresql" | "postgres":
            with needing_extra("postgres"):
                from regulars.storage.postgres import PostgresStorage

            return PostgresStorage(url, clock=clock)
        case "azure-blob":
            with needing_extra("blob"):
                from regulars.storage.blob import BlobStorage

            return BlobStorage(url, clock=clock, credential=credential)
        case "azure-cosmos":
            with needing_extra("cosmos"):
                from regulars.storage.cosmos import CosmosStorage

            return CosmosStorage(url, clock=clock, credential=credential)
    raise ConfigError(
        "storage: the URL must start with memory://, sqlite:///, postgresql://, azure-blob:// or azure-cosmos://"
    )


@contextmanager
def needing_extra(name: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError:
        raise ConfigError(f"storage: this back end needs the extra regulars[{name}]: install it") from None
