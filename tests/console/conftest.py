"""A real service on loopback, mounted under a path prefix, and a page that reports whatever goes wrong."""

import time
from contextlib import AsyncExitStack

import pytest
import pytest_asyncio

from regulars import Memory, open_storage
from regulars.config import to_toml
from regulars.server import create_app
from tests.console.browsing import Site, chromium, mounted, serving
from tests.scripted import AGENT, ScriptedExtractor

PREFIX = "/care/memory"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    async with chromium() as browser:
        yield browser


@pytest.fixture
def agents(tmp_path):
    (file := tmp_path / "agent.toml").write_text(to_toml(AGENT))
    return [file]


@pytest.fixture
def llms():
    return {}


@pytest_asyncio.fixture(loop_scope="module")
async def site(agents, llms):
    def clock():
        return time.time() + site.seconds_ahead

    site = Site(ScriptedExtractor())
    async with AsyncExitStack() as stack:
        site.storage = await stack.enter_async_context(open_storage("memory://", clock=clock))
        app = create_app(agents, site.storage, llms=llms, extractor=site.extractor)
        site.app = await stack.enter_async_context(app)
        port = await stack.enter_async_context(serving(mounted(site.app, PREFIX)))
        site.url = f"http://127.0.0.1:{port}{PREFIX}"
        opening = Memory.open(AGENT, site.storage, extractor=site.extractor, worker=False)
        site.memory = await stack.enter_async_context(opening)
        yield site


@pytest_asyncio.fixture(loop_scope="module")
async def page(browser, site):
    """A script error, a breach of the security policy or a request to another site fails the test."""
    faults = []

    def on_console(message):
        # The browser logs every refused request, and tests cause those on purpose.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def on_request(request):
        if request.frame.url.startswith(site.url) and not request.url.startswith((site.url, "blob:")):
            faults.append(request.url)

    async with await browser.new_context(has_touch=True) as context:
        page = await context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", on_console)
        page.on("request", on_request)
        page.on("response", lambda response: response.status == 500 and faults.append(response.url))
        yield page
    assert faults == []
