import gzip
import io
import random
import zipfile
from datetime import datetime

import openpyxl
import pytest

from regulars.transcripts import BadRecord, ReadOptions, archives, read_bytes, workbooks
from tests.transcripts.samples import EVERY, TALK, TIMES, TURNS, good, one, read, refusal, table, talk, times

TEXT = EVERY["text"].encode()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize("name", EVERY)
def test_a_packed_file_reads_as_it_does_unpacked(name):
    data = EVERY[name].encode()
    assert good(gzip.compress(data)) == good(zipped({"a.txt": data})) == good(data)


def test_an_archive_is_read_like_a_folder():
    files = {"a/b.txt": TEXT, "bad.json": "{", "c.xlsx": workbook(table(), [["Totals", 3]]), "d.wav": ""}
    files |= {"__MACOSX/a/._b.txt": "", "e.txt.gz": gzip.compress(TEXT)}
    unread = []
    found = read_bytes(zipped(files), "f", on_unread=unread.append)
    assert [(item.place, isinstance(item, BadRecord)) for item in found] == [
        ("f/a/b.txt:1", False),
        ("f/bad.json:1", True),
        ("f/c.xlsx, sheet 1:2", False),
        ("f/e.txt.gz:1", False),
    ]
    assert unread == ["f/d.wav", "f/c.xlsx, sheet 2"]


def test_customers_are_matched_to_the_files_in_an_archive():
    options = ReadOptions(customers=b"file,user\na.txt,u-1\nb.txt,u-2\n")
    found = read_bytes(zipped({"a.txt": TEXT, "b.txt": TEXT}), "f.zip", options)
    assert [item.conversation.user for item in found] == ["u-1", "u-2"]


def test_a_workbook_may_have_a_title_typed_cells_and_short_rows():
    rows = [[7.0, role, text, datetime.fromisoformat(at[:-6]), 1001, False] for role, text, at in TURNS]
    rows[0] = rows[0][:4]
    headings = ["Call ID", "Role", "Text", "Time", "User", "Private"]
    note = [7, "agent", "Mallory", None, None, True]
    conversation = one(workbook([["Calls"], [], headings, *rows, note]), timezone="UTC")
    assert (talk(conversation), times(conversation), conversation.user) == (TALK, TIMES, "1001")


def test_an_id_that_excel_has_rounded_is_refused():
    rows = [["call_id", "role", "text", "user"], [1, "user", "a", 1234567890123456789.0]]
    assert "has rounded the user" in refusal(workbook(rows))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (gzip.compress(TEXT)[:-9], "cut short"),
        (zipped({"a.txt": TEXT})[:-9], "cut short"),
        (zipped({"a.txt": TEXT}, zipfile.ZIP_BZIP2), "unusual compression"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(TEXT)))), "nested"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "save it as text"),
        (zipped({workbooks.MARK: "<"}), "workbook is damaged"),
        (workbook([["a", "b"], [1, 2]]), "--column text=NAME"),
        (workbook([[None] * 1_000 + ["a"]]), "1,000 columns"),
        (zipped({"a.wav": ""}), "no messages"),
    ],
    ids=range(9),
)
def test_an_archive_that_cannot_be_read_says_why(data, cause):
    assert cause in refusal(data)


@pytest.mark.parametrize(
    "pack", [gzip.compress, lambda d: zipped({"a.txt": d}), lambda d: zipped({workbooks.MARK: d})]
)
def test_a_small_file_that_unpacks_to_a_great_deal_is_refused(pack):
    assert "unpacks to over 10,000,000 bytes" in refusal(pack(b"a" * (archives.FREE_BYTES + 1)))


def test_archives_inside_one_share_its_limit(monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 10_000)
    inner = gzip.compress(TEXT + b"\n" * 6_000)
    first, second = read(zipped({"a.gz": inner, "b.gz": inner}))
    assert (talk(first.conversation), "unpacks to over" in second.problem) == (TALK, True)


@pytest.mark.parametrize(
    "data", [gzip.compress(TEXT), zipped({"a.txt": TEXT}), workbook(table())], ids=range(3)
)
def test_damaged_bytes_never_crash(data):
    chance = random.Random(0)
    for _ in range(100):
        damaged = bytearray(data)
        damaged[chance.randrange(4, len(data))] = chance.randrange(256)
        assert read(bytes(damaged))
