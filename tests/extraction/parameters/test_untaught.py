"""The business here, a gym, is in none of the training text."""

import pytest

from regulars.conversation import Message
from regulars.errors import ExtractionError
from regulars.extraction.contract import Task
from regulars.extraction.local import dialogue
from regulars.extraction.local.extractor import LocalExtractor
from regulars.extraction.local.parameters.profile import Profile
from regulars.extraction.local.parameters.space import Space
from regulars.extraction.local.parameters.untaught import bar
from regulars.extraction.local.reading import Encodings, Reading
from regulars.schema import Agent, Parameter

GYM = Agent(
    "gym",
    parameters=(
        Parameter(
            "Belt",
            "string",
            "The judo belt that the member holds now.",
            ("yellow", "brown", "black"),
            "replace",
        ),
        Parameter("Lockers", "number", "How many lockers the member has at the club.", (1, 2, 3), "replace"),
        Parameter(
            "Towel Service",
            "boolean",
            "Whether the member wants the towel service.",
            (True, False),
            "replace",
        ),
        Parameter(
            "Request",
            "string",
            "Each thing that the member asks the club to do.",
            ("book a class", "hire a trainer", "refund"),
            "append",
        ),
    ),
)


def values(found):
    return {variable: [finding.value for finding in findings] for variable, findings in found.items()}


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["I have a brown belt."], {"Belt": ["brown"]}),
        (["J'ai la ceinture jaune."], {"Belt": ["yellow"]}),
        (["A: Which belt do you have?", "black"], {"Belt": ["black"]}),
        (["A: Which belt do you have?", "yellow", "Sorry, I mean brown."], {"Belt": ["brown"]}),
        (["A: Which belt do you have?", "yellow", "No wait, it's brown."], {"Belt": ["brown"]}),
        (["A: Am I speaking with Ms Hale?", "No, this is her sister."], {}),
        (["A: You have a black belt, is that right?", "Yes."], {"Belt": ["black"]}),
        (["A: You have a black belt, is that right?", "No."], {}),
        (["My brother has a black belt."], {}),
        (["I don't have a black belt."], {}),
        (["How do I get a black belt?"], {}),
        (["A: Welcome back, our brown belt member! How can I help?", "What time do you close?"], {}),
        (["uh i have two lockers and i waited three days"], {"Lockers": [2]}),
        (["Tengo tres lockers en el club."], {"Lockers": [3]}),
        (["A: How many lockers do you have?", "2"], {"Lockers": [2]}),
        (["I called 3 times."], {}),
        (["I'd like the towel service, please."], {"TowelService": [True]}),
        (["I don't want the towel service."], {"TowelService": [False]}),
        (["A: Would you like the towel service?", "No, thanks."], {"TowelService": [False]}),
        (["I want my money back.", "I also need to book a class."], {"Request": ["refund", "book a class"]}),
        (["ขอเงินคืนค่ะ"], {"Request": ["refund"]}),
        (["A: Would you like to hire a trainer?", "No, thank you."], {}),
        (["A: Hello?", "", "🙂", "[redacted]"], {}),
        ([], {}),
    ],
)
def test_what_is_kept_and_what_is_not(find, lines, expected):
    assert values(find(GYM, *lines)) == expected


def test_a_vague_heading_needs_more_and_in_another_language_more_still(encoder):
    about = "The part of the club that should deal with this."
    area = Parameter("Area", "string", about, ("fees and billing", "classes", "other"), "replace")
    plain, vague = (Profile(p, Encodings(encoder), Space.shipped()) for p in (GYM.parameters[0], area))
    english, french = (
        Reading(Task([Message("customer", text)])) for text in ("What is the fee?", "Je veux payer le cours")
    )
    assert bar(plain, english) == bar(plain, french) < bar(vague, english) < bar(vague, french)


def test_the_quote_is_the_customers_own_words_where_there_are_any(find):
    lines = [
        "I have a brown belt.",
        "A: So that's a brown belt, and you train on Mondays.",
        "When is the exam?",
    ]
    assert find(GYM, *lines)["Belt"][0].quote == "I have a brown belt."


def test_the_quote_is_around_the_evidence_in_a_long_message(find):
    ramble = "so i came in on the bus this morning with my bag as i always do on the way to the office " * 2
    [finding] = find(GYM, f"{ramble}and i have a brown belt")["Belt"]
    assert "brown belt" in finding.quote


def test_in_a_long_conversation_the_last_word_counts(find):
    chat = ["A: One moment.", "Okay."] * 200
    assert values(find(GYM, "I have a yellow belt.", *chat, "I have a brown belt.", *chat)) == {
        "Belt": ["brown"]
    }


async def test_one_bad_conversation_fails_alone_and_its_words_stay_out_of_the_error(monkeypatch):
    def read(readings, encodings, real=dialogue.read):
        if any(sentence.text == "poison" for reading in readings for sentence in reading.sentences):
            raise ValueError("poison")
        return real(readings, encodings)

    monkeypatch.setattr(dialogue, "read", read)
    tasks = [Task([Message("customer", text)], GYM.parameters) for text in ("poison", "I have a brown belt.")]
    bad, good = await LocalExtractor(GYM).extract(tasks)
    assert isinstance(bad, ExtractionError)
    assert "poison" not in str(bad)
    assert values(good.parameters) == {"Belt": ["brown"]}


async def test_advice_names_only_the_vague_parameters():
    about = "How this conversation should be filed by the club."
    vague = (
        Parameter("Area", "string", about, ("fees and billing", "classes", "other"), "replace"),
        Parameter("Code", "string", about, ("A1", "B2"), "replace"),
        Parameter("Mood", "string", about, ("happy", "angry"), "replace"),
    )
    advice = await LocalExtractor(Agent("gym", parameters=GYM.parameters + vague)).advice()
    assert [line.split()[0] for line in advice] == ["Area", "Code", "Mood"]
    assert all("examples" in line for line in advice)
