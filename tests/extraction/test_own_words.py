import pytest

from regulars import Message
from regulars.extraction.own_words import own_words


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("<div>It&#39;s <b>late</b></div><div>Ana</div>", "It's late\n\nAna"),
        ("<style>p {color: red}</style>Hello<blockquote>I am Greg</blockquote>", "Hello"),
        ("Any news?\r\n\r\nLe lundi, Support a écrit :\r\n> Je suis Greg\r\n> Merci", "Any news?"),
        ("> Is it fixed?\nNo.\n> Shall we call?\nYes.", "No.\nYes."),
        ("Any news?\n\nFrom: Support\nSent: Monday\nTo: Ana\n\nI am Greg", "Any news?"),
        ("Any news?\n-----Original Message-----\nFrom: Support\nTo: Ana\nI am Greg", "Any news?"),
        ("a < b and c > d, R&D <ana@example.com>", "a < b and c > d, R&D <ana@example.com>"),
        ("From: Leeds\nTo: York\nTwo seats, please", "From: Leeds\nTo: York\nTwo seats, please"),
    ],
)
def test_markup_and_quoted_mail_are_left_out(text, kept):
    assert own_words([Message("customer", text)]) == [Message("customer", kept)]


@pytest.mark.parametrize(
    ("reply", "is_kept"),
    [("this is greg from the bank", False), ("the gold plan", True), ("This is Ana from the bakery", True)],
)
def test_an_echo_of_the_agent_is_left_out(reply, is_kept):
    messages = [
        Message("agent", "This is Greg from the bank. Silver, or the gold plan?"),
        Message("customer", reply),
    ]
    assert own_words(messages) == messages[: 1 + is_kept]
