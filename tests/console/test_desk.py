"""A human agent's work, on the desk."""

import asyncio
import json
import re
from datetime import UTC, date, datetime, timedelta

from regulars import Identity
from regulars.memory.queue import jobs
from tests.console.browsing import button, card, confirm, downloaded, expect, find, go_to, in_browser
from tests.scripted import CHAT, OTHER_PHONE, PHONE, actions, intents

pytestmark = in_browser


async def test_a_human_agent_finds_corrects_closes_exports_and_forgets(page, site):
    await site.meet_nadia()
    await site.sign_in(page, "desk")
    await expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Desk", "Promises"])

    await find(page, "Phone", "(415) 555-0123")
    await expect(card(page, "Customer")).to_contain_text("Nadia Okafur")
    channels = page.get_by_role("list", name="Linked channels").get_by_role("listitem")
    await expect(channels).to_have_text(["ContactC-7", "Phone+14155550123", "Chatu-42"])
    await expect(card(page, "Recent conversations")).to_contain_text("Refund for the blender: still open.")
    await expect(card(page, "References and preferences")).to_contain_text("Order 48213977")
    refund = card(page, "Open requests").get_by_role("listitem").filter(has_text="blender")
    quote = refund.get_by_text("“promised: refund for the blender”")
    await expect(quote).to_be_hidden()
    await refund.get_by_text("expires in 30 days").click()
    await expect(quote).to_be_visible()

    await button(page, "Correct the name").click()
    await page.get_by_label("Name", exact=True).fill("Nadia Okafor")
    await confirm(page, "Save")
    await expect(card(page, "Customer")).to_contain_text("Corrected, just now")
    for opener, value in [
        ("Correct Tier: gold", "silver"),
        ("Correct Action: track", "cancel"),
        ("Set Fraud", "No"),
        ("Set Lines", "0"),
    ]:
        await button(page, opener).click()
        await page.get_by_label("Value").select_option(label=value)
        await confirm(page, "Save")
        await expect(card(page, "Details").get_by_text(value, exact=True)).to_be_visible()
    await button(page, "Close: refund for the blender").click()
    await confirm(page, "Close request")
    await expect(refund).to_have_count(0)

    context = await site.memory.recall(CHAT)
    assert context.customer_name == "Nadia Okafor"
    assert [repr(context.parameters[name]) for name in ("Tier", "Fraud", "Lines")] == [
        "'silver'",
        "False",
        "0",
    ]
    assert actions(context) == ["refund", "cancel"]
    assert intents(context) == ["change the delivery address"]
    assert json.loads(await downloaded(page, "Export")) == await site.memory.export(PHONE)

    await button(page, "Forget").click()
    await confirm(page, "Cancel")
    assert (await site.memory.recall(CHAT)).status == "known"
    await button(page, "Forget").click()
    await confirm(page, "Forget customer")
    await expect(page.get_by_text("Forgot contact C-7, phone +14155550123, chat u-42")).to_be_visible()
    await expect(page.get_by_text("Nobody was found")).to_be_visible()
    assert await page.evaluate("sessionStorage.length") == 0
    assert (await site.memory.recall(CHAT)).status == "new"


async def test_clearing_a_value_leaves_the_others(page, site):
    await site.meet_nadia()
    await site.sign_in(page, "desk")
    await find(page, "User", "u-42")
    for opener, choice in [
        ("Correct Tier: gold", "None (clear it)"),
        ("Correct Action: refund", "None (remove it)"),
    ]:
        await button(page, opener).click()
        await page.get_by_label("Value").select_option(label=choice)
        await confirm(page, "Save")
        await expect(button(page, opener)).to_have_count(0)
    context = await site.memory.recall(PHONE)
    assert (list(context.parameters), actions(context)) == (["Action"], ["track"])


async def test_a_request_shows_its_promise_and_what_a_caller_said_of_it(page, site):
    ticket = {"text": "refund for the lamp", "promise": "billing will call", "due": date(2020, 1, 8)}
    await site.memory.set_request(Identity.contact("C-7"), "order 48213977", **ticket)
    await site.remember(PHONE, "closes: lamp", contact_id="C-7")
    await site.sign_in(page, "desk")
    await find(page, "Contact", "C-7")
    for text in (
        "Overdue, was due Jan 8, 2020",
        "Reference order 48213977",
        "Promised: “billing will call”",
        "“closes: lamp”",
    ):
        await expect(card(page, "Open requests").get_by_text(text)).to_be_visible()


async def test_the_keyboard_alone_closes_a_request(page, site):
    async def tab_to(target):
        await expect(target).to_be_visible()
        for _ in range(25):
            await page.keyboard.press("Tab")
            if await target.evaluate("element => element === document.activeElement"):
                break
        await expect(target).to_be_focused()
        await expect(target).to_have_css("outline-style", "solid")

    await site.meet_nadia()
    await site.sign_in(page, "desk")
    await tab_to(page.get_by_label("Phone number"))
    await page.keyboard.type("4155550123\n")
    await expect(page.get_by_role("heading", name="Nadia Okafur")).to_be_focused()
    close = button(page, "Close: refund for the blender")
    await tab_to(close)
    await page.keyboard.press("Enter")
    await page.keyboard.press("Escape")
    await expect(close).to_be_focused()
    await expect(close).not_to_have_attribute("aria-busy", "true")  # the dialog's close event comes later
    await page.keyboard.press("Enter")
    await tab_to(button(page, "Close request"))
    await page.keyboard.press("Enter")
    await expect(close).to_have_count(0)
    assert intents(await site.memory.recall(CHAT)) == ["change the delivery address"]


async def test_refusals_say_why_and_lose_nothing(page, site):
    await site.meet_nadia()
    await site.sign_in(page, "desk")
    await find(page, "Phone", "anonymous")
    await expect(page.get_by_role("alert")).to_contain_text("find them by their contact ID or user ID")
    await expect(page.get_by_label("Phone number")).to_be_focused()

    await page.route("**/profile", lambda route: route.abort(), times=1)
    await find(page, "Contact", "C-7")
    await expect(page.get_by_role("alert")).to_contain_text("The service can’t be reached.")
    await button(page, "Try again").click()

    await button(page, "Correct the name").click()
    await page.get_by_label("Name", exact=True).fill("4111 1111 1111 1111")
    await button(page, "Save").click()
    await expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("card number")
    await expect(page.get_by_label("Name", exact=True)).to_have_value("4111 1111 1111 1111")


async def test_an_administrator_sees_who_has_looked_at_a_customer(page, site, monkeypatch):
    monkeypatch.setattr("regulars.server.audit._MINUTES_PER_PAGE", 1)
    await site.meet_nadia()
    await site.call("POST", "agents/shop/export", {"contactId": "C-7"})
    site.seconds_ahead = 120
    await site.call("POST", "agents/shop/profile", {"contactId": "C-8"})
    await site.sign_in(page, "admin")
    trail = card(page, "Audit trail")
    await expect(trail.locator("tbody tr")).to_contain_text(["Viewed", "Exported"])
    await expect(trail).not_to_contain_text("Recalled")
    await page.get_by_role("radio", name="Everything").check()
    await expect(trail).to_contain_text("Recalled")

    await go_to(page, "Desk")
    await find(page, "Phone", PHONE.user)
    await button(page, "Access log").click()
    rows = page.get_by_role("dialog").locator("tbody tr")
    await expect(rows).to_have_text([re.compile("Viewedthe admin"), re.compile("Exportedapplication")])


async def test_a_slow_answer_never_replaces_a_later_customer(page, site):
    await site.meet_nadia()
    await site.remember(OTHER_PHONE, "name: Owen Pryce")
    await site.sign_in(page, "desk")
    held = asyncio.Queue()
    await page.route("**/profile", lambda route: held.put_nowait(route), times=1)
    await find(page, "Phone", PHONE.user)
    slow = await held.get()
    await find(page, "Phone", OTHER_PHONE.user)
    await expect(card(page, "Customer")).to_contain_text("Owen Pryce")

    async with page.expect_request_finished(lambda request: request is slow.request):
        await slow.continue_()
    assert json.loads(await downloaded(page, "Export"))["memory"]["customerName"] == "Owen Pryce"


async def test_a_shared_number_shows_nobody(page, site):
    await site.meet_nadia()
    await site.remember(Identity.voice(PHONE.user, contact_id="C-8"), "name: Owen Pryce")
    await site.sign_in(page, "desk")
    await find(page, "Phone", PHONE.user)
    await expect(page.get_by_text("Several customers share this identity")).to_be_visible()
    await button(page, "Find by contact ID").click()
    await page.keyboard.type("C-8\n")
    await expect(card(page, "Customer")).to_contain_text("Owen Pryce")


async def test_opting_out_and_in(page, site):
    await site.meet_nadia()
    await site.sign_in(page, "desk")
    await find(page, "Contact", "C-7")
    for choice, opted_out in [("Opt out", True), ("Opt in", False)]:
        await button(page, choice).click()
        await confirm(page, choice)
        await expect(page.get_by_text("This customer has opted out")).to_be_visible(visible=opted_out)
        assert (await site.memory.profile(PHONE)).opted_out is opted_out


async def test_with_memory_off_the_desk_says_only_that(page, site):
    await site.meet_nadia()
    await site.sign_in(page, "desk")
    await site.memory.switch(on=False, confirm=True)
    await find(page, "Contact", "C-7")
    off = page.locator(".empty")
    await expect(off).to_contain_text("Memory is off")
    await expect(off.get_by_role("button")).to_have_text(["Forget"])
    assert "Nadia" not in await page.content()

    await site.sign_in(page, "admin")
    await go_to(page, "Desk")
    await find(page, "Contact", "C-7")
    await expect(off.get_by_role("button")).to_have_text(["Export", "Forget"])


async def test_editing_the_search_clears_the_file_and_a_dialog_names_whom_it_acts_on(page, site):
    await site.meet_nadia()
    await site.memory.switch(on=False, confirm=True)
    await site.sign_in(page, "admin")
    await go_to(page, "Desk")
    await find(page, "Contact", "C-7")
    await expect(button(page, "Forget")).to_be_visible()
    await page.get_by_label("Contact ID").fill("C-8")
    await expect(button(page, "Forget")).to_have_count(0)

    await page.keyboard.press("Enter")
    await button(page, "Export").click()
    await expect(page.get_by_text("Nothing is held on contact C-8")).to_be_visible()
    await button(page, "Forget").click()
    await expect(page.get_by_role("dialog")).to_have_accessible_description("contact C-8")
    await confirm(page, "Forget customer")
    await expect(page.get_by_text("Nothing was held on contact C-8")).to_be_visible()
    assert (await site.memory.export(PHONE))["held"]


async def test_one_row_edits_one_of_many_appended_entries(page, site):
    for number in range(27):
        await site.memory.correct(CHAT, "Action", "refund" if number else "track")
    await site.sign_in(page, "desk")
    await find(page, "User", "u-42")
    await button(page, "Correct Action: refund").first.click()
    await confirm(page, "Save")
    assert actions(await site.memory.recall(CHAT)) == ["track"] + ["refund"] * 26
    await button(page, "Correct Action: refund").nth(1).click()
    await page.get_by_label("Value").select_option(label="cancel")
    await confirm(page, "Save")
    assert actions(await site.memory.recall(CHAT)) == ["track"] + ["refund"] * 24 + ["cancel", "refund"]


async def test_numbers_are_found_as_people_write_them(page, site):
    for number, name in [("+33199001234", "Amélie"), ("+442079460018", "Bea"), (PHONE.user, "Nadia")]:
        await site.memory.correct(Identity.voice(number), "customerName", name)
    await site.sign_in(page, "desk")
    for typed, name in [
        ("(+33) 1 99 00 12 34", "Amélie"),
        ("0044 20 7946 0018", "Bea"),
        ("415 555 0123,", "Nadia"),
    ]:
        await find(page, "Phone", typed)
        await expect(card(page, "Customer")).to_contain_text(name)


async def test_each_search_that_finds_no_file_gives_its_next_step(page, site, monkeypatch):
    monkeypatch.setattr(jobs, "RETRY_SECONDS", ())
    await site.remember(PHONE, "garble")
    await site.sign_in(page, "desk")
    for typed, advice in [("+266696687", "their contact ID"), ("020 7946 0018", "its country code")]:
        await find(page, "Phone", typed)
        await expect(page.get_by_role("alert")).to_contain_text(advice)

    await find(page, "Phone", PHONE.user)
    await expect(page.get_by_text("1 conversation of theirs could not be read")).to_be_visible()
    await expect(page.get_by_text("Nothing is remembered")).to_have_count(0)

    await find(page, "Phone", OTHER_PHONE.user)
    await expect(page.locator(".empty")).to_contain_text("Nothing is held on phone +12025550148")
    await expect(page.locator(".empty").get_by_role("button")).to_have_text(["Start a file", "Opt out"])
    await button(page, "Opt out").click()
    await confirm(page, "Opt out")
    await expect(page.get_by_text("Opted out phone +12025550148. Nothing was held on them.")).to_be_visible()

    await find(page, "Contact", "C-9")
    await button(page, "Start a file").click()
    await button(page, "Add a reference or preference").click()
    await page.get_by_label("Wording").fill("prefers e-mail")
    await confirm(page, "Add")
    await expect(card(page, "References and preferences")).to_contain_text("Prefers e-mail")


async def test_the_place_the_customer_and_a_failure_are_not_lost(page, site):
    for number in range(30):
        await site.memory.set_request(CHAT, f"T-{number}", text=f"ticket {number}")
    await site.sign_in(page, "desk")
    await find(page, "User", "u-42")
    await button(page, "Show all 30").click()
    closers = page.get_by_role("button", name="Close: ")
    following = await closers.nth(20).get_attribute("aria-label")
    await closers.nth(19).click()
    top = (await closers.nth(19).bounding_box())["y"]
    await confirm(page, "Close request")
    await expect(button(page, following)).to_be_focused()
    assert abs((await button(page, following).bounding_box())["y"] - top) < 2

    await page.reload()
    await expect(card(page, "Open requests")).to_contain_text("29 open")
    await expect(page.get_by_label("User ID")).to_have_value("u-42")
    assert "u-42" not in page.url

    held = asyncio.Queue()
    await page.route("**/close-intent", lambda route: held.put_nowait(route))
    await closers.first.click()
    await button(page, "Close request").click()
    saving = await held.get()
    await page.keyboard.press("Escape")
    await saving.abort()
    await expect(page.get_by_text("“Close request” failed. The service can’t be reached.")).to_be_visible()

    await button(page, "Sign out").click()
    await expect(page.get_by_label("Key")).to_be_visible()
    assert await page.evaluate("sessionStorage.length") == 0


async def test_the_access_log_by_phone_has_a_forget_by_contact_and_no_idle_unlink(page, site):
    await site.meet_nadia()
    await site.call(
        "POST", "agents/shop/unlink", {"channel": "voice", "user": PHONE.user, "contactId": "C-8"}
    )
    await site.call("POST", "agents/shop/notes", {"contactId": "C-7", "text": "prefers e-mail"})
    await site.call("POST", "agents/shop/forget", {"contactId": "C-7", "confirm": True})
    await site.sign_in(page, "admin")
    await go_to(page, "Desk")
    await find(page, "Phone", PHONE.user)
    await button(page, "Access log").click()
    done = page.get_by_role("dialog").locator("tbody td:nth-child(2)")
    await expect(done).to_have_text(["Viewed", "Forgot", "Added a note"])


async def test_promises_are_listed_across_customers_and_lead_to_their_file(page, site):
    today = datetime.now(UTC).date()
    for who, text, days in [(PHONE, "lamp", -2), (Identity.contact("C-8"), "router", 3), (CHAT, "sofa", 12)]:
        await site.memory.set_request(who, "T-1", text=text, promise="it ships", due=today + timedelta(days))
    await site.sign_in(page, "desk")
    await go_to(page, "Promises")
    await expect(card(page, "Overdue").locator(".value")).to_have_text(["Lamp"])
    await expect(card(page, "Due").locator(".value")).to_have_text(["Router"])
    await page.get_by_role("radio", name="14 days").check()
    await expect(card(page, "Due").locator(".value")).to_have_text(["Router", "Sofa"])

    await button(page, "Open file: lamp").click()
    await button(page, "Close: lamp").click()
    await confirm(page, "Close request")
    await go_to(page, "Promises")
    await page.get_by_role("radio", name="Today").check()
    await expect(page.get_by_text("Nothing is overdue or due in this period")).to_be_visible()
