"""The business here, a gym, is in none of the training text."""

import pytest
from msgspec.structs import replace

from regulars.conversation import Message
from regulars.errors import ExtractionError
from regulars.extraction.contract import Task
from regulars.extraction.local import dialogue
from regulars.extraction.local.extractor import LocalExtractor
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


MISSED = pytest.mark.xfail(reason="the shipped weights get this wrong")


def missed(*case):
    return pytest.param(*case, marks=MISSED)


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


@pytest.mark.parametrize(
    ("wish", "listed", "near"),
    [
        ("I want to subscribe.", "subscribe", "cancel subscription"),
        missed("What's the wifi password?", "get wifi password", "reset password"),
        ("I need to cancel my class tonight.", "cancel a class", "book a class"),
        missed("Can I give my locker back?", "give up a locker", "rent a locker"),
        missed("I'd like to file a life insurance claim.", "file a claim", "get proof of insurance"),
        ("Transfer money to a different account.", "transfer money", "get exchange rate"),
    ],
)
def test_a_request_that_is_not_listed_is_not_taken_for_the_nearest(find, wish, listed, near):
    def found(*own):
        request = replace(GYM.parameters[3], values=(*own, "hire a trainer", "refund"))
        return values(find(Agent("gym", parameters=(request,)), "A: How can I help?", wish))

    assert found(near) == {}
    assert found(near, listed) == {"Request": [listed]}


HABITS = Agent(
    "gym",
    parameters=(
        Parameter(
            "Works From Home", "boolean", "Whether the member works from home.", (True, False), "replace"
        ),
        Parameter(
            "Call Time",
            "string",
            "When in the day the member prefers to be called.",
            ("morning", "afternoon", "evening"),
            "replace",
        ),
        Parameter(
            "Channel",
            "string",
            "How the member prefers to be contacted.",
            ("phone", "sms", "email"),
            "replace",
        ),
        Parameter(
            "Competitor",
            "string",
            "The rival that the member is thinking of switching to.",
            ("PureFit", "Starlink", "Ironworks"),
            "replace",
        ),
    ),
)
LONG_CALL = [
    "A: Good morning, Riverside Club, this is Dana.",
    "morning, yes, I was in on Tuesday and the sauna was cold again",
    "A: I'm sorry about that. Was it the one upstairs?",
    "the upstairs one, and I did tell the lad on the desk",
    "A: Let me look at the log. One moment.",
    "no problem",
    "A: I see it. An engineer is booked, and we emailed members about it.",
    "right, well, I hadn't seen that",
]


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("I work from home", {"WorksFromHome": [True]}),
        missed("call me after five", {"CallTime": ["evening"]}),
        ("don't phone me, send a text", {"Channel": ["sms"]}),
        ("I'm thinking of switching to Starlink", {"Competitor": ["Starlink"]}),
        ("I only come for the sauna", {}),
    ],
)
def test_a_plain_statement_counts_in_a_long_call(read, statement, expected):
    found = read(HABITS, *LONG_CALL, statement, "A: Noted. Anything else?", "no that's it, thanks")
    assert (values(found.parameters), found.cleared) == (expected, {})


@pytest.mark.parametrize(
    ("lines", "kept", "cleared"),
    [
        (["I'm not a gold member any more."], None, "gold"),
        (["My silver membership expired last month."], None, "silver"),
        (["Je ne suis plus membre gold."], None, "gold"),
        (["I'm a gold member.", "A: Thanks.", "Sorry, I'm no longer gold."], None, "gold"),
        (["I'm a gold member.", *["A: One moment.", "Okay."] * 60, "I'm not gold any more."], None, "gold"),
        (
            ["I'm not gold any more.", *["A: One moment.", "Okay."] * 60, "I'm a silver member."],
            "silver",
            None,
        ),
        (["I'm not gold any more, I'm silver."], "silver", None),
        (["I'm still a gold member."], "gold", None),
        missed(["My sister is not a gold member any more."], None, None),
        (["What do gold members get?"], None, None),
    ],
)
def test_a_value_that_is_taken_back_is_cleared(read, lines, kept, cleared):
    tier = Parameter(
        "Tier", "string", "The membership level that the member holds.", ("gold", "silver"), "replace"
    )
    found = read(Agent("gym", parameters=(tier,)), *lines)
    assert values(found.parameters) == ({"Tier": [kept]} if kept else {})
    assert [finding.value for finding in found.cleared.values()] == ([cleared] if cleared else [])


def test_a_tool_call_does_not_part_an_answer_from_its_question(find):
    lines = ["A: Which belt do you have?", Message.tool("look_up_yellow_belt", ok=True), "black"]
    assert values(find(GYM, *lines)) == {"Belt": ["black"]}


@MISSED
def test_a_parameter_may_have_one_value_or_very_many(find):
    for listed in (("brown",), ("brown", *(f"stripe {n}" for n in range(60)))):
        agent = Agent("gym", parameters=(replace(GYM.parameters[0], values=listed),))
        assert values(find(agent, "I have a brown belt.")) == {"Belt": ["brown"]}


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
    def read(tasks, encodings, real=dialogue.read):
        if any(message.text == "poison" for task in tasks for message in task.messages):
            raise ValueError("poison")
        return real(tasks, encodings)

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
