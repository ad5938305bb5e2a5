"""PostgreSQL as providers host it: over TLS, and behind a pooler."""

import asyncio
import shutil
import socket
import subprocess
import time

import pytest

from regulars.errors import ConfigError, StorageError
from regulars.storage import Put, open_storage
from regulars.storage.conformance import CHECKS
from regulars.storage.postgres_url import parse_url
from tests import servers
from tests.backends import started

asyncpg = pytest.importorskip("asyncpg")


@pytest.fixture(scope="module")
def tls_server():
    """Its certificate is for localhost, and is its own authority."""
    for server in started(servers.postgres(durable=False)):
        server.certificate, key = server.folder / "server.crt", server.folder / "server.key"
        command = (
            "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=DNS:localhost"
        )
        subprocess.run(
            [*command.split(), "-keyout", key, "-out", server.certificate], check=True, capture_output=True
        )
        key.chmod(0o600)
        shutil.chown(key, server.folder.stat().st_uid)
        server.settings = ["--ssl=on", f"--ssl_cert_file={server.certificate}", f"--ssl_key_file={key}"]
        server.restart()
        yield server


@pytest.fixture
def tls_url(tls_server, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # so that there is no ~/.postgresql/root.crt
    return tls_server.new_url().replace("127.0.0.1", "localhost")


@pytest.fixture(scope="module")
def pooler_port(postgres_server):
    yield from started(servers.pgbouncer(postgres_server))


@pytest.fixture
def pooled_url(postgres_url, postgres_server, pooler_port):
    return postgres_url.replace(f":{postgres_server.port}/", f":{pooler_port}/")


async def use(url):
    async with open_storage(url) as storage:
        await storage.commit([Put("k", b"1")])
        assert (await storage.get("k")).body == b"1"


@pytest.mark.parametrize(
    "query", ["sslmode=verify-full", "sslrootcert=system", "sslmode=require&channel_binding=require"]
)
async def test_a_certificate_is_checked_against_the_system_s_authorities(
    tls_server, tls_url, query, monkeypatch
):
    url = f"{tls_url}&{query}"
    with pytest.raises(
        StorageError, match=r"cannot be verified \(self.signed certificate\).*sslrootcert=FILE"
    ):
        await use(url)
    monkeypatch.setenv("SSL_CERT_FILE", str(tls_server.certificate))
    await use(url)
    with pytest.raises(StorageError, match="mismatch"):
        await use(url.replace("localhost", "127.0.0.1"))


@pytest.mark.parametrize(
    "query",
    [
        "sslmode=verify-full&sslrootcert={certificate}",
        "channel_binding=require&sslrootcert={certificate}",
        "sslmode=require&channel_binding=prefer&connect_timeout=15&application_name=shop",
        "ssl=true&gssencmode=disable&keepalives=1&keepalives_idle=30&client_encoding=LATIN1",
        "sslmode=require&pgbouncer=true&connection_limit=1&supa=base-pooler.x",
    ],
)
async def test_a_provider_s_url_works_as_given(tls_server, tls_url, query):
    await use(f"{tls_url}&{query.format(certificate=tls_server.certificate)}")


async def test_a_missing_authority_is_named(tls_url):
    with pytest.raises(ConfigError, match="root certificate file"):
        await use(f"{tls_url}&sslmode=verify-ca")


async def test_connect_timeout_limits_the_wait():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        began = time.monotonic()
        with pytest.raises(StorageError, match="did not answer in time"):
            await use(f"postgresql://u@127.0.0.1:{silent.getsockname()[1]}/d?connect_timeout=1")
    assert time.monotonic() - began < 8


def test_only_what_a_proxy_routes_by_stays_in_the_options():
    target = parse_url(r"postgresql://h/d?options=endpoint%3Dep-1%20-c%20search_path%3Da,\%20b%20--jit%3Don")
    assert target.dsn == "postgresql://h/d?options=endpoint%3Dep-1"
    assert target.settings == {"search_path": "a, b", "jit": "on"}


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.__name__.removeprefix("check_"))
async def test_the_contract_holds_behind_pgbouncer(pooled_url, check):
    async with open_storage(pooled_url) as storage:
        await check(storage)


async def test_stores_that_start_together_behind_pgbouncer_set_up_once(pooled_url, postgres_url):
    await asyncio.gather(*(use(pooled_url) for _ in range(8)))
    async with open_storage(postgres_url, create=False) as direct:  # in the schema that the URL names
        assert await direct.get("k")


async def test_settings_reach_no_other_client_of_the_pooler(pooled_url, postgres_url, postgres_server):
    await use(pooled_url)
    column = "setting text DEFAULT current_setting('synchronous_commit')"
    postgres_server.execute(
        f"TRUNCATE regulars_documents; ALTER TABLE regulars_documents ADD {column}", postgres_url
    )
    await use(f"{pooled_url}&synchronous_commit=off")
    assert postgres_server.execute("SELECT setting FROM regulars_documents", postgres_url) == "on"
    for _ in range(6):
        query = "SELECT current_setting('enable_seqscan'), current_schema"
        assert postgres_server.execute(query, pooled_url.partition("?")[0]) == "on|public"


async def test_a_pooler_s_refusal_is_named(pooled_url):
    with pytest.raises(StorageError, match="pooler that refused"):
        await use(pooled_url.replace("/postgres?", "/missing?"))
