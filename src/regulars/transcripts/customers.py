"""Says who a conversation was with, from the options and the `--customers` file."""

import io
from itertools import chain
from pathlib import Path

from regulars.errors import InputError
from regulars.transcripts import sheets
from regulars.transcripts.drafts import Draft
from regulars.transcripts.fields import IDENTITY, SPAN, find
from regulars.transcripts.lines import bounded, read_lines
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.times import read_time

_KEYS = {"conversation": "conversation conversationid id", "file": "file filename path"}
_COLUMNS = {**_KEYS, **IDENTITY, **SPAN, "contact": "contactid contact"}

_Key = tuple[tuple[str, ...], str | None]
"""The end of a file's path, and a conversation's id. Either may be empty."""


class Customers:
    """A row of the file outranks what a transcript says. The other options only fill its gaps."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        try:
            self._rows = {} if options.customers is None else _read_rows(options.customers, options)
        except (InputError, UnicodeError) as error:
            problem = error if isinstance(error, InputError) else "it is not in the encoding of --encoding"
            raise InputError(f"--customers: {problem}") from None
        self._used_by: dict[_Key, str] = {}

    def complete(self, draft: Draft, file: str) -> None:
        if row := self._row_for(draft, file):
            self._apply_row(row, draft)
        else:
            self._apply_options(draft)
        draft.international |= self._options.international
        if draft.authenticated is None:
            draft.authenticated = self._options.authenticated

    def _row_for(self, draft: Draft, file: str) -> Draft | None:
        if not self._rows:
            return None
        parts = Path(file).absolute().parts
        keys = ((parts[start:], id) for id in (draft.id, None) for start in range(len(parts) + 1))
        key = next((key for key in keys if key in self._rows), None)
        if key is None:
            return None
        if self._used_by.setdefault(key, file) != file and not (key[1] and draft.id_is_global):
            raise InputError(f"{self._rows[key].place} of --customers fits two files; give each file's path")
        return self._rows[key]

    def _apply_row(self, row: Draft, draft: Draft) -> None:
        if row.user or row.phone:
            draft.user, draft.phone, draft.international = row.user, row.phone, row.international
            draft.channel = self._options.channel or draft.channel
        draft.channel = row.channel or draft.channel or self._options.channel
        draft.contact = row.contact or draft.contact
        draft.authenticated = draft.authenticated if row.authenticated is None else row.authenticated
        draft.verified = draft.verified if row.verified is None else row.verified
        if not draft.is_dated:
            draft.started, draft.ended = row.started, row.ended

    def _apply_options(self, draft: Draft) -> None:
        options = self._options
        user = draft.user_on(draft.channel or options.channel)
        is_another = user not in (None, options.user) or draft.contact not in (None, options.contact_id)
        if is_another and (options.user or options.contact_id):
            raise InputError(
                "it names its own customer, who may not be the one of --user, --phone or --contact; "
                "leave those out, or overrule it with --customers FILE"
            )
        # A user's id means something only on the channel of whoever supplied it.
        draft.channel = (draft.channel or options.channel) if user else (options.channel or draft.channel)
        if options.user and not user:
            draft.international = False  # a typed number is in the region's own spelling
        draft.user = draft.user or options.user
        draft.contact = draft.contact or options.contact_id


def _read_rows(data: bytes, options: ReadOptions) -> dict[_Key, Draft]:
    lines = bounded(read_lines(io.BytesIO(data), options.encoding))
    keys = set(" ".join(_KEYS.values()).split())
    for line in lines:
        if separator := sheets.separator_of(line[1], keys):
            break
    else:
        raise InputError("it must be CSV with a column named conversation or file")
    table = sheets.rows(chain([line], lines), separator)
    _, headings = next(table)
    columns = find(headings, _COLUMNS)
    if unknown := [str(n) for n, name in enumerate(headings, 1) if name and name not in columns.values()]:
        raise InputError(f"column {unknown[0]} must be one of these, each once: {', '.join(_COLUMNS)}")
    rows: dict[_Key, Draft] = {}
    for number, cells in table:
        row = Draft(f"line {number}")
        with row.reading():
            if any(cells[len(headings) :]):
                raise InputError("the row has more cells than there are headings")
            given = dict(zip(headings, cells, strict=False))
            key = _read_row({field: given.get(name, "") for field, name in columns.items()}, row, options)
            if key == ((), None) or rows.setdefault(key, row) is not row:
                raise InputError("each row must name a conversation or file, and no other row the same")
        if row.fault:
            raise InputError(f"{row.place}: {row.fault.problem}")
    return rows


def _read_row(cells: dict[str, str], row: Draft, options: ReadOptions) -> _Key:
    values = {field: sheets.value_of(cell, field) for field, cell in cells.items()}
    row.identify(values)
    row.started = read_time(values.get("started"), options)
    row.ended = read_time(values.get("ended"), options)
    return Path(values.get("file") or "").parts, values.get("conversation")
