"""How the words and clauses of a passage match the values of one parameter."""

from functools import cached_property

import numpy as np

from regulars.extraction.local.encoder import Floats
from regulars.extraction.local.parameters.passage import Passage, at
from regulars.extraction.local.parameters.profile import Profile, Terms
from regulars.extraction.local.parameters.space import Ints

_MOST = 40


class Match:
    """`words` and `clauses` hold several kinds of likeness, each with a column for each value."""

    def __init__(self, passage: Passage, profile: Profile) -> None:
        self.passage, self.profile = passage, profile
        terms, parameter = profile.terms, profile.parameter
        if parameter.type == "number":
            same = (passage.word_number[:, None] == np.array(parameter.values, float)).astype(np.float32)
            self.words = np.stack([same, same])
            covers = [passage.by_clause(same)] * 2
            weakest = covers[0]
        else:
            likenesses = _likenesses(passage, terms)
            self.words = np.maximum.reduceat(likenesses * terms.weights, terms.first, axis=2)
            shares = terms.weights / np.add.reduceat(terms.weights, terms.first)[terms.phrase]
            met = [passage.by_clause(likeness) for likeness in likenesses]
            covers = [np.add.reduceat(own * shares, terms.first, axis=1) for own in met]
            # "House" alone is no sign of "moving house".
            weakest = 1 - np.maximum.reduceat((1 - np.maximum(*met)) * terms.weights, terms.first, axis=1)
        self.clauses: Floats = np.stack(
            [
                *covers,
                passage.meaning @ profile.values.T,
                passage.sentence_meaning @ profile.values.T,
                passage.entries @ profile.kinship,
                passage.entries @ profile.namesakes,
                passage.meaning @ profile.senses.T,
                weakest,
                passage.vector @ profile.sayings.T,
            ]
        ).astype(np.float32)

    @cached_property
    def cues(self) -> Floats:
        """How much each word points to the parameter's name and its description."""
        keywords = self.profile.keywords
        likenesses = _likenesses(self.passage, keywords) * keywords.weights
        best = np.maximum.reduceat(likenesses, keywords.first, axis=2)
        return np.column_stack([best[0].max(axis=1), best[0, :, 0], best[1].max(axis=1)])

    def claims(self) -> Floats:
        """For each word, how well this parameter accounts for it, and then for its clause."""
        of_words = np.maximum(self.words.max(axis=2).T, self.cues[:, ::2])
        return np.hstack([of_words, self.clauses.max(axis=2).T[self.passage.word_clause]])

    def places(self) -> tuple[Ints, Ints]:
        """The words and values worth scoring, in the order said."""
        passage, kind = self.passage, self.profile.parameter.type
        strength = self.words.sum(axis=0)
        if kind == "number":
            promise = strength
        else:
            meant, spelled, alike, _, akin, named, sensed, _, plainly = self.clauses
            fit = np.max(
                [meant - 0.12, spelled, alike * 1.3, sensed * 1.2, plainly - 0.1, akin, named + 0.1], axis=0
            )
            if kind == "boolean":
                fit = np.maximum(fit, passage.by_clause(strength) * 0.55).max(axis=1, keepdims=True) + 0 * fit
            fit = np.where((fit >= fit.max(axis=1, keepdims=True) - 0.25) | (spelled > 0.6), fit, 0)
            fit -= np.where(passage.is_agent, 0.45 if kind == "string" else 0.38, 0.25)[:, None]
            fit[:, self.profile.is_catch_all] = 0  # Nothing that is said can show "other".
            # Each clause's best word, and any other that spells the value out.
            ranked = strength - np.arange(len(strength))[:, None] * 1e-6
            is_best = ranked == passage.by_clause(ranked)[passage.word_clause]
            is_spelled = (self.words[1] > 0.9) & (
                self.words[1] > at(self.words[1], np.arange(len(ranked)) - 1)
            )
            promise = fit[passage.word_clause] * (is_best | (is_spelled & (kind == "string")))
        word, value = np.nonzero(promise > 0)
        rank = promise[word, value] - 0.25 * passage.is_agent[passage.word_clause[word]] + word * 1e-6
        kept = np.sort(np.argsort(-rank)[:_MOST])
        return word[kept], value[kept]


def _likenesses(passage: Passage, terms: Terms) -> Floats:
    """Of each word to each term, in meaning and in spelling."""
    spelled = passage.word_letters @ terms.letters.T
    return np.stack([passage.word_vector @ terms.vectors.T, spelled * (spelled > 0.45)])


def rivals(scores: Floats) -> Floats:
    """For each value on the last axis, the best score of any other."""
    if scores.shape[-1] == 1:
        return np.zeros_like(scores)
    top = np.sort(scores, axis=-1)[..., -2:]
    return np.where(scores == top[..., 1:], top[..., :1], top[..., 1:])
