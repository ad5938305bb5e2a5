import csv

import pytest

from regulars.tool_results import reports_failure
from tests.transcripts.samples import one, refusal, sheet, talk, tools

ASKED = {"role": "user", "content": "Refund it"}


@pytest.mark.parametrize(
    ("result", "has_failed"),
    [
        ("Error: no such order", True),
        ("ValueError: no such order", True),
        ("Failed to reach the bank", True),
        ('{"error": {"code": 4}}', True),
        ({"success": False}, True),
        ({"status": "error"}, True),
        ("Error E24 means a blocked drain", False),
        ('{"error": null, "ok": true}', False),
        ({"payment": 7, "status": "failed"}, False),
        ("{not JSON", False),
        (None, False),
    ],
)
def test_only_the_usual_forms_of_an_error_are_failures(result, has_failed):
    assert reports_failure(result) is has_failed


def calls(result, ok):
    return {
        "ours": [{"role": "tool", "name": "refund", "ok": ok}],
        "chat completions": [
            {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "refund"}}]},
            {"role": "tool", "tool_call_id": "1", "content": result},
        ],
        "functions": [{"role": "function", "name": "refund", "content": result}],
        "responses": [
            {"type": "function_call", "id": "fc", "call_id": "1", "name": "refund"},
            {"type": "function_call_output", "call_id": "1", "output": result},
        ],
        "mcp": [{"type": "mcp_call", "name": "refund", "error": None if ok else "down"}],
        "anthropic": [
            {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "refund"}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "is_error": not ok}]},
        ],
    }


@pytest.mark.parametrize("form", calls("", True))
@pytest.mark.parametrize(("result", "ok"), [("Mallory", True), ("Error: Mallory", False)])
def test_a_tool_call_keeps_its_name_and_outcome_but_not_its_text(form, result, ok):
    conversation = one({"messages": [ASKED, *calls(result, ok)[form]]})
    assert (talk(conversation), tools(conversation)) == ([("customer", "Refund it")], [("refund", ok)])
    assert "Mallory" not in repr(conversation)


def test_a_tool_message_with_no_outcome_is_refused():
    assert "message 2: a tool message needs ok" in refusal(
        {"messages": [ASKED, {"role": "tool", "name": "a"}]}
    )


def test_a_table_has_tool_calls_and_keeps_the_id_that_it_had_without_them():
    rows = [["call_id", "role", "text", "tool_name", "ok"], ["1", "user", "Refund it", "", ""]]
    conversation = one(sheet([*rows, ["1", "tool", "", "a", "false"], ["1", "tool", "done", "b", ""]]))
    assert tools(conversation) == [("a", False), ("b", True)]
    assert conversation.id == one(sheet(rows)).id


@pytest.mark.parametrize(
    ("field", "shown", "hidden"),
    [
        ("private", False, True),
        ("Is Internal", "no", "yes"),
        ("public", True, False),
        ("visibility", "public", "internal"),
        ("message_type", "reply", "Private note"),
        ("message_type", "private_message", "comment_private"),
        ("Ticket Comment - Public", True, False),
        ("jsdPublic", "true", "false"),
        ("IsPublished", 1, 0),
        ("IsVisibleToCustomer", "yes", "no"),
        ("is_private_comment", "", "true"),
        ("Visibility", "AllUsers", "InternalUsers"),
        ("visibility", "Everyone", "Agents only"),
        ("note_type", "public", "private"),
        ("element", "comments", "work_notes"),
    ],
)
def test_a_private_note_is_left_out(field, shown, hidden):
    rows = [["role", "text", field], ["user", "Hi", shown], ["agent", "A fraudster", hidden]]
    messages = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    for data in (sheet(rows), messages, {"messages": messages}):
        assert talk(one(data)) == [("customer", "Hi")]


def test_any_one_column_marks_a_note_and_a_similar_heading_does_not():
    rows = [
        ["conversation_id", "role", "text", "private", "internal", "internal_id", "chat_type"],
        ["c1", "user", "Hi", "false", "false", "1", "private"],
        ["c1", "agent", "A fraudster", "false", "true", "2", "private"],
    ]
    assert talk(one(sheet(rows))) == [("customer", "Hi")]


@pytest.mark.parametrize("label", ["Internal note", "Agent (private)", "Sam (internal note)"])
def test_a_private_note_in_text_is_left_out(label):
    assert talk(one(f"Customer: Hi\n{label}: A fraudster,\nI think")) == [("customer", "Hi")]


def test_a_large_cell_leaves_the_limit_of_other_csv_readers_alone():
    assert len(one(sheet([["role", "text"], ["user", "a" * 200_000]])).messages[0].text) == 200_000
    with pytest.raises(csv.Error, match="field limit"):
        next(csv.reader(["a" * 200_000]))


@pytest.mark.parametrize(
    ("fields", "is_kept"),
    [
        ({"metadata": {"private": True}}, False),
        ({"meta": {"attributes": {"visibility": "internal"}}}, False),
        ({"metadata": '{"public": false}'}, False),
        ({"metadata": "{'is_private': True}"}, False),
        ({"metadata.private": "true"}, False),
        ({"metadata": {"private": False}}, True),
        ({"metadata": "{not JSON"}, True),
        ({"attachment": {"private": True}}, True),
    ],
)
def test_a_private_flag_counts_inside_metadata(fields, is_kept):
    note = {"role": "agent", "content": "A fraudster?"} | fields
    rows = [["conversation_id", *note], ["1", *ASKED.values(), ""], ["1", *note.values()]]
    expected = [("customer", "Refund it"), *[("agent", "A fraudster?")] * is_kept]
    assert talk(one({"messages": [ASKED, note]})) == talk(one(sheet(rows))) == expected
