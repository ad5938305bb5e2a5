"""Signing in, the pages of an agent that a file defines, and what holds on every page."""

import re
import shlex
from datetime import date
from string import Template

import httpx
import pytest

from regulars import Identity
from regulars.memory.queue import jobs
from tests.console.browsing import (
    NARROW,
    button,
    card,
    confirm,
    expect,
    find,
    go_to,
    in_browser,
    scrolls_sideways,
)
from tests.scripted import PHONE, stored

pytestmark = in_browser

HOSTILE = "<img src=x onerror=document.title='broken'></p><b id=broken>"


async def test_signing_in_with_a_key_and_out(page, site):
    _, secret = await site.app.keys.create("desk")
    await page.goto(site.url)
    await page.get_by_label("Key").fill("not a key")
    await page.keyboard.press("Enter")
    await expect(page.get_by_text("That key is not valid")).to_be_visible()
    await page.get_by_label("Key").fill(f" {secret} ")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("heading", level=1)).to_have_text("Desk")

    await page.goto(f"{site.url}/console#page=settings")
    await expect(page.get_by_role("heading", level=1)).to_have_text("Desk")
    assert await page.evaluate("[document.cookie, localStorage.length, sessionStorage.length]") == ["", 0, 0]
    await button(page, "Sign out").click()
    await expect(page.get_by_label("Key")).to_be_focused()


async def test_others_failures_at_one_address_lock_nobody_out(page, site):
    async with httpx.AsyncClient(trust_env=False, headers={"Authorization": "Bearer stale"}) as client:
        answers = [await client.get(f"{site.url}/v1/session") for _ in range(40)]
    assert answers[-1].status_code == 429
    await page.goto(site.url)
    await page.get_by_label("Key").fill((await site.app.keys.create("desk"))[1])
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("heading", level=1)).to_have_text("Desk")


async def test_a_sign_in_link_works_once_and_leaves_the_address(page, site):
    key, _ = await site.app.keys.create("runtime")
    link = await site.app.sign_in_link(key, site.url)
    await page.goto(link)
    await expect(page.get_by_text("This key is for an application")).to_be_visible()
    assert "token" not in page.url
    await button(page, "Sign out").click()
    await expect(page.get_by_label("Key")).to_be_visible()
    await page.goto(link)
    await expect(page.get_by_text("That sign-in link has been used or has expired.")).to_be_visible()


async def test_a_files_agent_is_read_only_but_for_the_switch(page, site):
    await site.sign_in(page, "admin", agent="shop")
    await go_to(page, "Settings")
    await page.get_by_role("radio", name="billing › refunds").check()
    await expect(page.get_by_role("group", name="Preview", exact=True)).to_contain_text('Asked: "refund"')
    main = page.get_by_role("main")
    await expect(
        main.locator(":is(input, textarea):read-write, :is(select, [type=checkbox]):enabled")
    ).to_have_count(0)
    await expect(main.get_by_role("button")).to_have_text(["Export TOML"])
    for choice, on in [("Turn off", False), ("Turn on", True)]:
        await page.get_by_role("switch").click()
        await confirm(page, choice)
        await expect(page.get_by_role("switch")).to_be_checked(checked=on)
        assert await site.memory.is_on() is on


async def test_try_it_marks_quotes_hides_secrets_and_stores_nothing(page, site):
    await site.sign_in(page, "admin")
    await go_to(page, "Try it")
    lines = ["promised: refund  for\nthe blender", "My card is 4111 1111 1111 1111", "name: Nadia Okafor"]
    await page.get_by_label("Conversation").fill("\n".join(f"Customer: {line}" for line in lines))
    await button(page, "Extract").click()
    await expect(page.locator("mark")).to_have_text(
        ["promised: refund for the blender", "name: Nadia Okafor"]
    )
    await expect(card(page, "Transcript")).not_to_contain_text("4111")
    await button(page, "Nadia Okafor").focus()
    await expect(page.locator("mark.picked")).to_have_text(["name: Nadia Okafor"])
    assert "blender" not in await stored(site.storage)


async def upload(page, name, content, kind="text/plain"):
    async with page.expect_file_chooser() as chooser:
        await button(page, "Upload a file").click()
    await (await chooser.value).set_files({"name": name, "mimeType": kind, "buffer": content})


async def test_try_it_runs_the_file_again_with_options_and_keeps_it_and_the_text(page, site):
    await site.sign_in(page, "admin")
    await go_to(page, "Try it")
    await page.get_by_label("Conversation").fill("Customer: pasted")
    await upload(page, "call.txt", "Agent: Bonjour\nZoé: name: Zoé Müller".encode("cp1252"))
    await expect(page.get_by_role("alert")).to_contain_text("call.txt")
    await page.get_by_label("Other speakers").fill("Zoé = customer")
    await page.get_by_label("Encoding").fill("cp1252")
    await go_to(page, "Settings")
    await go_to(page, "Try it")
    await button(page, "Extract").click()
    await expect(button(page, "Zoé Müller")).to_be_visible()
    await button(page, "Use pasted text instead").click()
    await expect(page.get_by_label("Conversation")).to_have_value("Customer: pasted")


async def test_try_it_says_what_to_do_on_the_page_with_the_files_own_names(page, site):
    async def is_told(words):
        alert = page.get_by_role("alert")
        await expect(alert).to_contain_text(words)
        await expect(alert).to_be_in_viewport()
        await expect(alert).not_to_contain_text(re.compile("--|bytes"))

    await page.set_viewport_size({"width": 800, "height": 400})
    await site.sign_in(page, "admin")
    await go_to(page, "Try it")
    await upload(page, "calls.txt", b"x" * 3_145_728)
    await is_told("Paste a few of them")
    await upload(page, "call.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "image/png")
    await is_told("A picture, a recording or a PDF can’t be read")

    await upload(page, "call.csv", b"Wer,Was\nSam,Hello\nZoe,name: Zoe")
    await is_told("Reading options")
    await page.get_by_label("Who spoke is in").select_option("Wer")
    await page.get_by_label("What was said is in").select_option("Was")
    await button(page, "Extract").click()
    await is_told("say who each speaker is")
    await page.get_by_label("“Sam” is").select_option("agent")
    await page.get_by_label("“Zoe” is").select_option("customer")
    await button(page, "Extract").click()
    await expect(button(page, "Zoe")).to_be_visible()


async def test_the_requests_on_the_docs_page_work_as_they_are_copied(page, site):
    await page.goto(f"{site.url}/docs")
    variables = dict(each.split("=") for each in shlex.split(await page.locator("pre").first.inner_text()))
    variables["KEY"] = (await site.app.keys.create("runtime"))[1]
    answers = []
    async with httpx.AsyncClient(trust_env=False) as client:
        for command in await page.locator("pre.request").all_inner_texts():
            line = Template(command.replace("\\\n", "")).substitute(variables)
            _, url, _, header, _, body = shlex.split(line)
            response = await client.post(url, content=body, headers=[header.split(": ")])
            answers.append(response.raise_for_status().text)
        nobody = await client.post(url, json={"user": PHONE.user}, headers=[header.split(": ")])
    assert '"queued"' in answers[0]
    assert "Nadia Okafor" in answers[1]
    assert "replace the router" in answers[-1]
    reason = page.get_by_role("row").filter(has_text=nobody.json()["context"]["reason"])
    await expect(reason).to_contain_text('"channel": "voice"')


async def test_overlapping_quotes_keep_the_text_whole(page, site):
    await page.goto(f"{site.url}/console/")
    pieces, marked = await page.evaluate(
        """async ([messages, quotes]) => {
            const { highlight } = await import("./static/js/try/highlight.js");
            const { texts, marks } = highlight(messages, quotes);
            const shown = (piece) => (piece.textContent ? `[${piece.textContent}]` : piece);
            return [texts, [...marks.values()]].map((lists) => lists.map((list) => list.map(shown).join("")));
        }""",
        [
            [{"role": "agent", "text": "gold?"}, {"role": "customer", "text": "🙂 I am gold, so refund me."}],
            ["I am gold", "gold", "gold, so refund", "absent", ""],
        ],
    )
    assert pieces == ["gold?", "🙂 [I am ][gold][, so refund] me."]
    assert marked == ["[I am ][gold]", "[gold]", "[gold][, so refund]", "", ""]


async def test_the_overview_counts_and_retries(page, site, monkeypatch):
    monkeypatch.setattr(jobs, "RETRY_SECONDS", ())
    await site.meet_nadia()
    await site.send(Identity.chat("visitor"), "hello")
    await site.remember(PHONE, "garble", id=HOSTILE)
    await site.sign_in(page, "admin")
    tiles = page.locator(".tiles .figure")
    await expect(tiles).to_have_text(["2", "1", "1", "0"])
    await expect(card(page, "Parameters filled")).to_contain_text("Tier1 · 50%Action2 · 100%Fraud0 · 0%")
    await expect(card(page, "Why conversations were skipped")).to_contain_text("not identified1 · 100%")
    await expect(card(page, "Failed extractions")).to_contain_text(
        f"{HOSTILE}The model's answer was malformed"
    )

    site.extractor.gate.clear()
    await button(page, f"Retry {HOSTILE}").click()
    await expect(card(page, "Failed extractions")).to_have_count(0)
    await expect(card(page, "Audit trail")).to_contain_text("Retried an extractionthe admin")
    assert [waiting.state async for waiting in site.memory.queue()] == ["queued"]
    site.extractor.gate.set()


async def test_the_overview_counts_each_conversation_once(page, site, monkeypatch):
    monkeypatch.setattr(jobs, "RETRY_SECONDS", ())
    visit = {"channel": "chat", "user": "visitor", "id": "w1"}
    for _ in range(2):
        await site.call(
            "POST", "agents/shop/live/messages", visit | {"messages": [{"role": "customer", "text": "hi"}]}
        )
    await site.call("POST", "agents/shop/live/end", visit)
    site.extractor.error = RuntimeError()
    await site.remember(PHONE, "name: Nadia", id="c1")
    await site.sign_in(page, "admin")
    for error, figures in [(RuntimeError(), ["0", "1", "1", "0"]), (None, ["1", "1", "0", "0"])]:
        site.extractor.error = error
        async with page.expect_response("**/retry"):
            await button(page, "Retry c1").click()
        await site.memory.recall(PHONE, wait=10)
        await page.reload()
        await expect(page.locator(".tiles .figure")).to_have_text(figures)


async def test_hostile_text_is_inert_on_every_page(page, site):
    async def shows_it_as_text(times):
        await expect(page.get_by_text(HOSTILE)).to_have_count(times)
        assert await page.locator("#broken, main img").count() == 0
        assert await page.title() != "broken"

    identity = Identity.chat(HOSTILE, authenticated=True, contact_id=HOSTILE)
    lines = [f"{kind}: {HOSTILE}" for kind in ("promised", "note")]
    await site.remember(identity, "promised: refund", "note: order 1234", customer_name=HOSTILE, id=HOSTILE)
    for item in (await site.memory.profile(identity)).context.evidence:  # a conversation's markup is dropped
        await site.memory.reword(identity, item.id, HOSTILE)
    await site.sign_in(page, "admin")
    await go_to(page, "Desk")
    await find(page, "Contact", HOSTILE)
    await shows_it_as_text(10)
    await button(page, f"Close: {HOSTILE}").click()
    await shows_it_as_text(12)  # the request, and whose it is
    await confirm(page, "Cancel")

    await go_to(page, "Try it")
    await page.get_by_label("Conversation").fill("\n".join(f"Customer: {line}" for line in lines))
    await button(page, "Extract").click()
    await shows_it_as_text(2)

    await page.goto(await site.panel_url(identity))
    await shows_it_as_text(10)


async def test_every_page_fits_a_narrow_window(page, site):
    await site.meet_nadia()
    await site.memory.set_request(PHONE, "T-1", text="replace the router", due=date(2020, 1, 8))
    await page.set_viewport_size(NARROW)
    await site.sign_in(page, "admin")
    for title, step, last in [
        ("Overview", None, "Audit trail"),
        ("Desk", lambda: find(page, "User", "u-42"), "Details"),
        ("Promises", None, "Overdue"),
        ("Try it", button(page, "Use an example").click, "Transcript"),
        ("Settings", None, "Phone calls"),
    ]:
        await go_to(page, title)
        if step:
            await step()
        await expect(card(page, last)).to_be_visible()
        assert not await scrolls_sideways(page), title


@pytest.mark.parametrize(
    ("path", "lands_on", "frameable"),
    [
        ("", "/console/", False),
        ("/", "/console/", False),
        ("/console", "/console/", False),
        ("/console/panel", "/console/panel", True),
        ("/console/panel/", "/console/panel", True),
    ],
)
async def test_only_the_panel_may_be_framed(site, path, lands_on, frameable):
    async with httpx.AsyncClient(follow_redirects=True, trust_env=False) as client:
        response = await client.get(site.url + path)
    assert (response.status_code, response.url) == (200, site.url + lands_on)
    policy = response.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert "require-trusted-types-for 'script'" in policy
    assert ("frame-ancestors 'none'" not in policy) is frameable


@pytest.mark.parametrize("name", ["", "js", "index.html", "js/absent.js", "..%2F__init__.py", "%00.js"])
async def test_nothing_but_assets_is_served_as_one(site, name):
    async with httpx.AsyncClient(trust_env=False) as client:
        assert (await client.get(f"{site.url}/console/static/{name}")).status_code == 404
