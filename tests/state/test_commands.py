import sys

import pytest
from typer.testing import CliRunner

from regulars.cli import app

BOT = """
from regulars import AgentApplication, open_storage

def create(storage, memory=None):
    app = AgentApplication(storage, memory=memory)

    @app.message("prompt")
    async def prompt(turn, state):
        await turn.send(await turn.instructions())

    @app.message("bye")
    async def bye(turn, state):
        await turn.send({"type": "endOfConversation"})

    @app.message()
    async def count(turn, state):
        state.user.update(n=state.user.get("n", 0) + 1, last=turn.text)
        await turn.send(str(state.user["n"]))

    return app

def plain(storage):
    return create(storage)

app = create(open_storage("sqlite:///regulars.db"))
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "bot.py").write_text(BOT)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield lambda *arguments, input="": CliRunner().invoke(app, arguments, input=input)
    sys.modules.pop("bot", None)


@pytest.mark.parametrize("target", ["bot:app", "bot:plain"])
def test_chat_then_list_show_and_delete(run, target):
    key = "terminal/users/a%2Fb"
    assert run("chat", target, "--user", "a/b", input="one\n\nçà\nbye\nunheard\n").stdout == "1\n2\n"
    assert run("state", "list").stdout == f"{key}\n"
    assert run("state", "show", key).stdout == '{"n":2,"last":"çà"}\n'
    assert run("state", "delete", f"{key}#n").exit_code == 1  # nobody confirmed
    assert run("state", "show", f"{key}#n").stdout == "2\n"
    assert run("state", "delete", f"{key}#n", "--yes").exit_code == 0
    assert run("state", "show", key).stdout == '{"last":"çà"}\n'
    assert run("state", "delete", key, "--yes").exit_code == 0
    missing = run("state", "show", key)
    assert (missing.exit_code, missing.stderr) == (1, "error: there is no bucket with that key\n")


def test_chat_with_memory_keeps_state_under_the_agents_name(run, tmp_path):
    (tmp_path / "agent.toml").write_text('name = "shop"\ninstructions = "Greet /customerName"')
    assert run("chat", "bot:create", input="prompt\nhi\n").stdout == "Greet unknown\n1\n"
    assert run("state", "list").stdout == "terminal/users/user\n"
    assert "no buckets in the application 'default'" in run("state", "list", "--name", "default").stderr


@pytest.mark.parametrize(
    ("target", "problem"),
    [
        ("bot", "MODULE:APP"),
        ("absent:app", "cannot be imported"),
        ("bot:nope", "nope"),
        ("bot:__name__", "not an"),
    ],
)
def test_chat_names_a_bad_target(run, target, problem):
    result = run("chat", target)
    assert result.exit_code == 1
    assert problem in result.stderr


def test_a_key_is_listed_as_one_line_of_plain_text_that_show_takes(run):
    run("chat", "bot:app", "--user", "é\n\x1b[2J%0A", input="hi\n")
    key = "terminal/users/é%0A%1B[2J%250A"
    assert run("state", "list").stdout == f"{key}\n"
    assert run("state", "show", f"{key}#n").stdout == "1\n"
