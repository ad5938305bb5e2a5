"""Chromium, servers on loopback for it to visit, and the steps that most tests share."""

import asyncio
import shutil
import socket
from contextlib import asynccontextmanager, nullcontext

import httpx
import msgspec
import pytest
import uvicorn

from tests.scripted import CHAT, PHONE, talk

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
NARROW = {"width": 360, "height": 740}

# A browser is slow to start, so the tests of a module share one, and with it an event loop.
in_browser = pytest.mark.asyncio(loop_scope="module")


@asynccontextmanager
async def chromium():
    playwright = pytest.importorskip("playwright.async_api", reason="the console's tests need Playwright")
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("the console's tests need Chromium on PATH")
    playwright.expect.set_options(timeout=15_000)
    async with (
        playwright.async_playwright() as driver,
        await driver.chromium.launch(executable_path=path, args=QUIET) as browser,
    ):
        yield browser


def expect(target):
    """Playwright's own, imported late so that its absence skips the tests."""
    from playwright.async_api import expect

    return expect(target)


@asynccontextmanager
async def serving(app):
    """Serve an ASGI app on a free port, and give the port."""
    config = uvicorn.Config(app, lifespan="off", ws="none", log_config=None, timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    server.capture_signals = nullcontext
    with socket.create_server(("127.0.0.1", 0)) as listener:
        task = asyncio.create_task(server.serve([listener]))
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            await task


def document(html, status=200):
    """An ASGI app that answers every request with one page."""

    async def app(scope, receive, send):
        await send(
            {"type": "http.response.start", "status": status, "headers": [(b"content-type", b"text/html")]}
        )
        await send({"type": "http.response.body", "body": html.encode()})

    return app


def mounted(app, prefix):
    """`app` under a prefix, as Starlette and FastAPI mount it."""

    async def host(scope, receive, send):
        inner = app if scope["path"].startswith(prefix) else document("Not found", 404)
        await inner({**scope, "root_path": prefix}, receive, send)

    return host


class Site:
    """A running service. `memory` is the agent's, as another process on its store sees it."""

    app = memory = storage = url = None

    def __init__(self, extractor):
        self.extractor = extractor
        self.seconds_ahead = 0

    async def sign_in(self, page, role, **options):
        key, _ = await self.app.keys.create(role, name=f"the {role}", **options)
        await page.goto(await self.app.sign_in_link(key, self.url))
        await expect(button(page, "Sign out")).to_be_visible()
        await expect(page.locator(".sidebar footer")).to_contain_text(key.name)  # not an earlier key's page
        return key

    async def call(self, method, path, body=None, headers=None):
        """Use the API as an application does."""
        _, secret = await self.app.keys.create("admin", name="application")
        headers = {"Authorization": f"Bearer {secret}"} | (headers or {})
        async with httpx.AsyncClient(trust_env=False) as client:
            response = await client.request(method, f"{self.url}/v1/{path}", json=body, headers=headers)
        return response.raise_for_status().json() if response.status_code != 204 else None

    async def panel_url(self, identity, **fields):
        return (await self.call("POST", "agents/shop/panels", msgspec.to_builtins(identity) | fields))["url"]

    async def remember(self, identity, *lines, **fields):
        await self.send(identity, *lines, **fields)
        await self.call("POST", "agents/shop/recall", msgspec.to_builtins(identity) | {"wait": 10})

    async def send(self, identity, *lines, **fields):
        await self.call(
            "POST", "agents/shop/conversations", msgspec.to_builtins(talk(identity, *lines, **fields))
        )

    async def meet_nadia(self):
        """A customer with a call and a chat, joined by a contact id."""
        call = ["name: Nadia Okafur", "Tier: gold", "Action: refund", "promised: refund for the blender"]
        await self.remember(PHONE, *call, "note: order 48213977", contact_id="C-7")
        await self.remember(CHAT, "failed: change the delivery address", "Action: track", contact_id="C-7")


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def card(scope, title):
    return scope.get_by_role("region", name=title, exact=True)


async def confirm(scope, name):
    """Press a dialog's button, and wait for the dialog to go."""
    await button(scope.get_by_role("dialog"), name).click()
    await expect(scope.get_by_role("dialog")).to_have_count(0)


async def go_to(page, title):
    await page.get_by_role("link", name=title, exact=True).click()
    await expect(page.get_by_role("heading", level=1)).to_have_text(title)


async def find(page, way, text):
    await page.get_by_role("radio", name=way).check()
    await page.get_by_role("search").get_by_role("textbox").last.fill(text)
    await page.keyboard.press("Enter")


async def downloaded(page, name):
    async with page.expect_download() as download:
        await button(page, name).click()
    return (await (await download.value).path()).read_text(encoding="utf-8")


async def scrolls_sideways(page):
    return await page.evaluate("document.documentElement.scrollWidth > innerWidth")
