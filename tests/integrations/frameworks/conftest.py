import socket

import pytest

from regulars import Memory, RemoteMemory
from regulars.config import load_agent
from regulars.server import create_app
from tests.integrations.frameworks.contract import Shop
from tests.server.loopback import listening


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """No framework's tracing is on, and a test in which one looks up a host fails."""
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    hosts = []

    def refuse(host, *_, **__):
        hosts.append(host)
        raise OSError("these tests are offline")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    yield
    assert not hosts


@pytest.fixture
async def shop():
    shop = Shop()
    async with shop.storage, Memory.open(**shop.where) as shop.memory:
        yield shop
        shop.storage.heal()


@pytest.fixture
async def served_shop():
    """A shop whose memory is behind the service."""
    shop = Shop()
    app = create_app([shop.where["config"]], shop.storage, extractor=shop.where["extractor"])
    async with shop.storage, app, listening(app) as root:
        _, key = await app.keys.create("runtime")
        url = f"{root}/v1/agents/{load_agent(shop.where['config']).name}"
        shop.where = {"config": url, "key": key, "trust_env": False}
        async with RemoteMemory.open(url, key, trust_env=False) as shop.memory:
            yield shop
