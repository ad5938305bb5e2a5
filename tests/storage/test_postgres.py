import asyncio
import re
import traceback

import pytest

from regulars.errors import ConfigError, ConflictError, StorageError
from regulars.storage import ABSENT, Put, open_storage
from tests import servers
from tests.backends import started

asyncpg = pytest.importorskip("asyncpg")


@pytest.fixture
async def storage(postgres_url):
    async with open_storage(postgres_url) as storage:
        yield storage


@pytest.fixture
async def other(postgres_url, storage):
    """Another program's connection."""
    connection = await asyncpg.connect(postgres_url)
    yield connection
    await connection.close()


@pytest.fixture
def own_server():
    yield from started(servers.postgres(durable=False))


async def test_it_recovers_from_a_crash_and_a_restart(own_server):
    async with open_storage(own_server.new_url()) as storage:
        await asyncio.gather(*(storage.commit([Put(f"k{n}", b"1")]) for n in range(5)))
        lost = await storage.acquire(["k0"], 60)
        own_server.stop(crash=True)
        with pytest.raises(StorageError, match="PostgreSQL database is unreachable"):
            await storage.get("k0")
        own_server.start()
        assert len(await storage.read([f"k{n}" for n in range(5)])) == 5
        lease = await storage.acquire(["k0"], 60)
        with pytest.raises(ConflictError):
            await storage.release(lost, [Put("k0", b"stale")])
        await asyncio.to_thread(own_server.restart)
        await storage.release(lease, [Put("k0", b"2")])


async def test_a_cancelled_statement_frees_its_connection(storage, other):
    async with other.transaction():
        await other.execute("LOCK regulars_documents")
        for _ in range(12):  # more than the store has connections
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(storage.commit([Put("blocked", b"1")]), 0.05)
    await storage.commit([Put("k", b"1")])
    assert (await storage.get("k")).body == b"1"


async def test_a_locked_table_times_out_and_recovers(postgres_url, other, monkeypatch):
    async with open_storage(f"{postgres_url}&lock_timeout=50") as storage:
        async with other.transaction():
            await other.execute("LOCK regulars_documents")
            with pytest.raises(StorageError, match="is busy"):
                await storage.get("k")
        assert await storage.get("k") is None


async def test_a_full_disk_is_named_without_the_server_s_words(storage, other):
    await other.execute("""
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN RAISE disk_full USING DETAIL = new.key; END $$;
        CREATE TRIGGER fail BEFORE INSERT ON regulars_documents FOR EACH ROW EXECUTE FUNCTION fail();
    """)
    with pytest.raises(StorageError, match=r"^[^\n]*the disk is full \(DiskFullError\)$"):
        await storage.commit([Put("ada", b"1")])
    await other.execute("DROP TRIGGER fail ON regulars_documents")
    await storage.commit([Put("ada", b"1", ABSENT)])


async def test_a_read_only_server_is_named_and_still_reads(postgres_url, storage):
    await storage.commit([Put("k", b"1")])
    async with open_storage(f"{postgres_url}&default_transaction_read_only=on") as replica:
        with pytest.raises(StorageError, match="is read-only"):
            await replica.commit([Put("k", b"2")])
        assert (await replica.get("k")).body == b"1"


async def test_commits_are_durable_whatever_the_server_prefers(postgres_url, other):
    await other.execute(
        "ALTER TABLE regulars_documents ADD setting text DEFAULT current_setting('synchronous_commit')"
    )
    async with open_storage(f"{postgres_url}&synchronous_commit=off") as storage:
        await storage.commit([Put("k", b"1")])
    assert await other.fetchval("SELECT setting FROM regulars_documents") == "on"


async def test_a_newer_format_is_refused(postgres_url, other):
    await other.execute("UPDATE regulars_format SET version = 2")
    with pytest.raises(StorageError, match="has format 2, and this release reads 1"):
        await open_storage(postgres_url).open()


async def test_another_program_s_tables_are_left_alone(postgres_server, postgres_url):
    postgres_server.execute("CREATE TABLE regulars_documents (title text)", postgres_url)
    with pytest.raises(StorageError, match="another program"):
        await open_storage(postgres_url).open()
    assert postgres_server.execute("SELECT to_regclass('regulars_format')", postgres_url) == ""


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgres:hunter2@127.0.0.1:{port}/missing", "does not exist"),
        ("nobody:hunter2@127.0.0.1:{port}/postgres", "user name or password"),
        ("postgres:hunter2@127.0.0.1:{port}/postgres?search_path=missing", "lacks the schema"),
        ("postgres:hunter2@127.0.0.1:{port}/postgres?pasword=hunter2", "does not know a setting.*pasword"),
        ("postgres:hunter2@127.0.0.1:{closed}/postgres", "unreachable"),
        ("postgres:hunter2@127.0.0.1:{port}/postgres?lock_timeout=hunter2", "its value: lock_timeout"),
        ("postgres:hunter2@127.0.0.1:{port}/postgres?sslmode=require", "offers no TLS"),
        ("postgres:hunter2@127.0.0.1:{port}/postgres?sslmode=hunter2", "`sslmode` parameter must be one of"),
        (
            "postgres:hunter2@127.0.0.1:{port}/postgres?sslrootcert=/missing",
            "sslrootcert names does not exist",
        ),
        ("postgres:hunter2@127.0.0.1:{port}/postgres?connect_timeout=soon", "connect_timeout must be"),
        ("postgres:x?hunter2@127.0.0.1:{port}/postgres", "malformed"),
        ("postgres:x?hunter2=y@127.0.0.1:{port}/postgres", "malformed"),
        ("127.0.0.1:hunter2/x@127.0.0.1:{port}/postgres", "malformed"),
    ],
)
async def test_a_wrong_url_is_explained_without_its_password(postgres_server, url, cause):
    url = "postgresql://" + url.format(port=postgres_server.port, closed=servers.free_port())
    with pytest.raises((StorageError, ConfigError), match=cause) as raised:
        await open_storage(url).open()
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("is_analysed", [False, True])
async def test_recall_and_polling_cost_what_they_return(storage, other, is_analysed):
    from regulars.storage.postgres import _SQL

    await storage.commit([Put("m/a/queue/now", b"1", due_at=1, related=("m/a/other/1",))])
    if is_analysed:  # while it is tiny, which makes a scan look cheap
        await other.execute("ANALYZE regulars_documents")
    await other.execute(_SQL["settings"].format(local=False))
    calls = {
        "read_related": "'{m/a/queue/now}', 5",
        "due_on_shelf": "'m/a/queue/', 'm/a/queue/', 5, 100",
        "page": "'m/a/queue/', 'm/a/queue0', 5, 1",
        "purge": "5",
    }
    for name, values in calls.items():
        await other.execute(f"PREPARE {name} AS {_SQL[name]} EXECUTE {name}({values})")
    await storage.commit([Put(f"m/a/queue/{n}", b"1" * 500, None, 1e12, 1e12) for n in range(2_000)])
    await storage.commit([Put(f"m/a/other/{n}", b"1" * 500, due_at=0) for n in range(2_000)])
    for name, values in calls.items():
        plan = "\n".join(
            row[0] for row in await other.fetch(f"EXPLAIN (ANALYZE, BUFFERS) EXECUTE {name}({values})")
        )
        assert int(re.search(r"shared hit=(\d+)", plan)[1]) < 12, plan
