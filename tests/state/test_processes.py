import signal
import subprocess
import sys
from pathlib import Path

import pytest

from regulars.storage import open_storage
from tests.state.turns import Scripted


@pytest.fixture
def start(shared_storage_url):
    started = []

    def start(*arguments):
        command = [sys.executable, "-m", "tests.state.process", shared_storage_url, *arguments]
        root, pipe = Path(__file__).parents[2], subprocess.PIPE
        started.append(subprocess.Popen(command, cwd=root, stdin=pipe, stdout=pipe, text=True, bufsize=1))
        assert started[-1].stdout.readline() == "ready\n"
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
async def app(shared_storage_url):
    async with open_storage(shared_storage_url) as storage:
        yield Scripted(storage, wait_seconds=15)


@pytest.mark.parametrize(
    ("bucket", "key"), [("conversation", "web/conversations/c1"), ("user", "web/users/ada")]
)
async def test_four_processes_of_fifty_overlapping_increments_end_at_200(app, start, bucket, key):
    processes = [start(bucket, f"p{number}") for number in range(4)]
    for process in processes:
        process.stdin.write("go\n")
    assert [process.stdout.readline() for process in processes] == ["50\n"] * 4
    assert await app.state.get(f"{key}#n") == 200


async def test_a_killed_process_blocks_its_conversation_only_for_seconds(app, start):
    start("stall").kill()
    assert await app.turn(lambda state: dict(state.conversation)) == {}


async def test_a_paused_process_cannot_overwrite_newer_state(app, start):
    paused = start("stall briefly")
    paused.send_signal(signal.SIGSTOP)
    await app.turn(lambda state: state.conversation.update(by="newer"))
    paused.send_signal(signal.SIGCONT)
    assert paused.communicate("go\n")[0] == "refused\n"
    assert await app.state.get("web/conversations/c1#by") == "newer"
