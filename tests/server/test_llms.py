"""LLM endpoints that the operator names and a maker chooses."""

import pytest

from regulars.config import parse_toml
from regulars.errors import ConfigError
from regulars.schema import LLM
from regulars.server import create_app
from tests.extraction.endpoint import answer, fails, scripted_endpoint
from tests.server.harness import CALLER, CREATE, conversation, eventually, hosting, problem, say, serving

INN = "/v1/agents/inn"
HOUSE = LLM("small", "http://127.0.0.1:1/v1", "HOUSE_KEY")


def inn(llm):
    return {"definition": {"name": "inn", "llm": llm}}


async def paused(admin):
    return (await admin.get(f"{INN}/overview")).json()["queue"]["paused"]


async def test_a_maker_chooses_among_the_named_endpoints_and_no_other(storage):
    async with hosting(storage, llms={"house": HOUSE}) as host:
        admin = await host.client("admin")
        assert (await admin.get("/v1/llms")).json() == [{"name": "house", "model": "small"}]
        for llm in (
            "other",
            {"model": "small", "baseUrl": "http://127.0.0.1:2/v1", "apiKeyEnv": "HOUSE_KEY"},
        ):
            assert "llm" in problem(await admin.put(INN, json=inn(llm), headers=CREATE), 422)
        saved = (await admin.put(INN, json=inn("house"), headers=CREATE)).json()
        assert (saved["definition"]["llm"], parse_toml(saved["toml"]).llm) == ("house", HOUSE)
        again = await admin.put(INN, json={"toml": saved["toml"]}, headers={"If-Match": "*"})
        assert again.json()["definition"] == saved["definition"]
        assert "other" in problem(await admin.post(f"{INN}/try", json={"text": "x", "llm": "other"}), 400)


async def test_conversations_wait_for_an_endpoint_that_is_no_longer_named(storage):
    async with hosting(storage, llms={"house": HOUSE}) as host:
        await (await host.client("admin")).put(INN, json=inn("house"), headers=CREATE)
    async with hosting(storage) as host:
        admin = await host.client("admin")
        await admin.post(f"{INN}/conversations", json=conversation("name: Nadia"))
        assert "not started with an LLM named 'house'" in await eventually(lambda: paused(admin))
        await admin.put(INN, json=inn(None), headers={"If-Match": "*"})
        assert (await admin.post(f"{INN}/recall", json=CALLER | {"wait": 10})).json()[
            "customerName"
        ] == "Nadia"
        assert await paused(admin) is None


async def test_the_command_extracts_with_the_chosen_endpoint_and_says_why_it_pauses(tmp_path, monkeypatch):
    monkeypatch.setenv("HOUSE_KEY", "made-up")
    with scripted_endpoint() as endpoint:
        table = f'[house]\nmodel = "small"\nbase_url = "{endpoint.url}"\napi_key_env = "HOUSE_KEY"'
        (tmp_path / "llms.toml").write_text(table)
        with serving(tmp_path, "--llms", "llms.toml") as served:
            admin = served.client()
            await admin.put(INN, json=inn("house"), headers=CREATE)
            endpoint.reply = lambda call: fails(401)
            await admin.post(f"{INN}/conversations", json=conversation("I am Nadia"))
            assert "HTTP 401" in await eventually(lambda: paused(admin), 60)

            endpoint.reply = lambda call: answer(name={"value": "Nadia", "quote": "I am Nadia"})
            assert (await say(admin, "I am Nadia", "Hello", agent=INN))["customerName"] == "Nadia"
            assert await paused(admin) is None


def test_a_faulty_file_names_each_problem(tmp_path):
    (file := tmp_path / "llms.toml").write_text('model = "x"\n[house]\nbase_url = "ftp://x"')
    with pytest.raises(ConfigError) as refusal:
        create_app(llms=file)
    assert [each.removeprefix(f"{file}: ") for each in refusal.value.problems] == [
        "model: must be a table",
        "house.model: is required",
        "house.base_url: must start with http:// or https://",
    ]
