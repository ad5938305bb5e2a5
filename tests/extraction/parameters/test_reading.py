import math
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regulars.extraction.local.parameters.words import numbers_of, words_of
from regulars.extraction.local.reading import MAX_SENTENCE, Sentence, StockPhrases, split

PIECES = st.sampled_from(["so ", "x" * 90, ". ", "?", "\n", " ", "ค่ะ ", "แต่", "Dr. ", ", and "])
TEXTS = st.lists(PIECES, max_size=80).map("".join)


def sentences(text):
    return [text[start:end] for start, end in split(text)]


@pytest.mark.parametrize(
    "expected",
    [
        ["Hello!", "It cost $4.50.", "Can Dr. Rao see J. Smith?"],
        ["Vraiment ?", "Oui."],
        ["สวัสดีค่ะ", "ลืมรหัสผ่านค่ะ"],
    ],
)
def test_sentences_end_where_people_end_them(expected):
    assert sentences(" ".join(expected)) == expected


@settings(derandomize=True, max_examples=200, deadline=None)
@given(TEXTS)
def test_splitting_loses_nothing_and_bounds_each_sentence(text):
    found = sentences(text)
    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(0 < len(sentence) <= MAX_SENTENCE and sentence == sentence.strip() for sentence in found)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(TEXTS, TEXTS)
def test_a_quote_is_verbatim_and_holds_its_evidence(before, after):
    text = f"a{before} gold {after}z"
    start = len(before) + 2
    quote = Sentence("customer", 0, text, 0, len(text)).quote(start, start + 4)
    assert "gold" in quote
    assert quote in text
    assert len(quote) <= 160


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("twenty four months and 3 lines", [24, 3]),
        ("vingt-quatre mois", [24]),
        ("tengo tres líneas", [3]),
        ("มีสามเบอร์", [3]),
        ("oh 2.5 kilos for $1,200 at 4:30", [2.5, 1200]),
        ("order four two one seven", [4217]),
    ],
)
def test_numbers_are_read_whole(encoder, text, expected):
    words = words_of(text, encoder.encode([text])[0])
    assert [number for number in numbers_of(text, words) if not math.isnan(number)] == expected


def test_stock_phrases_are_encoded_once_and_few_are_kept():
    asked = []

    class Upper:
        def encode(self, texts):
            asked.extend(texts)
            return [text.upper() for text in texts]

    phrases, texts = StockPhrases(Upper()), ["How can I help?", "Order 48213", "ana@example.com"]
    assert phrases.encode(texts) == phrases.encode(texts) == [text.upper() for text in texts]
    assert asked == [*texts, *texts[1:]]
    phrases.encode(["".join(letters) for letters in product("abcdefghij", repeat=4)])
    phrases.encode(texts[:1])
    assert asked[-1] == texts[0]
