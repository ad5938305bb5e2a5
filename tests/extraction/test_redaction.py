import itertools
import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stdnum import luhn

from regulars.conversation import Message
from regulars.extraction.digits import numbers_in
from regulars.extraction.redaction import MARK, redact

HERE = Path(__file__).parent
CASES = [line for line in (HERE / "secrets.txt").read_text("utf-8").splitlines() if line[:2] in ("a:", "c:")]
SPOKEN = [
    "zero one two three four five six seven eight nine",
    "zéro un deux trois quatre cinq six sept huit neuf",
    "cero uno dos tres cuatro cinco seis siete ocho nueve",
    "ศูนย์ หนึ่ง สอง สาม สี่ ห้า หก เจ็ด แปด เก้า",
    "๐ ๑ ๒ ๓ ๔ ๕ ๖ ๗ ๘ ๙",
    "0 1 2 3 4 5 6 7 8 9",
]
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def talk(*turns):
    return [Message("agent" if turn[0] == "a" else "customer", turn[3:]) for turn in turns]


def live(messages):
    """As a live conversation does it: the last 16 messages, already redacted, and the new one."""
    stored = []
    for message in messages:
        stored[-16:] = redact([*stored[-16:], message])
    return stored


def say(digits, alphabet):
    return " ".join(alphabet.split()[int(digit)] for digit in digits)


both_ways = pytest.mark.parametrize("run", [redact, live])
cards = st.from_regex(r"(4[0-9]|5[1-5])[0-9]{13}", fullmatch=True).map(lambda n: n + luhn.calc_check_digit(n))


@both_ways
@pytest.mark.parametrize("case", CASES)
def test_secrets_go_and_all_else_stays(case, run):
    said = talk(*re.sub("[{}]", "", case).split(" | "))
    assert run(said) == talk(*re.sub(r"\{.*?\}", MARK, case).split(" | "))


@both_ways
@pytest.mark.parametrize("suite", sorted(HERE.glob("hard/*/")), ids=lambda path: path.name)
def test_hard_cases_lose_their_secrets_and_keep_their_references(suite, run):
    files = [(suite / name).read_bytes().splitlines() for name in ("conversations.jsonl", "expected.jsonl")]
    for conversation, labels in (map(json.loads, pair) for pair in zip(*files, strict=True)):
        text = "\n".join(m.text for m in run([Message(**m) for m in conversation["messages"]]))
        assert not [secret for secret in labels.get("secrets", []) if secret in text]
        assert all(reference in text for reference in labels.get("references", []))
        assert (MARK in text) == ("secrets" in labels)


@both_ways
@seeded
@given(
    card=cards,
    alphabet=st.sampled_from(SPOKEN),
    cuts=st.sets(st.sampled_from([4, 6, 8, 12])),
    asked=st.booleans(),
)
def test_a_card_goes_however_it_is_said_and_split(run, card, alphabet, cuts, asked):
    edges = [0, *sorted(cuts), 16]
    turns = ["a: Your card number?"] * asked
    for start, end in itertools.pairwise(edges):
        turns += [f"c: {say(card[start:end], alphabet)}", "a: ok"]
    assert {m.text for m in run(talk(*turns)) if m.role == "customer"} == {MARK}


@seeded
@given(
    number=cards | st.from_regex(r"[0-9]{4,18}", fullmatch=True),
    label=st.sampled_from(["order", "ticket #", "pedido"]),
)
def test_a_reference_stays_even_if_it_could_be_a_card(number, label):
    said = talk("a: Your PIN?", f"c: Refund my card. It is about {label} {number}.")
    assert redact(said) == said


def test_the_first_half_of_an_announced_card_is_never_stored():
    assert redact(talk("c: my card is 4012 8888")) == talk(f"c: my card is {MARK}")


def test_only_the_text_changes():
    assert redact([Message("customer", "pin 8841", speaker="s1")]) == [
        Message("customer", f"pin {MARK}", speaker="s1")
    ]


VOCABULARY = sorted({word for case in CASES for word in re.sub("[{}|]|[ac]: ", "", case).split()} | {MARK})
TURNS = sorted({turn for case in CASES for turn in re.sub("[{}]", "", case).split(" | ")})
babble = st.builds(
    Message,
    st.sampled_from(["customer", "agent"]),
    st.lists(st.sampled_from(VOCABULARY) | st.text(max_size=3), max_size=10).map(" ".join),
)


@seeded
@given(st.lists(babble | st.sampled_from(talk(*TURNS)), max_size=12))
def test_redacting_again_changes_nothing(messages):
    once = redact(messages)
    assert [m.role for m in once] == [m.role for m in messages]
    assert redact(once) == once


@pytest.mark.parametrize(
    ("text", "digits"),
    [
        ("double four, oh seven", ["4407"]),
        ("forty two uh sixteen", ["4216"]),
        ("ten seven", ["107"]),
        ("two thousand three hundred and five", ["2305"]),
        ("quatre-vingt-dix-sept soixante et onze", ["9771"]),
        ("treinta y dos novecientos cuatro", ["32904"]),
        ("ยี่สิบเอ็ด สิบห้า", ["2115"]),
        ("๔๑ 11", ["4111"]),
        ("55120, 88213", ["55120", "88213"]),
        ("someone's double room", []),
        ("ไม่สามารถโทรได้ เรียบร้อย", []),
    ],
)
def test_numbers_are_read_as_they_are_said(text, digits):
    assert [number.digits for number in numbers_in(text)] == digits
