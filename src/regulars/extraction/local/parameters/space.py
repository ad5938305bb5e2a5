"""Learned maps of the encoder's vectors, in which words and clauses can be compared with a schema."""

from functools import cache
from importlib.resources import files
from typing import Any, Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from safetensors.numpy import load

from regulars.extraction.local.encoder import Floats

Ints = NDArray[np.intp]

WORD_WIDTH = 192
ACTS = ("yes", "no", "unsure", "ack", "withdraw", "insist", "opening", "closing", "detail")
"""The catalogue's first entries: what a customer says that asks for nothing."""


class Space(Struct, frozen=True, eq=False, dict=True):
    """Fitted by `training/parameters/fit_space.py`."""

    centre: Floats
    whitening: Floats
    """Shrinks the directions in which wordings of one request differ, such as language and tone."""
    word_centre: Floats
    word_basis: Floats
    from_context: Floats
    """With `from_sentence`, estimates from a word's tokens what the encoder would make of it alone."""
    from_sentence: Floats
    generic: Floats
    """Words such as `customer`, which any description might hold."""
    frequent: NDArray[np.uint32]
    """Sorted hashes of the words that every trade uses, such as `not`, `if` and `my`."""
    catalogue: Floats
    """A classifier of things that customers often say. Its last row is the bias."""
    names: Floats
    """Ways in which a maker might name the catalogue's entries, grouped by entry."""
    first_name: NDArray[np.int32]

    @classmethod
    @cache
    def shipped(cls) -> Self:
        return cls(**shipped_weights("parameter-space"))

    def meanings(self, vectors: Floats) -> Floats:
        return unit((vectors - self.centre) @ self.whitening)

    def lone_words(self, vectors: Floats) -> Floats:
        return unit((vectors - self.word_centre) @ self.word_basis)

    def entries(self, meanings: Floats) -> Floats:
        """How likely each meaning is to be each entry of the catalogue."""
        return softmax(meanings @ self.catalogue[:-1] + self.catalogue[-1])

    def kinship(self, meanings: Floats) -> Floats:
        """How near each meaning is to the nearest name of each entry."""
        return np.maximum.reduceat(meanings @ self.names.T, self.first_name, axis=1)


def shipped_weights(name: str) -> dict[str, NDArray[Any]]:
    stored = load((files("regulars.extraction.local") / "weights" / f"{name}.safetensors").read_bytes())
    return {
        key: value.astype(np.float32) if value.dtype.kind == "f" else value for key, value in stored.items()
    }


def unit(rows: Floats) -> Floats:
    lengths: Floats = np.sqrt((rows * rows).sum(axis=-1, keepdims=True))
    return rows / np.maximum(lengths, np.float32(1e-6))


def softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    odds /= odds.sum(axis=-1, keepdims=True)
    return odds


def whitening(covariance: Floats, damping: float) -> Floats:
    """Axes by falling variance, each scaled down by its spread, though not the faint ones up."""
    variances, axes = (part[..., ::-1] for part in np.linalg.eigh(covariance))
    scaled: Floats = axes / np.sqrt(variances + damping * variances.mean() + 1e-9)
    return scaled.astype(np.float32)
