"""What only a client can meet: keys, a service that is away, and a definition that changes."""

import asyncio
import subprocess
import sys

import httpx
import pytest

from regulars import Context, RemoteMemory, Sidecar
from regulars.client import remote
from regulars.errors import ConfigError, NotFoundError, StorageError
from regulars.integrations.common import open_call
from tests.scripted import CHAT, PHONE
from tests.server.harness import CREATE, eventually
from tests.servers import free_port


async def test_a_wrong_key_or_url_is_named(service, monkeypatch):
    monkeypatch.delenv("REGULARS_KEY", raising=False)
    key = await service.key("runtime")
    for url, given, kind, cause in [
        (service.url, None, ConfigError, "REGULARS_KEY"),
        (service.url, key[:-1], ConfigError, "unknown, revoked or expired"),
        (service.root, key, ConfigError, "/v1/agents/NAME"),
        (f"{service.url}s", key, NotFoundError, "no agent"),
        (f"http://127.0.0.1:{free_port()}/v1/agents/shop", key, StorageError, "unreachable"),
    ]:
        with pytest.raises(kind, match=cause) as caught:
            await RemoteMemory.open(url, given, trust_env=False).__aenter__()
        assert key[:-1] not in str(caught.value)

    monkeypatch.setenv("REGULARS_KEY", key)
    async with RemoteMemory.open(service.url, trust_env=False) as memory:
        with pytest.raises(ConfigError, match="this route is for: admin, desk"):
            await memory.export(CHAT)
    with pytest.raises(StorageError, match="closed"):
        await memory.recall(CHAT)


async def test_a_sidecar_outlives_a_proxy_s_errors_and_closing_stores_what_it_captured(service, caplog):
    class Proxy(httpx.AsyncHTTPTransport):
        is_down = False

        async def handle_async_request(self, request):
            if self.is_down:
                return httpx.Response(502, html="<h1>Bad Gateway</h1>")
            return await super().handle_async_request(request)

    async with await service.connect("runtime", transport=(proxy := Proxy())) as memory:
        chat, proxy.is_down = Sidecar(memory, CHAT, "t-1"), True
        chat.capture("customer", "name: Nadia")
        assert await chat.instructions() == "Greet unknown (tier unknown). Open: none"
        await chat.flush()
        assert "HTTP 502" in caplog.text
        proxy.is_down = False
        chat.capture("customer", "Tier: gold")
    async with await service.connect("runtime") as memory:
        await memory.conversation(CHAT, "t-1").end()
        assert memory.render(await memory.recall(CHAT, wait=60)).startswith('Greet "Nadia" (tier "gold")')


async def test_a_call_goes_on_when_the_service_is_away_at_its_start(caplog):
    url = f"http://127.0.0.1:{free_port()}/v1/agents/shop"
    async with open_call(PHONE, url, key="rg_key_0", trust_env=False) as call:
        call.capture("customer", "Hello")
        assert await call.instructions("billing") == ""
    assert "the service is unreachable" in caplog.text


async def test_changed_instructions_reach_an_open_client(service, monkeypatch):
    monkeypatch.setattr(remote, "REFRESH_SECONDS", 0.05)
    admin, path = await service.host.client("admin"), "/v1/agents/new desk"
    await admin.put(path, json={"toml": 'name = "new desk"\ninstructions = "Before"'}, headers=CREATE)
    async with RemoteMemory.open(service.root + path, admin.secret, trust_env=False) as memory:
        assert memory.render(Context("new")) == "Before"
        toml = 'name = "new desk"\ninstructions = "After"'
        await admin.put(path, json={"toml": toml}, headers={"If-Match": "*"})

        async def has_changed():
            return memory.render(Context("new")) == "After"

        await eventually(has_changed)


async def test_it_needs_only_the_three_packages_that_the_docs_name(service):
    script = """
import sys
from importlib.metadata import packages_distributions

needed = {"regulars", "msgspec", "phonenumbers", "httpx", "httpcore", "h11", "anyio", "certifi", "idna"}
needed |= {"truststore", "typing_extensions", "sniffio"}  # what httpx brings
for name in packages_distributions().keys() - needed - sys.stdlib_module_names - sys.modules.keys():
    sys.modules[name] = None

from regulars import Identity, SyncMemory, SyncSidecar

memory = SyncMemory(sys.argv[1], key=sys.argv[2], trust_env=False)
call = SyncSidecar(memory, caller := Identity.voice("(415) 555-0123"))
call.capture("customer", "name: Nadia")
call.end()
print(memory.recall(caller, wait=10).customer_name)
"""
    command = [sys.executable, "-c", script, service.url, await service.key("runtime")]
    result = await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True)
    assert (result.stderr, result.stdout) == ("", "Nadia\n")
