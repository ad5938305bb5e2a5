"""A maker's work: from an empty service to an agent that remembers."""

import pytest

from regulars import Agent, Child, Memory, Parameter
from regulars.config import parse_toml
from tests.console.browsing import button, card, confirm, downloaded, expect, go_to, in_browser
from tests.scripted import PHONE, WHAT, talk

pytestmark = in_browser

TIER = {
    "name": "Tier",
    "type": "string",
    "description": WHAT,
    "values": ["gold", "silver"],
    "mode": "replace",
}


@pytest.fixture
def agents():
    return []


async def add_values(parameter, *values):
    for value in values:
        await parameter.get_by_label("Values", exact=True).fill(value)
        await parameter.page.keyboard.press("Enter")


async def save(page):
    await button(page, "Save changes").click()
    await expect(button(page, "Save changes")).to_be_hidden()


async def open_settings(page, site, **definition):
    body = {"definition": {"name": "shop", "parameters": [TIER]} | definition}
    created = await site.call("PUT", "agents/shop", body, {"If-None-Match": "*"})
    key = await site.sign_in(page, "admin")
    await go_to(page, "Settings")
    return created, key


async def stored(site):
    return parse_toml((await site.call("GET", "agents/shop"))["toml"])


async def test_a_maker_creates_defines_tries_watches_and_switches_off(page, site):
    await site.sign_in(page, "admin")
    await button(page, "New agent").click()
    await page.get_by_label("Name").fill("shop")
    await confirm(page, "Create")

    await button(page, "Add parameter").click()
    parameter = page.get_by_role("group", name="Parameter 1")
    await parameter.get_by_label("Name").fill("Loyalty Tier")
    await parameter.get_by_label("Description").fill("Their tier")
    await expect(parameter.get_by_text("Must be 30 to 300 characters, not 10")).to_be_visible()
    await parameter.get_by_label("Description").fill(WHAT)
    await add_values(parameter, "gold", "silver")
    await page.get_by_label("Region").fill("US")

    instructions = page.get_by_label("Instructions of shop")
    await instructions.fill("/customerNam")
    await instructions.press_sequentially("e\n")
    await expect(instructions).to_have_value("/customerName\n")
    await instructions.fill("")
    await instructions.press_sequentially("Greet /cu\n, tier /")
    await expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(4)
    await instructions.press("ArrowUp")
    await instructions.press("Enter")
    preview = page.get_by_role("group", name="Preview", exact=True)
    await expect(preview).to_have_text('Greet "Nadia Okafor", tier "gold"')
    await page.get_by_role("radio", name="New customer").check()
    await expect(preview).to_have_text("Greet unknown, tier unknown")

    await button(page, "Add child").click()
    await page.get_by_role("dialog").get_by_label("Name").fill("billing")
    await confirm(page, "Add")
    await page.get_by_label("Instructions of billing").press_sequentially("เรื่องค้าง/open")
    await page.get_by_role("option", name="/pastOpenIntentList").click()
    await expect(preview).to_have_text("เรื่องค้างnone")
    await save(page)
    await expect(parameter.get_by_label("Mode")).to_be_disabled()

    agent = Agent(
        "shop",
        "Greet /customerName, tier /LoyaltyTier",
        (Parameter("Loyalty Tier", "string", WHAT, ("gold", "silver"), "replace"),),
        (Child("billing", "เรื่องค้าง/pastOpenIntentList"),),
        region="US",
    )
    assert parse_toml(await downloaded(page, "Export TOML")) == agent

    await go_to(page, "Try it")
    await page.get_by_label("Conversation").fill("Agent: Hello\nCustomer: LoyaltyTier: gold")
    await button(page, "Extract").click()
    await expect(button(card(page, "Would be remembered"), "gold")).to_be_visible()
    await expect(page.locator("mark")).to_have_text(["LoyaltyTier: gold"])

    async with Memory.open(agent, site.storage, extractor=site.extractor) as memory:
        await memory.remember(talk(PHONE, "LoyaltyTier: gold"))
    await go_to(page, "Overview")
    await expect(card(page, "Parameters filled")).to_contain_text("Loyalty Tier1 · 100%")

    await go_to(page, "Settings")
    switch = page.get_by_role("switch", name="Memory")
    await switch.click()
    await confirm(page, "Cancel")
    assert await site.memory.is_on()
    await switch.click()
    await confirm(page, "Turn off")
    await expect(switch).not_to_be_checked()
    assert not await site.memory.is_on()

    await button(page, "Delete agent").click()
    await confirm(page, "Delete agent")
    await expect(page.get_by_text("Create your first agent")).to_be_visible()


async def test_limits_are_checked_as_you_type_and_block_saving(page, site):
    await open_settings(page, site, maxParameters=2, maxValues=3)
    await button(page, "Add parameter").click()
    await expect(button(page, "Add parameter")).to_be_disabled()
    parameter = page.get_by_role("group", name="Parameter 2")
    await parameter.get_by_label("Name").fill("t ier")
    await expect(parameter.get_by_text("Must be unique, ignoring case and spaces")).to_be_visible()
    await expect(parameter.get_by_label("Description")).not_to_have_attribute("aria-invalid", "true")

    await parameter.get_by_label("Type").select_option("number")
    await add_values(parameter, "1", "two", "3", "4")
    await expect(parameter.get_by_text("Must be 1 to 3 values, not 4")).to_be_visible()
    await expect(parameter.get_by_text("Value 2 must be a number")).to_be_visible()

    await button(page, "Save changes").click()
    await expect(parameter.get_by_label("Description")).to_have_attribute("aria-invalid", "true")
    await expect(parameter.get_by_label("Name")).to_be_focused()
    assert len((await stored(site)).parameters) == 1

    await button(page, "Discard").click()
    await expect(parameter).to_have_count(0)


async def test_values_keep_their_type_and_every_digit(page, site):
    await open_settings(page, site, parameters=[])
    for number, (name, kind) in enumerate([("constructor", "number"), ("Fraud", "boolean")], 1):
        await button(page, "Add parameter").click()
        parameter = page.get_by_role("group", name=f"Parameter {number}")
        await parameter.get_by_label("Name").fill(name)
        await parameter.get_by_label("Description").fill(WHAT)
        await parameter.get_by_label("Type").select_option(kind)
    numbers = page.get_by_role("group", name="Parameter 1")
    await add_values(numbers, "0", "9007199254740993")
    await save(page)
    await numbers.get_by_label("Values", exact=True).fill("2.5")  # leaving the field adds it too
    await page.keyboard.press("Tab")
    await save(page)
    values = [repr(parameter.values) for parameter in (await stored(site)).parameters]
    assert values == ["(0, 9007199254740993, 2.5)", "(True, False)"]

    await go_to(page, "Try it")
    await page.get_by_label("Conversation").fill("Customer: Fraud: false")
    await button(page, "Extract").click()
    await expect(card(page, "Would be remembered")).to_contain_text("constructorNothingFraudNo")


async def test_removing_a_value_is_asked_about(page, site):
    await open_settings(page, site)
    await button(page, "Remove silver").click()
    await button(page, "Save changes").click()
    await expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text(["Tier: silver"])
    await confirm(page, "Save anyway")
    await expect(button(page, "Save changes")).to_be_hidden()
    assert (await stored(site)).parameters[0].values == ("gold",)


async def test_children_are_renamed_and_removed_at_any_depth(page, site):
    children = [{"name": "billing", "children": [{"name": "refunds"}]}, {"name": "sales"}]
    await open_settings(page, site, children=children)
    await page.get_by_role("radio", name="billing › refunds").check()
    await button(page, "Rename").click()
    await page.get_by_role("dialog").get_by_label("Name").fill("returns")
    await confirm(page, "Rename")
    await page.get_by_label("Instructions of returns").press_sequentially("See https://a.example/ for /teir ")
    await expect(page.get_by_text("did you mean /Tier?")).to_be_visible()
    await page.get_by_role("radio", name="sales").check()
    await button(page, "Remove").click()
    await confirm(page, "Remove")
    await save(page)
    returns = Child("returns", "See https://a.example/ for /teir ")
    assert (await stored(site)).children == (Child("billing", children=(returns,)),)


async def test_a_draft_survives_another_page_and_a_new_sign_in(page, site):
    _, key = await open_settings(page, site)
    await page.get_by_label("Instructions of shop").fill("Be brief.")
    await go_to(page, "Try it")
    await site.app.keys.revoke(key.id)
    await page.wait_for_timeout(1000)  # for as long as a revoked key may still work
    await page.go_back()  # not by the link, which is gone if a slow request has already met the refusal
    await expect(page.get_by_text("Your session has ended.")).to_be_visible()

    await page.get_by_label("Key").fill((await site.app.keys.create("admin"))[1])
    await page.keyboard.press("Enter")
    await expect(page.get_by_label("Instructions of shop")).to_have_value("Be brief.")
    await save(page)
    assert (await stored(site)).instructions == "Be brief."


async def test_another_makers_change_is_not_overwritten(page, site):
    created, _ = await open_settings(page, site)
    await page.get_by_label("Instructions of shop").fill("Mine")
    theirs = {"definition": {"name": "shop", "instructions": "Theirs"}}
    await site.call("PUT", "agents/shop", theirs, {"If-Match": created["etag"]})
    await button(page, "Save changes").click()
    await expect(page.get_by_role("alert")).to_contain_text("Someone else has changed this agent")
    await expect(page.get_by_label("Instructions of shop")).to_have_value("Mine")
    await button(page, "Discard").click()
    await expect(page.get_by_label("Instructions of shop")).to_have_value("Theirs")
