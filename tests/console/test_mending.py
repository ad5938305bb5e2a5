"""Putting a file right, which the desk and the panel do alike."""

import pytest
import pytest_asyncio

from tests.console.browsing import button, card, confirm, expect, find, in_browser
from tests.scripted import CHAT, PHONE, intents

pytestmark = [in_browser, pytest.mark.usefixtures("nadias_file")]


@pytest_asyncio.fixture(params=["desk", "panel"], loop_scope="module")
async def nadias_file(request, page, site):
    await site.meet_nadia()
    if request.param == "panel":
        await page.goto(await site.panel_url(CHAT))
    else:
        await site.sign_in(page, "desk")
        await find(page, "User", "u-42")


async def test_any_item_is_reworded_and_removed(page, site):
    for old, new in [
        ("Refund for the blender: still open.", "Rang about a blender."),
        ("refund for the blender", "refund for the mixer"),
        ("order 48213977", "order 48213978"),
    ]:
        await button(page, f"Reword: {old}").click()
        await expect(page.get_by_role("dialog")).to_contain_text("Nadia Okafur · contact C-7")
        await page.get_by_label("Wording").fill(new)
        await confirm(page, "Save")
        assert new in str((await site.memory.recall(CHAT)).to_dict())
        await button(page, f"Remove: {new}").click()
        await confirm(page, "Remove")
        await expect(button(page, f"Remove: {new}")).to_have_count(0)
        assert new not in str((await site.memory.recall(CHAT)).to_dict())
    assert intents(await site.memory.recall(CHAT)) == ["change the delivery address"]


async def test_a_conversation_is_removed_and_a_channel_unlinked(page, site):
    refund = card(page, "Open requests").get_by_role("listitem").filter(has_text="blender")
    await refund.locator("summary").click()
    await button(refund, "Remove all from this conversation").click()
    await expect(page.get_by_role("dialog")).to_contain_text("order 48213977")
    await confirm(page, "Remove all")
    await expect(card(page, "Customer")).to_contain_text("Name not known")
    assert intents(await site.memory.recall(CHAT)) == ["change the delivery address"]

    await button(page, f"Unlink {PHONE.user}").click()
    await confirm(page, "Unlink")
    await expect(card(page, "Customer")).not_to_contain_text(PHONE.user)
    assert (await site.memory.recall(PHONE)).status == "new"
