"""What Deepgram and AssemblyAI make of a recording. They number the speakers, so `--speaker` names them."""

from itertools import groupby
from typing import Any

import msgspec
from msgspec import Struct

from regulars.errors import InputError
from regulars.transcripts.drafts import Draft
from regulars.transcripts.options import ReadOptions
from regulars.transcripts.speakers import UNKNOWN_SPEAKER, side_of


class _Speech(Struct):
    """A word or an utterance."""

    start: float = 0
    speaker: int | str | None = None
    text: str | None = None
    word: str | None = None
    punctuated_word: str | None = None
    channel: int | str | None = None


class _Alternative(Struct):
    words: list[_Speech] = []


class _Channel(Struct):
    alternatives: list[_Alternative] = []


class _Results(Struct):
    channels: list[_Channel] = []


class _Metadata(Struct):
    request_id: str | None = None


class _Deepgram(Struct):
    metadata: _Metadata
    results: _Results


class _AssemblyAI(Struct):
    id: str | None = None
    status: str | None = None
    utterances: list[_Speech] | None = None
    words: list[_Speech] | None = None


def is_deepgram(record: dict[str, Any]) -> bool:
    return (
        "metadata" in record and isinstance(record.get("results"), dict) and "channels" in record["results"]
    )


def is_assemblyai(record: dict[str, Any]) -> bool:
    return {"audio_url", "status"} <= record.keys() and not {"words", "utterances"}.isdisjoint(record)


def read_deepgram(record: dict[str, Any], place: str, options: ReadOptions) -> Draft:
    """Its metadata has when it was transcribed, not when it was said, so it is undated."""
    draft = Draft(place, id_is_global=True)
    with draft.reading():
        response = msgspec.convert(record, _Deepgram)
        draft.id, channels = response.metadata.request_id, response.results.channels
        words = [
            _Speech(
                word.start, number if len(channels) > 1 else word.speaker, word.punctuated_word or word.word
            )
            for number, channel in enumerate(channels)
            for best in channel.alternatives[:1]
            for word in best.words
        ]
        if len(channels) > 1:
            words = _in_sentences(words)
        _add(words, "diarize or multichannel", draft, options)
    return draft


def read_assemblyai(record: dict[str, Any], place: str, options: ReadOptions) -> Draft:
    draft = Draft(place, id_is_global=True)
    with draft.reading():
        response = msgspec.convert(record, _AssemblyAI)
        draft.id = response.id
        if response.status != "completed":
            raise InputError("the transcription failed, or has not completed")
        _add(response.utterances or response.words or [], "speaker_labels or multichannel", draft, options)
    return draft


def _in_sentences(words: list[_Speech]) -> list[_Speech]:
    """Merge channels by time, without letting an "uh-huh" on one split a sentence on the other."""
    runs: list[list[_Speech]] = []
    for last, word in zip([None, *words], words, strict=False):
        goes_on = last and last.speaker == word.speaker and word.start - last.start < 1.5
        if not goes_on or (last and (last.text or "").endswith((".", "?", "!"))):
            runs.append([])
        runs[-1].append(word)
    return [word for run in sorted(runs, key=lambda run: run[0].start) for word in run]


def _add(speech: list[_Speech], setting: str, draft: Draft, options: ReadOptions) -> None:
    for speaker, turn in groupby(speech, lambda each: each.channel if each.speaker is None else each.speaker):
        if speaker is None:
            raise InputError(f"it does not say who spoke; transcribe it with {setting}")
        if not (side := side_of(str(speaker), options)):
            raise InputError(f"{UNKNOWN_SPEAKER}, where LABEL is the speaker's or channel's number or letter")
        draft.say(side, " ".join(each.text or "" for each in turn), speaker=str(speaker))
