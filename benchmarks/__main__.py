"""Runs every benchmark, or those named, each in a process of its own.

uv run --all-extras --group bench --with sentence-transformers python -m benchmarks [NAME...]
"""

import subprocess
import sys

NAMES = ("turns", "recall", "startup", "service", "operations", "extraction", "ingest", "scale")

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"there is no benchmark named {min(unknown)!r}; they are {', '.join(NAMES)}")
runs = [
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False)
    for name in sys.argv[1:] or NAMES
]
sys.exit(any(run.returncode for run in runs))
