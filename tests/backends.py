"""Fixtures that give a test a fresh, empty store. Each server starts when first needed."""

import pytest

from tests import servers

SHARED = ["sqlite", "postgres", "blob", "cosmos"]


@pytest.fixture(params=["memory", *SHARED])
def storage_url(request):
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture(params=SHARED)
def shared_storage_url(request):
    """A store that several processes can open."""
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture
def memory_url():
    return "memory://"


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path / 'regulars.db'}"


@pytest.fixture
def postgres_url(postgres_server):
    return postgres_server.new_url()


@pytest.fixture
def blob_url(blob_server):
    return blob_server.new_url()


@pytest.fixture
def cosmos_url(cosmos_server):
    return cosmos_server.new_url()


@pytest.fixture(scope="session")
def postgres_server():
    yield from started(servers.postgres(durable=False))


@pytest.fixture(scope="module")
def blob_server():
    """Azurite slows down as it fills, and after ten minutes stops to collect garbage."""
    yield from started(servers.blob())


@pytest.fixture(scope="session")
def cosmos_server():
    yield from started(servers.cosmos())


def started(server):
    try:
        with server as running:
            yield running
    except servers.UnavailableError as reason:
        pytest.skip(str(reason))
