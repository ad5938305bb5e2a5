"""A whole conversation as two vectors, of its letter sequences and of its meaning, to learn from examples."""

import re
from collections.abc import Sequence

import numpy as np

from regulars.extraction.local.encoder import Floats
from regulars.extraction.local.parameters.space import unit
from regulars.extraction.local.reading import Encodings, Sentence
from regulars.extraction.text import fold

_SAID, _HEARD = 2**14, 2**13
BUCKETS = _SAID + _HEARD
_MIX = np.uint64(0x9E3779B97F4A7C15)
_LONG_NUMBER = re.compile(r"\d{3,}")  # Which one it is says nothing.
_MOST_ENCODED = 8


def opening(sentences: Sequence[Sentence]) -> list[str]:
    """The customer's first sentences of any substance: the only ones that `meaning` encodes."""
    said = [sentence.text for sentence in sentences if sentence.role == "customer"]
    return ([text for text in said if len(text) > 15] or said)[:_MOST_ENCODED]


def meaning(sentences: Sequence[Sentence], encodings: Encodings) -> Floats:
    texts = opening(sentences)
    weights = _earliness(texts) * np.array([min(len(text), 60) for text in texts], np.float32)
    return unit(weights @ encodings.vectors(texts))


def spelling(sentences: Sequence[Sentence]) -> Floats:
    """Damped counts of the customer's letter sequences, and then of the agent's."""
    said = [sentence.text for sentence in sentences if sentence.role == "customer"]
    heard = [sentence.text for sentence in sentences if sentence.role == "agent"]
    counts = (
        _counts(said, _earliness(said), 2, _SAID),
        _counts(heard, np.ones(len(heard), np.float32), 4, _HEARD),
    )
    damped: Floats = np.sqrt(np.concatenate(counts))
    return damped


def weighted(spellings: Floats, rarity: Floats) -> Floats:
    """Rare sequences count for more, and each side has a fixed share."""
    said, heard = np.hsplit(spellings * rarity, [_SAID])
    return np.hstack([unit(said), 0.8 * unit(heard)])


def _earliness(texts: Sequence[str]) -> Floats:
    """People say first what they came for."""
    lengths = np.array([len(text) for text in texts], np.float32)
    decay: Floats = np.exp((lengths - np.cumsum(lengths)) / 80)
    return 0.25 + decay


def _counts(texts: Sequence[str], weights: Floats, shortest: int, buckets: int) -> Floats:
    """Hashed runs of `shortest` to five characters."""
    padded = [f" {_LONG_NUMBER.sub('000', fold(text))} " for text in texts]
    codes = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32).astype(np.uint64)
    weights = np.repeat(weights, [len(text) for text in padded])
    counts, hashes = np.zeros(buckets, np.float32), codes
    for length in range(2, 6):
        hashes = hashes[:-1] * _MIX + codes[length - 1 :]
        if length >= shortest:
            places = (hashes * _MIX >> np.uint64(50)).astype(np.intp) % buckets
            counts += np.bincount(places, weights[: len(places)], buckets)
    return counts
