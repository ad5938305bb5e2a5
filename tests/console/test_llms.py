"""Choosing an LLM that the operator has named, comparing it, and seeing why it is paused."""

import pytest

from regulars.errors import ExtractorUnavailableError
from regulars.schema import LLM
from tests.console.browsing import button, card, expect, go_to, in_browser
from tests.extraction.endpoint import answer, scripted_endpoint
from tests.scripted import PHONE

pytestmark = in_browser


@pytest.fixture
def llms(monkeypatch):
    monkeypatch.setenv("HOUSE_KEY", "made-up")
    with scripted_endpoint() as endpoint:
        endpoint.reply = lambda call: answer(name={"value": "Zoé Müller", "quote": "I am Zoé Müller"})
        yield {"house": LLM("small", endpoint.url, "HOUSE_KEY")}


async def test_a_maker_compares_an_llm_with_the_local_model_and_chooses_it(page, site):
    await site.call("PUT", "agents/inn", {"definition": {"name": "inn"}}, {"If-None-Match": "*"})
    await site.sign_in(page, "admin")
    await go_to(page, "Try it")
    await page.get_by_label("Conversation", exact=True).fill("Customer: name: Zoé\nCustomer: I am Zoé Müller")
    await page.get_by_label("Compare with").select_option("house")
    await button(page, "Extract").click()
    await expect(button(card(page, "With the local model"), "Zoé")).to_be_visible()
    await expect(button(card(page, "With house"), "Zoé Müller")).to_be_visible()

    await go_to(page, "Settings")
    await page.get_by_label("Read with").select_option(label="house (small)")
    await button(page, "Save changes").click()
    await expect(button(page, "Save changes")).to_be_hidden()
    assert (await site.call("GET", "agents/inn"))["definition"]["llm"] == "house"
    await go_to(page, "Try it")
    await expect(page.get_by_label("Compare with").locator("option")).to_have_text(
        ["Nothing", "the local model"]
    )


async def test_the_overview_says_why_extraction_is_paused_for_as_long_as_it_is(page, site):
    site.extractor.error = ExtractorUnavailableError(
        "the LLM answered HTTP 400: its account has no credit left"
    )
    await site.send(PHONE, "name: Nadia")
    await site.memory.recall(PHONE, wait=1)
    await site.sign_in(page, "admin")
    await expect(page.get_by_role("alert")).to_contain_text(
        "Extraction is pausedThe LLM answered HTTP 400: its"
    )
    site.extractor.error = None
    await site.memory.recall(PHONE, wait=60)
    await button(page, "Refresh").click()
    await expect(page.get_by_role("alert")).to_have_count(0)
