from dataclasses import dataclass

import pytest

from regulars import RemoteMemory, open_storage
from tests.server.harness import SHOP, Host, hosting
from tests.server.loopback import listening


@dataclass
class Service:
    host: Host
    root: str
    storage: object

    @property
    def url(self):
        return self.root + SHOP

    async def key(self, role):
        return (await self.host.app.keys.create(role))[1]

    async def connect(self, role, **options):
        return RemoteMemory.open(self.url, await self.key(role), trust_env=False, **options)


@pytest.fixture
async def service():
    async with open_storage("memory://") as storage, hosting(storage) as host, listening(host.app) as root:
        yield Service(host, root, storage)
