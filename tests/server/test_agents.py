"""Definitions, drafts and trials."""

import asyncio
import base64
import io

import openpyxl
import pytest

from regulars import Agent
from regulars.config import parse_toml
from regulars.errors import ConfigError
from regulars.server.agents import Agents
from tests.scripted import AGENT, WHAT, ScriptedExtractor, stored
from tests.server.harness import CALLER, CREATE, SHOP, eventually, hosting, problem, say

HOTEL = "/v1/agents/Hôtel 2"
ROOM = {"name": "Room", "type": "string", "description": WHAT, "values": ["suite"], "mode": "replace"}


def hotel(**fields):
    return {"definition": {"name": "Hôtel 2", "instructions": "Room: /Room", "parameters": [ROOM]} | fields}


async def test_the_console_creates_an_agent_that_remembers_and_exports_as_toml(admin):
    created = await admin.put(HOTEL, json=hotel(retentionDays=7), headers=CREATE)
    assert (created.json()["owner"], created.json()["etag"]) == ("console", created.headers["etag"])
    assert (
        created.json()["definition"]["retentionDays"]
        == parse_toml(created.json()["toml"]).retention_days
        == 7
    )
    assert (await say(admin, "Room: suite", agent=HOTEL))["parameters"] == {"Room": "suite"}
    owners = {agent["name"]: agent["owner"] for agent in (await admin.get("/v1/agents")).json()}
    assert owners == {"Hôtel 2": "console", "bank": "code", "shop": "code"}


@pytest.mark.parametrize("form", ["definition", "toml"])
async def test_what_is_read_can_be_written_back(admin, form):
    first = (await admin.put(HOTEL, json=hotel(children=[{"name": "spa"}]), headers=CREATE)).json()
    second = (await admin.put(HOTEL, json={form: first[form]}, headers={"If-Match": first["etag"]})).json()
    assert second["definition"] == first["definition"]


async def test_concurrent_edits_are_caught_and_a_change_reaches_every_process(admin, storage):
    async with hosting(storage) as other:
        elsewhere = other.bearing(admin.secret)
        read = {"If-Match": (await admin.put(HOTEL, json=hotel(), headers=CREATE)).headers["etag"]}
        assert (await elsewhere.post(f"{HOTEL}/recall", json=CALLER)).status_code == 200
        problem(await elsewhere.put(HOTEL, json=hotel(), headers=CREATE), 412)
        problem(await elsewhere.put(HOTEL, json=hotel()), 428)

        clients = {"first": admin, "second": elsewhere}
        edits = (
            client.put(HOTEL, json=hotel(instructions=text), headers=read) for text, client in clients.items()
        )
        won, lost = sorted(await asyncio.gather(*edits), key=lambda answer: answer.status_code)
        assert (won.status_code, lost.status_code) == (200, 412)

        async def all_agree():
            answers = [await client.post(f"{HOTEL}/instructions", json=CALLER) for client in clients.values()]
            return {answer.json()["instructions"] for answer in answers} == {
                won.json()["definition"]["instructions"]
            }

        await eventually(all_agree)


async def test_an_idle_service_lists_definitions_only_after_a_change(admin, storage, monkeypatch):
    listings, page = [], storage.page
    async with Agents(storage, [], {}, extractor=ScriptedExtractor()) as other:
        await other.poll()
        monkeypatch.setattr(storage, "page", lambda *args, **kw: listings.append(args) or page(*args, **kw))
        await other.poll()
        assert listings == []
        await admin.put(HOTEL, json=hotel(), headers=CREATE)
        await other.poll()
        assert len(other.all()) == 1


async def test_an_agent_of_a_file_or_code_is_read_only(admin):
    shown = (await admin.get(SHOP)).json()
    assert (parse_toml(shown["toml"]), shown["etag"]) == (AGENT, None)
    for headers in (CREATE, {"If-Match": "*"}):
        problem(await admin.put(SHOP, json={"toml": 'name = "shop"'}, headers=headers), 409)
        problem(await admin.delete(SHOP, headers=headers), 409)


async def test_a_file_takes_over_a_stored_agent_with_its_memory(admin, storage, tmp_path):
    toml = (await admin.put(HOTEL, json=hotel(), headers=CREATE)).json()["toml"]
    await say(admin, "Room: suite", agent=HOTEL)
    (tmp_path / "agent.toml").write_text(toml.replace("Room: ", "Their room: "), encoding="utf-8")
    async with hosting(storage, [tmp_path / "agent.toml"]) as other:
        client = other.bearing(admin.secret)
        assert (await client.get(HOTEL)).json()["owner"] == "file"
        assert (await client.post(f"{HOTEL}/instructions", json=CALLER)).json()[
            "instructions"
        ] == 'Their room: "suite"'


async def test_a_deleted_agent_is_not_served_and_its_memory_still_expires(admin, storage, clock):
    etag = (await admin.put(HOTEL, json=hotel(), headers=CREATE)).headers["etag"]
    await say(admin, "name: Nadia", agent=HOTEL)
    clock.ahead = 20 * 86_400
    await say(admin, "Room: suite", agent=HOTEL)
    problem(await admin.delete(HOTEL, headers={"If-Match": '"stale"'}), 412)
    assert (await admin.delete(HOTEL, headers={"If-Match": etag})).status_code == 204
    problem(await admin.post(f"{HOTEL}/recall", json=CALLER), 404)
    clock.ahead = 31 * 86_400

    async def name_is_gone():
        return "Nadia" not in await stored(storage)

    await eventually(name_is_gone)
    assert (await admin.put(HOTEL, json=hotel(), headers=CREATE)).status_code == 200


async def test_an_agent_with_a_deleted_ones_name_starts_afresh(admin, storage):
    await admin.put(HOTEL, json=hotel(), headers=CREATE)
    await say(admin, "name: Nadia", agent=HOTEL)
    await say(admin, "name: Tom")
    await admin.post(
        f"{HOTEL}/state/write", json={"key": "a/users/b", "value": {"n": "Nadia"}}, headers=CREATE
    )
    await admin.put(f"{HOTEL}/switch", json={"on": False, "confirm": True})
    await admin.delete(HOTEL, headers={"If-Match": "*"})
    await admin.put(HOTEL, json=hotel(), headers=CREATE)
    assert (await admin.post(f"{HOTEL}/recall", json=CALLER)).json()["status"] == "new"
    assert "Nadia" not in await stored(storage)
    assert (await admin.post(f"{SHOP}/recall", json=CALLER)).json()["customerName"] == "Tom"


async def test_memory_that_a_file_took_over_from_a_deleted_agent_is_not_erased(admin, storage):
    await admin.put(HOTEL, json=hotel(), headers=CREATE)
    await admin.delete(HOTEL, headers={"If-Match": "*"})
    async with hosting(storage, [Agent("Hôtel 2")]) as other:
        await say(other.bearing(admin.secret), "name: Nadia", agent=HOTEL)
    await admin.put(HOTEL, json=hotel(), headers=CREATE)
    assert (await admin.post(f"{HOTEL}/recall", json=CALLER)).json()["customerName"] == "Nadia"


async def test_problems_are_named_by_field(admin):
    draft = hotel(retentionDays=0, parameters=[ROOM | {"description": "short"}])
    checked = (await admin.post("/v1/drafts/check", json=draft)).json()
    assert [each["field"] for each in checked["problems"]] == ["retentionDays", "parameters[0].description"]
    refused = await admin.put(HOTEL, json=draft, headers=CREATE)
    assert (refused.status_code, refused.json()["problems"]) == (422, checked["problems"])
    problem(await admin.put("/v1/agents/inn", json=hotel(), headers=CREATE), 422)

    checked = (await admin.post("/v1/drafts/check", json=hotel(instructions="Hello /customerNam"))).json()
    assert not checked["problems"]
    assert "did you mean /customerName" in checked["warnings"][0]["message"]


@pytest.mark.parametrize(
    "setting", [{"llm": {"model": "m"}}, {"examples": "a.jsonl"}, {"modelDir": "models"}]
)
async def test_the_console_cannot_point_an_agent_at_the_servers_files_or_environment(admin, setting):
    refused = await admin.put(HOTEL, json=hotel(**setting), headers=CREATE)
    assert [each["field"] for each in refused.json()["problems"]] == list(setting)
    problem(await admin.get(HOTEL), 404)


async def test_a_draft_is_rendered_with_sample_or_real_memory(admin):
    await say(admin, "name: Tom")
    draft = {
        "definition": (await admin.get(SHOP)).json()["definition"] | {"instructions": "/customerName, /Tier"}
    }

    async def rendered(**fields):
        return (await admin.post("/v1/drafts/render", json=draft | fields)).json()["instructions"]

    assert await rendered() == '"Nadia Okafor", "gold"'
    assert await rendered(sample="new") == "unknown, unknown"
    assert await rendered(customer=CALLER) == '"Tom", unknown'
    assert (await rendered(child="refunds")).startswith('Asked: "refund"')


async def test_a_trial_shows_quotes_in_redacted_messages_and_stores_nothing(admin, storage):
    sheet = "who,said\nguest,name: Zoé\nguest,promised: refund\nguest,My card is 4111 1111 1111 1111\n"
    options = {
        "columns": {"role": "who", "text": "said"},
        "speakers": {"guest": "customer"},
        "encoding": "cp1252",
    }
    upload = {
        "data": base64.b64encode(sheet.encode("cp1252")).decode(),
        "filename": "a.csv",
        "options": options,
    }
    answer = await admin.post(f"{SHOP}/try", json=upload)
    (tried,) = answer.json()["conversations"]
    assert tried["extraction"]["name"] == {"value": "Zoé", "quote": tried["messages"][0]["text"]}
    assert tried["extraction"]["requests"][0]["open"]
    assert "4111" not in answer.text
    assert "Zoé" not in await stored(storage)


async def test_a_trial_names_bad_records_and_stops_at_its_limit(admin):
    line = '{"messages": [{"role": "customer", "text": "garble"}]}\n'
    trial = (await admin.post(f"{SHOP}/try", json={"text": line + "{broken\n" + line * 30})).json()
    assert (len(trial["conversations"]), trial["truncated"]) == (19, True)
    assert trial["conversations"][0]["error"]
    assert [each["place"] for each in trial["problems"]] == ["pasted:2"]


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "headings", "speakers"),
    [
        (b"Agent: Hello, who is this?\nZoe: Hi, me\nDr Who: Hello", [], ["Zoe", "Dr Who"]),
        (b'Wer;Was\nZoe;"Hi; me"\nSam;Hello', ["Wer", "Was"], []),
        (b"speaker,text\nZoe,Hi\nagent,Hello", ["speaker", "text"], ["Zoe"]),
        (b'{"messages": [{"role": "Zo\\u00e9", "text": "Hi"}]}', [], ["Zo\u00e9"]),
        (workbook(["Wer", "Was"], ["Zoe", "Hi"]), ["Wer", "Was"], []),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", [], []),
    ],
    ids=["text", "headings", "sheet", "json", "workbook", "picture"],
)
async def test_a_trial_that_cannot_read_a_file_offers_its_own_names(admin, data, headings, speakers):
    trial = (await admin.post(f"{SHOP}/try", json={"data": base64.b64encode(data).decode()})).json()
    assert trial["problems"]
    assert trial["outline"] == {"headings": headings, "speakers": speakers}


async def test_two_agents_of_one_name_are_refused(storage):
    with pytest.raises(ConfigError, match="two agents"):
        async with hosting(storage, [Agent("shop"), Agent("shop")]):
            pass
