import random
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from regulars import Agent, Child, Memory
from regulars.cli.agent import STARTER
from regulars.config import MAX_CHILD_DEPTH, MAX_FILE_BYTES, load_agent, parse_agent, parse_toml, to_toml
from regulars.errors import ConfigError
from tests.scripted import AGENT, TIER

GOOD = {"name": "Tier", "type": "string", "description": "x" * 30, "values": ["gold"], "mode": "replace"}


def problems(table):
    with pytest.raises(ConfigError) as raised:
        parse_agent(table)
    return raised.value.problems


def test_every_problem_is_named_at_once():
    bad = {"name": "Lines", "type": "integer", "description": "short", "values": [], "mod": "append"}
    found = problems({"region": "XX", "retention_days": "30", "parameters": [GOOD, bad], "llm": {}})
    assert sorted(problem.split(":")[0] for problem in found) == [
        "llm.model",
        "name",
        "parameters[1].description",
        "parameters[1].mod",
        "parameters[1].mode",
        "parameters[1].type",
        "parameters[1].values",
        "region",
        "retention_days",
    ]
    assert "parameters[1].mod: is not a setting; did you mean mode?" in found


@pytest.mark.parametrize(
    ("field", "at_limit", "past_limit", "rule"),
    [
        ("description", "x" * 30, "x" * 29, "30 to 300"),
        ("description", "x" * 300, "x" * 301, "30 to 300"),
        ("values", ["x" * 30], ["x" * 31], "1 to 30 characters"),
        ("values", list("abcdefghij"), list("abcdefghijk"), "1 to 10 values"),
        ("values", ["gold", "golden"], ["gold", "GOLD"], "unique"),
        ("values", ["1"], [1], "must be a string"),
        ("name", "Customer Names", "Customer Name", "built-in"),
        ("name", "ระดับ", "a/b", "no slash"),
    ],
)
def test_a_parameters_limits(field, at_limit, past_limit, rule):
    assert parse_agent({"name": "shop", "parameters": [GOOD | {field: at_limit}]}).parameters
    (problem,) = problems({"name": "shop", "parameters": [GOOD | {field: past_limit}]})
    assert problem.startswith(f"parameters[0].{field}")
    assert rule in problem


def test_true_is_not_a_number():
    assert (
        "is a boolean"
        in problems({"name": "a", "parameters": [GOOD | {"type": "number", "values": [True]}]})[0]
    )


def test_the_limits_can_be_raised():
    six = [GOOD | {"name": f"P{n}", "values": list("abcdefghijk")} for n in range(6)]
    assert "at most 5" in problems({"name": "shop", "parameters": six, "max_values": 11})[0]
    assert (
        len(parse_agent({"name": "a", "parameters": six, "max_values": 11, "max_parameters": 6}).parameters)
        == 6
    )


def test_names_are_unique_ignoring_case_and_spaces():
    twins = [GOOD | {"name": "Membership Tier"}, GOOD | {"name": "membershiptier"}]
    assert "is parameters[0]" in problems({"name": "shop", "parameters": twins})[0]
    children = [{"name": "Billing", "children": [{"name": "billing"}]}]
    assert "unique" in problems({"name": "shop", "children": children})[0]


def test_a_root_setting_below_a_table_is_explained():
    with pytest.raises(ConfigError, match=r"children\[0\].region: belongs to the root"):
        parse_toml('name = "shop"\n[[children]]\nname = "billing"\nregion = "US"')


def test_nesting_and_size_have_limits():
    children = ()
    for depth in range(MAX_CHILD_DEPTH):
        children = (Child(f"c{depth}", children=children),)
    assert parse_toml(to_toml(Agent("shop", children=children))).children == children
    for text, rule in [
        (to_toml(Agent("shop", children=(Child("top", children=children),))), "nest at most"),
        ("name = " + "[" * 100_000, "TOML"),
        ("a . 'b'.\"c\"." * 50_000 + "d = 1", "at most 64 parts"),
        ("#" * (MAX_FILE_BYTES + 1), "at most 1,000,000"),
    ]:
        with pytest.raises(ConfigError, match=rule):
            parse_toml(text)


def test_a_file_as_windows_saves_it(tmp_path):
    file = tmp_path / "agent.toml"
    text = 'examples = "more/labelled.jsonl"\n' + to_toml(AGENT).replace('"string"', '"String"')
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load_agent(file) == replace(AGENT, examples=str(tmp_path / "more" / "labelled.jsonl"))
    file.write_text(text, encoding="utf-16")
    with pytest.raises(ConfigError, match="saved as UTF-8"):
        load_agent(file)


async def test_an_agent_from_code_keeps_the_same_rules():
    with pytest.raises(ConfigError, match="description"):
        async with Memory.open(Agent("shop", parameters=(replace(TIER, description=""),)), "memory://"):
            pass


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.dates(),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from([*GOOD, "model"]), inner, max_size=3)
    ),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from([*Agent.__struct_fields__, *(f"0.{key}" for key in GOOD)]), ANYTHING)
def test_any_value_anywhere_is_accepted_or_explained(place, value):
    table = tomllib.loads(STARTER.read_text(encoding="utf-8"))
    (table["parameters"][0] if "." in place else table)[place.removeprefix("0.")] = value
    try:
        agent = parse_agent(table)
    except ConfigError as error:
        explained = error.problems
        assert all(": " in problem for problem in explained)
    else:
        assert parse_toml(to_toml(agent)) == agent


def test_a_damaged_file_is_accepted_or_explained():
    chance, text, refused = random.Random(6), STARTER.read_text(encoding="utf-8"), 0
    for _ in range(300):
        at, source = chance.randrange(len(text)), chance.randrange(len(text))
        filler = chance.choice(["", chance.choice('"[]=.\n\0\\9'), text[source : source + 30]])
        try:
            agent = parse_toml(text[:at] + filler + text[at + chance.choice([0, 1, 12]) :])
        except ConfigError:
            refused += 1
        else:
            assert parse_toml(to_toml(agent)) == agent
    assert 0 < refused < 300


@pytest.mark.parametrize("name", ["ร้านค้า 2", "दुकान", "Hôtel"])
def test_an_agent_is_named_in_any_script(name):
    assert parse_agent({"name": name}).name == name
