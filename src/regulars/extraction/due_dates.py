"""Works out the date that a promise names. In doubt there is none, as a wrong date is a false promise."""

import re
from datetime import date, timedelta

from dateutil.relativedelta import MO, relativedelta
from dateutil.rrule import DAILY, MONTHLY, rrule
from text_to_num import alpha2digit

from regulars.extraction.languages import LANGUAGES
from regulars.extraction.languages.language import DateWords
from regulars.extraction.text import fold

_FURTHEST = timedelta(days=200)  # A date further off is more likely one that has just passed.
_WORKING_DAYS = range(5)
_ISO_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")
_ENDS_IN_A_NUMBER = re.compile(r"\d(?:st|nd|rd|th|er)?\W*$")
_DAY_AND_MONTH_IN_DIGITS = re.compile(r"\d/\d")


def due_date(phrase: str, said_on: date, language: str) -> date | None:
    """Return the day that a phrase such as "Friday" or "within 3 working days" names, the last if several."""
    words = LANGUAGES[language].dates
    text = fold(alpha2digit(phrase, language, threshold=0) if words.has_spelled_numbers else phrase)
    try:
        due = _day_named(text, said_on, words)
    except (ValueError, OverflowError):  # such as 2027-02-30
        return None
    return due if due and said_on <= due <= said_on + _FURTHEST else None


def _day_named(text: str, today: date, words: DateWords) -> date | None:
    if iso := _ISO_DATE.search(text):
        return date.fromisoformat(iso[0])
    if _DAY_AND_MONTH_IN_DIGITS.search(text):  # 3/4 is in March or in April
        return None
    if period := _period(text, today, words):
        return period
    text = re.sub(words.hour, " ", text)
    weekday, month = _last_of(words.weekdays, text), _last_of(words.months, text)
    days = [int(number) for number in re.findall(r"(?<!\d)\d\d?(?!\d)", text)]
    if len(days) == 1 and 1 <= days[0] <= 31:
        if month is None and weekday is None:
            if re.search(words.next_month, text):
                return today + relativedelta(months=1, day=days[0])
            if not _ENDS_IN_A_NUMBER.search(text):  # It counts something, as in "6 hours".
                return None
        named = rrule(
            MONTHLY, today, bymonth=None if month is None else month + 1, bymonthday=days[0], count=1
        )
        return next((day.date() for day in named if weekday in (None, day.weekday())), None)
    if days or month is not None:
        return None
    for ahead, pattern in reversed(list(enumerate(words.days_ahead))):
        if re.search(pattern, text):
            day = today + timedelta(ahead)
            return day if weekday in (None, day.weekday()) else None
    return None if weekday is None else _weekday(text, today, weekday, words)


def _period(text: str, today: date, words: DateWords) -> date | None:
    def count(unit: str) -> int:
        found = re.search(rf"(?:(\d{{1,3}})|{words.one})[ -]?(?:{unit})", text)
        return int(found[1] or 1) if found else 0

    if working_days := count(words.working_days):
        return rrule(DAILY, today + timedelta(1), byweekday=_WORKING_DAYS)[working_days - 1].date()
    # Other counts of hours would need the time of day.
    hours = count(words.hours)
    days = count(words.days) or 7 * count(words.weeks) or (0 if hours % 24 else hours // 24)
    # "A week on Friday" does not count from today.
    return today + timedelta(days) if days and _last_of(words.weekdays, text) is None else None


def _weekday(text: str, today: date, weekday: int, words: DateWords) -> date | None:
    next_week = today + relativedelta(days=1, weekday=MO)
    if re.search(words.weeks, text):
        is_next = re.search(words.next, text)
        return (
            next_week + timedelta(weekday - 7 * (not is_next))
            if is_next or re.search(words.this, text)
            else None
        )
    coming = today + relativedelta(days=1, weekday=weekday)
    if re.search(words.next, text):  # On a Monday, people disagree on which is "next Friday".
        return coming if coming >= next_week else None
    return None if weekday == today.weekday() else coming


def _last_of(patterns: tuple[str, ...], text: str) -> int | None:
    """The index of the pattern that matches furthest into the text."""
    found = [(match.start(), index) for index, own in enumerate(patterns) for match in re.finditer(own, text)]
    return max(found)[1] if found else None
