import time

import pytest

from regulars import open_storage
from tests.server.harness import hosting


class Clock:
    def __init__(self):
        self.ahead = 0

    def __call__(self):
        return time.time() + self.ahead


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def storage(clock):
    async with open_storage("memory://", clock=clock) as storage:
        yield storage


@pytest.fixture
async def host(storage):
    async with hosting(storage) as host:
        yield host


@pytest.fixture
async def admin(host):
    return await host.client("admin")


@pytest.fixture
async def runtime(host):
    return await host.client("runtime")


@pytest.fixture
async def desk(host):
    return await host.client("desk")
