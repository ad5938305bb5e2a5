"""What the benchmarks share: interleaved timing, and a table of ratios."""

import statistics
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

from rich.console import Console
from rich.table import Table

Operation = Callable[[], Awaitable[object]]


@dataclass(frozen=True)
class Comparison:
    """One job done by Regulars and by an alternative. Less is better, and `target` is the ratio aimed for."""

    job: str
    alternative: str
    ours: float
    theirs: float
    target: float | None = None
    unit: str = "µs"

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


async def interleave(*operations: Operation, seconds: float = 3, burst: int = 10) -> list[float]:
    """Each operation's median time in µs.

    They take turns in short bursts, so that a busy machine slows them alike. The first burst is a warm-up.
    """
    for operation in operations:
        await _time(operation, burst)
    samples: list[list[float]] = [[] for _ in operations]
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        for operation, times in zip(operations, samples, strict=True):
            times += await _time(operation, burst)
    return [statistics.median(times) for times in samples]


async def _time(operation: Operation, repeats: int) -> list[float]:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        await operation()
        times.append((time.perf_counter() - started) * 1e6)
    return times


def print_ratios(title: str, comparisons: Iterable[Comparison]) -> None:
    table = Table("Job", "Alternative", "Regulars", "Theirs", "Ratio", "Target", title=title)
    for row in comparisons:
        target = f"{row.target:.3g}× {'met' if row.ratio >= row.target else 'MISSED'}" if row.target else ""
        ours, theirs = (f"{figure:,.0f} {row.unit}" for figure in (row.ours, row.theirs))
        table.add_row(row.job, row.alternative, ours, theirs, f"{row.ratio:.2f}×", target)
    Console(width=140).print(table)
