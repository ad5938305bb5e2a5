import json
import random
from itertools import product

import pytest
from msgspec.structs import replace

from regulars.errors import ExtractorUnavailableError
from regulars.extraction.local.parameters import examples, lessons
from regulars.extraction.local.parameters.finder import Finder
from regulars.schema import Agent, Parameter

DESK = Parameter("Desk", "string", "The desk that should take this call.", ("D1", "D2"), "replace")
TIER = Parameter(
    "Tier", "string", "The membership level that the customer holds.", ("gold", "silver"), "replace"
)
TROUBLES = ["is broken", "makes a noise", "stopped working", "needs looking at", "smells odd"]
THINGS = {"D1": ["oven", "fridge", "dishwasher"], "D2": ["bicycle", "scooter", "motorbike"]}
LABELLED = [
    (f"My {thing} {trouble}.", {"Desk": [desk]})
    for desk, things in THINGS.items()
    for thing, trouble in product(things, TROUBLES)
]


@pytest.fixture
def teach(encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("REGULARS_CACHE_DIR", str(tmp_path / "cache"))

    def teach(labelled, *parameters):
        lines = [
            {"messages": [{"role": "customer", "text": text}], "parameters": labels}
            for text, labels in labelled
        ]
        path = tmp_path / "examples.jsonl"
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        return Agent("repairs", parameters=parameters or (DESK,), examples=str(path))

    return teach


def test_examples_teach_what_no_description_could(find, teach):
    agent, lines = teach(LABELLED), ["Good morning.", "The oven will not heat up."]
    assert find(replace(agent, examples=None), *lines) == {}
    [finding] = find(agent, *lines)["Desk"]
    assert (finding.value, finding.quote) == ("D1", "The oven will not heat up.")


@pytest.mark.parametrize("line", ["Sorry, wrong number.", "What time do you close?", "A: Is it your oven?"])
def test_a_conversation_like_none_of_the_examples_gives_nothing(find, teach, line):
    assert find(teach(LABELLED), line) == {}


def test_labels_that_follow_no_pattern_teach_silence_and_the_maker_is_told(find, teach, encoder):
    desks = random.Random(0).sample(["D1", "D2"] * 15, 30)
    agent = teach([(text, {"Desk": desk}) for (text, _), desk in zip(LABELLED, desks, strict=True)])
    assert find(agent, "The oven will not heat up.") == {}
    [advice] = Finder(agent, encoder).advice()
    assert advice.startswith("Desk is not well learned")


def test_a_few_examples_do_not_undo_what_works_untaught(find, teach):
    agent = teach([("I'm a gold member.", {"Tier": "gold"}), ("Where is my order?", {"Tier": []})], TIER)
    assert find(agent, "I'm a silver member.")["Tier"][0].value == "silver"
    assert find(agent, "I'm not a gold member.") == {}


def test_it_learns_once_for_each_change_of_the_file(find, teach, encoder, monkeypatch, tmp_path):
    runs, learn = [], lessons._learn
    monkeypatch.setattr(lessons, "_learn", lambda *given: runs.append(1) or learn(*given))
    agent = teach(LABELLED)
    running = Finder(agent, encoder)
    assert running.advice() == []
    assert find(agent, "My oven is broken.")["Desk"][0].value == "D1"
    assert len(runs) == 1

    teach([(text, {"Desk": "D2" if labels["Desk"] == ["D1"] else "D1"}) for text, labels in LABELLED[1:]])
    running.advice()
    assert len(runs) == 2
    assert find(agent, "My oven is broken.")["Desk"][0].value == "D2"

    [stored] = (tmp_path / "cache").iterdir()
    assert b"oven" not in stored.read_bytes()
    stored.write_bytes(b"damaged")
    assert find(agent, "My oven is broken.")["Desk"][0].value == "D2"


def test_bad_lines_are_named_without_their_words(find, teach, tmp_path):
    agent = teach([LABELLED[0], ("private words", {"Desk": "D9"}), ("private words", {"Dusk": "D1"})])
    with (tmp_path / "examples.jsonl").open("ab") as file:
        file.write(b'\n{"private words\n{"messages": 3}\n')
    with pytest.raises(ExtractorUnavailableError) as raised:
        find(agent, "Hello")
    assert [line.split(", ")[1][:6] for line in str(raised.value).splitlines()] == [
        f"line {n}" for n in (2, 3, 5, 6)
    ]
    assert "private" not in str(raised.value)


def test_a_missing_or_huge_file_is_refused(find, teach):
    with pytest.raises(ExtractorUnavailableError, match="over the limit of 5,000"):
        find(teach(LABELLED[:1] * (examples.MAX_EXAMPLES + 1)), "Hello")
    with pytest.raises(ExtractorUnavailableError, match=r"absent\.jsonl cannot be read"):
        find(replace(teach([]), examples="absent.jsonl"), "Hello")
