"""The storage contract as checks that any back end can run, under any test runner.

Each takes an open, empty store, may replace its clock, and raises `AssertionError` if it falls short.
"""

from collections.abc import Awaitable, Callable

from regulars.storage.conformance import documents, leases, listings
from regulars.storage.contract import Storage

CHECKS: list[Callable[[Storage], Awaitable[None]]] = [
    check
    for module in (documents, listings, leases)
    for name, check in vars(module).items()
    if name.startswith("check_")
]

__all__ = ["CHECKS"]
