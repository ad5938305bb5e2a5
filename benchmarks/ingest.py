"""`regulars ingest` on ten times the input, and two `regulars worker`s against one, with the local model.

python -m benchmarks.ingest [CONVERSATIONS [AGENT.toml]]

It takes the first 600 conversations, and none is used twice in one run of a command. With no file there are
fewer than 100: too few batches to share evenly, so the workers have no target.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import msgspec

from benchmarks.conversations import sample
from benchmarks.customers import STARTER
from benchmarks.harness import Comparison, print_ratios
from regulars import Conversation, Memory
from tests import servers

REGULARS = [sys.executable, "-m", "regulars"]


def ingest(conversations, config):
    """Seconds and peak megabytes of the whole command."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "calls.jsonl")
        file.write_bytes(msgspec.json.Encoder().encode_lines(conversations))
        command = [
            *REGULARS,
            "ingest",
            file,
            "--config",
            config,
            "--storage",
            f"sqlite:///{folder}/regulars.db",
        ]
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return time.perf_counter() - started, usage.ru_maxrss / 1_000


async def drain(url, conversations, config, workers):
    """Seconds that warm workers, each held to one core, take to empty the queue."""
    command = [*REGULARS, "worker", "--config", config, "--storage", url]
    sixth = len(conversations) // 6
    warm_up, measured = conversations[:sixth], conversations[sixth:]
    async with Memory.open(config, url, worker=False) as memory:

        async def work_through(batch):
            await memory.backfill().add(batch)
            started = time.perf_counter()
            while (await memory.storage.page("memory/" + memory.agent.name + "/queue/", limit=1))[0]:
                await asyncio.sleep(0.1)
            return time.perf_counter() - started

        with ExitStack() as running:
            for core in sorted(os.sched_getaffinity(0))[:workers]:
                pinned, one_thread = (
                    ["taskset", "-c", str(core), *command],
                    os.environ | {"OMP_NUM_THREADS": "1"},
                )
                worker = running.enter_context(
                    subprocess.Popen(pinned, env=one_thread, stderr=subprocess.DEVNULL)
                )
                running.callback(worker.terminate)
            await work_through(warm_up)
            return await work_through(measured)


async def main(file=None, config=STARTER):
    read = sample(file, 600)
    conversations = [
        Conversation(each.messages, str(n), "chat", f"u{n}", True) for n, each in enumerate(read)
    ]
    tenth = len(conversations) // 10
    ingest(conversations[:1], config)  # fetches the model, if need be
    (short, small), (long, large) = (ingest(conversations[:count], config) for count in (tenth, 10 * tenth))
    with servers.postgres() as server:
        one, two = [await drain(server.new_url(), conversations, config, workers) for workers in (1, 2)]
    speed_up = 1.7 if file else None
    rows = [
        Comparison(
            f"Ingest {10 * tenth:,}, time", f"{tenth:,} of them", long * 1e3, short * 1e3, 1 / 11, "ms"
        ),
        Comparison(f"Ingest {10 * tenth:,}, peak memory", f"{tenth:,} of them", large, small, unit="MB"),
        Comparison("Two workers on PostgreSQL", "One worker", two * 1e3, one * 1e3, speed_up, "ms"),
    ]
    print_ratios("Ingesting", rows)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
