"""Time, passed in so that tests can move it."""

from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

Clock = Callable[[], float]
"""Seconds since the epoch, like `time.time`."""

MINUTE = 60.0
HOUR = 3_600.0
DAY = 86_400.0
YEAR = 366 * DAY


def moment(seconds: float) -> datetime:
    """An instant as it is shown: in UTC, to the second."""
    return datetime.fromtimestamp(int(seconds), UTC)


@lru_cache(maxsize=256)
def zone(utc_offset: int | None, name: str | None) -> tzinfo:
    """Return a conversation's own offset, given in seconds, or else the named time zone, or else UTC."""
    if utc_offset is not None:
        return timezone(timedelta(seconds=utc_offset))
    return ZoneInfo(name) if name else UTC


def local_date(seconds: float, utc_offset: int | None, zone_name: str | None) -> date:
    return datetime.fromtimestamp(seconds, zone(utc_offset, zone_name)).date()
