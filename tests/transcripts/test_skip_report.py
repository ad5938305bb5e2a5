import json

import pytest
from typer.testing import CliRunner

from regulars.cli import app
from tests.scripted import ScriptedExtractor


@pytest.mark.parametrize(
    ("fields", "advice", "remedy"),
    [
        ({}, "no customer named; pass --phone", "--phone +14155550123"),
        ({"user": "u", "channel": "web"}, "pass --authenticated", "--authenticated"),
        ({"contactId": "C-7"}, "pass --authenticated", "--authenticated"),
        ({"phone": "+14155550123"}, "--channel voice", "--channel voice"),
        ({"user": "12", "channel": "voice"}, "or pass --customers", "--customers customers.csv"),
    ],
)
def test_the_report_names_the_option_that_helps(fields, advice, remedy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("regulars.extraction.pipeline.open_extractor", lambda _: ScriptedExtractor())
    (tmp_path / "agent.toml").write_text('name = "shop"')
    (tmp_path / "customers.csv").write_text("conversation,phone\nc1,+14155550123\n")
    record = json.dumps({"id": "c1", "messages": [{"role": "customer", "text": "name: Nadia"}], **fields})

    def ingest(*options):
        return CliRunner().invoke(app, ["ingest", "-", *options], input=record).stdout.splitlines()

    skipped, reason = ingest()
    assert skipped == "1 skipped: nobody is identified"
    assert advice in reason
    assert ingest(*remedy.split()) == ["1 remembered"]
