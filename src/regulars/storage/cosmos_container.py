"""A Cosmos DB container's client, with retries and errors of our own."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from azure.cosmos import PartitionKey
from azure.cosmos.aio import ContainerProxy, CosmosClient

from regulars.errors import StorageError
from regulars.storage import azure_service, rules

Item = dict[str, Any]


class CosmosContainer:
    def __init__(self, url: str, credential: Any) -> None:
        self._address = azure_service.parse_address(
            url,
            credential,
            form="azure-cosmos://ACCOUNT/DATABASE/CONTAINER",
            variable="AZURE_COSMOS_CONNECTION_STRING",
        )
        self.name = f"the Cosmos DB container {self._address.path[1]}"
        self._client: CosmosClient | None = None

    async def open(self) -> None:
        address = self._address
        endpoint = address.endpoint or f"https://{address.account}.documents.azure.com"
        options: dict[str, Any] = {
            "logger": azure_service.SILENT,
            "no_response_on_write": True,
            "retry_connect": 0,
            "retry_read": 0,
            # An emulator or a proxy advertises regions that are not where it listens.
            "enable_endpoint_discovery": ".documents.azure." in (address.connection_string or endpoint),
        }
        try:
            if address.connection_string:
                self._client = CosmosClient.from_connection_string(address.connection_string, **options)
            else:
                self._client = CosmosClient(endpoint, address.credential, **options)
            await azure_service.request(self.name, self._client.__aenter__)
        except (ValueError, KeyError):
            raise azure_service.malformed_credential() from None

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.close()

    async def consistency(self) -> str:
        account: Any = await azure_service.request(
            self.name, self._opened().client_connection.GetDatabaseAccount
        )
        return str(account.ConsistencyPolicy["defaultConsistencyLevel"])

    async def create(self, indexing: Item, *, may_create: bool = True) -> Item:
        """The container's properties, once it exists."""
        client, (database, container) = self._opened(), self._address.path
        read = client.get_database_client(database).get_container_client(container).read
        properties = await azure_service.request(
            self.name, read, none_if=lambda error: error.status_code == 404
        )
        if not (properties or may_create):
            raise rules.missing(self.name)
        if not properties:
            await self.send(lambda _: client.create_database_if_not_exists(database))
            create = client.get_database_client(database).create_container
            await self.send(lambda _: create(container, PartitionKey("/id"), indexing_policy=indexing))
            properties = await self.send(lambda proxy: proxy.read(), none_on=())
        return dict(properties)

    async def send(
        self, call: Callable[[ContainerProxy], Awaitable[Any]], *, none_on: tuple[int, ...] = (404, 409, 412)
    ) -> Any:
        """The call's result, or None if the item is missing or a condition does not hold."""
        database, container = self._address.path
        proxy = self._opened().get_database_client(database).get_container_client(container)

        def is_none(error: Any) -> bool:
            # With a sub-status, a 404 is about the container or the replica, and says nothing of the item.
            return error.status_code in none_on and not getattr(error, "sub_status", None)

        return await azure_service.request(self.name, lambda: call(proxy), none_if=is_none)

    async def query(self, text: str, **values: object) -> list[Item]:
        parameters: list[Item] = [{"name": f"@{name}", "value": value} for name, value in values.items()]

        async def fetch(proxy: ContainerProxy) -> list[Item]:
            return [item async for item in proxy.query_items(text, parameters=parameters)]

        items: list[Item] = await self.send(fetch, none_on=())
        return items

    async def pages(self, size: int) -> AsyncIterator[list[Item]]:
        """Every item, however the container is partitioned and indexed."""
        cursor = None

        async def fetch(proxy: ContainerProxy) -> tuple[list[Item], str | None]:
            pages: Any = proxy.read_all_items(max_item_count=size).by_page(cursor)
            page = await anext(pages, None)
            return ([item async for item in page], pages.continuation_token) if page else ([], None)

        while True:
            items, cursor = await self.send(fetch, none_on=())
            yield items
            if not cursor:
                return

    def _opened(self) -> CosmosClient:
        if self._client is None:
            raise StorageError(f"{self.name} is not open: use the storage with `async with`")
        return self._client
