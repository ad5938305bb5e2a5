"""Subtitles, and what speech recognisers make of a recording."""

import pytest

from tests.transcripts.samples import assemblyai, deepgram, one, refusal, srt, talk, vtt

AB = [("agent", "a"), ("customer", "b")]
NAMES = {"Sam Lee": "agent", "Ann": "customer"}


@pytest.mark.parametrize("form", [srt, vtt])
def test_a_turn_goes_on_through_cues_and_their_times_are_not_text(form):
    text = form("Sam Lee: Your card?", "Ann: <i>4111 1111</i>", "1111\n1111", "Sam Lee: Thanks\nAnn: Bye")
    assert talk(one(text, speakers=NAMES)) == [
        ("agent", "Your card?"),
        ("customer", "4111 1111 1111 1111"),
        ("agent", "Thanks"),
        ("customer", "Bye"),
    ]


def test_a_cue_may_hold_two_voices():
    assert talk(one(vtt("<v Sam Lee>a</v>\n<v.loud Ann>b</v>"), speakers=NAMES)) == AB


def test_an_utterance_that_teams_split_around_another_is_whole():
    text = vtt("<v Agent>It is not</v>", "<v Customer>Oh</v>", "<v Agent>refunded.</v>")
    for number, id in enumerate(("g/7-0", "g/8-0", "g/7-1"), 1):
        text = text.replace(f"\n{number}\n", f"\n{id}\n")
    assert talk(one(text)) == [("agent", "It is not refunded."), ("customer", "Oh")]


@pytest.mark.parametrize("cues", [["<v Agent>a</v>"], ["Agent: a"] * 4])
def test_where_each_cue_names_its_speaker_one_that_does_not_is_nobodys(cues):
    text = vtt(*cues, "b")
    assert refusal(text).startswith(f"f, cue {len(cues) + 1}: the file does not say")
    assert talk(one(text, speakers={"unnamed": "customer"}))[-1] == AB[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (srt("a", "b"), "name no speaker"),
        (srt("Agent: a", "- b"), "--speaker"),
        (srt("Agent: a", "Ann: b"), "--speaker"),
        (srt("Agent: a. Customer: b"), "a line of its own"),
        (srt("Agent: a", "Customer: b").replace("00:00:02,000", "2 s"), "is damaged"),
        (vtt("Agent: a", "Customer: b").replace("00:00:02.000", "2 s"), "is damaged"),
        ("A title\n" + srt("Agent: a"), "not valid SRT"),
        ("Agent: a\n" * 40 + srt("Customer: b"), "a cue's times"),
        ("WEBVTT\n", "no cues"),
    ],
)
def test_subtitles_that_cannot_be_read_rightly_say_why(text, cause):
    assert cause in refusal(text)


def test_numbered_speakers_need_an_option():
    record = assemblyai(utterances=[{"speaker": "A", "text": "a"}, {"speaker": "B", "text": "b"}])
    assert "number or letter" in refusal(record)
    assert talk(one(record, speakers={"A": "agent", "B": "customer"})) == AB


def test_channels_are_merged_by_time_a_sentence_at_a_time():
    def words(*timed):
        return [{"start": start, "word": word} for start, word in timed]

    record = deepgram(words((0, "It"), (0.4, "failed."), (0.9, "Sorry.")), words((0.2, "oh"), (5, "bye")))
    assert talk(one(record, speakers={"0": "agent", "1": "customer"})) == [
        ("agent", "It failed."),
        ("customer", "oh"),
        ("agent", "Sorry."),
        ("customer", "bye"),
    ]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (deepgram([{"word": "a"}]), "diarize"),
        (assemblyai(utterances=None, words=[{"text": "a"}]), "speaker_labels"),
        (assemblyai(status="error", utterances=None), "failed"),
    ],
)
def test_a_transcription_with_no_speakers_names_the_setting(record, cause):
    assert cause in refusal(record)
