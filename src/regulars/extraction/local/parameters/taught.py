"""Learns a parameter from labelled conversations, and by cross-validation when to stay silent.

Two ridge regressions learn it, one from spelling and one from meaning. Their leave-one-out scores have a
closed form, so each example is scored by models that never saw it, for the price of one fit. Those
scores then teach how to blend the two with the untaught evidence, and where to set the threshold.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from regulars.extraction.local.encoder import Floats
from regulars.extraction.local.parameters import wording
from regulars.extraction.local.parameters.space import rivals, unit, whitening
from regulars.extraction.local.parameters.untaught import Evidence
from regulars.extraction.local.reading import Encodings, Reading, Sentence
from regulars.schema import Parameter

Truth = NDArray[np.bool_]

_RIDGE = 0.5
_LEAST_PRECISION, _CAUTIOUS = 0.9, 2.0
_NO_SIGN = -6.0
_BLOCK = 300


class Lesson(NamedTuple):
    """What the examples taught about one parameter. It holds none of their text."""

    rarity: Floats
    by_spelling: Floats
    centre: Floats
    basis: Floats
    landmarks: Floats
    """The meaning of each example."""
    by_meaning: Floats
    blend: Floats
    outcome: Floats
    """The threshold in log odds, and the precision and recall that it had in cross-validation."""

    @property
    def threshold(self) -> float:
        return float(self.outcome[0])

    def weigh(
        self, parameter: Parameter, reading: Reading, untaught: Sequence[Evidence], encodings: Encodings
    ) -> list[Evidence]:
        """Evidence for the values that pass the threshold."""
        said = [sentence for sentence in reading.sentences if sentence.role == "customer"]
        if not said:
            return []
        signs = _signs(parameter, *self._scores(reading.sentences, encodings), [untaught])
        odds = (signs[0] * self.blend).sum(axis=1)
        passing = np.flatnonzero(odds >= self.threshold).tolist()
        shown = {item.value: item for item in untaught if item.odds > 0}
        if missing := [value for value in passing if value not in shown]:
            # The quote is the sentence that does most for the value.
            alone = np.array([np.add(*self._scores([sentence], encodings))[0] for sentence in said])
            shown |= {value: Evidence(value, 0, said[int(alone[:, value].argmax())]) for value in missing}
        return [shown[value]._replace(odds=float(odds[value])) for value in passing]

    def _scores(self, sentences: Sequence[Sentence], encodings: Encodings) -> tuple[Floats, Floats]:
        spelling = wording.weighted(wording.spelling(sentences)[None], self.rarity)
        meaning = unit((wording.meaning(sentences, encodings)[None] - self.centre) @ self.basis)
        return spelling @ self.by_spelling, _nearness(meaning, self.landmarks) @ self.by_meaning


class Teacher:
    """Does once the costly part, which is the same for every parameter."""

    def __init__(self, spellings: Floats, meanings: Floats) -> None:
        count = len(meanings)
        self._spellings = spellings
        self._blocks = _blocks(count)
        seen = np.sum([np.count_nonzero(spellings[block], axis=0) for block in self._blocks], axis=0)
        self._rarity = np.log((count + 1) / (seen + 0.5)).astype(np.float32)
        kernel = np.empty((count, count), np.float32)
        for index, block in enumerate(self._blocks):
            own = self._weighted(block)
            kernel[block, block] = own @ own.T
            for earlier in self._blocks[:index]:
                kernel[block, earlier] = own @ self._weighted(earlier).T
                kernel[earlier, block] = kernel[block, earlier].T
        self._centre = meanings.mean(axis=0)
        centred = meanings - self._centre
        # With few examples their own spread says little, so it is evened out less.
        self._basis = whitening(centred.T @ centred / count, damping=2 + 1_000 / count)
        self._landmarks = unit(centred @ self._basis)
        self._kernels = kernel, _nearness(self._landmarks, self._landmarks)
        for kernel in self._kernels:
            _invert(kernel)

    def teach(self, parameter: Parameter, truth: Truth, untaught: Sequence[Sequence[Evidence]]) -> Lesson:
        """`truth` has a row for each example and a column for each value."""
        targets: Floats = truth.astype(np.float32)
        duals = [inverse @ targets for inverse in self._kernels]
        spelled, meant = (
            targets - dual / np.diag(inverse)[:, None]
            for dual, inverse in zip(duals, self._kernels, strict=True)
        )
        signs = _signs(parameter, spelled, meant, untaught)
        blend = _blend(signs, truth)
        odds = (signs * blend).sum(axis=2)
        if parameter.mode == "replace":
            odds = np.where(odds >= odds.max(axis=1, keepdims=True), odds, -np.inf)
        by_spelling = np.sum([self._weighted(block).T @ duals[0][block] for block in self._blocks], axis=0)
        outcome = _outcome(odds.ravel(), truth.ravel())
        return Lesson(
            self._rarity, by_spelling, self._centre, self._basis, self._landmarks, duals[1], blend, outcome
        )

    def _weighted(self, block: slice) -> Floats:
        return wording.weighted(self._spellings[block], self._rarity)


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, count, _BLOCK)]


def _nearness(meanings: Floats, landmarks: Floats) -> Floats:
    nearness: Floats = 2 * meanings @ landmarks.T
    nearness -= 2  # In place, as it may hold every pair of examples.
    return np.exp(nearness, out=nearness)


def _invert(kernel: Floats) -> None:
    """Add the ridge and invert in place, by blocks, as `np.linalg.inv` would take seven times the memory."""
    kernel[np.diag_indices(len(kernel))] += _RIDGE
    blocks = _blocks(len(kernel))
    for block in blocks:
        pivot, column = np.linalg.inv(kernel[block, block]), kernel[:, block].copy()
        kernel[:, block] = 0
        kernel[block, block] = np.eye(len(pivot))
        row = pivot @ kernel[block]
        for rows in blocks:
            kernel[rows] -= column[rows] @ row
        kernel[block] = row


def _signs(
    parameter: Parameter, spelled: Floats, meant: Floats, untaught: Sequence[Sequence[Evidence]]
) -> Floats:
    """For each conversation and value: four signs of that value, and then the scores of every value."""
    prior = np.full_like(spelled, _NO_SIGN)
    for row, evidence in zip(prior, untaught, strict=True):
        for item in evidence:
            row[item.value] = max(item.odds, _NO_SIGN)
    scores = 3 * spelled + 2 * meant
    lead = (scores - np.maximum(rivals(scores), 0)) * (parameter.mode == "replace")
    every = np.repeat(np.hstack([spelled, meant])[:, None], scores.shape[1], axis=1)
    return np.concatenate([np.stack([prior, scores, lead, np.ones_like(scores)], axis=-1), every], axis=-1)


def _blend(signs: Floats, truth: Truth) -> Floats:
    """Weights for each value. They begin as trust in the untaught evidence, so few examples do no harm."""
    common, extra = signs[..., :4].reshape(-1, 4), signs.shape[-1] - 4
    trust, firmness = np.array([1, 0, 0, 0]), np.array([4, 1, 1, 1])
    shared = _logistic(common, truth.ravel(), trust, firmness)
    if shared[1:3].sum() <= 0:
        # Leaving an example out tilts its scores against its label. With no pattern to learn, a blend
        # would learn that tilt, so the regressions get no say.
        shared = _logistic(common * [1, 0, 0, 1], truth.ravel(), trust, firmness)
        return np.tile(np.pad(shared, (0, extra)), (truth.shape[1], 1))
    start, firmness = np.pad(shared, (0, extra)), np.array([100, 30, 30, 3] + [0.3] * extra)
    return np.array([_logistic(signs[:, v], truth[:, v], start, firmness) for v in range(truth.shape[1])])


def _logistic(signs: Floats, truth: Truth, start: Floats, firmness: Floats) -> Floats:
    """Logistic regression by damped Newton steps, with each weight drawn to where it starts."""
    weights = start.astype(np.float64)
    for _ in range(60):
        chance = 0.5 + 0.5 * np.tanh(signs @ weights / 2)
        curvature = (signs.T * (chance * (1 - chance) + 0.01)) @ signs + np.diag(firmness)
        weights += 0.5 * np.linalg.solve(curvature, (truth - chance) @ signs - firmness * (weights - start))
    return weights.astype(np.float32)


def _outcome(odds: Floats, truth: Truth) -> Floats:
    """The lowest threshold that is precise enough, or else a cautious one. None is under even odds."""
    thresholds = np.arange(0, 6, 0.05)
    kept = odds >= thresholds[:, None]
    right, found = (kept & truth).sum(axis=1), kept.sum(axis=1)
    is_enough = (right >= _LEAST_PRECISION * found) & (right > 0)
    best = int(is_enough.argmax() if is_enough.any() else np.searchsorted(thresholds, _CAUTIOUS))
    return np.array(
        [thresholds[best], right[best] / max(found[best], 1), right[best] / truth.sum()], np.float32
    )
