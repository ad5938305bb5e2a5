"""Time, passed in so that tests can move it."""

from collections.abc import Callable
from datetime import UTC, datetime

Clock = Callable[[], float]
"""Seconds since the epoch, like `time.time`."""

MINUTE = 60.0
DAY = 86_400.0
YEAR = 366 * DAY


def moment(seconds: float) -> datetime:
    """An instant as it is shown: in UTC, to the second."""
    return datetime.fromtimestamp(int(seconds), UTC)
