import itertools
import json
import re
import time
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stdnum import luhn

from regulars import Memory
from regulars.config import load_agent
from regulars.conversation import Message
from regulars.errors import ConfigError, InputError
from regulars.extraction.digits import numbers_in
from regulars.extraction.redaction import MARK, RedactionState, redact, redact_live
from regulars.extraction.text import compose
from regulars.memory.queue.transcript import PAGE
from regulars.schema import Agent
from tests.scripted import CHAT, intents, stored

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
    """As a live conversation does it: one at a time, with the state stored in between."""
    redacted, stored = [], b"{}"
    for message in messages:
        [clean], state = redact_live([message], msgspec.json.decode(stored, type=RedactionState))
        redacted.append(clean)
        stored = msgspec.json.encode(state)
    return redacted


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
@given(card=cards, label=st.sampled_from(["order", "ticket #", "pedido", "account", "phone"]))
def test_a_card_goes_whatever_it_is_called(card, label):
    assert redact(talk(f"c: It is about {label} {card}.")) == talk(f"c: It is about {label} {MARK}.")


@seeded
@given(
    number=st.from_regex(r"[0-9]{4,12}", fullmatch=True),
    label=st.sampled_from(["order", "ticket #", "pedido"]),
)
def test_a_named_reference_stays_even_while_a_secret_is_awaited(number, label):
    said = talk("a: Your PIN?", f"c: Refund my card. It is about {label} {number}.")
    assert redact(said) == said


@both_ways
@seeded
@given(
    digits=st.text("0123456789", min_size=4, max_size=8),
    signs=st.lists(st.sampled_from(["", *" .,:/-#*", " | c: "]), min_size=8),
)
def test_an_answer_goes_however_it_is_formatted_or_split(run, digits, signs):
    answer = "".join(sign + digit for sign, digit in zip(["", *signs], digits, strict=False))
    said = talk("a: Please enter your PIN.", *f"c: {answer}".split(" | "))
    assert not re.search(r"\d", "".join(message.text for message in run(said)))


@seeded
@given(
    number=st.from_regex(r"[1-9][0-9]{4,17}[1-9]", fullmatch=True),
    words=st.sampled_from(["", "it's ", "my frobnicator is "]),
)
def test_a_long_number_that_nothing_explains_goes(number, words):
    assert redact(talk(f"c: {words}{number}")) == talk(f"c: {words}{MARK}")


def test_markup_and_links_hide_nothing():
    spelled = "<spell>5105</spell> <spell>1051</spell> <spell>0510</spell> <spell>5100</spell>"
    link = "https://example.com/login?key=opensesame"
    assert [m.text for m in redact(talk(f"a: Order {spelled}", f"c: {link} fails"))] == [
        f"Order <spell>{MARK}</spell>",
        f"https://example.com/login?{MARK} fails",
    ]


def test_a_tool_call_does_not_end_a_question():
    said = [
        Message("agent", "Your PIN?"),
        *[Message.tool("look_up", ok=True)] * 20,
        Message("customer", "77"),
    ]
    assert live(said) == [*said[:-1], Message("customer", MARK)]


@pytest.mark.parametrize("case", [case for case in CASES if "{" in case][::5])
def test_the_state_holds_no_secret(case):
    state, secrets = RedactionState(), [s for s in re.findall(r"\{(.*?)\}", case) if len(s) > 2]
    for message in talk(*re.sub("[{}]", "", case).split(" | ")):
        _, state = redact_live([message], state)
        stored = msgspec.json.encode(state).decode()
        assert not [secret for secret in secrets if secret.lower().replace(" ", "") in stored]


def test_the_state_stays_small():
    _, state = redact_live(talk(*(f"c: order {70_001 + n}" for n in range(500))), RedactionState())
    assert len(msgspec.json.encode(state)) < 200


def test_a_business_adds_patterns_of_its_own():
    agent = load_agent(Agent("clinic", secret_patterns=(r"mrn-\d+", "(a+)+b")))
    said = talk("c: réf. ticket MRN-20417 and ticket TKT-20417", "c: " + "a" * 5_000)
    assert redact(said, agent) == [Message("customer", f"réf. ticket {MARK} and ticket TKT-20417"), said[1]]


@pytest.mark.parametrize(
    ("pattern", "problem"), [("(", "RE2's syntax"), ("(?<=a)b", "RE2's syntax"), (r"\d*", "empty")]
)
def test_a_faulty_pattern_is_named(pattern, problem):
    with pytest.raises(ConfigError, match=rf"secret_patterns\[1\].*{problem}"):
        load_agent(Agent("clinic", secret_patterns=("ok", pattern)))


@pytest.mark.parametrize(
    "unit", ["1 ", "a1", ".", "um ", "password is ", "pin 1 ", "may 3 ", "a@", "it's ", "สาม"]
)
def test_time_grows_no_faster_than_the_text(unit):
    def seconds(size):
        text = unit * (size // len(unit)) + "x1"
        started = time.process_time()
        redact(talk("a: What is your password?", f"c: {text}", f"a: {text} password"))
        return time.process_time() - started

    assert seconds(40_000) < 24 * seconds(5_000) + 0.05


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
def test_any_text_is_only_ever_cut(messages):
    for said, left in zip(messages, redact(messages), strict=True):
        pattern = ".+".join(map(re.escape, left.text.split(MARK)))
        assert left == said or re.fullmatch(pattern, compose(said.text), re.DOTALL)


@pytest.mark.parametrize("case", CASES[::3])
def test_redacting_again_changes_nothing(case):
    once = redact(talk(*re.sub("[{}]", "", case).split(" | ")))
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


async def test_the_applications_text_loses_what_the_agents_patterns_match():
    agent = Agent("clinic", secret_patterns=(r"MRN-\d+",))
    async with Memory.open(agent, "memory://", worker=False) as memory:
        await memory.add_note(CHAT, "chart MRN-1234")
        await memory.set_request(CHAT, "T-1", text="copy of MRN-1234", promise="we will post MRN-1234")
        assert intents(await memory.recall(CHAT)) == [f"copy of {MARK}"]
        assert "MRN-1234" not in await stored(memory.storage)


async def test_redaction_never_makes_two_references_one_request():
    async with Memory.open(Agent("shop"), "memory://", worker=False) as memory:
        for reference in ("CSC-10442", "CSC-10443"):
            assert (await memory.set_request(CHAT, reference, text=f"see to {reference}")).outcome == "opened"
        with pytest.raises(InputError, match="the reference must not hold a card number"):
            await memory.set_request(CHAT, "4111111111111111", text="refund")


@seeded
@given(
    card=cards,
    alphabet=st.sampled_from(SPOKEN),
    cuts=st.sets(st.sampled_from([4, 6, 8, 12]), min_size=1),
    prompt=st.sampled_from(["ok", "And the rest of the order number?", "So far I have {}."]),
)
def test_a_card_goes_when_it_is_split_and_given_for_a_reference(card, alphabet, cuts, prompt):
    turns = ["a: Order number?"]
    for start, end in itertools.pairwise([0, *sorted(cuts), 16]):
        turns += [f"c: {say(card[start:end], alphabet)}", f"a: {prompt.format(card[:end])}"]
    said, state = redact_live(talk(*turns), RedactionState())
    assert {m.text for m in said if m.role == "customer"} == {MARK}
    assert not re.search(
        r"\d", "".join(m.text for m in said) + msgspec.json.encode(state.references).decode()
    )


@both_ways
def test_a_split_reference_that_is_no_card_stays(run):
    said = talk("a: Order number?", "c: 4012 8888", "c: 8888 1882")
    assert run(said) == said


@pytest.mark.parametrize("earlier", [0, PAGE - 3])
async def test_a_live_conversation_takes_back_the_first_parts_of_a_card(earlier):
    async with Memory.open(Agent("shop"), "memory://", worker=False) as memory:
        conversation = memory.conversation(CHAT, "c1")
        turns = ["c: ticket 88213", "a: Order number?", "c: 4539 1488", "a: ok", "c: 0343 6467"]
        for message in talk(*["c: hello"] * earlier, *turns):
            await conversation.add(message.role, message.text)
        kept = await stored(memory.storage)
        assert "ticket 88213" in kept
        assert not re.search("4539 ?1488|0343 ?6467", kept)


async def test_a_member_number_goes_once_the_talk_shows_it_to_be_a_health_id():
    async with Memory.open(Agent("help"), "memory://", worker=False) as memory:
        conversation = memory.conversation(CHAT, "c1")
        await conversation.add("customer", "member number 77120934")
        await conversation.add("customer", "it is about my health insurance")
        assert "77120934" not in await stored(memory.storage)


def test_the_agents_trade_says_what_a_member_number_is():
    said = talk("a: Your member ID?", "c: 77120934")
    assert redact(said, Agent("oak", instructions="You answer for a health insurer."))[1].text == MARK
    assert redact(said, Agent("oak", instructions="You answer for a gym.")) == said
