"""Time, passed in so that tests can move it."""

from collections.abc import Callable

Clock = Callable[[], float]
"""Seconds since the epoch, like `time.time`."""

MINUTE = 60.0
DAY = 86_400.0
YEAR = 366 * DAY
