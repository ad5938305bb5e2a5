"""The real command at the edge of its limits, in a process that may take only so much memory and work."""

import json
import random
import resource
import subprocess
import sys

import pytest

from regulars.cli.agent import STARTER
from regulars.config import MAX_CHILD_DEPTH, MAX_FILE_BYTES
from regulars.conversation import MAX_BYTES, MAX_ID_LENGTH, MAX_MESSAGES

MEMORY_BYTES = 3_000_000_000  # the model's libraries reserve far more than they touch
CPU_SECONDS = 200


def capped(folder, *arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

    command = [sys.executable, "-m", "regulars", *arguments]
    return subprocess.run(command, cwd=folder, preexec_fn=cap, capture_output=True, text=True, check=False)


def chat(texts, user="u"):
    roles = ("customer", "agent")
    messages = [{"role": roles[number % 2], "text": text} for number, text in enumerate(texts)]
    return json.dumps({"user": user, "authenticated": True, "messages": messages})


def words(size):
    choices = "my gold card refund order 4111 not is name password cancel the please 12 no and".split()  # noqa: SIM905
    paragraph = " ".join(random.Random(0).choices(choices, k=1_000)) + ". "
    return (paragraph * (size // len(paragraph) + 1))[:size]


def children(depth):
    tables = [f'[[{".".join(["children"] * level)}]]\nname = "c{level}"' for level in range(1, depth + 1)]
    return "\n".join(['name = "shop"', *tables])


CONVERSATIONS = {
    "5,000 messages": lambda over: chat(f"Refund order {n % 500}." for n in range(MAX_MESSAGES + over)),
    "1,000,000 bytes": lambda over: chat([words(MAX_BYTES + over)]),
    "1,000 bytes": lambda over: chat(["Hello."], user="u" * (MAX_ID_LENGTH + over)),
}
DEFINITIONS = {
    "1,000,000": lambda over: 'name = "shop"\n#'.ljust(MAX_FILE_BYTES + over, "x"),
    "16": lambda over: children(MAX_CHILD_DEPTH + over),
}


@pytest.mark.parametrize("limit", CONVERSATIONS)
def test_a_conversation_at_a_limit_is_remembered_and_one_past_it_refused(tmp_path, limit):
    (tmp_path / "calls.jsonl").write_text("\n".join(CONVERSATIONS[limit](over) for over in (0, 1)))
    done = capped(tmp_path, "ingest", "calls.jsonl", "--config", STARTER)
    assert (done.returncode, done.stdout) == (1, "1 remembered\n1 invalid\n"), done.stderr
    assert limit in done.stderr.partition("calls.jsonl:2")[2]


@pytest.mark.parametrize("limit", DEFINITIONS)
def test_a_definition_at_a_limit_is_read_and_one_past_it_refused(tmp_path, limit):
    for over in (0, 1):
        (tmp_path / "agent.toml").write_text(DEFINITIONS[limit](over))
        done = capped(tmp_path, "check")
        assert (done.returncode, limit in done.stderr) == (over, bool(over)), done.stderr


@pytest.mark.parametrize(
    ("file", "text", "arguments"),
    [
        ("agent.toml", "name = " + "[" * 100_000, ["check"]),
        ("calls.jsonl", '{"messages": ' + "[" * 1_000_000, ["ingest", "calls.jsonl", "--config", STARTER]),
    ],
    ids=["definition", "conversation"],
)
def test_endless_nesting_is_refused(tmp_path, file, text, arguments):
    (tmp_path / file).write_text(text)
    done = capped(tmp_path, *arguments)
    assert (done.returncode, "nested" in done.stderr, "Traceback" in done.stderr) == (1, True, False), (
        done.stderr
    )
