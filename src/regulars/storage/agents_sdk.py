"""Import the state that the Microsoft 365 Agents SDK for Python left in Blob Storage or Cosmos DB."""

import contextlib
import json
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

import msgspec

from regulars.errors import ConfigError, InputError
from regulars.storage import keys, rules
from regulars.storage.conditional import together
from regulars.storage.contract import ABSENT, Put, Storage
from regulars.storage.copying import add_missing
from regulars.storage.urls import needing_extra

_PAGE = 100

_Items = list[tuple[str, bytes]]
"""The SDK's keys, each with the JSON under it. The key is empty if the layout is not the SDK's."""


class Imported(msgspec.Struct):
    """What became of one page of the SDK's items."""

    added: int = 0
    kept: int = 0
    """Already in the target, where they may have changed since, and so left as they are."""
    problems: list[str] = []


async def import_sdk_state(
    url: str, target: Storage, name: str, *, credential: Any = None
) -> AsyncIterator[Imported]:
    """Add the SDK's items at `url` to the state of the application called `name`. The source is only read."""
    readers = {"azure-blob": _blobs, "azure-cosmos": _cosmos_items}
    if not (read := readers.get(url.partition("://")[0])):
        raise ConfigError("storage: the Agents SDK's state is read from azure-blob:// or azure-cosmos://")
    position = 0
    async with contextlib.aclosing(read(url, credential)) as pages:
        async for items in pages:
            page, puts = Imported(), []
            for key, body in items:
                position += 1
                try:
                    puts.append(_put(name, key, body))
                except InputError as error:
                    page.problems.append(f"item {position}: {error}")
            page.added = await add_missing(target, puts)
            page.kept = len(puts) - page.added
            yield page


def _put(name: str, key: str, body: bytes) -> Put:
    try:
        value = msgspec.json.decode(body)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise InputError("it is not valid JSON") from None
    if not key or not isinstance(value, dict | list):
        raise InputError("it is not in the layout of the Agents SDK for Python")
    put = Put(keys.sdk_state_key(name, key), body, ABSENT)
    rules.check_changes([put])
    return put


async def _blobs(url: str, credential: Any) -> AsyncGenerator[_Items]:
    with needing_extra("blob"):
        from regulars.storage.blob_container import BlobContainer

    container = BlobContainer(url, credential)
    container.open()
    try:
        async for blobs in container.pages("", _PAGE):
            found = await together(container.download(blob.name) for blob in blobs)
            yield [(blob.name, one[0]) for blob, one in zip(blobs, found, strict=True) if one]
    finally:
        await container.close()


async def _cosmos_items(url: str, credential: Any) -> AsyncGenerator[_Items]:
    with needing_extra("cosmos"):
        from regulars.storage.cosmos_container import CosmosContainer

    container = CosmosContainer(url, credential)
    try:
        await container.open()
        async for items in container.pages(_PAGE):
            yield [(str(item.get("realId", "")), json.dumps(item.get("document")).encode()) for item in items]
    finally:
        await container.close()
