"""The multilingual encoder that every part of the local extractor reads through."""

import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import ctranslate2
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from regulars.errors import ExtractorUnavailableError
from regulars.extraction.local.model_files import TOKENIZER, converted_model

Floats = NDArray[np.floating[Any]]
_Window = tuple[int, ...]

START, END, UNKNOWN = 0, 2, 3
_WINDOW = 126  # The model was trained on 128 tokens, those two included.
_BATCH_TOKENS = 384
_MOST_THREADS = 8

_loaded: WeakValueDictionary[Path, "Encoder"] = WeakValueDictionary()  # Agents share one copy of a model.
_loading = threading.Lock()


class Encoded(Struct, frozen=True, eq=False):
    """One text as the encoder reads it. A blank text has no tokens."""

    vector: Floats
    """The meaning of the whole text, of unit length."""
    tokens: NDArray[np.float16]
    """A row for each token in its context. Half precision halves the memory: widen it before summing."""
    offsets: NDArray[np.int32]
    """The first and past-the-last character of each token."""


class Encoder:
    """paraphrase-multilingual-MiniLM-L12-v2 in int8 on the CPU. Threads may share one."""

    def __init__(self, folder: Path) -> None:
        # A batch for each thread. Threads that share a batch spin while they wait for one another.
        threads = _threads()
        self._pool = ThreadPoolExecutor(threads, "regulars-encoder")
        try:
            self._tokenizer = SentencePieceProcessor(model_file=str(folder / TOKENIZER))
            self._model = ctranslate2.Encoder(str(folder), inter_threads=threads, intra_threads=1)
        except (OSError, RuntimeError, ValueError) as error:
            raise ExtractorUnavailableError(
                f"the local model in {folder} is damaged. Delete or replace that folder."
            ) from error

    @classmethod
    def load(cls, model_dir: str | None = None, tuning: Path | None = None) -> "Encoder":
        """From `model_dir` or REGULARS_MODEL_DIR, or else from the cache, which one download fills.

        `tuning` is a file of changes to the published weights.
        """
        folder = converted_model(model_dir, tuning)
        with _loading:
            encoder = _loaded[folder] = _loaded.get(folder) or cls(folder)
        return encoder

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        """Encode each distinct text once. A long one is read in windows, and none of it is dropped."""
        pieces = {text: tokenize(self._tokenizer, text) for text in set(texts)}
        batches = _batches({window for windows, _ in pieces.values() for window in windows})
        states = {
            window: state for own in self._pool.map(self._run, batches) for window, state in own.items()
        }
        encoded = {}
        for text, (windows, offsets) in pieces.items():
            sums, tokens = zip(*(states[window] for window in windows), strict=True)
            total = np.sum(sums, axis=0)
            encoded[text] = Encoded(total / np.linalg.norm(total), np.concatenate(tokens), offsets)
        return [encoded[text] for text in texts]

    def _run(self, batch: list[_Window]) -> dict[_Window, tuple[Floats, NDArray[np.float16]]]:
        """The sum of each window's token vectors, and those of its text."""
        output = self._model.forward_batch([[START, *window, END] for window in batch])
        return {
            window: (rows[: len(window) + 2].sum(axis=0), rows[1 : len(window) + 1].astype(np.float16))
            for window, rows in zip(batch, np.asarray(output.last_hidden_state), strict=True)
        }


def tokenize(tokenizer: SentencePieceProcessor, text: str) -> tuple[list[_Window], NDArray[np.int32]]:
    """The model's ids for a text, in windows that it can read, and each token's place in the text."""
    pieces = tokenizer.encode(text, return_type="offset_mapping")
    return _windows(pieces["ids"]), _without_spaces(text, pieces["offsets"])


def _without_spaces(text: str, offsets: list[tuple[int, int]]) -> NDArray[np.int32]:
    """SentencePiece counts the space before a word as part of it."""
    return np.array([(end - len(text[start:end].lstrip()), end) for start, end in offsets], np.int32).reshape(
        -1, 2
    )


def _windows(pieces: list[int]) -> list[_Window]:
    # The model's ids are SentencePiece's moved up by one, as in XLM-R.
    ids = [piece + 1 if piece else UNKNOWN for piece in pieces]
    return [tuple(ids[start : start + _WINDOW]) for start in range(0, len(ids) or 1, _WINDOW)]


def _batches(windows: set[_Window]) -> Iterator[list[_Window]]:
    """Windows of nearly one length together, since padding costs as much as text."""
    batch: list[_Window] = []
    for window in sorted(windows, key=lambda ids: (len(ids), ids)):
        if batch and ((len(batch) + 1) * (len(window) + 2) > _BATCH_TOKENS or _pads_much(batch, window)):
            yield batch
            batch = []
        batch.append(window)
    if batch:
        yield batch


def _pads_much(batch: list[_Window], window: _Window) -> bool:
    """Whether lengthening the batch to `window` wastes more than another call to the model would."""
    return (len(window) - len(batch[-1])) * len(batch) > 12


def _threads() -> int:
    if (named := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return max(int(named), 1)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_THREADS)
