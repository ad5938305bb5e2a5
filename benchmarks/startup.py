"""Whole processes: importing Regulars and running `regulars recall`, against importing the Agents SDK."""

import asyncio
import subprocess
import sys
import tempfile

from benchmarks.customers import STARTER, caller, filled
from benchmarks.harness import Comparison, interleave, print_ratios

SDK = "microsoft_agents.hosting.core"


def python(*arguments):
    async def run():
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

    return run


async def main():
    with tempfile.TemporaryDirectory() as folder:
        url = f"sqlite:///{folder}/regulars.db"
        async with filled(url, 1_000):
            pass
        recall = [
            "-m",
            "regulars",
            "recall",
            "--phone",
            caller(7).user,
            "--config",
            STARTER,
            "--storage",
            url,
        ]
        processes = python("-c", "pass"), python("-c", "import regulars"), python("-c", f"import {SDK}")
        times = await interleave(*processes, python(*recall), seconds=10, burst=1)
    bare, ours, theirs, command = (time / 1_000 for time in times)
    rows = [
        Comparison("import regulars", "Agents SDK import", ours - bare, theirs - bare, 3, "ms"),
        Comparison(
            "regulars recall, the whole process", "Agents SDK import", command, theirs - bare, 1, "ms"
        ),
    ]
    print_ratios("Starting", rows)


if __name__ == "__main__":
    asyncio.run(main())
