"""Learned maps of the encoder's vectors, in which a conversation can be compared with a schema."""

from functools import cache
from importlib.resources import files
from typing import Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from safetensors.numpy import load

from regulars.extraction.local.encoder import Floats

Ints = NDArray[np.intp]

WEIGHTS = files("regulars.extraction.local") / "weights"
_SHARPNESS = 10


class Space(Struct, frozen=True, eq=False):
    """Fitted by `training/parameters/fit_space.py`. A map's last row is its bias."""

    to_meaning: Floats
    """Shrinks the directions in which wordings of one thing differ, such as language and tone."""
    to_word: Floats
    word_in_context: Floats
    """From a word's tokens and its sentence, estimates `words` of that word by itself."""
    phrase_in_context: Floats
    """From a phrase's tokens and its sentence, estimates `meanings` of that phrase by itself."""
    salience: Floats
    """By word id: near 0 for `the`, and 1 for a rare word."""
    catalogue: Floats
    """The meanings of things that customers say in many trades, which compete with a parameter's values."""
    to_vagueness: Floats

    @classmethod
    @cache
    def shipped(cls) -> Self:
        stored = load((WEIGHTS / "parameter-space.safetensors").read_bytes())
        return cls(**{name: array.astype(np.float32) for name, array in stored.items()})

    def meanings(self, vectors: Floats) -> Floats:
        return unit(mapped(vectors, self.to_meaning))

    def words(self, vectors: Floats) -> Floats:
        return unit(mapped(vectors, self.to_word))

    def look_up(self, meanings: Floats) -> tuple[Floats, Floats]:
        """For each meaning, a unit vector of the catalogue's entries that it may be, and its familiarity.

        That is two numbers: how near the nearest entry is, and how many others are nearly as near.
        """
        likeness = meanings @ self.catalogue.T
        best = likeness.max(axis=-1, keepdims=True)
        shares = np.exp((likeness - best) * _SHARPNESS)
        crowd = np.log(shares.sum(axis=-1, keepdims=True)) / _SHARPNESS
        return unit(shares), np.concatenate([best, crowd], axis=-1)


def mapped(rows: Floats, weights: Floats) -> Floats:
    result: Floats = rows @ weights[:-1] + weights[-1]
    return result


def unit(rows: Floats) -> Floats:
    lengths: Floats = np.sqrt((rows * rows).sum(axis=-1, keepdims=True))
    return rows / np.maximum(lengths, np.float32(1e-6))


def rivals(scores: Floats) -> Floats:
    """For each score on the last axis, the best of the others."""
    if scores.shape[-1] == 1:
        return np.zeros_like(scores)
    top = np.sort(scores, axis=-1)[..., -2:]
    return np.where(scores == top[..., 1:], top[..., :1], top[..., 1:])


def whitening(covariance: Floats, damping: float) -> Floats:
    """Axes by falling variance, each scaled down by its spread, though not the faint ones up."""
    variances, axes = (part[..., ::-1] for part in np.linalg.eigh(covariance))
    scaled: Floats = axes / np.sqrt(variances + damping * variances.mean() + 1e-9)
    return scaled.astype(np.float32)
