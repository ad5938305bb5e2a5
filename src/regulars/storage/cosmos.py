"""A store in a Cosmos DB container: an item for each key, each in a logical partition of its own."""

import base64
import hashlib
import time
from collections.abc import Sequence
from typing import Any

from azure.core import MatchConditions
from azure.cosmos.aio import ContainerProxy
from msgspec.structs import replace

from regulars.clock import Clock
from regulars.errors import StorageError
from regulars.storage import azure_service, rules
from regulars.storage.azure_service import spell
from regulars.storage.conditional import ConditionalStorage, Record, together
from regulars.storage.contract import FORMAT, Document
from regulars.storage.cosmos_container import CosmosContainer, Item

FORMAT_ITEM = "regulars-format"

_INDEXING = {
    "indexingMode": "consistent",
    "includedPaths": [
        {"path": f"/{field}/?"} for field in ("name", "shelf", "dueAt", "expiresAt", "emptyUntil")
    ],
    "excludedPaths": [{"path": "/*"}],
    "compositeIndexes": [
        [{"path": "/shelf", "order": "ascending"}, {"path": "/dueAt", "order": "ascending"}]
    ],
}

_PAGE = "SELECT TOP {limit:d} * FROM c WHERE STARTSWITH(c.name, @prefix) AND c.name > @after ORDER BY c.name"
_DUE = """
SELECT TOP {limit:d} * FROM c
WHERE c.dueAt <= @now AND STARTSWITH(c.name, @prefix) AND (NOT IS_DEFINED(c.expiresAt) OR c.expiresAt > @now)
"""
_DUE_ON_SHELF = f"{_DUE} AND c.shelf = @shelf ORDER BY c.shelf, c.dueAt"
_DUE_ANYWHERE = f"{_DUE} AND STARTSWITH(c.shelf, @shelf) ORDER BY c.dueAt"
_RUN_OUT = "SELECT TOP 100 * FROM c WHERE c.expiresAt <= @now OR c.emptyUntil < @long_ago"


class CosmosStorage(ConditionalStorage):
    def __init__(self, url: str, *, clock: Clock = time.time, credential: Any = None) -> None:
        super().__init__(clock=clock)
        self._container = CosmosContainer(url, credential)

    async def open(self) -> None:
        try:
            await self._container.open()
            if await self._container.consistency() not in ("Strong", "BoundedStaleness"):
                # Under a weaker level, one process could still read what another has erased.
                raise StorageError(
                    f"{self._container.name} can serve stale reads: "
                    "set the account's default consistency to Strong or Bounded Staleness"
                )
            rules.check_format(await self._format(), self._container.name)
        except BaseException:
            await self.close()
            raise

    async def close(self) -> None:
        await self._container.close()

    async def page(
        self, prefix: str, *, cursor: str | None = None, limit: int = 100
    ) -> tuple[Sequence[Document], str | None]:
        rules.check_listing(prefix, limit)
        items = await self._container.query(
            _PAGE.format(limit=limit), prefix=spell(prefix), after=cursor or ""
        )
        documents = self._live(map(self._record, items))
        return list(documents.values()), items[-1]["name"] if len(items) == limit else None

    async def due(self, prefix: str, *, limit: int = 100) -> Sequence[Document]:
        rules.check_listing(prefix, limit)
        query = _DUE_ON_SHELF if rules.on_one_shelf(prefix) else _DUE_ANYWHERE
        shelf = spell(rules.shelf(prefix))
        items = await self._container.query(
            query.format(limit=limit), shelf=shelf, prefix=spell(prefix), now=self.clock()
        )
        return list(self._live(map(self._record, items)).values())

    async def purge(self) -> int:
        long_ago, total = time.time() - rules.LEASE_GRACE, 0
        while items := await self._container.query(_RUN_OUT, now=self.clock(), long_ago=long_ago):
            total += sum(await together(self._sweep(self._record(item)) for item in items))
        return total

    async def _format(self) -> int:
        container = self._container
        properties = await container.create(_INDEXING, may_create=self.may_create)
        found = await self._read(FORMAT_ITEM)
        is_fit = properties.get("partitionKey", {}).get("paths") == ["/id"]
        if not found and is_fit and properties.get("indexingPolicy", {}).get("compositeIndexes"):
            if not await container.query("SELECT TOP 1 c.id FROM c"):
                await container.send(lambda proxy: proxy.create_item({"id": FORMAT_ITEM, "format": FORMAT}))
            found = await self._read(FORMAT_ITEM)
        if not found or not isinstance(found.get("format"), int):
            raise StorageError(
                f"{self._container.name} belongs to another program or lacks our indexes: name a new one"
            )
        return int(found["format"])

    async def _read(self, item_id: str) -> Item | None:
        item: Item | None = await self._container.send(lambda proxy: proxy.read_item(item_id, item_id))
        return item

    async def _load(self, key: str) -> Record:
        item = await self._read(_id(key))
        return self._record(item) if item else Record(key)

    async def _save(self, old: Record, new: Record) -> Record | None:
        item_id = _id(new.key)
        unchanged: dict[str, Any] = {"etag": old.etag, "match_condition": MatchConditions.IfNotModified}

        async def write(proxy: ContainerProxy) -> Record:
            if new.is_empty:
                await proxy.delete_item(item_id, item_id, **unchanged)
                return Record(new.key)
            if old.etag is None:
                answer = await proxy.create_item(_item(new))
            elif new.document and new.document is old.document:
                relabel = {"op": "set", "path": "/labels", "value": azure_service.labels_of(new)}
                answer = await proxy.patch_item(item_id, item_id, [relabel], **unchanged)
            else:
                answer = await proxy.replace_item(item_id, _item(new), **unchanged)
            return replace(new, etag=answer.get_response_headers()["etag"])

        saved: Record | None = await self._container.send(write)
        return saved

    def _record(self, item: Item) -> Record:
        try:
            content, labels = base64.b64decode(item["content"]), item["labels"]
        except (KeyError, TypeError, ValueError):
            raise azure_service.damaged(self._container.name) from None
        return azure_service.unpack(self._container.name, content, labels, item["_etag"])


def _id(key: str) -> str:
    """An id is short, and may not hold every character."""
    return hashlib.sha256(key.encode()).hexdigest()


def _item(record: Record) -> Item:
    """Base64 adds a third, so the largest content fits in 2 MB. Escaped as JSON text, it might not."""
    content, labels = azure_service.pack(record)
    item: Item = {
        "id": _id(record.key),
        "name": spell(record.key),
        "content": base64.b64encode(content).decode(),
        "labels": labels,
    }
    if record.document is None:
        return item | {"emptyUntil": record.until}
    if record.document.expires_at is not None:
        item["expiresAt"] = record.document.expires_at
    if record.document.due_at is not None:
        item |= {"shelf": spell(rules.shelf(record.key)), "dueAt": record.document.due_at}
    return item
