"""A whole conversation as one vector, of its letter sequences and its meaning, for learning from examples."""

import re
from collections.abc import Sequence

import numpy as np

from regulars.extraction.digits import fold
from regulars.extraction.local.encoder import Floats
from regulars.extraction.local.model_files import WIDTH
from regulars.extraction.local.parameters.space import unit
from regulars.extraction.local.reading import Encodings, Sentence

_BITS = 14
BUCKETS = 2**_BITS
SIZE = BUCKETS + BUCKETS // 2 + WIDTH
_MIX = np.uint64(0x9E3779B97F4A7C15)
_LONG_NUMBER = re.compile(r"\d{3,}")  # Which one it is says nothing.
_MOST_ENCODED = 8


def opening(sentences: Sequence[Sentence]) -> list[str]:
    """The customer's first sentences of any substance: the only ones that need the encoder."""
    said = [sentence.text for sentence in sentences if sentence.role == "customer"]
    return ([text for text in said if len(text) > 15] or said)[:_MOST_ENCODED]


def raw(sentences: Sequence[Sentence], encodings: Encodings) -> Floats:
    """Counts of the customer's letter sequences, of the agent's, and the customer's meaning, end to end."""
    said = [sentence.text for sentence in sentences if sentence.role == "customer"]
    heard = [sentence.text for sentence in sentences if sentence.role == "agent"]
    first = opening(sentences)
    meaning = (_earliness(first) * [min(len(text), 60) for text in first]) @ encodings.vectors(first)
    counts = (
        _counts(said, _earliness(said), 2, BUCKETS),
        _counts(heard, np.ones(len(heard), np.float32), 4, BUCKETS // 2),
    )
    return np.concatenate([*map(np.sqrt, counts), unit(meaning)], dtype=np.float32)


def statistics(rows: Floats) -> Floats:
    """The rarity of each letter sequence among the examples, and their mean meaning."""
    rarity = np.log((len(rows) + 1) / (np.count_nonzero(rows[:, :-WIDTH], axis=0) + 0.5))
    return np.concatenate([rarity, rows[:, -WIDTH:].mean(axis=0, dtype=np.float32)], dtype=np.float32)


def scaled(rows: Floats, statistics: Floats) -> Floats:
    """Rare sequences count for more, and each of the three parts has a fixed share."""
    said, heard = np.hsplit(rows[:, :-WIDTH] * statistics[:-WIDTH], [BUCKETS])
    meaning = unit(rows[:, -WIDTH:] - statistics[-WIDTH:]) * said.any(axis=1, keepdims=True)
    return np.hstack([unit(said), 0.8 * unit(heard), 0.7 * meaning])


def _earliness(texts: Sequence[str]) -> Floats:
    """People say first what they came for."""
    lengths = np.array([len(text) for text in texts], np.float32)
    return 0.25 + np.exp((lengths - np.cumsum(lengths)) / 80)


def _counts(texts: Sequence[str], weights: Floats, shortest: int, buckets: int) -> Floats:
    """Hashed runs of `shortest` to five characters."""
    padded = [f" {_LONG_NUMBER.sub('000', fold(text))} " for text in texts]
    codes = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32).astype(np.uint64)
    weights = np.repeat(weights, [len(text) for text in padded])
    counts, hashes = np.zeros(buckets, np.float32), codes
    for length in range(2, 6):
        hashes = hashes[:-1] * _MIX + codes[length - 1 :]
        if length >= shortest:
            places = (hashes * _MIX >> np.uint64(64 - _BITS)).astype(np.intp) % buckets
            counts += np.bincount(places, weights[: len(places)], buckets)
    return counts
