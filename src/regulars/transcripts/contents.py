"""Tells a file's format by its content, and hands it to that format's reader."""

from collections.abc import Iterator
from itertools import chain, dropwhile, islice

from regulars.errors import InputError
from regulars.transcripts import documents, sheets
from regulars.transcripts.drafts import Draft
from regulars.transcripts.fields import plain
from regulars.transcripts.formats import activities, labelled, labels, rows, subtitles, whatsapp
from regulars.transcripts.lines import Line, bounded
from regulars.transcripts.options import ReadOptions

_HEAD_LINES = 30
_UNKNOWN = (
    "no known format, and nothing says who spoke; text needs labels such as Agent: and Customer:, "
    "and CSV with unusual headings needs --column text=NAME --column role=NAME"
)


def read_text(lines: Iterator[Line], name: str, options: ReadOptions) -> Iterator[Draft]:
    lines = dropwhile(lambda line: not line[1].strip(), lines)
    seen = list(bounded(islice(lines, _HEAD_LINES)))
    if not seen:
        return
    if seen[0][1].startswith("```"):
        raise InputError("the file starts with a Markdown code fence; delete the ``` lines around it")
    head = [text for _, text in seen if text.strip()] + ([""] if len(seen) < _HEAD_LINES else [])
    everything = chain(seen, lines)
    if documents.is_json_lines(head):
        yield from documents.read_json_lines(everything, name, options)
    elif documents.starts_json(head[0]):
        yield from documents.read_document(everything, name, options)
    elif head[0].count("\0") > 2:
        raise InputError("not UTF-8 text; unpack it or save it as CSV, or pass --encoding, such as utf-16")
    elif subtitles.matches(head):
        yield subtitles.read(bounded(everything), name, options)
    elif whatsapp.matches(head):
        yield from whatsapp.read(bounded(everything), name, options)
    else:
        yield from _read_plain(seen, bounded(everything), name, options)


def headed_rows(sheet: list[sheets.Row], options: ReadOptions) -> list[sheets.Row]:
    """A workbook's sheet from its row of headings on, or nothing if it is no table of messages."""
    for start, (_, cells) in enumerate(sheet[:_HEAD_LINES]):
        if sum(map(bool, cells)) > 1 and not rows.headings(options).isdisjoint(map(plain, cells)):
            # A workbook leaves out the empty cells at the end of a row.
            return [(number, each + [""] * (len(cells) - len(each))) for number, each in sheet[start:]]
    return []


def _read_plain(seen: list[Line], lines: Iterator[Line], name: str, options: ReadOptions) -> Iterator[Draft]:
    for number, text in seen:
        if labels.is_turn(text, options) and not name.lower().endswith(
            (".csv", ".tsv", ".csv.gz", ".tsv.gz")
        ):
            break
        if separator := sheets.separator_of(text, rows.headings(options)):
            table = sheets.rows((line for line in lines if line[0] >= number), separator)
            yield from read_table(table, name, options)
            return
    drafts = list(labelled.read(lines, name, options))
    if not drafts:
        raise InputError(_UNKNOWN)
    yield from drafts


def read_table(table: Iterator[sheets.Row], name: str, options: ReadOptions) -> Iterator[Draft]:
    """The first row is the headings."""
    _, headings = next(table)
    named = [heading for heading in headings if heading]
    if len(set(named)) < len(named):
        raise InputError("two columns have the same heading; rename one")
    width = len(headings) - next(n for n, heading in enumerate(reversed(headings)) if heading)
    records: list[rows.Record] = []
    for number, cells in table:
        if cells != headings:  # files joined with `cat` repeat them
            fits = len(cells) >= width and not any(cells[width:])
            records.append((f"{name}:{number}", dict(zip(headings, cells, strict=False)) if fits else None))
    if activities.is_dataverse_row(headings):
        yield from activities.read_dataverse(((p, cells or {"content": ""}) for p, cells in records), options)
    else:
        yield from rows.read(records, options)
