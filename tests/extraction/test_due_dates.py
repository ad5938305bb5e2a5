from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regulars.extraction.due_dates import due_date
from regulars.extraction.languages import LANGUAGES

WEDNESDAY = date(2026, 12, 9)


@pytest.mark.parametrize(
    ("language", "phrase", "day"),
    [
        ("en", "this afternoon", "2026-12-09"),
        ("en", "end of day tomorrow", "2026-12-10"),
        ("en", "the day after tomorrow", "2026-12-11"),
        ("en", "Friday", "2026-12-11"),
        ("en", "Friday at 3pm", "2026-12-11"),
        ("en", "Thursday or Friday", "2026-12-11"),
        ("en", "next Monday", "2026-12-14"),
        ("en", "Friday next week", "2026-12-18"),
        ("en", "the 3rd", "2027-01-03"),
        ("en", "the twenty first of January", "2027-01-21"),
        ("en", "Tuesday 15 December", "2026-12-15"),
        ("en", "Dec 18, 2026", "2026-12-18"),
        ("en", "the 20th of next month", "2027-01-20"),
        ("en", "2026-12-20", "2026-12-20"),
        ("en", "within three to five business days", "2026-12-16"),
        ("en", "the next working day", "2026-12-10"),
        ("en", "in 24-48 hours", "2026-12-11"),
        ("en", "within a week", "2026-12-16"),
        ("fr", "après-demain", "2026-12-11"),
        ("fr", "jeudi à 14h", "2026-12-10"),
        ("fr", "le premier janvier", "2027-01-01"),
        ("fr", "sous cinq jours ouvrés", "2026-12-16"),
        ("fr", "sous 48 h", "2026-12-11"),
        ("es", "mañana por la mañana", "2026-12-10"),
        ("es", "el viernes por la mañana", "2026-12-11"),
        ("es", "esta mañana", "2026-12-09"),
        ("es", "el martes 15", "2026-12-15"),
        ("es", "en dos días hábiles", "2026-12-11"),
        ("th", "วันจันทร์หน้า", "2026-12-14"),
        ("th", "วันที่ 14 มกราคม", "2027-01-14"),
        ("th", "ภายใน 3 วันทำการ", "2026-12-14"),
    ],
)
def test_a_day_is_worked_out_from_the_conversations_date(language, phrase, day):
    assert due_date(phrase, WEDNESDAY, language) == date.fromisoformat(day)


@pytest.mark.parametrize(
    "phrase",
    [
        "soon",
        "Wednesday",
        "next Friday",
        "next week",
        "a week on Friday",
        "12/11",
        "Monday the 15th",
        "December 1",
        "February 30",
        "2027-02-30",
        "in 6 hours",
        "in January",
    ],
)
def test_there_is_no_date_in_doubt(phrase):
    assert due_date(phrase, WEDNESDAY, "en") is None


@settings(derandomize=True, deadline=None)
@given(st.text("0123456789 -/:thedaysworkingfri", max_size=30), st.dates(date(2000, 1, 1), date(2100, 1, 1)))
def test_nothing_falls_due_in_the_past(phrase, today):
    assert all((due_date(phrase, today, language) or today) >= today for language in LANGUAGES)
