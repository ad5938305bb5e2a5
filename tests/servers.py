"""Throwaway PostgreSQL servers and Azure emulators on loopback, for tests, benchmarks and fault runs.

with postgres() as server:
    url = server.new_url()  # a fresh, empty store
"""

import base64
import importlib.util
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

EMULATORS = Path(__file__).parent / "emulators"


class UnavailableError(Exception):
    """A server or its client is not installed."""


class Postgres:
    def __init__(self, programs, folder, durable):
        self.port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self.folder = folder
        self.settings = []
        self._programs = programs
        self._data = folder / "data"
        self._durable = durable
        self._process = None
        # PostgreSQL refuses to run as root.
        self._account = {"user": "postgres", "cwd": folder} if os.geteuid() == 0 else {}
        if self._account:
            shutil.chown(folder, "postgres")
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run(
            [programs / "initdb", *options, self._data], check=True, capture_output=True, **self._account
        )

    def new_url(self):
        schema = f"store_{uuid.uuid4().hex}"
        self.execute(f"CREATE SCHEMA {schema}")
        return f"{self.url}?options=-csearch_path%3D{schema}"

    def execute(self, sql, url=None):
        return self.run("psql", "-XAt", "-c", sql, url or self.url).strip()

    def run(self, program, *arguments):
        command = [self._programs / program, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def start(self):
        settings = [
            *self.settings,
            f"--port={self.port}",
            "--listen_addresses=127.0.0.1",
            "--unix_socket_directories=",
            f"--fsync={'on' if self._durable else 'off'}",
        ]
        command = [self._programs / "postgres", "-D", self._data, *settings]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self._account)
        probe = [self._programs / "pg_isready", "--quiet", "--dbname", self.url]
        wait_until(lambda: subprocess.run(probe).returncode == 0, self._process)

    def stop(self, *, crash=False):
        """Shut down, or with `crash` stop dead, so that the next start has to recover."""
        if self._process:
            self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self._process.wait()

    def restart(self, *, crash=False):
        self.stop(crash=crash)
        self.start()


class Emulator:
    account = "regulars"
    key = base64.b64encode(b"for the emulators only").decode()

    def __init__(self, scheme, port):
        self.scheme = scheme
        self.port = port

    def endpoint(self, port=None):
        path = self.account if self.scheme == "azure-blob" else ""
        return f"http://127.0.0.1:{port or self.port}/{path}"

    @property
    def connection_string(self):
        if self.scheme == "azure-blob":
            return f"AccountName={self.account};AccountKey={self.key};BlobEndpoint={self.endpoint()}"
        return f"AccountEndpoint={self.endpoint()};AccountKey={self.key}"

    def new_url(self, port=None):
        """`port` names a proxy that stands in front of the emulator."""
        path = f"s{uuid.uuid4().hex}" if self.scheme == "azure-blob" else f"tests/s{uuid.uuid4().hex}"
        return f"{self.scheme}://{self.account}/{path}?key={quote(self.key)}&endpoint={self.endpoint(port)}"


@contextmanager
def postgres(*, durable=True):
    require("asyncpg", "postgres")
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if not found[-1]:
        raise UnavailableError("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory(prefix="regulars-postgres-") as folder:
        server = Postgres(Path(found[-1]).resolve().parent, Path(folder), durable)
        try:
            server.start()
            yield server
        finally:
            server.stop(crash=True)


@contextmanager
def pgbouncer(server):
    """PgBouncer in transaction mode, with few sessions for its clients to share. Gives its port."""
    if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
        raise UnavailableError("PgBouncer is not installed")
    port, users, settings = free_port(), server.folder / "users.txt", server.folder / "pgbouncer.ini"
    users.write_text('"postgres" ""\n')
    settings.write_text(
        f"[databases]\npostgres = host=127.0.0.1 port={server.port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = trust\nauth_file = {users}\n"
        "pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
    )
    account = ["--user=postgres"] if os.geteuid() == 0 else []
    with subprocess.Popen([program, "--quiet", *account, settings]) as process:
        try:
            wait_until(lambda: is_listening(port), process)
            yield port
        finally:
            process.kill()


@contextmanager
def blob():
    require("azure.storage.blob", "blob")
    port = free_port()
    options = ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent"]
    address = ["--blobHost", "127.0.0.1", "--blobPort", str(port)]
    accounts = {"AZURITE_ACCOUNTS": f"{Emulator.account}:{Emulator.key}"}
    with node(port, ["node_modules/azurite/dist/src/blob/main.js", *address, *options], accounts):
        yield Emulator("azure-blob", port)


@contextmanager
def cosmos():
    require("azure.cosmos", "cosmos")
    port = free_port()
    with node(port, ["cosmos.js", str(port)], {}):
        yield Emulator("azure-cosmos", port)


@contextmanager
def node(port, arguments, variables):
    if not (shutil.which("node") and (EMULATORS / "node_modules").is_dir()):
        raise UnavailableError("the Azure emulators are not installed: run `npm ci` in tests/emulators")
    environment = os.environ | variables
    with subprocess.Popen(
        ["node", *arguments], cwd=EMULATORS, env=environment, stdout=subprocess.DEVNULL
    ) as process:
        try:
            wait_until(lambda: is_listening(port), process)
            yield
        finally:
            process.kill()


def require(module, extra):
    try:
        found = importlib.util.find_spec(module)
    except ModuleNotFoundError:
        found = None
    if not found:
        raise UnavailableError(f"the {extra} extra is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(is_ready, process):
    deadline = time.monotonic() + 120
    while not is_ready():
        if process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"{process.args[0]} did not start")
        time.sleep(0.1)
