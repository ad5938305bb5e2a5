"""The local extractor: reads conversations in batches, on a thread, with a model that agents share."""

import asyncio
import threading
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from regulars.conversation import Message
from regulars.errors import ExtractionError, ExtractorUnavailableError
from regulars.extraction.contract import Extraction, Task
from regulars.extraction.local import dialogue
from regulars.extraction.local.encoder import Encoder
from regulars.extraction.local.model.network import TUNING, WEIGHTS_FOLDER
from regulars.extraction.local.parameters.finder import Finder
from regulars.extraction.local.reading import Encodings, Reading, StockPhrases
from regulars.schema import Agent

_BATCH_CHARACTERS = 100_000  # Bounds the token vectors that are held at once.


class _Models(NamedTuple):
    tuned: StockPhrases
    """The encoder as it was tuned for names, requests and notes."""
    published: StockPhrases
    """The encoder as published, for custom parameters."""
    finder: Finder


class LocalExtractor:
    """Extracts on this machine's CPU. The model loads at the first use."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._loaded: _Models | None = None
        self._loading = threading.Lock()

    async def extract(self, tasks: Sequence[Task]) -> list[Extraction | ExtractionError]:
        results: list[Extraction | ExtractionError] = []
        for batch in _batches(tasks):
            results += await asyncio.to_thread(self._read_apart, batch)
        return results

    async def warm(self) -> None:
        await self.extract([Task([Message("customer", "Hello.")], self._agent.parameters)])

    async def advice(self) -> list[str]:
        """Sentences that tell a maker which parameters need examples or an LLM."""
        return await asyncio.to_thread(lambda: self._load().finder.advice())

    async def close(self) -> None:
        self._loaded = None

    def _load(self) -> _Models:
        with self._loading:
            if not self._loaded:
                encoder = Encoder.load(self._agent.model_dir)
                tuned = Encoder.load(self._agent.model_dir, WEIGHTS_FOLDER / TUNING)
                self._loaded = _Models(
                    StockPhrases(tuned), StockPhrases(encoder), Finder(self._agent, encoder)
                )
            return self._loaded

    def _read_apart(self, tasks: Sequence[Task]) -> list[Extraction | ExtractionError]:
        """Read the tasks together, and if that fails then singly, so that only a bad one fails."""
        tuned, published, finder = self._load()
        try:
            values = finder.read([Reading(task) for task in tasks], Encodings(published))
            found = zip(dialogue.read(tasks, Encodings(tuned)), values, strict=True)
            return [replace(own, parameters=said.parameters, cleared=said.cleared) for own, said in found]
        except ExtractorUnavailableError:
            raise
        except Exception as error:
            if len(tasks) > 1:
                return [result for task in tasks for result in self._read_apart([task])]
            # Only the type, as a message might hold the customer's words.
            return [ExtractionError(f"the local extractor failed with {type(error).__name__}")]


def _batches(tasks: Sequence[Task]) -> Iterator[list[Task]]:
    batch: list[Task] = []
    size = 0
    for task in tasks:
        batch.append(task)
        size += sum(len(message.text) for message in task.messages)
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
