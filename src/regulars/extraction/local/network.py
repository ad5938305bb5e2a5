"""The small convolutional network, over the encoder's token vectors, that tags names and dialogue acts."""

from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load

from regulars.extraction.local.encoder import Encoded, Floats

Ints = NDArray[np.intp]

PIECES = 8192
SHAPES = 12
DILATIONS = (1, 2, 4)


class Tokens(NamedTuple):
    """The tokens of several sentences, end to end."""

    vectors: Floats
    pieces: Ints
    """A hash of each token's letters, for the exact words that the encoder blurs."""
    shapes: Ints
    sentence: Ints
    """Which sentence each token is in."""

    @classmethod
    def of(cls, texts: Sequence[str], encodings: Sequence[Encoded]) -> "Tokens":
        spellings = [
            _spelling(text[start:end], text[start - 1 : start])
            for text, encoded in zip(texts, encodings, strict=True)
            for start, end in encoded.offsets.tolist()
        ]
        pieces, shapes = np.array(spellings, np.intp).reshape(-1, 2).T
        lengths = [len(encoded.offsets) for encoded in encodings]
        vectors = np.concatenate([encoded.tokens for encoded in encodings], dtype=np.float32)
        return cls(vectors, pieces, shapes, np.repeat(np.arange(len(lengths)), lengths))


class Network:
    """The forward pass of `training/dialogue/model.py`."""

    def __init__(self, weights: dict[str, Floats]) -> None:
        self._weights = weights

    def tag(self, tokens: Tokens) -> Floats:
        """Each token's probability of each tag."""
        scores = self._linear("tags", self._states(tokens))
        odds: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def classify(self, tokens: Tokens, starts: Ints) -> Floats:
        """Each label's own probability, for each run of tokens from one of `starts` to the next."""
        lengths = np.diff(starts, append=len(tokens.vectors)).astype(np.float32)
        meaning = np.add.reduceat(tokens.vectors, starts) / lengths[:, None]
        cues = np.maximum.reduceat(self._states(tokens), starts)
        hidden = np.maximum(self._linear("hidden", np.hstack([meaning, cues])), 0)
        return 0.5 + 0.5 * np.tanh(self._linear("labels", hidden) / 2)

    def _states(self, tokens: Tokens) -> Floats:
        states = self._linear("project", tokens.vectors)
        states += (
            self._weights["pieces.weight"][tokens.pieces] + self._weights["shapes.weight"][tokens.shapes]
        )
        for layer, step in enumerate(DILATIONS):
            before, own, after = np.hsplit(self._linear(f"mix.{layer}", states), 3)
            joined = (tokens.sentence[step:] == tokens.sentence[:-step])[:, None]
            own[step:] += before[:-step] * joined
            own[:-step] += after[step:] * joined
            states += np.maximum(own, 0)
        return states

    def _linear(self, name: str, rows: Floats) -> Floats:
        return rows @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]


@cache
def shipped(name: str) -> Network:
    stored = load((files(__package__) / "weights" / f"{name}.safetensors").read_bytes())
    return Network({key: value.astype(np.float32) for key, value in stored.items()})


@lru_cache(maxsize=16_384)
def _spelling(piece: str, before: str) -> tuple[int, int]:
    letters = piece.strip()
    starts_word = not before.strip() or piece[:1].isspace()
    kinds = (
        letters.islower(),
        letters.istitle(),
        letters.isupper(),
        letters[:1].isdigit(),
        letters[:1].isalpha(),
    )
    shape = kinds.index(True) if any(kinds) else len(kinds)
    return crc32(letters.lower().replace("’", "'").encode(), starts_word) % PIECES, 2 * shape + starts_word
