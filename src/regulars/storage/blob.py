"""A store in an Azure Blob container: a blob for each key, with its version and lease as metadata."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import Any

from azure.core import MatchConditions
from azure.storage.blob import BlobProperties
from azure.storage.blob.aio import ContainerClient
from msgspec.structs import replace

from regulars.clock import MINUTE, Clock
from regulars.errors import StorageError
from regulars.storage import azure_service, blob_names, rules
from regulars.storage.blob_container import BlobContainer
from regulars.storage.conditional import ConditionalStorage, Record, together
from regulars.storage.contract import FORMAT, Document

FORMAT_BLOB = "regulars-format"

_STRAY_SECONDS = 10 * MINUTE  # a younger marker that matches no record may belong to a write under way


class BlobStorage(ConditionalStorage):
    """A marker is written before its record and deleted after it, so a crash leaves only one too many."""

    def __init__(self, url: str, *, clock: Clock = time.time, credential: Any = None) -> None:
        super().__init__(clock=clock)
        self._container = BlobContainer(url, credential)
        self._tidying: set[asyncio.Task[None]] = set()

    async def open(self) -> None:
        self._container.open()
        try:
            rules.check_format(await self._format(), self._container.name)
        except BaseException:
            await self.close()
            raise

    async def close(self) -> None:
        try:
            await together(self._tidying)
        finally:
            await self._container.close()

    async def page(
        self, prefix: str, *, cursor: str | None = None, limit: int = 100
    ) -> tuple[Sequence[Document], str | None]:
        rules.check_listing(prefix, limit)
        blobs, cursor = await self._container.page(blob_names.document_prefix(prefix), cursor, limit)
        records = await together(self._download(blob.name) for blob in blobs)
        return list(self._live(r for r in records if r and r.key.startswith(prefix)).values()), cursor

    async def due(self, prefix: str, *, limit: int = 100) -> Sequence[Document]:
        rules.check_listing(prefix, limit)
        wanted = blob_names.document_prefix(prefix)
        found: dict[str, Document] = {}
        async for markers in self._come(blob_names.due_prefix(prefix), limit, rules.on_one_shelf(prefix)):
            records = await self._follow(m for m in markers if m.metadata["target"].startswith(wanted))
            found |= self._live(record for record in records if record.key.startswith(prefix))
            if len(found) >= limit:
                break
        return sorted(found.values(), key=lambda document: document.due_at or 0)[:limit]

    async def purge(self) -> int:
        total = 0
        async for markers in self._come(blob_names.EXPIRY, 100, in_order=True):
            total += sum(await together(map(self._sweep, await self._follow(markers))))
        await together(self._tidying)
        return total

    async def _format(self) -> int:
        send, name = self._container.send, self._container.name
        if not await self._container.exists():
            if not self.may_create:
                raise rules.missing(name)
            await self._container.create()
        found = await self._container.download(FORMAT_BLOB)
        if not found:
            others, _ = await self._container.page("", None, 1)
            if not (others or self.may_create):
                raise rules.missing(name)
            if not others:
                await send(lambda client: client.upload_blob(FORMAT_BLOB, str(FORMAT)))
            found = await self._container.download(FORMAT_BLOB)
        if not found or not found[0].isdigit():
            raise StorageError(f"{name} belongs to another program: name a new container")
        return int(found[0])

    async def _load(self, key: str) -> Record:
        return await self._download(blob_names.document_name(key)) or Record(key)

    async def _download(self, name: str) -> Record | None:
        if not (found := await self._container.download(name)):
            return None
        content, blob = found
        return azure_service.unpack(self._container.name, content, blob.metadata or {}, blob.etag)

    async def _save(self, old: Record, new: Record) -> Record | None:
        before, after = blob_names.markers(old), blob_names.markers(new)
        added = after - before
        # An expiry marker may go alongside its record when the one that it replaces comes up no later,
        # as `_follow` then restores it. So may a mere lease's. That keeps a turn to three round trips.
        last, this = blob_names.expiry_marker(old), blob_names.expiry_marker(new)
        is_covered = new.document is None or (
            last and this and blob_names.stamp_of(last) <= blob_names.stamp_of(this)
        )
        alongside = added & {this} if is_covered else set()

        started = time.time()
        await self._mark(new, added - alongside)
        saved, failure = await asyncio.gather(
            self._write(old, new), self._mark(new, alongside), return_exceptions=True
        )
        if isinstance(saved, BaseException):
            raise saved
        if saved is None:
            if added:  # read first, as the write may have landed and only its answer been lost
                await self._unmark(added - blob_names.markers(await self._load(new.key)))
            return None
        if time.time() - started > _STRAY_SECONDS / 2:  # paused so long that they may have gone as strays
            await self._mark(new, added)
        if not failure and (stale := before - after):
            task = asyncio.create_task(self._unmark(stale))
            self._tidying.add(task)
            task.add_done_callback(self._tidying.discard)
        return saved

    async def _write(self, old: Record, new: Record) -> Record | None:
        unchanged: dict[str, Any] = {"etag": old.etag, "match_condition": MatchConditions.IfNotModified}

        async def write(client: ContainerClient) -> Record:
            blob = client.get_blob_client(blob_names.document_name(new.key))
            if new.is_empty:
                await blob.delete_blob(**unchanged)
                return Record(new.key)
            if old.etag and new.document is old.document:
                answer = await blob.set_blob_metadata(azure_service.labels_of(new), **unchanged)
            else:
                content, labels = azure_service.pack(new)
                condition = {"overwrite": True, **unchanged} if old.etag else {}
                answer = await blob.upload_blob(content, metadata=labels, **condition)
            return replace(new, etag=answer["etag"])

        saved: Record | None = await self._container.send(write)
        return saved

    async def _come(self, prefix: str, size: int, in_order: bool) -> AsyncIterator[list[BlobProperties]]:
        """The markers under `prefix` whose time has come, earliest first, a few at a time."""
        now = blob_names.stamp(self.clock())
        unordered: list[BlobProperties] = []
        async for markers in self._container.pages(prefix, size if in_order else 5_000):
            come = [marker for marker in markers if blob_names.stamp_of(marker.name) <= now]
            if not all("target" in (marker.metadata or ()) for marker in come):
                raise azure_service.damaged(self._container.name)
            if not in_order:
                unordered += come
                continue
            yield come
            if len(come) < len(markers):
                return
        unordered.sort(key=lambda marker: blob_names.stamp_of(marker.name))
        for start in range(0, len(unordered), size):
            yield unordered[start : start + size]

    async def _follow(self, markers: Iterable[BlobProperties]) -> list[Record]:
        """The records that markers stand for. A marker that a crash left behind is cleared."""

        async def follow(marker: BlobProperties) -> Record | None:
            record = await self._download(marker.metadata["target"])
            if record and marker.name in blob_names.markers(record):
                return record
            if marker.last_modified.timestamp() < time.time() - _STRAY_SECONDS:
                if record:
                    await self._mark(record, blob_names.markers(record))
                await self._unmark([marker.name])
            return None

        return [record for record in await together(map(follow, markers)) if record]

    async def _mark(self, record: Record, names: Iterable[str]) -> None:
        async def mark(name: str) -> None:
            target = {"target": blob_names.document_name(record.key)}
            await self._container.send(lambda c: c.upload_blob(name, b"", metadata=target, overwrite=True))

        await together(map(mark, names))

    async def _unmark(self, names: Iterable[str]) -> None:
        async def unmark(name: str) -> None:
            with contextlib.suppress(StorageError):  # `_follow` clears it later
                await self._container.send(lambda client: client.delete_blob(name))

        await together(map(unmark, names))
