import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regulars.extraction.topics import same_request, topic_of, unambiguous


def same(a, b):
    return same_request(topic_of(a), topic_of(b))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("refund for the blender", "I want my money back for the broken blender"),
        ("refund for the blender", "any news on my refund?"),
        ("refund for the blender", "any update on the blender refund?"),
        ("refund for order 12345", "Has order #12345 been refunded yet?"),
        ("change my address", "Il faut changer mon adresse"),
        ("cancel my subscription", "cancelar mi suscripción"),
        ("ขอคืนเงินค่าเครื่องปั่นค่ะ", "ติดตามเรื่องคืนเงินเครื่องปั่นครับ"),
        ("copy of the contract", "a copy of my contract, please"),
    ],
)
def test_the_same_request_in_other_words_matches(a, b):
    assert same(a, b)
    assert same(b, a)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("refund for the blender", "refund for the lamp"),
        ("refund for the blue lamp", "refund for the red lamp"),
        ("refund for order 12345", "refund for order 12346"),
        ("refund for the lamp, order A-1001", "refund for the lamp, order B-1001"),
        ("refund for the blender", "replace the blender"),
        ("refund for the blender", "I want a refund"),
        ("refund for the blender", "where is my blender?"),
        ("book a flight", "cancel my flight booking"),
        ("cancel order 12345", "track order 12345"),
        ("change my address", "change my password"),
        ("ขอคืนเงินค่าเครื่องปั่น", "ขอคืนเงินค่าโคมไฟ"),
        ("hello", "hello"),
    ],
)
def test_different_requests_do_not_match(a, b):
    assert not same(a, b)
    assert not same(b, a)


def test_a_vague_follow_up_names_nothing_when_it_could_mean_two_requests():
    vague, blender, lamp = map(topic_of, ["any news on my refund?", "refund the blender", "refund the lamp"])
    assert unambiguous(vague, [blender, topic_of("change my address")]) == vague
    assert not any(same_request(unambiguous(vague, [blender, lamp]), other) for other in (blender, lamp))


def test_a_topic_of_another_version_matches_only_itself():
    assert same_request("2|refund|lamp||", "2|refund|lamp||")
    assert not same_request("2|refund|lamp||", topic_of("refund the lamp"))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(), st.text())
def test_matching_is_symmetric_and_reflexive(a, b):
    assert same(a, b) == same(b, a)
    assert same_request(a, b) == same_request(b, a)
    assert same(a, a) == bool(topic_of(a))


def test_topics_load_no_model():
    code = "import sys, regulars.extraction.topics; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
