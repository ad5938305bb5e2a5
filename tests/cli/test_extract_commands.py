import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from regulars.cli import app
from regulars.config import to_toml
from tests.scripted import AGENT, ScriptedExtractor


class AdvisingExtractor(ScriptedExtractor):
    async def advice(self):
        return ["Tier needs examples."]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("regulars.extraction.pipeline.open_extractor", lambda agent: AdvisingExtractor())
    Path("agent.toml").write_text(to_toml(AGENT), "utf-8")


def said(*texts, **fields):
    return {"messages": [{"role": "customer", "text": text} for text in texts], **fields}


def write(name, *records):
    Path(name).write_text(
        "".join(f"{r if isinstance(r, str) else json.dumps(r)}\n" for r in records), "utf-8"
    )


def run(command):
    return CliRunner().invoke(app, command, catch_exceptions=False)


def test_extract_prints_a_line_for_each_conversation_and_stores_nothing():
    write(
        "c.jsonl", *(said("Tier: gold", "failed: refund", "done: tracking", id=f"c{n}") for n in range(150))
    )
    result = run("extract c.jsonl --json")
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert [record["id"] for record in records] == [f"c{n}" for n in range(150)]
    wanted = {"customerName": None, "openIntents": ["refund"], "parameters": {"Tier": ["gold"]}}
    assert wanted.items() <= records[0].items()
    assert (result.exit_code, result.stderr) == (0, "advice: Tier needs examples.\n")
    assert sorted(path.name for path in Path().iterdir()) == ["agent.toml", "c.jsonl"]


def test_extract_reports_bad_records_by_line_and_goes_on():
    write("c.jsonl", said("hi", id="a"), "{oops", said("hi", parameters={"Tier": "vip"}), said("hi", id="b"))
    result = run("extract c.jsonl --json")
    assert [json.loads(line)["id"] for line in result.stdout.splitlines()] == ["a", "b"]
    assert result.exit_code == 1
    assert "c.jsonl:2: " in result.stderr
    assert "c.jsonl:3: parameters.Tier takes only" in result.stderr


def test_extract_shows_quotes_and_a_customers_words_stay_inert():
    write("c.jsonl", said("Tier: gold", "failed: [/bold] :smile: \x1b[2J", id="\x1b]0;x\x07[red]"))
    shown = run("extract c.jsonl").stdout
    assert "gold  “Tier: gold”" in shown
    assert "[/bold] :smile:" in shown
    assert "[red]" in shown
    assert "\x1b" not in shown


LABELLED = [
    said("Tier: gold", "failed: refund", parameters={"Tier": "gold"}, open=True),
    said("Tier: gold", "name: Ada", parameters={"Tier": ["silver"]}, customerName=None),
    said("hello", parameters={"Tier": "bronze", "Fraud": False}, open=False),
    said("Tier: gold", customerName="Bo"),
]


def test_eval_scores_the_extractor_and_not_the_labels():
    write("l.jsonl", *LABELLED)
    report = json.loads(run("eval l.jsonl --json").stdout)
    rates = {field: (score["precision"], score["recall"]) for field, score in report["scores"].items()}
    assert rates == {"Tier": (0.5, 1 / 3), "open intent": (1, 1), "customerName": (0, 0), "Fraud": (None, 0)}
    shown = run("eval l.jsonl").stdout
    assert 'l.jsonl:2: Tier: wanted "silver", found "gold"' in shown
    assert "l.jsonl:3: Fraud: wanted false, found nothing" in shown


def test_eval_takes_labels_from_another_file_and_fails_on_a_kept_secret():
    write("c.jsonl", said("failed: zebra crossing", id="a"))
    write("l.jsonl", {"id": "a", "secrets": ["Zebra"]})
    result = run("eval c.jsonl --labels l.jsonl")
    assert (result.exit_code, result.stdout.splitlines()[0]) == (1, "c.jsonl:1: a secret was kept")
    assert "zebra" not in result.output


def test_eval_names_each_bad_line_and_scores_the_rest():
    write("l.jsonl", LABELLED[0], "[", said("hi"), said("hi", open="yes"), said("hi", parameters={"Tier": 1}))
    result = run("eval l.jsonl")
    assert [line.split(": ")[0] for line in result.stderr.splitlines()[:4]] == [
        f"l.jsonl:{n}" for n in range(2, 6)
    ]
    assert (result.exit_code, "conversations: 1," in result.stdout) == (1, True)


def test_eval_reads_null_as_no_value():
    write("l.jsonl", said("Tier: gold", parameters={"Tier": None}))
    assert 'Tier: wanted nothing, found "gold"' in run("eval l.jsonl").stdout


@pytest.mark.parametrize(
    ("labels", "fault"),
    [
        ([{"open": True}], "l.jsonl:1: it has no id"),
        (
            [{"id": "a", "open": True}, {"id": "a", "open": False}],
            "l.jsonl:2: an earlier line has the same id",
        ),
        ([{"id": "b", "open": True}], "c.jsonl:1: no line of the labels has its id"),
        ([{"id": "a", "open": True, "customer_name": "Ada"}], "write customer_name as customerName"),
        ([{"id": "a", "secrets": [""]}], "secrets[0]"),
    ],
)
def test_eval_ignores_no_label_in_silence(labels, fault):
    write("c.jsonl", said("hi", id="a"))
    write("l.jsonl", *labels)
    result = run("eval c.jsonl --labels l.jsonl")
    assert (result.exit_code, fault in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (json.dumps(LABELLED[0]).encode("utf-16"), "not UTF-8"),
        (json.dumps(LABELLED[0], indent=2).encode(), "not JSON Lines"),
        (b"role,text\ncustomer,hi\n", "not JSON Lines"),
    ],
)
def test_eval_says_once_that_a_file_is_of_another_kind(content, fault):
    Path("l.jsonl").write_bytes(content)
    result = run("eval l.jsonl")
    [message] = result.stderr.splitlines()
    assert (result.exit_code, fault in message) == (1, True)


def test_eval_refuses_the_file_that_the_extractor_learned_from():
    write("l.jsonl", *LABELLED)
    Path("agent.toml").write_text('examples = "l.jsonl"\n' + to_toml(AGENT), "utf-8")
    result = run("eval l.jsonl")
    assert (result.exit_code, "learns from this file" in result.stderr) == (1, True)
