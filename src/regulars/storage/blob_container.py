"""An Azure Blob container's client, with retries and errors of our own."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from azure.core.exceptions import ResourceNotFoundError
from azure.storage.blob import BlobProperties
from azure.storage.blob.aio import ContainerClient

from regulars.errors import StorageError
from regulars.storage import azure_service

_LOST_RACE = ("BlobAlreadyExists", "BlobNotFound", "ConditionNotMet", "ContainerAlreadyExists")


class BlobContainer:
    def __init__(self, url: str, credential: Any) -> None:
        self._address = azure_service.parse_address(
            url, credential, form="azure-blob://ACCOUNT/CONTAINER", variable="AZURE_STORAGE_CONNECTION_STRING"
        )
        self.name = f"the Blob container {self._address.path[0]}"
        self._client: ContainerClient | None = None

    def open(self) -> None:
        address = self._address
        options: dict[str, Any] = {"retry_total": 0, "logger": azure_service.SILENT}
        options["container_name"] = address.path[0]
        credential = address.credential
        if isinstance(credential, str):
            credential = {"account_name": address.account, "account_key": credential}
        credential = credential or address.signature
        try:
            if address.connection_string:
                self._client = ContainerClient.from_connection_string(address.connection_string, **options)
            else:
                endpoint = address.endpoint or f"https://{address.account}.blob.core.windows.net"
                self._client = ContainerClient(endpoint, credential=credential, **options)
        except (ValueError, KeyError):
            raise azure_service.malformed_credential() from None

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.close()

    async def send(self, call: Callable[[ContainerClient], Awaitable[Any]]) -> Any:
        """The call's result, or None if the blob is missing or a condition does not hold."""
        client = self._client
        if client is None:
            raise StorageError(f"{self.name} is not open: use the storage with `async with`")
        return await azure_service.request(
            self.name,
            lambda: call(client),
            none_if=lambda error: getattr(error, "error_code", "") in _LOST_RACE,
        )

    async def exists(self) -> bool:
        """Asked by listing, since a container's shared access signature may not read its properties."""

        async def exists(client: ContainerClient) -> bool:
            try:
                await anext(client.list_blobs(results_per_page=1).by_page())
            except ResourceNotFoundError:
                return False
            return True

        return bool(await self.send(exists))

    async def create(self) -> None:
        if "sr=c" in (self._address.signature or self._address.connection_string or ""):
            raise StorageError(f"{self.name} does not exist, and a container's signature cannot create it")
        await self.send(lambda client: client.create_container())

    async def download(self, name: str) -> tuple[bytes, BlobProperties] | None:
        async def download(client: ContainerClient) -> tuple[bytes, BlobProperties]:
            stream = await client.download_blob(name)
            return await stream.readall(), stream.properties

        found: tuple[bytes, BlobProperties] | None = await self.send(download)
        return found

    async def page(
        self, prefix: str, cursor: str | None, limit: int
    ) -> tuple[list[BlobProperties], str | None]:
        async def fetch(client: ContainerClient) -> tuple[list[BlobProperties], str | None]:
            listing = client.list_blobs(
                prefix or None, include=["metadata"], results_per_page=min(limit, 5_000)
            )
            pages: Any = listing.by_page(cursor)
            return [blob async for blob in await anext(pages)], pages.continuation_token or None

        page: tuple[list[BlobProperties], str | None] = await self.send(fetch)
        return page

    async def pages(self, prefix: str, size: int) -> AsyncIterator[list[BlobProperties]]:
        cursor = None
        while True:
            blobs, cursor = await self.page(prefix, cursor, size)
            yield blobs
            if cursor is None:
                return
