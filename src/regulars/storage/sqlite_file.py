"""One SQLite file, used from an event loop: quick work runs in place, and what may wait on a thread."""

import asyncio
import contextlib
import queue
import random
import sqlite3
import threading
import time
from collections.abc import Callable
from pathlib import Path
from sqlite3 import Connection
from typing import Any, Literal, TypeVar

from msgspec import Struct

from regulars.errors import ConflictError, StorageError

T = TypeVar("T")

BUSY_SECONDS = 10.0
_CHECKPOINT_BYTES = 4_000_000
_TRANSACTION_BYTES = 16_000  # about what the smallest one adds to the log
_READER_SECONDS = 0.05  # long enough to outlast our own readers
_BEGIN_READING = "BEGIN; PRAGMA user_version;"  # `executescript` first ends the transaction before it

_CAUSES = {
    sqlite3.SQLITE_BUSY: "is busy: another program holds its lock",
    sqlite3.SQLITE_READONLY: "is read-only",
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full",
    sqlite3.SQLITE_IOERR: "cannot be read or written: the disk is full or failing",
    sqlite3.SQLITE_CORRUPT: "is damaged: restore it from a backup",
    sqlite3.SQLITE_NOTADB: "is damaged, or is not a SQLite file",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened: check its folder and permissions",
}


_Mode = Literal["bare", "quick", "durable"]  # no transaction, one without a sync, or one with


class _ReadOnlyError(StorageError):
    pass


class _Job(Struct):
    work: Callable[[Connection], Any]
    mode: _Mode
    future: asyncio.Future[Any]
    since: float
    result: Any = None
    error: Exception | None = None


class SqliteFile:
    """Runs functions of a connection. One that raises `ConflictError` keeps what it wrote before that."""

    def __init__(self, path: Path, prepare: Callable[[Connection], None]) -> None:
        self.name = f"the database {path}"
        self._path = path.absolute()
        self._prepare = prepare
        self._near: Connection | None = None  # the event loop's; it never waits for a lock
        self._far: Connection | None = None  # the thread's
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None
        self._waiting = 0
        self._logged = 0

    async def open(self) -> None:
        try:
            self._path.touch(mode=0o600, exist_ok=False)  # SQLite gives its log the same mode
        except FileExistsError:
            pass
        except OSError as error:
            raise StorageError(f"{self.name} cannot be created: {error.strerror}") from None
        if self._thread is None:
            self._thread = threading.Thread(target=self._serve, name="regulars-sqlite", daemon=True)
            self._thread.start()
        try:
            await self._submit(lambda _: None, "bare")
        except BaseException:
            await self.close()
            raise

    async def close(self) -> None:
        thread, self._thread = self._thread, None
        self._drop_near()  # first, so that the last connection's checkpoint happens on the thread
        if thread:
            self._jobs.put(None)
            await asyncio.to_thread(thread.join)

    async def read(self, work: Callable[[Connection], T]) -> T:
        """Readers of a write-ahead log wait for nobody, so a thread would only add its own cost."""
        try:
            return work(self._near or self._connect_near())
        except sqlite3.Error:
            self._drop_near()
            return await self._submit(work, "bare")

    async def write_quickly(self, work: Callable[[Connection], T]) -> T:
        """Write without a sync: in place if the file is free, and otherwise on the thread."""
        self._logged += _TRANSACTION_BYTES
        if self._waiting or self._logged > _CHECKPOINT_BYTES:
            return await self._submit(work, "quick")
        try:
            with self._near or self._connect_near() as connection:
                connection.execute("BEGIN IMMEDIATE")
                return work(connection)
        except sqlite3.Error:
            return await self._submit(work, "quick")

    async def write(self, work: Callable[[Connection], T], size: int = 0) -> T:
        """Write durably. Writes that queue up meanwhile share one sync."""
        self._logged += _TRANSACTION_BYTES + size
        return await self._submit(work, "durable")

    async def wipe_log(self) -> None:
        """Empty the log, which holds old copies of pages."""
        deadline = time.monotonic() + BUSY_SECONDS
        while not await self._submit(lambda connection: self._checkpoint(connection, truncate=True), "bare"):
            if time.monotonic() > deadline:
                raise StorageError(
                    f"{self.name} is busy: another program's open read keeps deleted text in it"
                )
            await asyncio.sleep(0.02)

    def _connect(self, synchronous: str) -> Connection:
        uri = f"{self._path.as_uri()}?mode=rw"
        connection = sqlite3.connect(uri, uri=True, timeout=0, isolation_level=None, check_same_thread=False)
        try:
            connection.executescript(
                f"""
                PRAGMA synchronous = {synchronous};
                PRAGMA fullfsync = ON;
                PRAGMA secure_delete = ON;
                PRAGMA temp_store = MEMORY;
                PRAGMA wal_autocheckpoint = 0;
                """
            )
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _connect_near(self) -> Connection:
        if self._thread is None or self._far is None:
            raise sqlite3.OperationalError("the thread has yet to check the file")
        self._near = self._connect("NORMAL")
        return self._near

    def _drop_near(self) -> None:
        if self._near:
            self._near.close()
        self._near = None

    async def _submit(self, work: Callable[[Connection], T], mode: _Mode) -> T:
        try:
            return await self._queue(work, mode)
        except _ReadOnlyError:
            return await self._queue(work, mode)  # it may only have been so when the connection was made

    async def _queue(self, work: Callable[[Connection], T], mode: _Mode) -> T:
        if self._thread is None:
            raise StorageError(f"{self.name} is not open: use the storage with `async with`")
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting += 1
        self._jobs.put(_Job(work, mode, future, time.monotonic()))
        return await future

    def _settle(self, jobs: list[_Job]) -> None:
        self._waiting -= len(jobs)
        if any(job.error and not isinstance(job.error, ConflictError) for job in jobs):
            self._drop_near()  # it may share the fault, such as having been opened read-only
        for job in jobs:
            if job.future.cancelled():
                continue
            if job.error:
                job.future.set_exception(job.error)
            else:
                job.future.set_result(job.result)

    # The rest runs on the thread.

    def _serve(self) -> None:
        while True:
            taken = [self._jobs.get()]
            while not self._jobs.empty():
                taken.append(self._jobs.get())
            if writes := [job for job in taken if job and job.mode != "bare"]:
                self._run(writes)
            for job in taken:
                if job and job.mode == "bare":
                    self._run([job])
            if taken[-1] is None:
                self._drop_far()
                return

    def _run(self, jobs: list[_Job]) -> None:
        while True:
            try:
                self._attempt(jobs)
            except Exception as error:
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                if code == sqlite3.SQLITE_BUSY and time.monotonic() < jobs[0].since + BUSY_SECONDS:
                    time.sleep(random.uniform(0.0002, 0.003))  # SQLite's own back-off starves the patient
                    continue
                self._drop_far()
                for job in jobs:
                    job.error = self._explain(error, code)
            break
        with contextlib.suppress(RuntimeError):  # the loop has closed, and nobody is waiting
            jobs[0].future.get_loop().call_soon_threadsafe(self._settle, jobs)

    def _attempt(self, jobs: list[_Job]) -> None:
        connection = self._far or self._connect_far()
        if jobs[0].mode == "bare":
            jobs[0].result = jobs[0].work(connection)
            return
        if self._logged > _CHECKPOINT_BYTES:
            self._checkpoint(connection)
        durable = any(job.mode == "durable" for job in jobs)
        if not durable:
            connection.execute("PRAGMA synchronous = NORMAL")
        try:
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                for job in jobs:
                    try:
                        job.result, job.error = job.work(connection), None
                    except ConflictError as conflict:
                        job.error = conflict
        finally:
            if not durable:
                connection.execute("PRAGMA synchronous = FULL")

    def _checkpoint(self, connection: Connection, *, truncate: bool = False) -> bool:
        """Copy the log into the file, so that the next write starts it afresh. False if that is not done.

        SQLite 3.7.0 to 3.51.2 can lose commits when a writer resets the log just as a checkpoint starts
        (sqlite.org/wal.html#walresetbug). No mode is safe alone, as each runs as PASSIVE when the write
        lock is taken. So a second connection holds a transaction open around every checkpoint. If it reads
        the log, nobody can reset that; if it reads only the file, no checkpoint can copy anything.
        """
        with contextlib.closing(self._connect("NORMAL")) as guard:
            guard.executescript(_BEGIN_READING)
            _copy_log(connection)  # the bulk, while others still write
            guard.executescript("BEGIN IMMEDIATE")
            deadline = time.monotonic() + _READER_SECONDS
            while not (done := _copy_log(connection)) and time.monotonic() < deadline:
                time.sleep(0.001)
            if done and truncate:
                guard.executescript(_BEGIN_READING)
                done = _copy_log(connection, "TRUNCATE")
        # The first write to an emptied log syncs its header, which is not for the event loop to do.
        self._logged = _CHECKPOINT_BYTES if truncate else 0
        return done

    def _connect_far(self) -> Connection:
        connection = self._connect("FULL")
        try:
            self._prepare(connection)
        except BaseException:
            connection.close()
            raise
        self._logged = _CHECKPOINT_BYTES  # the log may be new: see `_checkpoint`
        self._far = connection
        return connection

    def _drop_far(self) -> None:
        connection, self._far = self._far, None
        if connection:
            connection.close()

    def _explain(self, error: Exception, code: int) -> Exception:
        if not isinstance(error, sqlite3.Error):
            return error
        # SQLite's own message can quote stored text.
        name = getattr(error, "sqlite_errorname", type(error).__name__)
        kind = _ReadOnlyError if code == sqlite3.SQLITE_READONLY else StorageError
        return kind(f"{self.name} {_CAUSES.get(code, f'is damaged or was altered ({name})')}")


def _copy_log(connection: Connection, mode: str = "PASSIVE") -> bool:
    busy, logged, copied = connection.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()
    return not busy and logged == copied
