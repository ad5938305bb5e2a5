import base64
import json

import pytest

from regulars.transcripts import BadRecord, Entry
from tests.transcripts import samples
from tests.transcripts.samples import (
    EPOCHS,
    TALK,
    TIMES,
    good,
    one,
    ours,
    read,
    refusal,
    sheet,
    talk,
    times,
    vcon,
)


@pytest.mark.parametrize("name", samples.EVERY)
@pytest.mark.parametrize(
    "save", [str, lambda text: "\ufeff\n" + text.replace("\r", "").replace("\n", "\r\n") + "\r\n\r\n"]
)
def test_every_format_gives_the_same_talk_without_being_named(name, save):
    conversation = one(save(samples.EVERY[name]))
    assert talk(conversation) == TALK
    assert times(conversation) == (TIMES if name in samples.DATED else [None] * 3)
    assert not conversation.authenticated
    assert not conversation.has_several_customers


def test_our_record_keeps_every_field_and_tolerates_labels():
    fields = {
        "id": "c1",
        "channel": "voice",
        "user": "+14155550123",
        "authenticated": True,
        "contactId": "C-7",
    }
    fields |= {"verified": False, "customerName": "Zoë", "parameters": {"Tier": ["gold"]}, "group": True}
    fields |= {"startedAt": TIMES[0], "endedAt": TIMES[2]}
    conversation = one(ours(**fields, open=["refund"], language="en"))
    assert conversation == type(conversation).from_dict(ours(**fields))


@pytest.mark.parametrize(
    ("key", "value", "field", "expected"),
    [
        ("contact_id", "C-7", "contact_id", "C-7"),
        ("ContactID", 7, "contact_id", "7"),
        ("user_id", "u", "user", "u"),
        ("is_authenticated", "false", "authenticated", False),
        ("Verified", "no", "verified", False),
        ("customer name", "Zoë", "customer_name", "Zoë"),
    ],
)
def test_another_spelling_of_a_field_is_read(key, value, field, expected):
    assert getattr(one(ours(**{key: value})), field) == expected


def test_ended_at_dates_the_conversation():
    assert one({"messages": [], "ended_at": "2027-01-31 09:30"}).span == (EPOCHS[0],) * 2


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"contact": "C-7"}, "contactId"),
        ({"endAt": TIMES[2]}, "endedAt"),
        ({"verifed": False}, "verified"),
        ({"contactId": "a", "contact_id": "b"}, "twice"),
        ({"authenticated": "maybe"}, "true or false"),
        ({"messages": [{"role": "customer", "txet": "hi"}]}, "message 1: it has no text"),
        ({"messages": [{"role": "human", "text": "hi"}]}, "--speaker"),
    ],
)
def test_a_near_miss_is_refused(fields, cause):
    assert cause in refusal(ours(**fields))


def test_messages_under_another_name_keep_the_fields_beside_them():
    conversation = one({"user": "u", "transcript": ours()["messages"]})
    assert (conversation.user, talk(conversation)) == ("u", TALK)


def test_activities_are_sorted_into_their_conversations():
    first, second = samples.bot_framework("a", "u-1"), samples.bot_framework("b", "u-2")
    found = good([activity for pair in zip(first, second, strict=True) for activity in pair])
    assert [(each.channel, each.user, talk(each)) for each in found] == [
        ("webchat", "u-1", TALK),
        ("webchat", "u-2", TALK),
    ]


def test_an_id_that_a_channel_reuses_starts_a_new_conversation_after_a_silence():
    later = json.loads(json.dumps(samples.bot_framework()).replace("2027-01-31", "2027-03-01"))
    first, second = good(samples.bot_framework() + later)
    assert talk(first) == talk(second) == TALK
    assert first.id != second.id


def test_two_users_in_one_conversation_are_several_customers():
    assert one(samples.bot_framework(user="a") + samples.bot_framework(user="b")).has_several_customers


def test_an_activity_with_no_role_takes_it_from_its_recipient_or_an_option():
    activity = {"type": "message", "text": "hi", "from": {"id": "x"}}
    assert talk(one([activity | {"recipient": {"role": "user"}}])) == [("agent", "hi")]
    assert "--speaker" in refusal([activity])
    assert talk(one([activity], speakers={"x": "customer"})) == [("customer", "hi")]


def test_copilot_studio_names_no_user_by_the_id_it_shares_with_the_bot():
    assert one({"activities": samples.copilot()[1:2]}, authenticated=True).user is None


def test_a_conversation_cut_into_dataverse_rows_is_put_together():
    activities = [activity | {"timestamp": EPOCHS[0]} for activity in samples.copilot()]
    split = one([samples.dataverse(activities[2:], 1), samples.dataverse(activities[:2], 0)])
    assert split == one([samples.dataverse(activities)])
    assert talk(split) == TALK


def test_a_dataverse_cell_may_be_large_but_not_cut_short():
    row = samples.dataverse([{"type": "trace", "value": "x" * 900_000}, *samples.copilot()])
    assert talk(one(sheet([list(row), row.values()]))) == TALK
    row["content"] = row["content"][:32_767]
    assert refusal(sheet([list(row), row.values()])).startswith("f:2: its content is not a whole")


def test_amazon_contact_id_is_the_conversation_and_not_a_customer():
    conversation = one(samples.connect_chat())
    assert (conversation.id, conversation.channel, conversation.contact_id) == ("k-1", "chat", None)


def test_vcon_takes_the_number_of_the_customer_and_not_of_the_agent():
    conversation = one(vcon())
    assert (conversation.id, conversation.channel, conversation.user) == ("v-1", "voice", "+14155550123")
    assert one(vcon(), channel="sms").channel == "sms"


def test_vcon_with_two_customers_identifies_neither():
    conversation = one(vcon(parties=[*vcon()["parties"], {"tel": "+14155550199", "role": "customer"}]))
    assert conversation.has_several_customers
    assert conversation.user is None


def test_vcon_parties_without_roles_need_an_option():
    record = vcon(parties=[{"name": "Sam"}, {"name": "Zoë"}])
    assert "--speaker" in refusal(record)
    assert talk(one(record, speakers={"sam": "agent", "ZOË": "customer"})) == TALK


def test_vcon_has_a_limit_on_parties():
    assert "<= 100 - at `$.parties`" in refusal(vcon(parties=vcon()["parties"] + [{}] * 99))


def recording(**analysis):
    dialog = [{"type": "recording", "start": TIMES[0], "parties": [0, 1]}]
    return vcon(dialog=dialog, analysis=[{"type": "transcript", "dialog": 0, **analysis}])


@pytest.mark.parametrize(
    "analysis",
    [
        {"body": {"transcript": samples.UNDATED["text"].replace("Agent", "Sam")}},
        {"body": [{"speaker": role, "message": text} for role, text in TALK]},
        {
            "body": base64.urlsafe_b64encode(samples.UNDATED["text"].encode()).decode(),
            "encoding": "base64url",
        },
    ],
)
def test_vcon_reads_the_transcript_of_a_recording(analysis):
    conversation = one(recording(**analysis))
    assert (talk(conversation), times(conversation)) == (TALK, TIMES[:1] * 3)


def test_vcon_never_takes_turns_to_alternate():
    body = {"transcript": "\n\n".join(text for _, text in TALK[::2])}
    assert "does not say who spoke" in refusal(recording(body=body))


def test_a_time_that_may_be_the_records_own_yields_to_those_of_its_messages():
    assert one(ours(created_at="2027-03-01T00:00:00Z")).span == (EPOCHS[0], EPOCHS[2])
    assert one({"messages": [], "created_at": TIMES[0]}).span == (EPOCHS[0],) * 2


def test_user_is_the_callers_number_whatever_phone_says():
    assert one(ours(channel="Voice", user="+14155550123", phone="+14155550100")).user == "+14155550123"
    assert one(ours(channel="Voice", userId="u", phone="+14155550123")).user == "+14155550123"


def test_a_help_desks_group_is_no_group_chat():
    assert not one(ours(group_id=12)).has_several_customers


def test_messages_that_name_two_users_are_several_customers():
    messages = [{"role": "user", "text": "Hi", "user_id": user} for user in "ab"]
    assert one({"messages": messages}).has_several_customers


def test_messages_of_several_conversations_in_one_list_are_parted():
    messages = [{"conversation_id": id, "role": "user", "text": text} for id, text in ("1a", "2b", "1c")]
    assert [[text for _, text in talk(each)] for each in good({"messages": messages})] == [["a", "c"], ["b"]]


def test_a_damaged_conversation_in_a_list_is_not_taken_for_an_event():
    first, second = read([ours(type="chat"), {"type": "chat", "mesages": []}])
    assert (type(first), type(second), second.place) == (Entry, BadRecord, "f:1#2")


@pytest.mark.parametrize("mark", ["N/A", "null", "None", "undefined", "guest", "0", "{{user_id}}"])
def test_a_mark_for_no_value_joins_no_customers(mark):
    conversation = one(ours(user=mark, contactId=mark, authenticated=True))
    assert (conversation.user, conversation.contact_id) == (None, None)


def test_openai_audio_is_read_from_its_transcript():
    messages = [
        {"role": "user", "content": [{"type": "input_audio", "transcript": "a"}]},
        {"role": "assistant", "content": None, "audio": {"id": "1", "transcript": "b"}},
    ]
    assert talk(one(messages)) == [("customer", "a"), ("agent", "b")]


def test_an_offset_that_is_no_number_does_not_shuffle_a_call():
    record = samples.call_analytics()
    record["Transcript"][0]["BeginOffsetMillis"] = float("nan")
    assert "BeginOffsetMillis" in refusal(record)


@pytest.mark.parametrize(("customer", "agent"), [("ลูกค้า", "เจ้าหน้าที่"), ("Usuario", "Asesor")])
def test_speakers_are_labelled_in_the_languages_of_the_extractor(customer, agent):
    conversation = one(f"{customer}: a\n{agent}: b\n{customer}: c\n")
    assert [message.role for message in conversation.messages] == ["customer", "agent", "customer"]
    assert not conversation.has_several_customers


def test_a_guest_who_signs_in_is_one_customer():
    rows = [["call_id", "role", "text", "user"], ["1", "user", "a", "guest"], ["1", "user", "b", "u-1"]]
    assert one(sheet(rows)).user == "u-1"
    assert one(samples.bot_framework(user="undefined")).user is None


def test_a_record_or_an_option_says_that_numbers_have_their_country_code():
    record = ours(channel="voice", user="4722123456")
    found = one(record), one(record | {"international": True}), one(record, international=True)
    assert [each.identity.international for each in found] == [False, True, True]


@pytest.mark.parametrize("is_group", [False, True])
async def test_the_agents_sdks_own_transcript_reads_like_the_camel_case_one(tmp_path, is_group):
    store = pytest.importorskip("microsoft_agents.hosting.core.storage", reason="needs the microsoft extra")
    from microsoft_agents.activity import Activity

    activities = [
        each | {"conversation": {"id": "c", "isGroup": is_group}} for each in samples.bot_framework()[-3:]
    ]
    for activity in activities:
        await store.FileTranscriptStore(tmp_path).log_activity(Activity.model_validate(activity))
    [saved] = (path.read_text() for path in tmp_path.rglob("*.transcript"))
    assert "from_property" in saved
    assert one(saved) == one(activities)
    assert (one(saved).user, one(saved).has_several_customers) == ("u-1", is_group)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ([("messageUpdate", "b"), ("messageUpdate", "c")], ["c"]),
        ([("messageDelete", None)], []),
        ([("messageDelete", None), ("messageUpdate", None)], [TALK[1][1]]),
    ],
)
def test_a_message_is_read_as_it_was_last_edited(changes, said):
    activities = [each | {"id": str(n)} for n, each in enumerate(samples.bot_framework()[-3:])]
    activities += [activities[1] | {"type": kind, "text": text} for kind, text in changes]
    assert talk(one(activities)) == [TALK[0], *(("customer", text) for text in said), TALK[2]]


def test_amazon_connects_interactive_questions_are_the_agents_words():
    record = samples.connect_chat()
    kind = "application/vnd.amazonaws.connect.message.interactive"
    question = {"templateType": "ListPicker", "data": {"content": {"title": TALK[0][1], "elements": [{}]}}}
    record["Transcript"][1] |= {"ContentType": kind, "Content": json.dumps(question)}
    record["Transcript"][2] |= {
        "ContentType": f"{kind}.response",
        "Content": json.dumps({"action": TALK[1][1]}),
    }
    assert talk(one(record)) == TALK


@pytest.mark.parametrize(
    ("party", "channel", "user"),
    [
        ({"sip": "sip:4722123456@trunk.example"}, "voice", "sip:4722123456@trunk.example"),
        ({"sip": "4722123456@trunk.example"}, "voice", "sip:4722123456@trunk.example"),
        ({"mailto": "mailto:zoe@example.com"}, None, "zoe@example.com"),
    ],
)
def test_vcon_in_its_current_draft(party, channel, user):
    record = vcon(parties=[{"type": "bot"}, {"type": "person", **party}], analysis=None, attachments=None)
    record["dialog"].append(None)
    conversation = one(record)
    assert (talk(conversation), conversation.channel, conversation.user) == (TALK, channel, user)
    assert conversation.international is bool(channel)
    assert "neither text nor a transcript" in refusal(vcon(parties=None, dialog=None))
