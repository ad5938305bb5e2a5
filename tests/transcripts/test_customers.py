import pytest

from regulars.conversation import Identity
from regulars.errors import InputError
from regulars.transcripts import BadRecord, ReadOptions, read_paths
from tests.transcripts import samples
from tests.transcripts.samples import DATED, EPOCHS, UNDATED, one, ours, read, refusal


def test_options_fill_what_a_file_leaves_out():
    found = one(samples.connect_chat(), channel="web", user="u", contact_id="C", authenticated=True)
    assert found.identity == Identity("web", "u", True, "C")


def test_options_do_not_overrule_a_record():
    record = ours(channel="sms", user="u", authenticated=False)
    assert one(record, channel="web", authenticated=True).identity == Identity("sms", "u")


@pytest.mark.parametrize("options", [{"user": "v"}, {"contact_id": "C"}])
def test_one_customer_for_all_is_not_forced_on_a_record_that_names_another(options):
    assert "--customers" in refusal(ours(user="u"), **options)
    assert "--customers" in refusal(ours(contactId="D"), **options)


def test_a_number_is_a_call_only_when_something_says_so():
    record = ours(phone="+14155550123", userId="u")
    assert one(record).identity == Identity(None, "u")
    assert one(record, channel="voice").identity == Identity.voice("+14155550123")


def test_the_customers_file_goes_by_the_id_in_the_transcript():
    customers = b"Conversation ID;Channel;User;Authenticated\nconv;web;u-1;yes\nc;web;u-2;no\n"
    assert one(DATED["dataverse csv"], customers=customers).identity == Identity("web", "u-1", True)
    assert one(DATED["bot framework"], customers=customers).identity == Identity("web", "u-2")
    assert one(DATED["csv"], customers=customers).identity == Identity()


def test_the_customers_file_dates_only_what_is_undated():
    customers = b"file,phone,contact,ended_at\ncall.json,+14155550123,C-7,2027-01-01T00:00:00Z\n"
    found = one(UNDATED["call analytics"], name="calls/call.json", customers=customers)
    assert found.identity == Identity.voice("+14155550123", contact_id="C-7")
    assert found.ended_at.isoformat() == "2027-01-01T00:00:00+00:00"
    assert one(DATED["vcon"], name="call.json", customers=customers).span == (EPOCHS[0], EPOCHS[2])


def test_a_row_is_not_applied_to_a_second_file_with_the_same_id(tmp_path):
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text(DATED["csv"], encoding="utf-8")
    _, second = read_paths([tmp_path], ReadOptions(customers=b"conversation,user\n1,u\n"))
    assert isinstance(second, BadRecord)
    by_file = ReadOptions(customers=b"file,conversation,user\na.csv,1,u\nb.csv,1,v\n")
    assert [entry.conversation.user for entry in read_paths([tmp_path], by_file)] == ["u", "v"]


@pytest.mark.parametrize(
    ("customers", "cause"),
    [
        (b"user,channel\nu,web\n", "conversation or file"),
        (b"conversation,usr\n1,u\n", "column 2"),
        (b"conversation,user\n1,u\n1,v\n", "line 3"),
        (b"conversation,user\n,u\n", "line 2"),
        (b"conversation,user,authenticated\n1,u,perhaps\n", "line 2: authenticated"),
    ],
)
def test_a_faulty_customers_file_stops_the_reading(customers, cause):
    with pytest.raises(InputError, match=f"--customers: .*{cause}"):
        read(DATED["csv"], customers=customers)


@pytest.mark.parametrize(
    ("options", "flag"),
    [
        ({"timezone": "Paris"}, "--timezone"),
        ({"timezone": "../x"}, "--timezone"),
        ({"encoding": "rot13"}, "--encoding"),
        ({"date_order": "ydm"}, "--date-order"),
        ({"columns": {"colour": "x"}}, "--column"),
        ({"speakers": {"x": "boss"}}, "--speaker"),
    ],
)
def test_a_faulty_option_is_named(options, flag):
    with pytest.raises(InputError, match=flag):
        ReadOptions(**options)
