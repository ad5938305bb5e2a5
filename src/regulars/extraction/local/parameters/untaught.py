"""Weighs the evidence for each value from nothing but a parameter's name, description and values."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from regulars.extraction.languages import language_of
from regulars.extraction.local.encoder import Floats
from regulars.extraction.local.parameters.candidates import Candidates, candidates
from regulars.extraction.local.parameters.passage import Passage, stretches
from regulars.extraction.local.parameters.profile import Profile
from regulars.extraction.local.parameters.scorer import logits, relations
from regulars.extraction.local.parameters.space import Space, shipped_weights
from regulars.extraction.local.reading import Encodings, Reading, Sentence
from regulars.extraction.text import fold
from regulars.schema import Parameter

SURE = 0.6
"""The log odds from which a value is kept. Below them, a trade that is new to the scorer is often misread."""
_IF_VAGUE, _IF_VAGUE_AND_FOREIGN = 1.8, 4.4
_IF_ONLY_HEARD, _IF_BARE_ANSWER = -2, 1.5

Members = Sequence[Mapping[str, Floats]]


class Evidence(NamedTuple):
    """The best sign of a value, which is given by its place among the parameter's values."""

    value: int
    odds: float
    sentence: Sentence
    start: int = 0
    end: int = 0


def weigh(reading: Reading, profiles: Sequence[Profile], encodings: Encodings) -> list[list[Evidence]]:
    """For each parameter, evidence for each value of which there is any sign."""
    weighed: list[dict[int, Evidence]] = [{} for _ in profiles]
    for sentences in stretches(reading.sentences) if profiles else ():
        passage = Passage(sentences, encodings, Space.shipped(), [p.parameter for p in profiles])
        for profile, found, known in zip(profiles, candidates(passage, profiles), weighed, strict=True):
            if found is None:
                continue
            scored = dict(best_of_each(found, _members(), _standing(passage, profile, found)))
            if profile.parameter.mode == "replace" and max(scored.values()) >= SURE:
                known.clear()  # A later stretch overrides an earlier one.
            for index, odds in scored.items():
                value, word = int(found.value[index]), passage.words[found.word[index]]
                if value not in known or known[value].odds < min(odds, SURE):
                    known[value] = Evidence(
                        value, odds, passage.sentences[found.sentence[index]], word.start, word.end
                    )
    return [list(known.values()) for known in weighed]


def best_of_each(
    found: Candidates, members: Members, standing: Floats | float = 0
) -> Iterator[tuple[int, float]]:
    """The best candidate of each value, and its log odds."""
    related = relations(found).astype(np.float32)
    odds = np.mean([logits(weights, found, related) for weights in members], axis=0) + standing
    best = {int(found.value[index]): index for index in np.argsort(odds).tolist()}
    return ((index, float(odds[index])) for index in best.values())


def bar(profile: Profile, reading: Reading) -> float:
    """The log odds that a value needs here.

    The scorer can tell that a heading is spoken of, but not how a business files what falls under two.
    Across languages it cannot even compare spellings.
    """
    if not profile.vagueness:
        return SURE
    is_foreign = language_of(sentence.text for sentence in reading.sentences) != profile.language
    return _IF_VAGUE_AND_FOREIGN if is_foreign else _IF_VAGUE


def decide(parameter: Parameter, evidence: Sequence[Evidence], threshold: float) -> list[Evidence]:
    """What is sure enough to keep, in the order said."""
    sure = [item for item in evidence if item.odds >= threshold]
    if parameter.mode == "replace":
        return sorted(sure, key=lambda item: item.odds)[-1:]
    return sorted(sure, key=lambda item: (item.sentence.message, item.sentence.start, item.start))


def _standing(passage: Passage, profile: Profile, found: Candidates) -> Floats | float:
    """Log odds to add to each candidate, by how directly the customer gave it."""
    if profile.parameter.type == "boolean":  # A no settles a flag as well as a yes.
        return 0
    # The value alone, in answer to a turn that names the parameter, is plain however long the talk.
    name = profile.keywords.letters[profile.keywords.phrase == 0]
    is_asked = passage.in_turn(passage.by_clause((passage.word_letters @ name.T).max(axis=1)), -1) > 0.8
    values = np.array([fold(str(value)) for value in profile.parameter.values])
    said = np.array([fold(sentence.text).strip(".! ") for sentence in passage.sentences])
    clause = passage.word_clause[found.word]
    is_bare = (said[found.sentence] == values[found.value]) & is_asked[clause]
    assent = passage.assent(found.word)
    standing: Floats = _IF_ONLY_HEARD * (1 - assent) + _IF_BARE_ANSWER * is_bare * ~passage.is_agent[clause]
    return standing


@cache
def _members() -> Members:
    """Several scorers, trained alike. Where they disagree, their mean stays low."""
    stacked = shipped_weights("parameter-scorer")
    return [dict(zip(stacked, weights, strict=True)) for weights in zip(*stacked.values(), strict=True)]
