"""The one-customer panel, in the iframe of a contact centre's desktop."""

import pytest_asyncio

from regulars import Identity
from tests.console.browsing import (
    NARROW,
    button,
    card,
    confirm,
    document,
    expect,
    find,
    in_browser,
    scrolls_sideways,
    serving,
)
from tests.scripted import CHAT, OTHER_PHONE, PHONE, intents

pytestmark = in_browser

SANDBOX = "allow-scripts allow-same-origin allow-forms"


@pytest_asyncio.fixture(loop_scope="module")
async def embed(page):
    """Shows an address in the iframe of a page on another site, and gives that frame."""

    async def show(url):
        await page.locator("iframe").evaluate("(iframe, url) => { iframe.src = url }", url)
        return page.frame_locator("iframe")

    async with serving(document(f'<iframe width="360" height="700" sandbox="{SANDBOX}"></iframe>')) as port:
        await page.goto(f"http://localhost:{port}/")
        yield show


async def test_a_handoff_in_another_sites_frame(site, embed):
    await site.meet_nadia()
    panel = await embed(await site.panel_url(PHONE))
    await expect(card(panel, "Customer")).to_contain_text("Nadia Okafur")
    await expect(panel.get_by_text("Known by caller ID only.")).to_be_visible()
    await expect(panel.get_by_text("withheld until the caller is authenticated")).to_be_visible()
    await expect(panel.locator("main")).not_to_contain_text("delivery address")
    for desk_only in ("Export", "Forget", "Panel link", "Find"):
        await expect(button(panel, desk_only)).to_have_count(0)

    await button(panel, "Correct Tier: gold").click()
    await panel.get_by_label("Value").select_option(label="bronze")
    await confirm(panel, "Save")
    await button(panel, "Close: refund for the blender").click()
    await confirm(panel, "Close request")
    await expect(card(panel, "Open requests")).to_contain_text("None that can be shown.")
    context = await site.memory.recall(CHAT)
    assert (context.parameters["Tier"], intents(context)) == ("bronze", ["change the delivery address"])


async def test_the_next_customer_replaces_the_last_for_good(page, site, embed):
    await site.meet_nadia()
    owen = Identity.voice(OTHER_PHONE.user, authenticated=True)
    await site.remember(owen, "name: Owen Pryce")
    panel = await embed(await site.panel_url(PHONE))
    await button(panel, "Correct the name").click()
    await embed(await site.panel_url(owen))
    await expect(card(panel, "Customer")).to_contain_text("Owen Pryce")
    await expect(panel.get_by_role("dialog")).to_have_count(0)
    await expect(panel.get_by_text("Known by caller ID only.")).to_have_count(0)

    async with page.expect_request("**/v1/panel"):
        await page.frames[1].evaluate("location.reload()")
    await expect(card(panel, "Customer")).to_contain_text("Owen Pryce")
    await page.evaluate("history.back()")
    await expect(panel.get_by_text("This link has expired")).to_be_visible()


async def test_back_from_another_page_shows_nobody(page, site):
    await site.meet_nadia()
    await page.goto(await site.panel_url(PHONE))
    await expect(card(page, "Customer")).to_contain_text("Nadia Okafur")
    await page.goto(f"{site.url}/docs")
    await page.go_back()
    await expect(page.get_by_text("This link has expired")).to_be_visible()


async def test_it_empties_when_the_customer_is_forgotten_even_under_a_dialog(page, site):
    await site.meet_nadia()
    await page.goto(await site.panel_url(PHONE))
    await button(page, "Correct the name").click()
    await site.memory.forget(CHAT)
    await expect(page.get_by_text("This customer has been forgotten")).to_be_visible()
    assert "Nadia" not in await page.content()


async def test_it_empties_when_its_key_is_revoked(page, site):
    await site.meet_nadia()
    await page.goto(await site.panel_url(PHONE))
    await expect(card(page, "Customer")).to_contain_text("Nadia Okafur")
    for key in await site.app.keys.all():
        await site.app.keys.revoke(key.id)
    await expect(page.get_by_text("This link has expired")).to_be_visible()
    assert "Nadia" not in await page.content()


async def test_with_memory_off_it_shows_only_that(site, embed):
    await site.meet_nadia()
    url = await site.panel_url(PHONE)
    await site.memory.switch(on=False, confirm=True)
    panel = await embed(url)
    await expect(panel.locator("main")).to_have_text(
        "Memory is offNothing is remembered or shown until it is turned on again."
    )


async def test_the_desk_makes_a_link_that_sends_no_cookie_and_empties_when_it_expires(page, site):
    await site.meet_nadia()
    await site.sign_in(page, "desk")
    await find(page, "Contact", "C-7")
    await button(page, "Panel link").click()
    url = await page.get_by_label("Link", exact=True).input_value()

    await page.clock.install()
    async with page.expect_request("**/v1/panel") as sent:
        await page.goto(url)
    assert "cookie" not in await (await sent.value).all_headers()
    await expect(card(page, "Customer")).to_contain_text("Nadia Okafur")

    site.seconds_ahead = 16 * 60
    await page.clock.fast_forward("16:00")
    await expect(page.get_by_text("This link has expired")).to_be_visible()
    assert "Nadia" not in await page.content()


async def test_a_missing_or_damaged_token_shows_nobody(page, site):
    await site.meet_nadia()
    url = await site.panel_url(PHONE)
    for damaged in (url.partition("#")[0], url[:-4], f"{url}ก"):
        await page.goto("about:blank")
        await page.goto(damaged)
        await expect(page.get_by_text("This link has expired")).to_be_visible()


async def test_what_is_still_being_extracted_is_announced(page, site):
    site.extractor.gate.clear()
    await site.send(PHONE, "name: Nadia")
    await page.goto(await site.panel_url(PHONE))
    await expect(page.get_by_text("Their latest conversation isn’t in memory yet.")).to_be_visible()
    site.extractor.gate.set()
    await site.memory.recall(PHONE, wait=10)
    await expect(page.get_by_role("heading", name="Nadia")).to_be_visible()


async def test_a_long_thai_file_fits_a_narrow_panel(page, site):
    request = "ขอคืนเงินค่ากาต้มน้ำที่สั่งซื้อเมื่อสัปดาห์ที่แล้วเพราะฝาปิดไม่สนิทและมีน้ำรั่วออกมาตลอดเวลา"
    others = [f"failed: replace the {thing}" for thing in ("lamp", "sofa", "rug", "desk", "mirror", "oven")]
    await site.remember(PHONE, "name: เกศินี วงศ์สุข", f"promised: {request}", *others, f"note: {'x' * 150}")
    await page.set_viewport_size(NARROW)
    await page.goto(await site.panel_url(PHONE))
    await expect(page.locator(".avatar")).to_have_text("ก")
    await button(page, "Show all 7").click()
    await expect(card(page, "Open requests").get_by_role("listitem")).to_have_count(7)
    await expect(page.get_by_text(request, exact=True)).to_be_visible()
    assert not await scrolls_sideways(page)
    clipped = "all => all.filter(text => text.scrollWidth > text.clientWidth).length"
    assert await page.locator(".said").evaluate_all(clipped) == 0
