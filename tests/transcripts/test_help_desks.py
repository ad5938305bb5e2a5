import pytest

from regulars.transcripts.markup import text_of_html
from tests.transcripts.samples import TALK, chatwoot, good, intercom, one, refusal, talk, tools, zendesk


@pytest.mark.parametrize(
    ("record", "channel", "user"),
    [(zendesk(), "zendesk", "2"), (intercom(), "intercom", "customer"), (chatwoot(), "chatwoot", "customer")],
)
def test_the_customer_is_known_by_the_help_desks_id_and_not_authenticated(record, channel, user):
    conversation = one(record)
    assert (conversation.channel, conversation.user, conversation.authenticated) == (channel, user, False)


@pytest.mark.parametrize(
    "ticket",
    [
        {"requester_id": 2, "assignee_id": 1},
        {"ticket": {"id": 7, "requester_id": 2, "assignee_id": 1}},
        {"requester": {"id": 2, "role": "end-user"}, "assignee": {"id": 1}},
    ],
)
def test_zendesk_takes_the_sides_from_the_ticket(ticket):
    assert talk(one({"tickets": [zendesk(users=[], **ticket)]})) == TALK


def test_zendesk_does_not_guess_who_an_author_is():
    record = zendesk(users=[], requester_id=2)
    assert "include=users" in refusal(record)
    assert talk(one(record, speakers={"1": "agent"})) == TALK


def test_a_second_end_user_on_a_ticket_is_another_customer():
    assert one(zendesk(users=[{"id": id, "role": "end-user"} for id in (1, 2)])).has_several_customers


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (zendesk(meta={"has_more": True}), "one page"),
        (intercom() | {"conversation_parts": None}, "only its first message"),
        (intercom() | {"conversation_parts": {"conversation_parts": [], "total_count": 501}}, "missing"),
        ({"inbox_id": 1, "meta": {}, "messages": chatwoot()["payload"][2:3]}, "only the last message"),
    ],
)
def test_part_of_a_conversation_is_refused(record, cause):
    assert cause in refusal(record)


def test_intercoms_actions_are_tool_calls():
    actions = [
        {
            "part_type": "custom_action_finished",
            "event_details": {"action": {"name": "Refund", "result": result}},
        }
        for result in ("failed", "success")
    ]
    assert tools(one(intercom(*actions))) == [("Refund", False), ("Refund", True)]


def test_chatwoots_webhooks_are_sorted_into_their_conversations():
    events = [
        {"event": "message_created", "inbox": {}, "conversation": {"id": id}, "private": False}
        | {"message_type": kind, "content": text}
        for id, kind, text in [(1, "incoming", "a"), (2, "incoming", "b"), (1, "outgoing", "c")]
    ]
    assert [talk(each) for each in good(events)] == [[("customer", "a"), ("agent", "c")], [("customer", "b")]]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>Not <b>yet</b>&nbsp;&amp;\nsorry</p><p>Sam<br>Shop</p>", "Not yet & sorry\nSam\nShop"),
        ("No<blockquote>It is refunded.</blockquote><div class='x gmail_quote'>Done</div>", "No"),
        ("<style>p {}</style><!-- a -->https://example.com", "https://example.com"),
        ("<b>" * 5_000 + "deep", "deep"),
        ("<![x]>a<blockquote class=gmail_quote>b<blockquote>c</blockquote></blockquote>", "a"),
        ("", ""),
    ],
    ids=range(6),
)
def test_html_gives_its_writers_own_words(html, text):
    assert text_of_html(html) == text


def test_chatwoots_message_type_may_be_text_but_not_unknown():
    messages = chatwoot()["payload"]
    assert talk(one([each | {"message_type": str(each["message_type"])} for each in messages])) == TALK
    assert "message_type" in refusal([messages[0] | {"message_type": 9}])


def test_a_message_has_a_limit_on_tags():
    assert "20,000 HTML tags" in refusal(intercom({"author": {"type": "bot"}, "body": "<div>" * 20_001}))
