"""A maker's work: from an empty service to an agent that remembers."""

import re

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
    await expect(page.get_by_text("To add another, raise “Most parameters”")).to_be_visible()
    parameter = page.get_by_role("group", name="Parameter 2")
    await parameter.get_by_label("Name").fill("t ier")
    await expect(parameter.get_by_text("is also the name of parameter 1")).to_be_visible()
    await expect(parameter.get_by_label("Description")).not_to_have_attribute("aria-invalid", "true")

    await parameter.get_by_label("Type").select_option("number")
    await add_values(parameter, "1", "two", "3", "4")
    await expect(parameter.get_by_text("not 4. Remove some, or raise “Most values of each”")).to_be_visible()
    await expect(parameter.get_by_text("Value 2 must be a number")).to_be_visible()

    await button(page, "Save changes").click()
    await expect(parameter.get_by_label("Description")).to_have_attribute("aria-invalid", "true")
    await expect(parameter.get_by_label("Name")).to_be_focused()
    assert len((await stored(site)).parameters) == 1

    await button(page, "Discard").click()
    await confirm(page, "Discard changes")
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
    await button(page, "Save changes").click()
    await confirm(page, "Save anyway")
    await expect(button(page, "Save changes")).to_be_hidden()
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


async def test_a_draft_is_kept_on_top_of_another_makers_save(page, site):
    created, _ = await open_settings(page, site)
    await page.get_by_label("Instructions of shop").fill("Mine")
    theirs = {"definition": {"name": "shop", "instructions": "Theirs", "region": "FR"}}
    await site.call("PUT", "agents/shop", theirs, {"If-Match": created["etag"]})
    await button(page, "Save changes").click()
    await expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text(["Instructions"])
    await confirm(page, "Keep my changes")
    await expect(page.get_by_label("Region")).to_have_value("FR")
    assert (await stored(site)).instructions == "Theirs"
    await save(page)
    assert await stored(site) == Agent("shop", "Mine", region="FR")


async def test_the_switch_follows_another_tab_and_an_export_says_what_it_leaves_out(page, site):
    await open_settings(page, site)
    await page.get_by_label("Instructions of shop").fill("Unsaved")
    await site.memory.switch(on=False, confirm=True)
    await expect(page.get_by_role("switch")).not_to_be_checked()
    await expect(page.get_by_label("Agent", exact=True)).to_have_text("shop (memory off)")
    await button(page, "Export TOML").click()
    await expect(page.get_by_role("dialog")).to_contain_text("Your unsaved changes will not be in the file")
    assert "Unsaved" not in await downloaded(page, "Export without them")
    await expect(page.get_by_label("Instructions of shop")).to_have_value("Unsaved")


async def test_a_dead_variable_and_a_shorter_retention_are_said_before_saving(page, site):
    await open_settings(page, site, instructions="They are (/Tier).")
    await page.get_by_role("group", name="Parameter 1").get_by_label("Name").fill("Level")
    await expect(card(page, "Instructions")).to_contain_text("/Tier is not a variable")
    await page.get_by_label("Retention, in days").fill("7")
    await button(page, "Save changes").click()
    for words in ("/Tier is not a variable", "What is already stored keeps the expiry date"):
        await expect(page.get_by_role("dialog")).to_contain_text(words)


async def test_no_slip_of_the_hand_loses_work(page, site):
    tiers = [TIER | {"values": ["007", "gold", "silver"]}, TIER | {"name": "Plan"}]
    await open_settings(page, site, parameters=tiers)
    first = page.get_by_role("group", name="Parameter 1")
    values = first.get_by_role("listitem")
    for key in ("ArrowDown", "ArrowDown", "ArrowUp", "ArrowUp"):
        await first.get_by_label("Type").press(key)
    await expect(values).to_have_text(["007", "gold", "silver"])

    await button(first, "Remove gold").dblclick()
    await expect(values).to_have_text(["007", "silver"])
    await page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    for pasted in ("tin, 1,000 points;lead", "rose, gold\r\nzinc\n"):
        await page.evaluate("text => navigator.clipboard.writeText(text)", pasted)
        await first.get_by_label("Values", exact=True).press("Control+v")
    await expect(values).to_have_text(["007", "silver", "tin", "1,000 points", "lead", "rose, gold", "zinc"])

    await button(page, "Discard").click()
    await confirm(page, "Keep editing")
    await expect(values).to_have_count(7)
    await button(first, "Remove parameter").dblclick()
    await confirm(page, "Remove")
    await expect(page.locator(".variable")).to_have_text(["/Plan"])


async def test_problems_are_in_the_pages_own_words(page, site):
    await open_settings(page, site, parameters=[TIER | {"values": ["gold"]}, TIER | {"name": "Plan"}])
    await button(page, "Remove gold").first.click()
    await page.get_by_label("Most parameters").fill("1")
    await expect(page.get_by_text("Add at least one value")).to_be_visible()
    await expect(page.get_by_text("there are 2, and “Most parameters” is 1. Remove some")).to_be_visible()
    await expect(page.get_by_role("main")).not_to_contain_text(re.compile(r"max_|\[\d\]"))

    await button(page, "New agent").click()
    await page.get_by_role("dialog").get_by_label("Name").fill("Dental/Ortho")
    await button(page, "Create").click()
    await expect(page.get_by_role("dialog")).to_contain_text("A name must be 1 to 64 letters, digits")


async def test_an_agent_with_a_deleted_ones_name_has_none_of_its_customers(page, site):
    await open_settings(page, site)
    await site.remember(PHONE, "name: Nadia")
    await button(page, "Delete agent").click()
    await expect(page.get_by_role("dialog")).to_contain_text("If a new agent takes its name")
    await confirm(page, "Delete agent")
    await button(page.locator(".empty"), "New agent").click()
    await page.get_by_label("Name").fill("shop")
    await confirm(page, "Create")
    assert (await site.memory.recall(PHONE)).status == "new"


async def test_the_list_of_variables_behaves_as_in_any_editor(page, site):
    many = [TIER | {"name": f"Fact {number}"} for number in range(12)]
    await open_settings(page, site, parameters=many, maxParameters=12)
    editor, listed = page.get_by_label("Instructions of shop"), page.get_by_role("listbox")
    for text, caret, typed, expected in [
        ("Greet them", 6, "/cu", "Greet /customerName them"),
        ("Greet /custmerName.", 11, "o", "Greet /customerName."),
    ]:
        await editor.fill(text)
        await editor.evaluate("(editor, caret) => editor.setSelectionRange(caret, caret)", caret)
        await page.keyboard.type(f"{typed}\n")
        await expect(editor).to_have_value(expected)

    await editor.fill("")
    await editor.press_sequentially("Greet /cu\n")
    await editor.press("Control+z")
    await expect(editor).to_have_value("Greet /cu")
    await expect(listed).to_be_hidden()

    await editor.fill("")
    await editor.press("/")
    await listed.scroll_into_view_if_needed()
    box = await listed.bounding_box()
    devtools = await page.context.new_cdp_session(page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 6]):
        point = {"x": box["x"] + 50, "y": box["y"] + 200 - 25 * step}
        await devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    await devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    await expect(listed).not_to_have_js_property("scrollTop", 0)
    await expect(editor).to_have_value("/")
    await listed.get_by_role("option", name="/Fact11").tap()
    await expect(editor).to_have_value("/Fact11")


async def test_a_platform_is_chosen_and_what_the_page_does_not_show_is_kept(page, site, monkeypatch):
    monkeypatch.setenv("VAPI_WEBHOOK_SECRET", "made-up")
    monkeypatch.delenv("RETELL_API_KEY", raising=False)
    await open_settings(page, site, secretPatterns=["PIN-[0-9]+"])
    await expect(page.get_by_role("checkbox", name="Retell")).to_be_disabled()
    await page.get_by_role("checkbox", name="Vapi").check()
    await expect(page.get_by_label("Webhook URL for Vapi")).to_have_value(
        f"{site.url}/v1/agents/shop/platforms/vapi"
    )
    await page.get_by_label("Assistant ID").fill("a-1")
    await page.get_by_label("Set by").select_option("application")
    await save(page)
    agent = await stored(site)
    assert (agent.platforms.vapi.assistant_id, agent.parameters[0].source) == ("a-1", "application")
    assert agent.secret_patterns == ("PIN-[0-9]+",)
