import pytest

from tests.transcripts.samples import EPOCHS, good, one, read, refusal, talk, times

AB = [("agent", "a"), ("customer", "b")]


def test_text_joins_the_lines_of_a_message():
    text = "Call 12\nCall ID: 12\n**Agent (Sam):** See\nhttps://example.com\nYour order is: late\nuser：ok"
    assert talk(one(text)) == [("agent", "See\nhttps://example.com\nYour order is: late"), ("customer", "ok")]


@pytest.mark.parametrize("mark", ["\x1b[32m", "👤 ", "### ", "> ", "12. ", "(10:02 AM) "])
def test_a_mark_before_a_label_does_not_give_the_turn_to_the_last_speaker(mark):
    assert talk(one(f"Agent: a\n{mark}Customer: b")) == [("agent", "a"), ("customer", "b")]


def test_a_list_inside_a_message_starts_no_turn():
    assert talk(one("Agent: Booked.\n- Customer: Zoë")) == [("agent", "Booked.\n- Customer: Zoë")]
    assert talk(one("- Agent: a\n- Customer: b")) == [("agent", "a"), ("customer", "b")]


def test_system_is_the_agent_unless_it_instructs_an_assistant():
    assert talk(one("System: Hello\nUser: Hi")) == [("agent", "Hello"), ("customer", "Hi")]
    assert talk(one("System: Be brief\nUser: Hi\nAssistant: Yes")) == [("customer", "Hi"), ("agent", "Yes")]


def test_an_unknown_label_is_neither_guessed_nor_given_to_the_last_speaker():
    text = "Customer: Hi\nDavid: I am a gold member"
    assert refusal(text).startswith("f:2: the file does not say")
    assert refusal("David: I am a gold member\nAgent: Hi").startswith("f:1: the file does not say")
    assert talk(one(text, speakers={"David": "agent"}))[1] == ("agent", "I am a gold member")
    assert talk(one(text, speakers={"David": "ignore"})) == [("customer", "Hi")]
    assert talk(one(text, speakers={"David": "text"})) == [("customer", "Hi\nDavid: I am a gold member")]


def test_text_tells_customers_apart():
    assert one("Customer 1: Hi\nCustomer 2: Hello").has_several_customers
    assert not one("Customer (sighs): Hi\nCustomer (laughs): Hello\nUser: Yes").has_several_customers


@pytest.mark.parametrize(
    "text",
    [
        "Agent - a\nCustomer - b",
        "[Agent] a\n[Customer] b",
        "<agent> a\n<user> b",
        "(Agent) a\n(Customer) b",
        "Agent > a\nCustomer > b",
        "Agent\na\n\nCustomer\nb",
        "### Agent\na\n**Customer**\nb",
        "AGENT\ta\nCUSTOMER\tb",
        "Sam (Agent): a\nZoë (Customer): b",
        "Agent (10:02):\na\n\nCustomer (10:03):\nb",
        "Agent 10:02 AM\na\nCustomer 10:03 AM\nb",
        "[0.5 --> 3.25] Agent: a\n[00:04 - 00:09] Customer: b",
        "Agent: a\n--- Sam joined the chat ---\nCustomer: b",
        "Customer: Zoë Lee\nAgent: Sam Hill\n---\nAgent: a\nCustomer: b",
    ],
)
def test_labels_are_read_however_they_are_written(text):
    assert talk(one(text)) == AB


@pytest.mark.parametrize(
    "line",
    [
        "2027-01-31 09:30:00 Agent: a",
        "Jan 31, 2027 9:30 AM - Agent: a",
        "[Sunday, 31 January 2027 09:30] Agent: a",
        "Agent [31/01/2027 09:30]: a",
    ],
)
def test_a_time_may_stand_before_or_after_the_label(line):
    assert times(one(line, timezone="UTC")) == ["2027-01-31T09:30:00+00:00"]


@pytest.mark.parametrize(
    "text",
    [
        "Agent: a Customer: b",
        "Agent: a. Customer: b\nAgent: c. Customer: d",
        "User: a\nAgent: b\nand on it goes. User: c",
    ],
)
def test_a_turn_that_starts_inside_a_line_is_not_given_to_the_last_speaker(text):
    assert "a line of its own" in refusal(text)


def test_a_line_of_a_booking_is_not_taken_for_the_customer():
    text = "Customer: Hi\nAgent: Booked.\nGuest: Ann Lee"
    assert refusal(text).startswith("f:3: the file does not say")
    assert talk(one(text, speakers={"guest": "text"}))[1] == ("agent", "Booked.\nGuest: Ann Lee")


@pytest.mark.parametrize("title", ["=====", "--- Call {} ---", "Conversation {}", "\nCall ID: {}"])
def test_a_rule_or_a_title_starts_a_conversation(title):
    text = "".join(f"{title.format(n)}\nAgent: a\nCustomer: b\n" for n in (1, 2))
    assert [talk(each) for each in good(text)] == [AB, AB]


def test_a_heading_dates_its_own_conversation_and_no_other():
    first, second = read("Date: 31 Jan 2027 9:30\n---\n[00:05] Agent: a\n=====\nAgent: b", timezone="UTC")
    assert (first.conversation.span, talk(first.conversation)) == ((EPOCHS[0],) * 2, AB[:1])
    assert "add a Date: line" in second.problem


def test_a_silence_starts_a_conversation():
    text = "[2027-01-01 09:30] Agent: a\n[2027-01-31 09:30] Customer: b"
    assert [talk(each) for each in good(text, timezone="UTC")] == [AB[:1], AB[1:]]


NAMES = {"Sam Lee": "agent", "Ann": "customer"}


@pytest.mark.parametrize(
    "header",
    [
        "{} 10:00 AM",
        "{}  10:00\u202fam",
        "{}   0:03",
        "{} [10:00 AM]",
        "{}\n  10:00 AM",
        "{}\n1/2 9:30 AM",
        "{} APP  Yesterday at 10:00 AM",
        "{}  Jan 2nd at 10:00 AM",
        "[10:00 AM] {}",
        "[Yesterday 10:00 AM] {}",
        "[31/01/2027 10:00] {}",
    ],
)
def test_a_name_and_a_time_start_a_turn_as_in_slack_teams_and_otter(header):
    text = f"{header.format('Sam Lee')}\na\n\n{header.format('Ann')}\nb\n[10:01 AM]\n"
    assert talk(one(text, speakers=NAMES, timezone="UTC")) == AB
    assert "--speaker" in refusal(f"Customer: b\n{header.format('Sam Lee')}\na", timezone="UTC")


@pytest.mark.parametrize(
    "line",
    [
        "See you at 10:00 AM",
        "Friday 10:00 AM",
        "Delivery Friday at 10:00",
        "Agent will ring at 9:00",
        "10:00",
    ],
)
@pytest.mark.parametrize("speakers", [{}, {"agent": "agent", "*": "customer"}])
def test_a_line_that_ends_in_a_time_may_be_part_of_a_message(line, speakers):
    assert talk(one(f"Agent: It is booked.\n{line}", speakers=speakers)) == [
        ("agent", f"It is booked.\n{line}")
    ]


@pytest.mark.parametrize(
    ("start", "notice", "picture"),
    [
        ("1/31/27, 9:30\u202fAM - ", "Messages and calls are end-to-end encrypted.", "<Media omitted>"),
        ("31/01/2027, 9:30 a. m. - ", 'Ann changed the subject to "Re: a"', "<Multimedia omitido>"),
        ("31.01.27, 09.30 - ", "Ann is a contact.", "This message was deleted"),
        ("[31/01/2027, 09:30:00] ", "Shop: \u200eMessages are encrypted.", "\u200eimage omitted"),
    ],
)
def test_whatsapp_keeps_only_what_people_typed(start, notice, picture):
    lines = [
        notice,
        "Sam Lee: a",
        f"~\u202fAnn: {picture}",
        "Ann: b\nAgent: c <This message was edited>",
        notice,
    ]
    conversation = one(
        "".join(f"{start}{line}\n" for line in lines),
        speakers=NAMES,
        timezone="UTC",
        date_order="mdy" if start.startswith("1/") else "dmy",
    )
    assert talk(conversation) == [("agent", "a"), ("customer", "b\nAgent: c")]
    assert conversation.span == (EPOCHS[0],) * 2


def test_whatsapp_guesses_neither_a_side_nor_a_date():
    assert "--speaker" in refusal("1/31/27, 9:30 AM - +44 7911 123456: a", timezone="UTC")
    assert "--date-order" in refusal("1/2/27, 9:30 AM - Agent: a", timezone="UTC")


def test_words_may_follow_a_name_and_a_time_on_their_line():
    assert talk(one("Agent: a\nAnn 10:01 AM b", speakers=NAMES)) == AB
    assert "--speaker" in refusal("Agent: a\nAnn  10:01 AM b")
    assert len(one("Agent: a\nGate B 10:01 AM is open").messages) == 1


def test_whatsapp_is_read_after_an_editor_has_changed_its_spaces_and_dashes():
    text = "1/31/27, 9:30 AM - Agent: a\n1/31/27,\xa09:31\xa0AM\xa0–\xa0Customer:\xa0b"
    assert talk(one(text, timezone="UTC")) == AB


@pytest.mark.parametrize(
    "text",
    [
        'Wer;Was\nZoe;"Hi; me"\nBot;Hello',
        "Bot;Hello\nZoe;Hi",
        "Wer\tWas\nZoe\tHi\nBot\tHello",
        "Zoe - Hi\nBot - Hello",
        "[Bot] Hello\n[Zoe] Hi",
    ],
)
def test_a_row_with_an_unknown_speaker_is_neither_dropped_nor_given_to_another(text):
    assert "--column role=NAME" in refusal(text)


def test_a_table_with_unusual_headings_is_read_once_they_are_named():
    options = {"columns": {"role": "Wer", "text": "Was"}, "speakers": {"Zoe": "customer"}}
    conversation = one('Wer;Was\nZoe;"Hi; me"\nBot;Hello', **options)
    assert talk(conversation) == [("customer", "Hi; me"), ("agent", "Hello")]
