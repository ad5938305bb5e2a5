import pytest

from regulars import Identity
from regulars.transcripts import BadRecord, Entry
from tests.transcripts.samples import TALK, TIMES, good, one, read, refusal, sheet, table, talk, times

HEAD, *ROWS = table()


@pytest.mark.parametrize(
    "text",
    [
        sheet(table(), ";"),
        sheet(table(), "\t"),
        "sep=;\n" + sheet(table(), ";"),
        "Calls, January\nExported by:,me\n\n" + sheet(table()) + ",,,\n",
        sheet([*row[::-1], ""] for row in table()),
        sheet([[" Conversation ID", "Speaker ", "MESSAGE", "Sent At"], *ROWS]),
        sheet([["id", *HEAD[1:]], *ROWS]),
        sheet([HEAD, *ROWS[::-1]]),
        sheet([HEAD, ROWS[0], HEAD, *ROWS[1:], ["1", "HANG_UP", "", ""]]),
        sheet([[*HEAD[:3], "date", "time"], *([*row[:3], "2027-01-31", row[3][11:]] for row in ROWS)]),
    ],
)
def test_a_table_reads_alike_however_it_was_saved(text):
    assert one(text) == one(sheet(table()))
    assert (talk(one(text)), times(one(text))) == (TALK, TIMES)


def test_unusual_columns_are_asked_for_and_then_read():
    text = sheet([["myid", "whom", "text", "when"], *ROWS])
    assert "--column role=NAME --column conversation=NAME --column time=NAME" in refusal(text)
    assert one(text, columns={"conversation": "myid", "role": "Whom", "time": "when"}) == one(sheet(table()))
    assert times(one(text, columns={"conversation": "", "role": "whom", "time": ""})) == [None] * 3
    assert "--column role=" in refusal(text, columns={"role": "absent"})


@pytest.mark.parametrize("heading", ["id", "contact_id", "phone", "case"])
def test_rows_are_not_taken_for_one_conversation_when_a_column_may_part_them(heading):
    assert "--column conversation=" in refusal(f"{heading},role,text\n1,customer,a\n2,customer,b\n")


def test_speakers_are_named_by_pattern():
    text = "role,text\njo@shop.example,Hello\nclient,Hi\n"
    assert refusal(text).startswith("f:2: the file does not say")
    assert talk(one(text, speakers={"*@SHOP.example": "agent"})) == [("agent", "Hello"), ("customer", "Hi")]


def with_identity(*rows):
    return sheet([["call_id", "role", "text", "user_id", "authenticated"], *rows])


def test_the_customer_comes_from_their_own_rows():
    rows = [
        [1, "agent", "a", "staff", "yes"],
        [1, "customer", "b", "u", "no"],
        [2, "agent", "c", "staff", "yes"],
    ]
    found = good(with_identity(*rows), authenticated=True)
    assert [(each.user, each.authenticated) for each in found] == [("u", False), (None, False)]


def test_one_who_signs_in_part_way_is_authenticated():
    assert one(with_identity([1, "user", "a", "", "FALSE"], [1, "user", "b", "u", "TRUE"])).authenticated


@pytest.mark.parametrize("mark", ["NULL", "n/a", "#N/A", "#REF!", "NaN", "-", "anonymous"])
def test_a_mark_for_no_value_is_nobody(mark):
    assert one(with_identity([1, "user", "a", mark, "true"])).user is None


@pytest.mark.parametrize(("cell", "user"), [("1001.0", "1001"), ('="0042"', "0042"), ("10.01", "10.01")])
def test_an_id_is_the_same_after_a_spreadsheet_has_held_it(cell, user):
    assert one(with_identity([1, "user", "a", cell, "1.0"])).identity == Identity(None, user, True)


def test_ids_that_would_mix_customers_are_refused():
    assert "rounded" in refusal(with_identity([1, "user", "a", "1.23457E+11", "true"]))
    assert "more than one user" in refusal(
        with_identity([1, "user", "a", "u", ""], [1, "user", "b", "v", ""])
    )


@pytest.mark.parametrize("row", ["1,customer,yes, cancel it", "1,customer", ",customer,cancel it"])
def test_a_damaged_row_spoils_its_conversation_and_no_other(row):
    first, second = read(f'call_id,role,text\n1,agent,"two\nlines"\n{row}\n2,agent,b\n')
    assert (type(first), first.place, type(second)) == (BadRecord, "f:4", Entry)


def test_a_file_in_which_no_row_fits_says_that():
    assert refusal("role,text\ncustomer,yes, cancel it\n").startswith("f:2: the row does not fit")


def test_an_open_quote_does_not_swallow_the_rows_below():
    assert "line 2 has a quote" in refusal('role,text\ncustomer,"a\nagent,b\n')


def test_the_same_id_in_two_files_is_two_conversations():
    texts = [sheet(table()), sheet(table()).replace("01-31", "02-01")]
    texts += [f"call_id,role,text\n1,agent,Hello\n1,customer,Hi\n1,customer,{what}\n" for what in "ab"]
    assert len({one(text).id for text in texts}) == 4


def test_an_id_outlives_a_new_file_name_and_further_messages():
    assert one(sheet(table()[:3]), name="monday.csv").id == one(sheet(table()), name="week.csv").id


def test_rows_follow_their_turn_numbers_and_numbers_that_start_again_need_a_conversation():
    assert talk(one("turn,role,text\n10,user,b\n9,agent,a\n")) == [("agent", "a"), ("customer", "b")]
    assert "--column conversation=" in refusal("turn,role,text\n1,user,a\n1,user,b\n")


def test_rows_with_no_id_are_parted_at_a_silence():
    assert len(good("role,text,time\nuser,a,2027-01-01T09:00Z\nuser,b,2027-01-31T09:00Z\n")) == 2


def test_two_names_on_the_customers_rows_are_several_customers():
    assert one("role,name,text\nuser,Ann,a\nuser,Bob,b\n").has_several_customers


def test_a_date_in_a_column_of_its_own_is_not_missed():
    assert times(one("call_date,role,text\n2027-01-31,user,a\n", timezone="UTC"))[0].startswith("2027-01-31")
    assert "--column time=" in refusal("call_id,time,role,text,when\n1,00:05,user,a,1801492200\n")


def at(cell, **options):
    return sheet([["role", "text", "time"], ["customer", "hi", cell]]), options


@pytest.mark.parametrize(
    ("text", "options"),
    [
        at("2027-02-01T14:30:00Z"),
        at("2027-02-01 20:00:00+0530"),
        at("2027-02-01 14:30:00 UTC"),
        at("Mon, 01 Feb 2027 14:30:00 GMT"),
        at("1801492200"),
        at("1801492200000"),
        at("2027/02/01 15:30", timezone="Europe/Paris"),
        at("February 1, 2027 at 9:30 AM", timezone="America/New_York"),
        at("01.02.2027 14:30", timezone="UTC", date_order="dmy"),
        at("27-02-01 14:30", timezone="UTC", date_order="ymd"),
        at("2/1/27 2:30:00 PM", timezone="UTC", date_order="mdy"),
    ],
)
def test_a_time_is_the_same_instant_however_it_is_written(text, options):
    assert one(text, **options).span == (1801492200,) * 2


@pytest.mark.parametrize(("time", "zone"), [("18:30-08:00", "Asia/Tokyo"), ("18:30", "America/Los_Angeles")])
def test_a_time_keeps_its_offset_and_so_its_day(time, zone):
    text = f"role,text,time\ncustomer,hi,2027-02-01 {time}"
    assert times(one(text, timezone=zone)) == ["2027-02-01T18:30:00-08:00"]


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        (at("2027-02-01 14:30"), "--timezone"),
        (at("01/02/2027 14:30", timezone="UTC"), "--date-order"),
        (at("31/01/2027 14:30", timezone="UTC", date_order="mdy"), "--date-order"),
        (at("2.25"), "--column time="),
        (at("46419.6", timezone="UTC"), "cannot be read"),
        (at("2027-02-01 14:30 CST", timezone="UTC"), "cannot be read"),
        (at("0001-01-01T00:00:00+10:00"), "cannot be read"),
    ],
)
def test_a_time_that_would_be_a_guess_is_refused(case, cause):
    assert cause in refusal(case[0], **case[1])
