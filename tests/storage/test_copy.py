import asyncio
import json

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from regulars.cli import app
from regulars.errors import StorageError
from regulars.storage import Delete, Put, keys, open_storage

SDK_STATE = {
    "webchat/users/ada": {"name": "Adá", "subscribed": False},
    "webchat/conversations/c/1": {"count": 0},
    "webchat/conversations/c2/users/ada": {"basket": [1, 2]},
    **{f"webchat/users/u{n}": {"n": n} for n in range(105)},
}


async def copy(*arguments):
    return await asyncio.to_thread(CliRunner().invoke, app, ["storage", "copy", *arguments])


async def contents(url):
    async with open_storage(url) as storage:
        return {document.key: replace(document, version="") async for document in storage.scan("")}


async def commit(url, *changes):
    async with open_storage(url) as storage:
        await storage.commit(changes)


async def test_everything_is_copied_there_and_back(shared_storage_url, tmp_path):
    first, last = f"sqlite:///{tmp_path}/first.db", f"sqlite:///{tmp_path}/last.db"
    queued = Put("memory/shop/queue/é", b'{"a":  1}', None, 1e12, -1.8e9, ("state/shop/1",))
    await commit(
        first, queued, Put("expired", b"1", expires_at=1), *(Put(f"state/shop/{n}", b"1") for n in range(104))
    )
    assert (await copy(first, shared_storage_url)).stdout == "105 documents copied\n"
    assert (await copy(shared_storage_url, last)).stdout == "105 documents copied\n"
    assert await contents(last) == await contents(first)
    async with open_storage(shared_storage_url) as storage:
        assert [document.key for document in await storage.due("memory/shop/queue/")] == [queued.key]


async def test_a_copy_resumes_but_never_merges(tmp_path):
    source, target = f"sqlite:///{tmp_path}/source.db", f"sqlite:///{tmp_path}/target.db"
    await commit(source, Put("a", b"1"), Put("b", b"1"))
    for foreign in (Put("a", b"2"), Put("c", b"1")):
        await commit(target, foreign)
        result = await copy(source, target)
        assert (result.exit_code, list(await contents(target))) == (1, [foreign.key])
        assert "the target holds other data" in result.stderr
        await commit(target, Delete(foreign.key))
    await commit(target, Put("a", b"1"))
    assert (await copy(source, target)).exit_code == 0
    assert await contents(target) == await contents(source)


async def test_a_mistyped_source_is_no_success(tmp_path):
    result = await copy(f"sqlite:///{tmp_path}/typo.db", f"sqlite:///{tmp_path}/target.db")
    assert (result.exit_code, "no such database" in result.stderr, list(tmp_path.iterdir())) == (1, True, [])


async def left_in_blob(server, url):
    """Written by the SDK itself."""
    sdk = pytest.importorskip("microsoft_agents.storage.blob")
    from microsoft_agents.hosting.core.state.agent_state import CachedAgentState

    container = url.partition("?")[0].rpartition("/")[2]
    storage = sdk.BlobStorage(sdk.BlobStorageConfig(container, server.connection_string))
    await storage.write({key: CachedAgentState(value) for key, value in SDK_STATE.items()})
    await storage._container_client.upload_blob("photo.png", b"\x89PNG")
    await storage._close()


async def left_in_cosmos(server, url):
    from azure.cosmos import PartitionKey
    from azure.cosmos.aio import CosmosClient

    async with CosmosClient(server.endpoint(), server.key, enable_endpoint_discovery=False) as client:
        database = await client.create_database_if_not_exists("tests")
        container = await database.create_container(
            url.partition("?")[0].rpartition("/")[2], PartitionKey("/id")
        )
        for key, value in SDK_STATE.items():
            await container.create_item({"id": key.replace("/", "*47"), "realId": key, "document": value})
        await container.create_item({"id": "invoice"})


@pytest.mark.parametrize(
    ("service", "leave"), [("blob", left_in_blob), ("cosmos", left_in_cosmos)], ids=["blob", "cosmos"]
)
async def test_the_agents_sdk_s_state_is_imported(request, sqlite_url, service, leave):
    server = request.getfixturevalue(f"{service}_server")
    source = server.new_url()
    await leave(server, source)
    with pytest.raises(StorageError, match="belongs to another program"):
        await open_storage(source).open()
    await commit(sqlite_url, Put(keys.state_key("shop", "webchat/users/u0"), b'{"n": "newer"}'))

    result = await copy(source, sqlite_url, "--agents-sdk", "shop")

    assert (result.exit_code, result.stdout) == (1, "107 items imported, 1 already there, 1 refused\n")
    assert result.stderr.startswith("error: item ")
    imported = {
        keys.key_of_state("shop", key): json.loads(d.body) for key, d in (await contents(sqlite_url)).items()
    }
    expected = SDK_STATE | {"webchat/users/u0": {"n": "newer"}}
    assert imported == {key.replace("c/1", "c%2F1"): value for key, value in expected.items()}
