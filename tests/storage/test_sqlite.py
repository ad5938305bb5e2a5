import asyncio
import itertools
import random
import re
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing, suppress

import pytest

from regulars.errors import StorageError
from regulars.storage import ABSENT, Delete, Put, open_storage, sqlite_file


@pytest.fixture
def path(tmp_path):
    return tmp_path / "regulars.db"


@pytest.fixture
async def storage(sqlite_url):
    async with open_storage(sqlite_url) as storage:
        yield storage


@pytest.fixture
def other(path, storage):
    """Another program's connection."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        yield connection


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(sqlite_file, "BUSY_SECONDS", 0.1)


def file_bytes(path):
    # Closing a file drops this process's locks on it, so another process does the reading.
    return subprocess.run(["cat", *path.parent.glob(f"{path.name}*")], capture_output=True, check=True).stdout


async def test_the_files_are_private(storage, path):
    await storage.commit([Put("k", b"1")])
    assert [stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()] == [0o600] * 3


async def test_a_relative_path_is_taken_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with open_storage("sqlite:///a b%20?#.db") as storage:
        await storage.commit([Put("k", b"1")])
    async with open_storage(f"sqlite:///{tmp_path}/a b%20?#.db") as storage:
        assert await storage.get("k")
    assert [file.name for file in tmp_path.iterdir()] == ["a b%20?#.db"]


@pytest.mark.parametrize("seed", range(2))
async def test_old_text_leaves_the_files(storage, other, path, seed):
    """Rows of mixed sizes make SQLite move them between pages, which is when it leaves copies behind."""
    other.execute("SELECT count(*) FROM documents").fetchall()
    chance, numbers, current = random.Random(seed), itertools.count(), {}
    for _ in range(6):
        for _ in range(12):
            changes = []
            for key in map(str, chance.sample(range(600), 50)):
                text = b"<%07d>" % next(numbers)
                body = text * chance.choice([2, 10, 30, 80, 150, 700])
                change = chance.choice([Delete(key), Put(key, body, expires_at=1), *[Put(key, body)] * 4])
                current[key] = text if change == Put(key, body) else None
                changes.append(change)
            await storage.commit(changes)
        await storage.purge()
        assert set(re.findall(rb"<\d{7}>", file_bytes(path))) == set(current.values()) - {None}


async def test_space_is_used_again_and_the_log_stays_short(storage, path):
    for turn in range(1_500):
        lease = await storage.acquire(["k"], 60)
        await storage.release(lease, [Put("k", b"1" * (turn * 97 % 20_000 + 1))] if turn < 400 else [])
    assert path.stat().st_size < 300_000
    assert path.with_name("regulars.db-wal").stat().st_size < 6_000_000


async def test_purge_says_when_a_reader_keeps_old_text(storage, other, path, impatient):
    await storage.commit([Put("k", b'"blender"')])
    other.execute("BEGIN")
    other.execute("SELECT count(*) FROM documents").fetchall()
    await storage.commit([Delete("k")])
    with pytest.raises(StorageError, match="is busy"):
        await storage.purge()
    other.execute("COMMIT")
    await storage.purge()
    assert b"blender" not in file_bytes(path)


async def test_no_checkpoint_runs_while_the_log_could_be_reset(sqlite_url, monkeypatch):
    """That is what triggers SQLite's WAL-reset bug, whose window is too short for a test to hit."""
    connect, open_transactions, guarded = sqlite_file.SqliteFile._connect, set(), []

    def traced(file, synchronous):
        def trace(statement):
            if "wal_checkpoint" in statement:
                guarded.append(any(each is not connection and holds(each) for each in open_transactions))
            elif "BEGIN IMMEDIATE" in statement or "user_version" in statement:  # a bare BEGIN locks nothing
                open_transactions.add(connection)
            elif "COMMIT" in statement:
                open_transactions.discard(connection)

        connection = connect(file, synchronous)
        connection.set_trace_callback(trace)
        return connection

    def holds(connection):
        with suppress(sqlite3.ProgrammingError):  # it is closed
            return connection.in_transaction

    monkeypatch.setattr(sqlite_file.SqliteFile, "_connect", traced)
    async with open_storage(sqlite_url) as storage:
        for _ in range(12):
            await storage.commit([Put("k", b"1" * 900_000)])
        await storage.purge()
    assert len(guarded) > 5
    assert all(guarded)


async def test_purge_gets_through_while_another_process_writes_without_a_pause(storage, sqlite_url, path):
    script = """
import asyncio, sys
from regulars.storage import Put, open_storage

async def main():
    async with open_storage(sys.argv[1]) as storage:
        count = 0
        while not await storage.get("stop"):
            lease = await storage.acquire([f"n/{count}"], 60)
            await storage.release(lease, [Put(f"n/{count}", b"1")])
            count += 1
        print(count)

asyncio.run(main())
"""
    writer = await asyncio.create_subprocess_exec(
        sys.executable, "-c", script, sqlite_url, stdout=subprocess.PIPE
    )
    try:
        while not await storage.get("n/0"):
            await asyncio.sleep(0.01)
        for _ in range(20):
            await storage.commit([Put("k", b'"blender"')])
            await storage.commit([Delete("k")])
            await storage.purge()
            assert b"blender" not in file_bytes(path)
    finally:
        await storage.commit([Put("stop", b"1")])
        written, _ = await writer.communicate()
    assert len([document async for document in storage.scan("n/")]) == int(written)


async def test_a_locked_file_blocks_neither_the_loop_nor_reads(storage, other):
    await storage.commit([Put("k", b"1")])
    other.execute("BEGIN IMMEDIATE")
    writes = asyncio.gather(storage.acquire(["a"], 60), storage.commit([Put("k", b"2")]))
    await asyncio.sleep(0.05)
    assert (await storage.get("k")).body == b"1"
    assert not writes.done()
    other.execute("COMMIT")
    assert all(await writes)


async def test_only_the_thread_commits_documents_and_it_syncs(storage):
    def synchronous(connection):
        return connection.execute("PRAGMA synchronous").fetchone()[0]

    normal, full = 1, 2
    for _ in range(2):
        assert await storage._file.write_quickly(synchronous) == normal
        assert await storage._file.write(synchronous) == full
    together = storage._file.write(synchronous), storage._file.write_quickly(synchronous)
    assert (await asyncio.gather(*together))[0] == full


async def test_a_busy_file_is_named_and_recovers(storage, other, impatient):
    other.execute("BEGIN IMMEDIATE")
    with pytest.raises(StorageError, match=r"regulars\.db is busy"):
        await storage.commit([Put("k", b"1")])
    other.execute("COMMIT")
    await storage.commit([Put("k", b"1", ABSENT)])


async def test_a_full_database_is_named_saves_nothing_and_recovers(storage):
    storage._file._far.execute("PRAGMA max_page_count = 1")
    with pytest.raises(StorageError, match="the disk is full"):
        await storage.commit([Put("small", b"1"), Put("large", b"1" * 100_000)])
    assert await storage.read(["small", "large"]) == {}
    await storage.commit([Put("large", b"1" * 100_000, ABSENT)])


def test_a_file_that_cannot_grow_keeps_what_was_acknowledged(sqlite_url):
    script = """
import asyncio, resource, sys
from regulars.errors import StorageError
from regulars.storage import Put, open_storage

async def main():
    async with open_storage(sys.argv[1]) as storage:
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, before[1]))
        try:
            for count in range(100):
                await storage.commit([Put(str(count), b"1" * 50_000)])
        except StorageError as error:
            print(error)
        assert len(await storage.read([str(n) for n in range(100)])) == count > 0
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        await storage.commit([Put(str(count), b"1" * 50_000, "")])

asyncio.run(main())
"""
    output = subprocess.run(
        [sys.executable, "-c", script, sqlite_url], capture_output=True, text=True, check=True
    )
    assert "the disk is full" in output.stdout


def test_a_read_only_file_is_named_still_reads_and_recovers():
    script = """
import asyncio, concurrent.futures.thread, os, pathlib, tempfile
import regulars.storage.sqlite
from regulars.errors import StorageError
from regulars.storage import Put, open_storage

async def main(path):
    async with open_storage(f"sqlite:///{path}") as storage:
        await storage.commit([Put("k", b"1")])
    path.chmod(0o400)
    async with open_storage(f"sqlite:///{path}") as storage:
        try:
            await storage.acquire(["k"], 60)
        except StorageError as error:
            print(error)
        assert await storage.get("k")
        for file in path.parent.iterdir():
            file.chmod(0o600)
        await storage.commit([Put("k", b"2")])
        assert await storage.acquire(["k"], 60)

if os.geteuid() == 0:
    os.setuid(65534)  # nothing is read-only to root
with tempfile.TemporaryDirectory() as folder:
    asyncio.run(main(pathlib.Path(folder, "regulars.db")))
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert output.stderr == ""
    assert output.stdout.endswith("regulars.db is read-only\n")


async def test_another_program_s_file_is_left_alone(sqlite_url, path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE documents (title)")
    before = path.read_bytes()
    with pytest.raises(StorageError, match="belongs to another program"):
        await open_storage(sqlite_url).open()
    assert path.read_bytes() == before


async def test_a_newer_format_is_refused(sqlite_url, other):
    other.execute("PRAGMA user_version = 2")
    with pytest.raises(StorageError, match="has format 2, and this release reads 1"):
        await open_storage(sqlite_url).open()


@pytest.mark.parametrize("intact", [0, 4_096])
async def test_a_damaged_file_is_named(sqlite_url, path, intact):
    async with open_storage(sqlite_url) as storage:
        await storage.commit([Put("k", b"1")])
    path.write_bytes(path.read_bytes()[:intact].ljust(path.stat().st_size, b"?"))
    with pytest.raises(StorageError, match="is damaged"):
        async with open_storage(sqlite_url) as storage:
            await storage.get("k")


@pytest.mark.parametrize(("name", "cause"), [("missing/a.db", "cannot be created"), ("", "cannot be opened")])
async def test_a_path_that_cannot_be_a_database_is_named(tmp_path, name, cause):
    with pytest.raises(StorageError, match=cause):
        await open_storage(f"sqlite:///{tmp_path}/{name}").open()


async def test_polling_costs_what_is_due(storage):
    async def steps():
        counter = itertools.count()
        await storage.due("m/a/queue/")
        for connection in (storage._file._near, storage._file._far):
            connection.set_progress_handler(lambda: next(counter) < 0, 1)
        assert len(await storage.due("m/a/queue/")) == 1
        assert await storage.purge() == 0
        return next(counter)

    await storage.commit([Put("m/a/queue/now", b"1", due_at=1)])
    few = await steps()
    await storage.commit([Put(f"m/a/queue/{n}", b"1", None, 1e12, 1e12) for n in range(1_000)])
    await storage.commit([Put(f"m/a/other/{n}", b"1", due_at=0) for n in range(1_000)])
    assert await steps() < 1.5 * few
