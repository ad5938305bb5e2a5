"""Learns a parameter from labelled conversations, and by cross-validation when to stay silent.

The learner is ridge regression, whose leave-one-out predictions have a closed form: every example
is scored by a model that never saw it, for the price of one fit.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from regulars.extraction.local.encoder import Floats
from regulars.extraction.local.parameters import wording
from regulars.extraction.local.parameters.candidates import rivals
from regulars.extraction.local.parameters.untaught import SURE, Evidence
from regulars.extraction.local.reading import Encodings, Reading
from regulars.schema import Parameter

_RIDGE = 0.5
_COST_OF_WRONG = 2.0  # in right values
_NO_SIGN = -6.0
_BLOCK = 600


class Lesson(NamedTuple):
    """What the examples taught about one parameter."""

    weights: Floats
    statistics: Floats
    blend: Floats
    """Turns the learned scores and the untaught evidence into log odds."""
    outcome: Floats
    """The threshold, and the precision and recall that it had in cross-validation."""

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

        def scores(*rows: Floats) -> Floats:
            return wording.scaled(np.array(rows), self.statistics) @ self.weights

        whole = scores(wording.raw(reading.sentences, encodings))
        odds = (_signs(parameter, whole, [untaught]) @ self.blend)[0]
        passing = np.flatnonzero(odds >= self.threshold).tolist()
        shown = {item.value: item for item in untaught if item.odds > 0}
        if any(value not in shown for value in passing):
            # The quote is the sentence that does most for the value.
            alone = np.vstack([scores(wording.raw([sentence], encodings)) for sentence in said])
            shown = {
                value: Evidence(value, 0, said[int(alone[:, value].argmax())]) for value in passing
            } | shown
        return [shown[value]._replace(odds=float(odds[value])) for value in passing]


class Teacher:
    """Holds the costly part, which is the same for every parameter."""

    def __init__(self, rows: Floats) -> None:
        self._rows = rows
        self._statistics = wording.statistics(rows)
        self._blocks = [slice(start, start + _BLOCK) for start in range(0, len(rows), _BLOCK)]
        kernel = np.empty((len(rows), len(rows)), np.float32)
        for index, block in enumerate(self._blocks):
            own = self._scaled(block)
            kernel[block, block] = own @ own.T
            for earlier in self._blocks[:index]:
                kernel[block, earlier] = own @ self._scaled(earlier).T
                kernel[earlier, block] = kernel[block, earlier].T
        kernel[np.diag_indices(len(rows))] += _RIDGE
        self._inverse = np.linalg.inv(kernel)

    def teach(
        self, parameter: Parameter, truth: NDArray[np.bool_], untaught: Sequence[Sequence[Evidence]]
    ) -> Lesson:
        """`truth` has a row for each example and a column for each value."""
        duals = self._inverse @ truth.astype(np.float32)
        left_out = truth - duals / np.diag(self._inverse)[:, None]
        signs = _signs(parameter, left_out, untaught)
        blend = _blend(signs.reshape(truth.size, -1), truth.ravel())
        odds = signs @ blend
        if parameter.mode == "replace":
            odds = np.where(odds >= odds.max(axis=1, keepdims=True), odds, -np.inf)
        weights = np.sum([self._scaled(block).T @ duals[block] for block in self._blocks], axis=0)
        return Lesson(weights, self._statistics, blend, _outcome(odds.ravel(), truth.ravel()))

    def _scaled(self, block: slice) -> Floats:
        return wording.scaled(self._rows[block], self._statistics)


def _signs(parameter: Parameter, scores: Floats, untaught: Sequence[Sequence[Evidence]]) -> Floats:
    prior = np.full_like(scores, _NO_SIGN)
    for row, evidence in zip(prior, untaught, strict=True):
        for item in evidence:
            row[item.value] = max(item.odds, _NO_SIGN)
    lead = (scores - np.maximum(rivals(scores), 0)) * (parameter.mode == "replace")
    return np.stack([prior, 5 * scores, 5 * lead, np.ones_like(scores)], axis=-1)


def _blend(signs: Floats, truth: NDArray[np.bool_]) -> Floats:
    """Logistic regression that starts from trusting the untaught evidence alone, so few examples do no harm."""
    start, firmness = np.array([1.0, 0, 0, 0]), np.diag([4.0, 1, 1, 1])
    # With the logistic curve's steepest slope in place of its own, each step is sure to improve the fit.
    step = np.linalg.inv(signs.T @ signs / 4 + firmness)
    blend = start.copy()
    for _ in range(500):
        errors = truth - (0.5 + 0.5 * np.tanh(signs @ blend / 2))
        blend += step @ (errors @ signs - firmness @ (blend - start))
    return blend.astype(np.float32)


def _outcome(odds: Floats, truth: NDArray[np.bool_]) -> Floats:
    """The threshold that gains most, when a wrong value costs more than a right one is worth."""
    thresholds = np.arange(SURE, 6, 0.1)
    kept = odds >= thresholds[:, None]
    right, found = (kept & truth).sum(axis=1), kept.sum(axis=1)
    best = int(np.argmax(right - _COST_OF_WRONG * (found - right)))
    return np.array(
        [thresholds[best], right[best] / max(found[best], 1), right[best] / truth.sum()], np.float32
    )
