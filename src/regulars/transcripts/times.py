"""Times as exports write them. One that could be read in two ways is refused."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import lru_cache
from zoneinfo import ZoneInfo

from regulars.errors import InputError
from regulars.transcripts.options import ReadOptions

_CLOCK = re.compile(
    r"(?<![\d:])(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?)\s?(?P<half>[AP]M)?"
    r"\s?(?P<utc>Z|UTC|GMT)?(?P<offset>[+-]\d\d(?::?\d\d)?)?$",
    re.IGNORECASE,
)
_NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_CLEAR_DATES = ("%Y %m %d", "%d %b %y", *(day + date for day in ("", "%a ", "%A ") for date in _NAMED_MONTHS))
_ORDERED_DATES = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y"), "ymd": ("%y %m %d",)}
_EPOCH_SECONDS = (5e8, 5e9)  # 1985 to 2128: no offset into a call, or spreadsheet day number, is so large
_LONGEST = 64
_UNREADABLE = "a time cannot be read; write it like 2027-01-31T09:30:00Z or as seconds since 1970"


def read_time(value: object, options: ReadOptions, *, zone: str | None = None) -> datetime | None:
    """The instant, in its own offset, or None for a blank or a clock with no date.

    `zone` is the format's own rule, if any.
    """
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    try:
        moment = _parse(value, options.date_order)
        if moment is None:
            return None
        if moment.tzinfo is None:
            if not (zone := options.timezone or zone):
                raise InputError("a time names no time zone; pass --timezone, such as UTC or Europe/Paris")
            moment = moment.replace(tzinfo=ZoneInfo(zone))
        # A fixed offset keeps the local date, and unlike a zone subtracts rightly across a change of clocks.
        return moment.astimezone(UTC).astimezone(timezone(moment.utcoffset() or timedelta()))
    except InputError:
        raise
    except (ValueError, OverflowError):
        raise InputError(_UNREADABLE) from None


def on_day(clock: object, day: object) -> object:
    """A time whose date may be in a field of its own."""
    if isinstance(clock, str) and day and day != clock and not looks_like_date(clock):
        return f"{day} {clock}"
    return clock


def looks_like_date(text: str) -> bool:
    if not re.search(r"\d\d", text):  # trying every pattern on every cell of a wide table is slow
        return False
    with suppress(ValueError, OverflowError):
        return _parse(text, "dmy") is not None
    with suppress(ValueError, OverflowError):
        return _parse(text, "mdy") is not None
    return False


def _parse(value: object, order: str | None) -> datetime | None:
    if not isinstance(value, str | int | float) or len(text := str(value).strip()) > _LONGEST:
        raise InputError(_UNREADABLE)
    if re.fullmatch(r"\d{9,}(\.\d+)?", text):
        return _from_epoch(float(text))
    if re.match(r"\d{4}-\d\d-\d\d|\d{8}T", text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    clock = _CLOCK.search(text)
    day = re.sub(r"(?:[-/.,\s]|\bat\b|T$)+", " ", text[: clock.start()] if clock else text).strip()
    if not day and clock:
        return None
    return datetime.combine(_read_date(day, order), _read_clock(clock) if clock else time())


def _from_epoch(number: float) -> datetime:
    for per_second in (1, 1e3, 1e6, 1e9):
        if _EPOCH_SECONDS[0] <= number / per_second < _EPOCH_SECONDS[1]:
            return datetime.fromtimestamp(number / per_second, UTC)
    raise InputError(_UNREADABLE)


def _read_clock(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"].upper() == "PM" else 0)
    return time.fromisoformat(f"{hour:02}{clock['rest']}{clock['offset'] or ('Z' if clock['utc'] else '')}")


@lru_cache(maxsize=1024)
def _read_date(text: str, order: str | None) -> date:
    orders = [order] if order else _ORDERED_DATES
    readings = set()
    for pattern in (*_CLEAR_DATES, *(pattern for each in orders for pattern in _ORDERED_DATES[each])):
        with suppress(ValueError):
            readings.add(datetime.strptime(text, pattern).date())  # noqa: DTZ007
    if len(readings) > 1:
        raise InputError("a date could be read in more than one order; pass --date-order dmy, mdy or ymd")
    if not readings:
        raise InputError(f"{_UNREADABLE}, or check --date-order" if order else _UNREADABLE)
    return readings.pop()
