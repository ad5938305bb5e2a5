import io
import json
import random
import tracemalloc

import msgspec
import pytest
import typer
from typer.testing import CliRunner

from regulars.cli.common import command
from regulars.cli.reading import Transcripts, progress, reads_transcripts
from regulars.transcripts import BadRecord, Entry, lines, read_paths
from tests.transcripts.calls import PAYLOADS
from tests.transcripts.samples import DATED, EVERY, TALK, one, ours, read, refusal, talk

LINE = json.dumps(ours(), ensure_ascii=False).encode() + b"\n"


@pytest.mark.parametrize("position", range(3))
@pytest.mark.parametrize(
    "bad",
    [
        LINE[:40] + b"\n",
        b"oops\n",
        b"7\n",
        b'{"id": "no messages"}\n',
        LINE.decode().encode("cp1252"),
        LINE.replace(b"Hello", b"\\ud800"),
        b"[" * 100_000 + b"\n",
        b'{"messages": [], "n": ' + b"9" * 10_000 + b"}\n",
        json.dumps({"messages": [{"role": "agent", "text": "a"}] * 5_001}).encode() + b"\n",
    ],
    ids=range(9),
)
def test_a_bad_line_is_named_and_the_others_land(bad, position):
    records = [LINE, LINE]
    records.insert(position, bad)
    found = read(b"".join(records))
    assert [item.place for item in found] == ["f:1", "f:2", "f:3"]
    assert [isinstance(item, BadRecord) for item in found] == [n == position for n in range(3)]


def test_a_broken_document_is_named_by_line():
    assert refusal('\n\n{\n "messages": [\n  {"role": "agent",}\n ]\n}').startswith("f:5: not valid JSON")


def test_documents_may_follow_one_another():
    found = read(DATED["connect chat"] + "\n" + DATED["ours, indented"])
    assert [talk(entry.conversation) for entry in found] == [TALK, TALK]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
@pytest.mark.parametrize("name", ["csv", "text"])
def test_another_encoding_is_refused_until_it_is_named(name, encoding):
    data = EVERY[name].encode(encoding)
    assert "--encoding" in refusal(data)
    assert talk(one(data, encoding=encoding)) == TALK


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["csv", "text", "ours", "srt"])
def test_a_byte_order_mark_names_utf_16(name, encoding):
    assert talk(one(f"\ufeff{EVERY[name]}".encode(encoding))) == TALK


@pytest.mark.parametrize("text", ["", "\n", "[]", "role,text\n", "Just some prose.", "a,b\n1,2\n"])
def test_a_file_that_gives_nothing_says_so(text):
    assert refusal(text).startswith("f: ")


def test_size_is_limited_for_a_line_and_a_whole_file_but_not_for_json_lines(monkeypatch):
    monkeypatch.setattr(lines, "MAX_CHARACTERS", 20_000)
    assert len(read(LINE * 200)) == 200
    assert "line 1 is longer than 20,000" in refusal(b"x" * 30_000)
    assert "over 20,000" in refusal("Agent: hello\n" * 2_000)


def test_json_lines_is_read_in_flat_memory(tmp_path):
    path = tmp_path / "large.jsonl"
    path.write_text((json.dumps(ours(note="x" * 10_000)) + "\n") * 1_000)
    tracemalloc.start()
    count = sum(isinstance(item, Entry) for item in read_paths([path]))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 1_000
    assert peak < path.stat().st_size / 5


def test_folders_files_and_standard_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(LINE)))
    for name in ("in/b.JSONL", "in/a/c.txt", "in/.hidden/d.json", "in/call.wav", "empty/call.wav"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(LINE)
    assert [(type(item), item.place) for item in read_paths(["in", "absent", "empty", "-"])] == [
        (Entry, "in/a/c.txt:1"),
        (Entry, "in/b.JSONL:1"),
        (BadRecord, "absent"),
        (BadRecord, "empty"),
        (Entry, "<stdin>:1"),
    ]


def test_the_command_names_the_files_that_it_did_not_read(tmp_path):
    for name in ("a.jsonl", "call.wav", ".DS_Store"):
        (tmp_path / name).write_bytes(LINE)
    result = run_command(str(tmp_path))
    assert result.stdout.endswith("0 bad\n")
    assert result.stderr == f"not read, as they do not look like transcripts: {tmp_path / 'call.wav'}\n"


def check_survives(data):
    found = read(data)
    assert found
    for item in found:
        msgspec.json.encode(item)
        if isinstance(item, BadRecord):
            assert not any(word in item.problem.lower() for word in ("zoë", "blender", "4471", "4155550123"))


@pytest.mark.parametrize("name", EVERY)
def test_damaged_bytes_never_crash_or_leak_into_a_problem(name):
    chance = random.Random(name)
    for _ in range(150):
        data = bytearray(EVERY[name].encode())
        for _ in range(chance.randint(1, 4)):
            at, source = chance.randrange(len(data)), chance.randrange(len(data))
            filler = [b"", bytes([chance.choice(b'",:[]{}\n\0\xff9-')]), data[source : source + 30]]
            data[at : at + chance.choice([0, 1, 12])] = chance.choice(filler)
        check_survives(bytes(data))


def slots(value):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, child in children:
        yield value, key
        yield from slots(child)


@pytest.mark.parametrize(
    "name",
    [
        "ours",
        "openai",
        "bot framework",
        "copilot content",
        "dataverse json",
        "connect chat",
        "call analytics",
        "vcon",
        "json rows",
        "zendesk",
        "intercom",
        "chatwoot",
        "deepgram",
        "assemblyai",
        *PAYLOADS,
    ],
)
def test_any_value_in_any_place_never_crashes_or_leaks(name):
    for odd in (
        None,
        True,
        -1,
        1e308,
        float("nan"),
        10**30,
        "",
        "Zoë 4471",
        "\ud800",
        [],
        [[]],
        {},
        {"a": []},
    ):
        document = PAYLOADS[name]() if name in PAYLOADS else json.loads(EVERY[name])
        for parent, key in list(slots(document)):
            parent[key], kept = odd, parent[key]
            check_survives(json.dumps(document))
            parent[key] = kept


def run_command(*arguments):
    app = typer.Typer()

    @app.command()
    @command
    @reads_transcripts
    async def show(transcripts: Transcripts, prefix: str = "") -> None:
        with progress("Reading") as advance:
            for entry in transcripts:
                print(prefix, entry.conversation.channel, entry.conversation.user, entry.conversation.span)
                advance()
        print(len(transcripts.bad), "bad")

    return CliRunner().invoke(app, arguments, input="who,text,time\nZ,hi,01/02/2027 15:30\n")


def test_a_command_gets_the_options_beside_its_own():
    options = "--column role=who --speaker Z=customer --timezone Europe/Paris --date-order dmy --phone 555"
    result = run_command("-", "absent.csv", "--prefix", ">", *options.split())
    assert result.stdout == "> voice 555 (1801492200.0, 1801492200.0)\n1 bad\n"
    assert result.stderr == "absent.csv: cannot be read: No such file or directory\n"


@pytest.mark.parametrize("options", ["--column role", "--phone 1 --user 2", "--customers absent.csv"])
def test_a_command_refuses_a_faulty_option(options):
    result = run_command("-", *options.split())
    assert (result.exit_code, result.stdout) == (1, "")
    assert options.split()[0] in result.stderr
