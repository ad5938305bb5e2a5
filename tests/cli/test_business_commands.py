"""What the business tells memory through the command, and the commands that must create no store."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.cli.test_memory_commands import CALLER, USER, folder, recall, run  # noqa: F401 (a fixture)

CONTACT = ("--contact", "C-7")


def test_a_ticket_from_the_crm_is_listed_mended_and_closed():
    rows = b"contact_id;name;phone;user:chat;Lines\nC-7;Nadia;14155550123;u-42;2\nC-8;Tom;;;9\n"
    Path("crm.csv").write_bytes(rows + "C-9;Zoë;;;\n".encode("cp1252"))
    loaded = run("contacts", "crm.csv", "--international", "--json", status=1)
    assert json.loads(loaded.stdout) == {"loaded": 1, "optedOut": 0, "invalid": 2}
    assert [line.split(": ")[0] for line in loaded.stderr.splitlines() if line] == ["crm.csv:3", "crm.csv:4"]

    ticket = ("request", *CONTACT, "--reference", "T-1042")
    opening = (*ticket, "--text", "new router", "--promise", "it ships", "--due", "2020-01-08")
    assert [run(*opening).stdout, run(*opening).stdout] == ["opened\n", "unchanged\n"]
    assert "--due must be a date" in run(*ticket, "--due", "Friday", status=1).stderr
    whom = "contact C-7, voice +14155550123, chat u-42"
    assert run("promises").stdout == f"2020-01-08  overdue  {whom}: new router  “it ships”\n"
    assert "OVERDUE, was due 2020-01-08" in run("recall", *USER).stdout
    assert "1 more withheld" in run("recall", *CALLER).stdout

    run("note", *CONTACT, "prefers email")
    ids = {
        item["value"]: item["id"] for item in json.loads(run("export", *CONTACT).stdout)["memory"]["evidence"]
    }
    run("reword", *CONTACT, ids[2], "0")
    run("remove", *CONTACT, ids["prefers email"])
    assert run(*ticket, "--close").stdout == "closed\n"
    context = recall(*USER)
    assert (context["parameters"], context["pastConversationSummary"]) == ({"Lines": 0}, None)
    assert run("promises").stdout == ""
    assert run("forget", *CONTACT, "--conversation", "c9", "--yes").stdout.startswith(
        "nothing was held on this conv"
    )
    assert run("forget", *CALLER, "--yes").stdout == f"forgotten: {whom}\n"


@pytest.mark.parametrize(
    "arguments",
    [
        *((name, *CALLER) for name in ("recall", "render", "export", "opt-out", "opt-in")),
        ("forget", *CALLER, "--yes"),
        ("memory", "off", "--yes"),
        ("purge",),
        ("promises",),
        ("key", "list"),
        ("state", "list"),
        ("storage", "backup", "backup.gz"),
    ],
    ids=" ".join,
)
def test_a_mistyped_path_creates_nothing(arguments):
    before = set(Path().iterdir())
    assert "no such database" in run(*arguments, "--storage", "sqlite:///typo.db", status=1).stderr
    assert set(Path().iterdir()) == before


def test_a_restore_brings_back_no_revoked_key():
    run("correct", *CALLER, "customerName", "Nadia")
    key = run("key", "create", "--role", "admin").stdout.strip()
    run("storage", "backup", "backup.gz")
    run("key", "revoke", key)
    run("correct", *CALLER, "customerName", "Wrong")
    run("storage", "restore", "backup.gz", status=1)
    run("storage", "restore", "backup.gz", "--yes")
    assert (recall(*CALLER)["customerName"], run("key", "list").stdout) == ("Nadia", "")


def test_a_lost_database_is_restored_beside_its_stale_log():
    run("correct", *CALLER, "customerName", "Nadia")
    run("storage", "backup", "backup.gz")
    with closing(sqlite3.connect("regulars.db", isolation_level=None)) as db:
        db.execute("CREATE TABLE stale (n)")
        shutil.copy("regulars.db-wal", "stale")
    Path("regulars.db").unlink()
    Path("stale").rename("regulars.db-wal")
    run("storage", "restore", "backup.gz", "--yes")
    assert recall(*CALLER)["customerName"] == "Nadia"
