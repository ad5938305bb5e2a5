import socket

import pytest

from regulars import Memory
from tests.integrations.frameworks.contract import Shop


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
