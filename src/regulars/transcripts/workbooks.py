"""The sheets of an `.xlsx` file, as rows of text like those of CSV."""

import io
import warnings
from collections.abc import Iterable, Iterator
from datetime import date, time

from regulars.errors import InputError, TooLargeError
from regulars.transcripts.lines import MAX_CHARACTERS
from regulars.transcripts.sheets import Row

MARK = "xl/workbook.xml"
"""The member that tells a workbook from any other zip file."""

MAX_ROWS = 1_048_576  # Excel's own
MAX_COLUMNS = 1_000
_EXACT_DIGITS = 15


def sheets(data: bytes) -> list[list[Row]]:
    """Each sheet's rows that are not blank. A formula reads as the value that was saved with it."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it drops
            workbook = openpyxl.load_workbook(
                io.BytesIO(data), read_only=True, data_only=True, keep_links=False
            )
            for sheet in workbook.worksheets:
                sheet.reset_dimensions()  # some programs state a wrong size
            return _as_text(sheet.iter_rows(values_only=True) for sheet in workbook.worksheets)
    except InputError:
        raise
    except Exception:  # openpyxl passes on whatever its parsers raise
        raise InputError("the workbook is damaged; open it and save it again, or save it as CSV") from None


def _as_text(tables: Iterable[Iterator[tuple[object, ...]]]) -> list[list[Row]]:
    """A file can refer to one long text from every cell, or skip a million rows, so all of it is counted."""
    found: list[list[Row]] = []
    rows = size = 0
    for table in tables:
        found.append([])
        for number, values in enumerate(table, 1):
            cells = [_text(value) for value in values[: MAX_COLUMNS + 1]]
            rows, size = rows + 1, size + sum(map(len, cells)) + 8 * len(cells)
            if rows > MAX_ROWS or len(cells) > MAX_COLUMNS or size > MAX_CHARACTERS:
                raise TooLargeError(
                    f"a workbook has at most {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and "
                    f"{MAX_CHARACTERS:,} characters"
                )
            if any(cells):
                found[-1].append((number, cells))
    return found


def _text(value: object) -> str:
    if isinstance(value, date | time):
        return value.isoformat().removesuffix("T00:00:00")  # a day may have its clock in another column
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        # Excel has rounded a longer number. In this form, it is refused as an id.
        return f"{value:.0f}" if abs(value) < 10**_EXACT_DIGITS else f"{value:.14E}"
    return "" if value is None else str(value).strip()
