import inspect
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from regulars import Identity, Memory, RemoteMemory, SyncMemory, SyncSidecar
from regulars.errors import ConfigError, InputError
from tests.scripted import AGENT, CHAT, ScriptedExtractor

PRELUDE = """
import os, sys
from regulars import SyncMemory, SyncSidecar
from tests.scripted import AGENT, CHAT, ScriptedExtractor

memory = SyncMemory(AGENT, sys.argv[1], extractor=ScriptedExtractor())
"""


@pytest.fixture
def memory(sqlite_url):
    with SyncMemory(AGENT, sqlite_url, extractor=ScriptedExtractor()) as memory:
        yield memory


def run(script, url):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", PRELUDE + script, url]
    result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert result.stderr == ""
    return result.stdout


def test_the_three_have_the_same_methods_and_arguments():
    def public(kind):
        return {name for name, member in vars(kind).items() if inspect.isfunction(member) and name[0] != "_"}

    assert public(SyncMemory) - {"close"} == public(RemoteMemory)
    for name in public(RemoteMemory):
        local, remote = (inspect.signature(getattr(kind, name)).parameters for kind in (Memory, RemoteMemory))
        assert [(each, local[each].default) for each in local if each not in ("by", "as_speaker")] == [
            (each, remote[each].default) for each in remote
        ]


def test_threads_share_one_memory(memory):
    def visit(name):
        customer = Identity.chat(name, authenticated=True)
        with memory.conversation(customer) as chat:
            assert chat.recall().status == "new"
            chat.add("customer", f"name: {name}")
        return memory.recall(customer, wait=30).customer_name

    names = ["Ann Lee", "Bo Chen", "Cy Diaz", "Di Evans"]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(visit, names)) == names


def test_errors_reach_the_caller(memory, tmp_path):
    with pytest.raises(InputError, match="gold"):
        memory.correct(CHAT, "Tier", "tin")
    chat = SyncSidecar(memory, CHAT)
    memory.close()
    with pytest.raises(ConfigError, match="closed"):
        chat.recall()
    with pytest.raises(ConfigError, match="no such file"):
        SyncMemory(tmp_path / "agent.toml").recall(CHAT)


def test_a_program_that_just_ends_loses_nothing(sqlite_url):
    run('SyncSidecar(memory, CHAT, "t-1").capture("customer", "name: Nadia")', sqlite_url)
    run('memory.conversation(CHAT, "t-1").end()', sqlite_url)
    with SyncMemory(AGENT, sqlite_url, worker=False) as memory:
        assert memory.recall(CHAT).customer_name == "Nadia"


def test_a_forked_worker_opens_its_own_or_is_told_why_not(sqlite_url):
    script = """
def in_child():
    if os.fork() == 0:
        try:
            print(memory.recall(CHAT).status)
        except ValueError as error:
            print(error)
        sys.exit()
    os.wait()

in_child()
memory.recall(CHAT)
in_child()
"""
    first, second = run(script, sqlite_url).splitlines()
    assert first == "new"
    assert "before a fork" in second
