"""CSV as spreadsheets save it: any usual separator, a title above the headings, and marks for "no value"."""

import importlib.util
import re
from collections.abc import Iterable, Iterator
from functools import cache
from types import ModuleType

from regulars.errors import InputError
from regulars.transcripts.fields import is_no_value, plain
from regulars.transcripts.lines import MAX_CHARACTERS, Line

Row = tuple[int, list[str]]
"""A row's number in its file, and its cells."""

_SEPARATORS = ",;\t|"


def separator_of(line: str, headings: set[str]) -> str | None:
    """The separator under which the line is a row of headings, one of which is among `headings`."""
    for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
        cells = line.split(separator)
        if len(cells) > 1 and not headings.isdisjoint(map(plain, cells)):
            return separator
    return None


def rows(lines: Iterable[Line], separator: str) -> Iterator[Row]:
    """Each row that is not blank, with the number of its first line."""
    csv = _own_csv()
    numbers: list[int] = []

    def texts() -> Iterator[str]:
        for number, text in lines:
            numbers.append(number)
            yield text

    try:
        for cells in csv.reader(texts(), delimiter=separator, skipinitialspace=True, strict=True):
            if any(cells := [cell.strip() for cell in cells]):
                yield numbers[0], cells
            numbers.clear()
    except csv.Error:
        raise InputError(f"the row at line {numbers[0]} has a quote that is not closed or doubled") from None


@cache
def _own_csv() -> ModuleType:
    """A second instance of the standard parser, whose limit on a cell is not the whole process's.

    The usual limit is 131,072 characters, and a Dataverse cell holds a megabyte.
    """
    spec = importlib.util.find_spec("_csv")
    assert spec
    assert spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_CHARACTERS)
    return module


def value_of(cell: str, field: str) -> str | None:
    """What was put in the cell, before a spreadsheet or a data frame took it for a number."""
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", cell, re.IGNORECASE):
        raise InputError(f"a spreadsheet has rounded the {field} to a number like 1.4E+10; export it as text")
    if dressed := re.fullmatch(r'(\d+)\.0+|="(.*)"', cell):
        cell = dressed[1] or dressed[2]
    return None if is_no_value(cell) else cell
