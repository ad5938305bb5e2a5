"""Runs a batch of conversations past the model, a few at a time, and a long one in parts."""

import asyncio
from collections import deque
from collections.abc import Sequence

from msgspec.structs import replace

from regulars.conversation import Message
from regulars.errors import ExtractionError, ExtractorUnavailableError
from regulars.extraction.check import check
from regulars.extraction.contract import Extraction, OpenIntent, Task
from regulars.extraction.llm import prompt
from regulars.extraction.llm.endpoint import Endpoint, TimedOutError, TooLongError
from regulars.schema import LLM

CONCURRENCY = 8

_PIECE = 1_000  # The longest line that is sent, and so the smallest part.
_OWN = "\0"  # Starts the id of a request from an earlier part, as no stored id does.


class LLMExtractor:
    """Asks the model that `[llm]` names. Its answers are proposals, like any extractor's."""

    def __init__(self, settings: LLM) -> None:
        self._settings = settings
        self._endpoint: Endpoint | None = None
        self._opening = asyncio.Lock()
        self._slots = asyncio.Semaphore(CONCURRENCY)

    async def extract(self, tasks: Sequence[Task]) -> list[Extraction | ExtractionError]:
        endpoint = await self._open()
        results = await self._attempt(endpoint, tasks, self._slots)
        # A small server answers one at a time, so those that timed out may only have stood in line.
        late = [n for n, result in enumerate(results) if isinstance(result, TimedOutError)]
        if late and len(tasks) > 1:
            again = await self._attempt(endpoint, [tasks[n] for n in late], asyncio.Semaphore(1))
            for n, result in zip(late, again, strict=True):
                results[n] = result
        outages = [result for result in results if isinstance(result, ExtractorUnavailableError)]
        if outages and len(outages) == len(results):
            raise outages[0]
        # Others were answered, so the one that timed out alone is at fault, and must not be tried for ever.
        slowest = next((outage for outage in outages if isinstance(outage, TimedOutError)), None)
        return [ExtractionError(*slowest.args) if slowest and r is slowest else r for r in results]

    async def warm(self) -> None:
        await self._open()

    async def close(self) -> None:
        endpoint, self._endpoint = self._endpoint, None
        if endpoint:
            await endpoint.close()

    async def _open(self) -> Endpoint:
        async with self._opening:
            self._endpoint = self._endpoint or await asyncio.to_thread(Endpoint, self._settings)
            return self._endpoint

    async def _attempt(
        self, endpoint: Endpoint, tasks: Sequence[Task], slots: asyncio.Semaphore
    ) -> list[Extraction | ExtractionError]:
        outages: list[ExtractorUnavailableError] = []

        async def attempt(task: Task) -> Extraction | ExtractionError:
            async with slots:
                if outages:  # the rest of the batch would only wait for the same fault
                    return type(outages[0])(*outages[0].args)
                try:
                    return await self._extract(endpoint, task)
                except ExtractorUnavailableError as outage:
                    outages.append(outage)
                    return outage
                except ExtractionError as error:
                    return error

        return await asyncio.gather(*map(attempt, tasks))

    async def _extract(self, endpoint: Endpoint, task: Task) -> Extraction:
        """Read all of it, in parts if need be: leaving out the middle could leave a settled request open."""
        limit, so_far = self._settings.max_input_characters, Extraction()
        unread = deque(piece for message in task.messages for piece in _pieces(message))
        question: list[Message] = []  # the end of the previous part, which this one may answer
        while unread:
            lines = _take(unread, limit)
            own = [
                OpenIntent(f"{_OWN}{n}", r.text, r.topic) for n, r in enumerate(so_far.requests) if r.is_open
            ]
            part = Task([*question, *lines], task.parameters, [*task.open_intents, *own])
            try:
                answer = await endpoint.ask(prompt.messages(part, so_far.summary), prompt.schema(part))
            except TooLongError:
                if len(lines) == 1 or _size(lines) <= _PIECE:
                    raise
                limit = _size(lines) // 2
                unread.extendleft(reversed(lines))
                continue
            so_far = _extend(so_far, prompt.read_answer(answer, part))
            if unread:  # nothing unchecked is shown to the model as fact
                so_far = await asyncio.to_thread(check, task, so_far)
            question = lines[-1:] if lines[-1].role == "agent" else []
        return so_far


def _pieces(message: Message) -> list[Message]:
    if len(message.text) <= _PIECE:
        return [message] if message.text.strip() else []
    text, pieces = message.text, []
    start = 0
    while start < len(text):
        end = start + _PIECE
        if end < len(text) and (space := text.rfind(" ", start + _PIECE // 2, end)) > 0:
            end = space
        pieces.append(Message(message.role, text[start:end]))
        start = end
    return pieces


def _size(lines: Sequence[Message]) -> int:
    return sum(len(line.text) + len("C: \n") for line in lines)


def _take(unread: deque[Message], limit: int) -> list[Message]:
    lines = [unread.popleft()]
    size = _size(lines)
    while unread and (size := size + _size([unread[0]])) <= limit:
        lines.append(unread.popleft())
    return lines


def _extend(earlier: Extraction, later: Extraction) -> Extraction:
    settled = {int(id.removeprefix(_OWN)) for id in later.closes if id.startswith(_OWN)}
    requests = [replace(r, outcome="done") if n in settled else r for n, r in enumerate(earlier.requests)]
    return Extraction(
        name=later.name or earlier.name,
        requests=requests + later.requests,
        closes=earlier.closes + [id for id in later.closes if not id.startswith(_OWN)],
        summary=later.summary or earlier.summary,
        notes=earlier.notes + later.notes,
        parameters={
            variable: earlier.parameters.get(variable, []) + later.parameters.get(variable, [])
            for variable in earlier.parameters | later.parameters
        },
    )
