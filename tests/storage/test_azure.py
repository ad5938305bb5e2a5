"""What the emulators do not enforce or provoke: throttling, lost answers, crashes and the real limits."""

import asyncio
import itertools
import logging
import re
import time
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

import pytest

from regulars.errors import ConfigError, StorageError
from regulars.storage import ABSENT, MAX_BODY_BYTES, Delete, Put, open_storage, rules
from regulars.storage.conformance.documents import check_the_largest_document_fits
from tests.servers import free_port
from tests.storage.proxy import proxy_to

only_blob = pytest.mark.parametrize("server", ["blob"], indirect=True)
only_cosmos = pytest.mark.parametrize("server", ["cosmos"], indirect=True)


@pytest.fixture(params=["blob", "cosmos"])
def server(request):
    return request.getfixturevalue(f"{request.param}_server")


@pytest.fixture
async def proxy(server):
    async with proxy_to(server.port) as proxy:
        yield proxy


@pytest.fixture
def url(server, proxy):
    return server.new_url(proxy.port)


@pytest.fixture
async def storage(url, proxy):
    async with open_storage(url) as storage:
        proxy.reset()
        yield storage


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("regulars.storage.azure_service.RETRY_SECONDS", 0)


async def held(storage):
    """The names of everything in the container, as the service lists them, but for the format."""
    if hasattr(storage._container, "query"):
        names = [item["id"] async for page in storage._container.pages(100) for item in page]
    else:
        names = [blob.name async for page in storage._container.pages("", 100) for blob in page]
    return [name for name in names if name != "regulars-format"]


def first(count, outcome, wanted=lambda seen: True):
    calls = itertools.count()
    return lambda seen: outcome if wanted(seen) and next(calls) < count else None


def is_write(seen):
    return seen.method != "GET"


@pytest.mark.parametrize("status", [429, 503])
async def test_the_retry_time_is_honoured(server, storage, proxy, status):
    headers = {"Retry-After": "0.3"} if server.scheme == "azure-blob" else {"x-ms-retry-after-ms": "300"}
    proxy.refuse = first(2, (status, headers), is_write)
    await storage.commit([Put("k", b"1", ABSENT)])
    tries = [seen.at for seen in proxy.seen if is_write(seen)]
    assert len(tries) == 3
    assert all(later - earlier >= 0.29 for earlier, later in itertools.pairwise(tries))
    assert (await storage.get("k")).body == b"1"


@pytest.mark.parametrize(("status", "cause"), [(429, "busy"), (503, "unavailable"), (403, "credential")])
async def test_a_lasting_refusal_is_one_line_and_passes(storage, proxy, impatient, status, cause):
    proxy.refuse = lambda seen: (status, {"x-ms-retry-after-ms": "1"})
    for operation in (storage.get("ada"), storage.commit([Put("ada", b"1")]), storage.due("ada")):
        with pytest.raises(StorageError, match=cause) as raised:
            await operation
        assert not re.search("\n|ada", str(raised.value))
    proxy.refuse = lambda seen: None
    await storage.commit([Put("ada", b"1", ABSENT)])


async def test_a_silent_service_times_out(storage, proxy, monkeypatch):
    monkeypatch.setattr("regulars.storage.azure_service.ANSWER_SECONDS", 0.05)
    proxy.delay = 0.3
    with pytest.raises(StorageError, match="did not answer in time"):
        await storage.get("k")


async def test_an_unreachable_service_is_named(server, impatient):
    with pytest.raises(StorageError, match="is unreachable") as raised:
        await open_storage(server.new_url(free_port())).open()
    assert server.key[:8] not in str(raised.value)


@pytest.mark.parametrize("lost", range(7))
async def test_a_write_whose_answer_is_lost_counts_once(storage, proxy, lost):
    writes = itertools.count()
    proxy.lose = lambda seen: is_write(seen) and next(writes) == lost
    [version] = await storage.commit([Put("m/a/queue/1", b"1", ABSENT, due_at=1)])
    lease = await storage.acquire(["m/a/queue/1"], 60)
    await storage.release(lease, [Put("m/a/queue/1", b"2", version, due_at=2)])
    assert [document.body for document in await storage.due("m/a/queue/")] == [b"2"]
    assert await storage.acquire(["m/a/queue/1"], 60)


@pytest.mark.parametrize("lifetime", [None, 60])
async def test_a_turn_is_three_round_trips_and_rewrites_only_what_changed(storage, proxy, lifetime):
    await storage.commit([Put("large", b"1" * 100_000)])
    proxy.delay = 0.15
    for _ in ("the key is absent", "it is there"):
        await storage.purge()
        proxy.reset()
        lease = await storage.acquire(["large", "small", "unused"], 60)
        await storage.release(lease, [Put("small", b"1", expires_at=lifetime and time.time() + lifetime)])
        # Old markers are deleted in the background.
        awaited = [seen for seen in proxy.seen if seen.method != "DELETE" or "/expiry" not in seen.path]
        assert max(seen.depth for seen in awaited) == 3
        assert max(seen.size for seen in proxy.seen) < 1_000


async def test_nothing_is_left_behind(url, storage, monkeypatch):
    await storage.release(await storage.acquire(["unused"], 60))
    for due_at in (1, 2):
        await storage.commit(
            [Put("deleted", b"1", None, 1e12, due_at), Put("expired", b"1", None, 1, due_at)]
        )
    await storage.commit([Delete("deleted")])
    await storage.acquire(["abandoned"], 0)
    monkeypatch.setattr(rules, "LEASE_GRACE", 0)
    assert await storage.purge() == 1
    assert await held(storage) == []


@only_blob
@pytest.mark.parametrize("landed", range(9))
async def test_a_crash_between_any_two_writes_loses_no_due_time_or_expiry(
    url, storage, proxy, impatient, monkeypatch, landed
):
    writes = itertools.count()
    proxy.refuse = lambda seen: (503, {}) if is_write(seen) and next(writes) >= landed else None
    try:
        async with open_storage(url, clock=lambda: 0) as doomed:
            await doomed.commit([Put("m/a/queue/1", b"1", None, 100, -1)])
            await doomed.commit([Put("m/a/queue/1", b"2", None, 200, -2)])
    except StorageError:
        assert landed < 6
    proxy.refuse = lambda seen: None
    monkeypatch.setattr("regulars.storage.blob._STRAY_SECONDS", -60)
    storage.clock = lambda: 0
    assert list(await storage.due("m/a/queue/")) == list((await storage.read(["m/a/queue/1"])).values())
    storage.clock = lambda: 300
    await storage.purge()
    await storage.purge()
    assert await held(storage) == []


@only_blob
async def test_purge_restores_an_expiry_marker_that_failed(storage, proxy, impatient, monkeypatch):
    await storage.commit([Put("k", b"1", expires_at=100)])
    proxy.refuse = lambda seen: (503, {}) if is_write(seen) and "/expiry" in seen.path else None
    await storage.commit([Put("k", b"2", expires_at=200)])
    proxy.refuse = lambda seen: None
    monkeypatch.setattr("regulars.storage.blob._STRAY_SECONDS", -60)
    assert await storage.purge() + await storage.purge() == 1
    assert await held(storage) == []


async def test_polling_costs_what_is_due(storage, proxy):
    await storage.commit([Put(f"m/a/queue/{n}", b"1", None, 1e12, 1e12) for n in range(15)])
    await storage.commit([Put(f"m/a/other/{n}", b"1", due_at=0) for n in range(15)])
    await storage.commit([Put("m/a/queue/now", b"1", due_at=1)])
    proxy.reset()
    assert len(await storage.due("m/a/queue/", limit=5)) == 1
    assert await storage.purge() == 0
    assert len(proxy.seen) <= 4


async def test_requests_keep_to_the_real_limits(storage, proxy):
    await check_the_largest_document_fits(storage)
    assert MAX_BODY_BYTES < max(seen.size for seen in proxy.seen) < 2 * 2**20 - 10_000
    for name in await held(storage):
        assert re.fullmatch(r"[0-9a-f]{64}|(documents|due)/[\w~/-]{1,1000}[\w~-]", name)


async def test_no_key_is_logged(storage, proxy, caplog):
    caplog.set_level(logging.DEBUG)
    await storage.release(await storage.acquire(["4155550123"], 60), [Put("4155550123", b"1")])
    await storage.page("4155550123")
    assert "4155550123" not in unquote(caplog.text)


async def test_a_newer_format_is_refused(url, storage, proxy, monkeypatch):
    monkeypatch.setattr(rules, "FORMAT", 0)
    with pytest.raises(StorageError, match="has format 1, and this release reads 0"):
        await open_storage(url).open()


async def test_several_may_create_one_container_at_once(url):
    stores = [open_storage(url) for _ in range(4)]
    await asyncio.gather(*(store.open() for store in stores))
    await stores[0].commit([Put("k", b"1")])
    assert all([await store.get("k") for store in stores])
    await asyncio.gather(*(store.close() for store in stores))


@only_blob
async def test_a_deleted_container_is_an_error_and_not_an_empty_store(storage):
    await storage._container.send(lambda client: client.delete_container())
    with pytest.raises(StorageError, match="does not exist"):
        await storage.get("k")


@only_blob
async def test_a_wrong_key_is_named_and_not_shown(url):
    with pytest.raises(StorageError, match="refused the credential") as raised:
        await open_storage(url, credential="d3Jvbmc=").open()
    assert "d3Jvbmc" not in str(raised.value)


async def test_a_malformed_key_is_named(url):
    with pytest.raises(ConfigError, match="malformed"):
        await open_storage(url, credential="not base64").open()


@only_cosmos
async def test_an_account_that_serves_stale_reads_is_refused(url, proxy):
    proxy.rewrite = lambda body: body.replace(b'"Strong"', b'"Session"')
    with pytest.raises(StorageError, match="Strong or Bounded Staleness"):
        await open_storage(url).open()


async def test_a_connection_string_comes_from_the_argument_or_the_environment(server, monkeypatch):
    bare = server.new_url().partition("?")[0]
    variable = f"AZURE_{'STORAGE' if server.scheme == 'azure-blob' else 'COSMOS'}_CONNECTION_STRING"
    monkeypatch.delenv(variable, raising=False)
    with pytest.raises(ConfigError, match=variable):
        open_storage(bare)
    async with open_storage(bare, credential=server.connection_string) as storage:
        await storage.commit([Put("k", b"1")])
    monkeypatch.setenv(variable, server.connection_string)
    async with open_storage(bare) as storage:
        assert await storage.get("k")
    if server.scheme == "azure-blob":
        with pytest.raises(ConfigError, match="not for the account"):
            open_storage(bare.replace("://regulars", "://another"))


async def test_a_credential_object_is_used(server):
    from azure.core.credentials import AzureNamedKeyCredential

    # The clients send a token only over TLS, which the emulators are not set up for.
    named_key = AzureNamedKeyCredential(server.account, server.key)
    credential = named_key if server.scheme == "azure-blob" else {"masterKey": server.key}
    async with open_storage(re.sub(r"key=[^&]*&", "", server.new_url()), credential=credential) as storage:
        assert await storage.commit([Put("k", b"1")])


def container_signature(server, container, permission="rcwdl"):
    from azure.storage.blob import generate_container_sas

    expiry = datetime.now(UTC) + timedelta(hours=1)
    return generate_container_sas(server.account, container, server.key, permission=permission, expiry=expiry)


@pytest.mark.parametrize("form", ["query", "credential", "variable"])
async def test_a_container_s_signature_is_enough(blob_server, form, monkeypatch):
    from azure.storage.blob import ContainerClient

    container, endpoint = f"signed-by-{form}", blob_server.endpoint()
    signature = container_signature(blob_server, container)
    url = f"azure-blob://{blob_server.account}/{container}?endpoint={endpoint}"
    if form == "variable":
        connection_string = f"BlobEndpoint={endpoint};SharedAccessSignature={signature}"
        monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", connection_string)
    url += f"&{signature}" if form == "query" else ""
    credential = f"?{signature}" if form == "credential" else None
    with pytest.raises(
        StorageError, match=r"does not exist, and a container's signature|refused the credential"
    ):
        await open_storage(url, credential=credential).open()

    with ContainerClient.from_connection_string(blob_server.connection_string, container) as owner:
        owner.create_container()
    async with open_storage(url, credential=credential) as storage:
        lease = await storage.acquire(["k"], 60)
        await storage.release(lease, [Put("k", b"1", due_at=1)])
        await storage.commit([Put("old", b"1", expires_at=1)])
        assert [document.key for document in await storage.due("")] == ["k"]
        assert await storage.purge() == 1
    async with open_storage(url, credential=container_signature(blob_server, container, "rl")) as reader:
        with pytest.raises(StorageError, match="lack a permission"):
            await reader.commit([Delete("k")])
