import json
import re
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
from typer.testing import CliRunner

from regulars.cli import app
from regulars.config import to_toml
from regulars.errors import ExtractorUnavailableError
from tests.scripted import AGENT, CHAT, PHONE, ScriptedExtractor, talk

CALLER = ("--phone", "(415) 555-0123")
USER = ("--channel", "chat", "--user", "u-42", "--authenticated")


@pytest.fixture
def extractor(monkeypatch):
    extractor = ScriptedExtractor()
    monkeypatch.setattr("regulars.extraction.pipeline.open_extractor", lambda agent: extractor)
    return extractor


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("agent.toml").write_text(to_toml(AGENT))
    call = talk(PHONE, "name: Nadia", "Tier: gold", "promised: refund for the lamp")
    Path("calls.jsonl").write_bytes(msgspec.json.encode(call) + b"\n")


def run(*arguments, status=0, **options):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


def recall(*who):
    return json.loads(run("recall", *who, "--json").stdout)


def test_a_customer_from_ingest_to_forget(extractor):
    assert run("ingest", "calls.jsonl").stdout == "1 remembered\n"
    assert run("ingest", "calls.jsonl").stdout == "1 already known\n"
    assert "“Tier: gold”" in run("recall", *CALLER).stdout
    assert recall(*USER)["status"] == "new"

    run("link", "--contact", "C-7", *CALLER)
    run("link", "--contact", "C-7", "--channel", "chat", "--user", "u-42")
    assert run("render", *USER).stdout.startswith('Greet "Nadia" (tier "gold"). Open: "refund for the lamp"')
    assert run("render", *USER, "--child", "refunds").stdout == "Asked: none\n"
    assert recall(*USER[:-1])["status"] == "unidentified"

    run("correct", *USER, "Fraud", "False")
    run("close", *USER, recall(*USER)["pastOpenIntentList"][0]["id"])
    exported = json.loads(run("export", "--contact", "C-7").stdout)["memory"]
    assert (exported["parameters"], exported["pastOpenIntentList"]) == ({"Tier": "gold", "Fraud": False}, [])

    assert "--yes" in run("forget", *USER, status=1).stderr
    run("forget", *USER, "--yes")
    assert recall(*CALLER)["status"] == "new"
    assert b"Nadia" not in b"".join(file.read_bytes() for file in Path().glob("regulars.db*"))


def test_bad_lines_are_reported_by_number_and_the_rest_land(extractor):
    wrong = msgspec.json.encode(talk(CHAT, "hi", parameters={"Tier": "platinum"}))
    Path("mixed.jsonl").write_bytes(b"\n".join([wrong, b"{oops", Path("calls.jsonl").read_bytes()]))
    result = run("ingest", "mixed.jsonl", "--json", status=1)
    counts = json.loads(result.stdout)
    assert (counts["remembered"], counts["invalid"]) == (1, 2)
    assert sorted(line.split(" ")[0] for line in result.stderr.splitlines()) == [
        "mixed.jsonl:1:",
        "mixed.jsonl:2:",
    ]
    assert recall(*CALLER)["customerName"] == "Nadia"


def test_without_a_model_ingest_says_so_and_loses_nothing(extractor):
    extractor.error = ExtractorUnavailableError("name a folder in model_dir")
    result = run("ingest", "calls.jsonl", status=1)
    assert "model_dir" in result.stderr
    assert recall(*CALLER)["pending"]
    assert run("queue").stdout.startswith("queued")
    extractor.error = None
    assert run("queue", "--retry").stdout == ""
    assert recall(*CALLER)["customerName"] == "Nadia"


def test_the_switch_changes_only_when_confirmed():
    run("note", *CALLER, "prefers email")
    assert "--yes" in run("memory", "off", status=1).stderr
    assert run("memory", "status").stdout == "on\n"
    assert run("memory", "off", "--yes").stdout == "off\n"
    assert recall(*CALLER)["status"] == "off"
    assert run("purge").stdout.startswith("0 expired")


def test_init_and_check():
    environment = {"REGULARS_CONFIG": "new.toml"}
    run("init", env=environment)
    assert "/MembershipTier" in run("check", env=environment).stdout
    assert "already exists" in run("init", status=1, env=environment).stderr
    Path("new.toml").write_text('region = "XX"')
    assert len(run("check", status=1, env=environment).stderr.splitlines()) == 2


@pytest.mark.parametrize("arguments", [(), ("--phone", "1", "--user", "a"), ("--channel", "chat")])
def test_who_must_be_clear(arguments):
    assert "--phone" in run("recall", *arguments, status=1).stderr


@pytest.mark.parametrize("damage", ["garbage", "newer"])
def test_a_bad_database_gives_one_line(damage):
    run("note", *CALLER, "prefers email")
    if damage == "garbage":
        Path("regulars.db").write_bytes(b"not a database" * 1000)
    else:
        with closing(sqlite3.connect("regulars.db")) as database:
            database.execute("PRAGMA user_version = 99")
    assert len(run("recall", *CALLER, status=1).stderr.splitlines()) == 1


def test_recall_loads_no_model(extractor):
    run("ingest", "calls.jsonl")
    command = [sys.executable, "-X", "importtime", "-m", "regulars", "recall", *CALLER, "--json"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(result.stdout)["customerName"] == "Nadia"
    assert not any(heavy in result.stderr for heavy in ("numpy", "ctranslate2", "litestar", "rich"))


def test_the_demo_tells_its_story_with_the_real_extractor():
    story = " ".join(run("demo").stdout.split())
    visitor, signed_in, later = (
        story[story.index("2. ") :],
        story[story.index("3. ") :],
        story[story.index("5. ") :],
    )
    assert "status unidentified" in visitor
    assert re.search(r'Name: "Nadia Okafor" Tier: "gold" Still open: "[^"]*refund for the blender', signed_in)
    assert "4111" not in signed_in
    assert "Still open: nothing" in later


def test_forgetting_a_shared_number_fails_as_its_contacts_are_still_remembered(extractor):
    calls = [talk(PHONE, f"name: {name}", contact_id=name) for name in ("Nadia", "Marcus")]
    Path("calls.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(calls))
    run("ingest", "calls.jsonl")
    assert "--contact" in run("forget", *CALLER, "--yes", status=1).stderr
    assert recall("--contact", "Nadia")["customerName"] == "Nadia"


def test_the_version_is_the_package_s():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    result = CliRunner().invoke(app, ["--version"])
    assert (result.exit_code, result.stdout) == (0, f"regulars {project['version']}\n")
