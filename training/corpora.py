"""The public corpora that the weights are trained on, and a cache of their encodings."""

import gzip
import json
import sqlite3
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from regulars.conversation import Message
from regulars.extraction.local.encoder import Encoded, Encoder
from regulars.extraction.local.model_files import WIDTH

CACHE = Path(tempfile.gettempdir()) / "regulars-training-encodings.db"


def records(folder: Path, corpus: str) -> list[dict[str, Any]]:
    """The lines of `abcd`, `multidogo`, `sgd`, `sgd-schema` or `star`, with their own labels."""
    with gzip.open(folder / f"{corpus}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def messages(record: dict[str, Any]) -> list[Message]:
    """What was said in a record of any corpus. MultiDoGO has only the customer's turns."""
    if "dialogue" in record:
        return [Message(t["party"], t["turn"]) for t in record["dialogue"] if t["party"] != "action"]
    return [Message(turn.get("role", "customer"), turn["text"]) for turn in record["turns"]]


class CachedEncoder:
    """An encoder that keeps its results on disk, as encoding is most of the cost of training."""

    def __init__(self, path: Path = CACHE) -> None:
        self._encoder = Encoder.load()
        self._db = sqlite3.connect(path, timeout=120, check_same_thread=False)
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS encodings (text TEXT PRIMARY KEY, vector, tokens, offsets)"
        )

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        found = {text: self._stored(text) for text in set(texts)}
        missing = sorted((text for text, encoded in found.items() if encoded is None), key=len)
        for start in range(0, len(missing), 1_000):
            chunk = missing[start : start + 1_000]
            fresh = dict(zip(chunk, self._encoder.encode(chunk), strict=True))
            found.update(fresh)
            with self._db:
                self._db.executemany(
                    "INSERT OR IGNORE INTO encodings VALUES (?, ?, ?, ?)",
                    (
                        (t, e.vector.tobytes(), e.tokens.tobytes(), e.offsets.tobytes())
                        for t, e in fresh.items()
                    ),
                )
        return [found[text] for text in texts]

    def _stored(self, text: str) -> Encoded | None:
        row = self._db.execute(
            "SELECT vector, tokens, offsets FROM encodings WHERE text = ?", [text]
        ).fetchone()
        return row and Encoded(
            np.frombuffer(row[0], np.float32),
            np.frombuffer(row[1], np.float16).reshape(-1, WIDTH),
            np.frombuffer(row[2], np.int32).reshape(-1, 2),
        )
