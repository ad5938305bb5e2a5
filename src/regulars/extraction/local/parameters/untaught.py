"""Weighs the evidence for each value from nothing but a parameter's name, description and values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regulars.extraction.contract import Finding
from regulars.extraction.local.encoder import Floats
from regulars.extraction.local.model.network import network
from regulars.extraction.local.parameters.features import features
from regulars.extraction.local.parameters.passage import Passage, passages
from regulars.extraction.local.parameters.profile import Profile
from regulars.extraction.local.parameters.space import Space
from regulars.extraction.local.reading import Encodings, Reading, Sentence
from regulars.schema import Parameter

# The log odds from which nine values in ten were right, in trades that training held out.
_SURE, _SURE_IF_APPENDED, _SURE_IF_VAGUE = 1.0, 1.5, 2.0


class Evidence(NamedTuple):
    """The best sign of a value, which is given by its place among the parameter's values."""

    value: int
    odds: float
    sentence: Sentence
    start: int = 0
    end: int = 0

    def finding(self, parameter: Parameter) -> Finding:
        return Finding(parameter.values[self.value], self.sentence.quote(self.start, self.end))


class Signs(NamedTuple):
    """What a conversation shows of one parameter, by value."""

    stated: dict[int, Evidence]
    taken_back: dict[int, Evidence]


def weigh(reading: Reading, profiles: Sequence[Profile], encodings: Encodings) -> list[Signs]:
    """For each parameter."""
    space, weighed = Space.shipped(), [Signs({}, {}) for _ in profiles]
    for passage in passages(reading.sentences, encodings, space) if profiles else ():
        for profile, inputs, signs in zip(profiles, features(passage, profiles, space), weighed, strict=True):
            [odds], [attention] = network("parameter-reader")(*(array[None] for array in inputs))
            stated, taken_back = (_best(passage, odds[..., side], attention) for side in range(2))
            if profile.parameter.mode == "replace":
                _override(signs, stated, taken_back)
            for item in stated:
                if item.value not in signs.stated or signs.stated[item.value].odds < min(item.odds, _SURE):
                    signs.stated[item.value] = item
    return weighed


def bar(profile: Profile) -> float:
    """The log odds that a value needs. Appended values are mostly requests, which have many near misses."""
    if profile.is_vague:
        return _SURE_IF_VAGUE
    return _SURE_IF_APPENDED if profile.parameter.mode == "append" else _SURE


def decide(parameter: Parameter, evidence: Sequence[Evidence], threshold: float) -> list[Evidence]:
    """What is sure enough to keep, in the order said."""
    sure = [item for item in evidence if item.odds >= threshold]
    if parameter.mode == "replace":
        return sorted(sure, key=lambda item: item.odds)[-1:]
    return sorted(sure, key=lambda item: (item.sentence.message, item.sentence.start, item.start))


def _best(passage: Passage, odds: Floats, attention: Floats) -> list[Evidence]:
    """For each value its best sentence, and the word there that has most to do with it."""
    found = []
    for value, sentence in enumerate(odds.argmax(axis=0).tolist()):
        word = passage.words[
            np.where(passage.word_sentence == sentence, attention[:, value], -np.inf).argmax()
        ]
        found.append(
            Evidence(value, float(odds[sentence, value]), passage.sentences[sentence], word.start, word.end)
        )
    return found


def _override(earlier: Signs, stated: Sequence[Evidence], taken_back: Sequence[Evidence]) -> None:
    """Let a passage replace or take back what the passages before it said."""
    if any(item.odds >= _SURE for item in stated):
        earlier.stated.clear()
        earlier.taken_back.clear()
    for item in taken_back:
        if item.odds >= max(_SURE, stated[item.value].odds):
            earlier.stated.pop(item.value, None)
            earlier.taken_back[item.value] = item
