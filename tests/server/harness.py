"""The service in this process, with a scripted extractor, and as the real command."""

import asyncio
import re
import subprocess
import sys
import time
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from regulars import Agent
from regulars.server import App, create_app
from tests.scripted import AGENT, ScriptedExtractor

BANK = Agent("bank")
SHOP = "/v1/agents/shop"
CALLER = {"channel": "voice", "user": "+14155550123"}
OTHER_CALLER = {"channel": "voice", "user": "+12025550148"}
OWN_PAGE = {"X-Requested-With": "test"}
CREATE = {"If-None-Match": "*"}


@dataclass
class Host:
    app: App
    extractor: ScriptedExtractor

    def bearing(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        transport = httpx.ASGITransport(self.app)
        return httpx.AsyncClient(transport=transport, base_url="http://regulars.test", headers=headers)

    async def client(self, role, **fields):
        key, secret = await self.app.keys.create(role, **fields)
        client = self.bearing(secret)
        client.key, client.secret = key, secret
        return client


@asynccontextmanager
async def hosting(storage, agents=(AGENT, BANK), **options):
    extractor = ScriptedExtractor()
    async with create_app(agents, storage, extractor=extractor, **options) as app:
        yield Host(app, extractor)


def conversation(*lines, who=CALLER, **fields):
    return who | {"messages": [{"role": "customer", "text": line} for line in lines]} | fields


async def say(client, *lines, who=CALLER, agent=SHOP, **fields):
    """Have a conversation remembered, and give the context after it."""
    accepted = await client.post(f"{agent}/conversations", json=conversation(*lines, who=who, **fields))
    assert (accepted.status_code, accepted.json()["outcome"]) == (202, "queued")
    return (await client.post(f"{agent}/recall", json=who | {"wait": 10})).json()


async def eventually(check, seconds=10):
    deadline = time.monotonic() + seconds
    while not (result := await check()):
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(0.05)
    return result


def problem(response, status):
    """The detail of an error, which must be a problem document with this status."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"].startswith("application/problem+json")
    assert response.json()["status"] == status
    return response.json()["detail"]


def regulars(folder, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "regulars", *arguments],
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
    )


@dataclass
class Served:
    process: subprocess.Popen
    log: Path

    def printed(self, pattern):
        found = re.search(pattern, self.log.read_text())
        return found and found[0]

    def client(self, key=None):
        key = key or self.printed(r"rg_key_\w+")
        headers = {"Authorization": f"Bearer {key}"}
        return httpx.AsyncClient(
            base_url=self.printed(r"http://\S+"), headers=headers, timeout=120, trust_env=False
        )

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)


@contextmanager
def serving(folder, *arguments):
    log = folder / f"serve-{time.monotonic_ns()}.log"
    command = [sys.executable, "-m", "regulars", "serve", "--port", "0", *arguments]
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as process,
    ):
        served = Served(process, log)
        try:
            while not served.printed("API docs"):
                assert process.poll() is None, log.read_text()
                time.sleep(0.05)
            yield served
        finally:
            served.stop()
