"""Copy one store into another."""

from collections.abc import AsyncIterator, Sequence

from msgspec.structs import replace

from regulars.errors import StorageError
from regulars.storage.contract import ABSENT, Document, Put, Storage


async def copy_store(source: Storage, target: Storage) -> AsyncIterator[int]:
    """Copy every document that has not expired, and yield how many each page held.

    `target` must be empty, or hold only what an earlier run copied: each store digests identities with its
    own secret, so two cannot be merged. Nothing else may write to either meanwhile.
    """
    async for documents in _pages(target):
        originals = await source.read([document.key for document in documents])
        for document in documents:
            original = originals.get(document.key)
            if not original or replace(original, version=document.version) != document:
                raise StorageError("nothing was copied: the target holds other data, so name an empty store")
    async for documents in _pages(source):
        await add_missing(
            target, [Put(d.key, d.body, ABSENT, d.expires_at, d.due_at, d.related) for d in documents]
        )
        yield len(documents)


async def add_missing(target: Storage, puts: Sequence[Put]) -> int:
    """Write the documents that `target` lacks, and count them."""
    present = await target.read([put.key for put in puts])
    return len(await target.commit([put for put in puts if put.key not in present]))


async def _pages(storage: Storage) -> AsyncIterator[Sequence[Document]]:
    cursor = None
    while True:
        documents, cursor = await storage.page("", cursor=cursor)
        yield documents
        if cursor is None:
            return
