import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regulars.conversation import Message
from regulars.extraction.contract import MAX_QUOTE, Task
from regulars.extraction.local import dialogue


def notes(extraction):
    return [note.value for note in extraction.notes]


@pytest.mark.parametrize(
    ("line", "detail"),
    [
        ("C: Please change my address to 18 Alder Road, Leeds.", "Alder"),
        ("C: Please change my address to Flat B, The Maltings.", "Maltings"),
        ("C: Can you send the invoice to kim.lee@example.com?", "kim.lee"),
        ("C: I want to change my number to 415-555-0199.", "0199"),
        ("C: Je voudrais faire livrer le colis au 4 rue Haute, à Lille.", "Haute"),
        ("C: Quiero cambiar mi dirección a calle Olmo 7, Cádiz.", "Olmo"),
    ],
)
def test_contact_details_are_not_kept(read, line, detail):
    extraction = read(line, "A: I can't do that today.")
    assert extraction.requests
    assert detail not in repr(extraction)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            ["C: My order number is A-20417 and my account ID is ZX81KQ77."],
            ["order A-20417", "account ZX81KQ77"],
        ),
        (["C: it's order number four four eight one two"], ["order 44812"]),
        (["C: My router is dead.", "A: Your ticket number is 88301."], ["ticket 88301"]),
        (["A: Your zip code and order number?", "C: 90210"], []),
        (["A: Your username and order number?", "C: kim2041", "C: 5501928"], ["order 5501928"]),
        (["A: Your account ID and order ID?", "C: 5501928"], ["account 5501928"]),
        (["C: My booking reference is XKQPLM."], ["booking XKQPLM"]),
        (["C: The order was 1200 dollars."], []),
        (["C: I prefer to be contacted by text."], ["I prefer to be contacted by text"]),
    ],
)
def test_reference_numbers_and_preferences_are_noted(read, lines, expected):
    assert notes(read(*lines)) == expected


PHRASES = [
    "I want a refund",
    "my name is Ana Ruiz",
    "done",
    "order 12345",
    "never mind",
    "ขอคืนเงิน",
    "\n",
    " ",
]
TEXTS = st.lists(st.sampled_from(PHRASES) | st.text(max_size=8), max_size=12).map(" ".join)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.builds(Message, st.sampled_from(["customer", "agent"]), TEXTS), max_size=5))
def test_any_conversation_gives_verbatim_quotes_within_the_limits(encodings, messages):
    [extraction] = dialogue.read([Task(messages)], encodings)
    for found in filter(None, [extraction.name, *extraction.requests, *extraction.notes]):
        assert len(found.quote) <= MAX_QUOTE
        assert any(found.quote in message.text for message in messages)
