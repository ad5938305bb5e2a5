"""`regulars serve` and `regulars key`, as real processes with the real local extractor."""

import asyncio
import json
import os
import signal
import socket
import subprocess

import pytest

from regulars.extraction.local.encoder import Encoder
from tests.server.harness import (
    CALLER,
    CREATE,
    OTHER_CALLER,
    OWN_PAGE,
    SHOP,
    conversation,
    eventually,
    problem,
    regulars,
    say,
    serving,
)

HELLO = "Hello, my name is Nadia Okafor."


@pytest.fixture
def folder(tmp_path):
    for name in ("shop", "bank"):
        (tmp_path / f"{name}.toml").write_text(f'name = "{name}"')
    return tmp_path


def children_of(process):
    listed = subprocess.run(
        ["ps", "-A", "-o", "pid=,ppid=,stat="], capture_output=True, text=True, check=True
    )
    rows = map(str.split, listed.stdout.splitlines())
    return [int(pid) for pid, parent, state in rows if int(parent) == process.pid and state[0] != "Z"]


async def test_from_the_first_start_to_a_shutdown_that_finishes_its_work(folder):
    with serving(folder, "--config", "shop.toml", "--config", "bank.toml", "--access-log") as served:
        assert served.printed("http://127.0.0.1:")
        admin = served.client()
        link = {"secret": served.printed(r"rg_link_\w+")}
        assert (await admin.post("/v1/session", json=link, headers=OWN_PAGE)).json()["role"] == "admin"
        assert [agent["name"] for agent in (await admin.get("/v1/agents")).json()] == ["bank", "shop"]

        trial = (await admin.post(f"{SHOP}/try", json={"text": f"Customer: {HELLO}\nAgent: Hi"})).json()
        assert trial["conversations"][0]["extraction"]["name"]["value"] == "Nadia Okafor"
        assert "either text or data" in problem(await admin.post(f"{SHOP}/try", json={}), 400)

        made = regulars(folder, "key", "create", "--role", "runtime", "--agent", "shop", "--name", "IVR")
        runtime = served.client(made.stdout.strip())
        assert (await say(runtime, HELLO))["customerName"] == "Nadia Okafor"
        listed = [json.loads(line) for line in regulars(folder, "key", "list", "--json").stdout.splitlines()]
        (key,) = (key for key in listed if key["name"] == "IVR")
        assert regulars(folder, "key", "revoke", key["id"]).returncode == 0

        async def is_refused():
            return (await runtime.get("/v1/session")).status_code == 401

        await eventually(is_refused, 3)
        await admin.post(f"{SHOP}/conversations", json=conversation(HELLO, who=OTHER_CALLER))
        await admin.post(f"{SHOP}/profile", json=CALLER)
        (child,) = children_of(served.process)
        assert served.stop() == 0
        with pytest.raises(ProcessLookupError):
            os.kill(child, 0)
        assert not served.printed("Traceback|Nadia|5550123")

    recalled = regulars(folder, "recall", "--config", "shop.toml", "--phone", OTHER_CALLER["user"], "--json")
    assert json.loads(recalled.stdout)["customerName"] == "Nadia Okafor"
    with serving(folder, "--config", "shop.toml") as again:
        assert not again.printed("rg_")
        trail = await again.client(served.printed(r"rg_key_\w+")).post(f"{SHOP}/audit", json={})
        assert trail.json()["entries"][0]["action"] == "view"


async def test_the_console_makes_the_first_agent_and_a_dead_extraction_process_is_replaced(tmp_path):
    with serving(tmp_path) as served:
        admin = served.client()
        assert (await admin.get("/v1/agents")).json() == []
        await admin.put(SHOP, json={"toml": 'name = "shop"'}, headers=CREATE)
        (child,) = children_of(served.process)
        os.kill(child, signal.SIGKILL)
        await admin.post(f"{SHOP}/conversations", json=conversation(HELLO))
        await admin.post(f"{SHOP}/conversations", json=conversation(HELLO, who={}))

        async def is_counted():
            outcomes = (await admin.get(f"{SHOP}/overview")).json()["outcomes"]
            return outcomes == {"remembered": 1, "unidentified": 1}

        await eventually(is_counted, 120)
        assert (await admin.post(f"{SHOP}/recall", json=CALLER)).json()["customerName"] == "Nadia Okafor"
        assert "regulars_extraction_restarts_total 1" in (await admin.get("/metrics")).text

        (child,) = children_of(served.process)
        served.process.kill()

        async def child_has_ended():
            state = subprocess.run(["ps", "-o", "stat=", str(child)], capture_output=True, check=False).stdout
            return state.strip()[:1] in (b"", b"Z")

        await eventually(child_has_ended, 60)


async def test_a_request_under_way_is_answered_after_the_signal_to_stop(folder):
    with serving(folder, "--config", "shop.toml", "--storage", "memory://") as served:
        assert served.printed("warning: memory:// keeps nothing")
        client = served.client()
        await client.get("/health")

        async def slow_body():
            yield b'{"messages": '
            await asyncio.sleep(0.5)
            served.process.send_signal(signal.SIGINT)
            await asyncio.sleep(0.5)
            yield b"[]}"

        assert (await client.post(f"{SHOP}/conversations", content=slow_body())).status_code == 202
        assert served.process.wait(60) == 0


def test_endless_headers_are_cut_off(folder):
    with serving(folder, "--storage", "memory://") as served:
        port = int(served.printed(r"(?<=127.0.0.1:)\d+"))
        with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
            connection.sendall(b"GET /health HTTP/1.1\r\nCookie: " + b"a" * 100_000)
            assert b"at most 100,000 bytes" in connection.recv(1_000)


def test_mistakes_get_a_message_and_no_traceback(folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        regulars(folder, "key", "create", "--role", "desk")
        for arguments, message in [
            (["serve", "--port", port], f"cannot listen on 127.0.0.1:{port}"),
            (["serve", "--config", "missing.toml"], "no such file"),
            (["key", "revoke", "0123456789ab"], "no key with that id"),
            (["key", "create", "--role", "desk", "--storage", "memory://"], "no other process"),
        ]:
            ran = regulars(folder, *arguments)
            assert (ran.returncode, ran.stdout) == (1, "")
            assert message in ran.stderr
            assert "Traceback" not in ran.stderr


def test_agents_share_one_loaded_model():
    assert Encoder.load() is Encoder.load()
