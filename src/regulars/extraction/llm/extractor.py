"""Runs a batch of conversations past the model, a few at a time, and a long one in parts."""

import asyncio
from collections import deque
from collections.abc import Sequence

from msgspec.structs import replace

from regulars.conversation import Message
from regulars.errors import ExtractionError, ExtractorUnavailableError
from regulars.extraction.check import check
from regulars.extraction.contract import EarlierRequest, Extraction, Request, Task
from regulars.extraction.llm import prompt
from regulars.extraction.llm.answer import read_answer, schema
from regulars.extraction.llm.endpoint import Endpoint, TimedOutError, TooLongError
from regulars.schema import LLM

CONCURRENCY = 8

_PIECE = 1_000  # The longest line that is sent, and so the smallest part.
_OWN = "\0"  # Starts the id of a request from an earlier part, as no stored id does.
_GREETING = [Message("customer", "Hello")]  # What any working endpoint answers in time.


class LLMExtractor:
    """Asks the model that `[llm]` names. Its answers are proposals, like any extractor's."""

    def __init__(self, settings: LLM) -> None:
        self._settings = settings
        self._endpoint: Endpoint | None = None
        self._opening = asyncio.Lock()
        self._slots = asyncio.Semaphore(CONCURRENCY)

    async def extract(self, tasks: Sequence[Task]) -> list[Extraction | ExtractionError]:
        endpoint = await self._open()
        results: dict[int, Extraction | ExtractionError] = {}
        slots, outage = self._slots, None
        while not outage and (left := {n: task for n, task in enumerate(tasks) if n not in results}):
            tried = await self._attempt(endpoint, left, slots)
            outage = await self._find_outage(endpoint, [(tasks[n], result) for n, result in tried.items()])
            for n, result in tried.items():
                if outage and isinstance(result, ExtractionError):
                    result = outage
                elif isinstance(result, TimedOutError):
                    if len(tried) > 1:  # it may have queued at a server that takes one at a time
                        result = await self._outcome(endpoint, tasks[n])
                        slots = asyncio.Semaphore(1) if isinstance(result, Extraction) else slots
                    if isinstance(result, TimedOutError):
                        result = ExtractionError(*result.args)
                    elif isinstance(result, ExtractorUnavailableError):
                        outage = result
                results[n] = result
        if not outage:
            return [results[n] for n in range(len(tasks))]
        if all(isinstance(result, ExtractorUnavailableError) for result in results.values()):
            raise outage
        return [results.get(n, outage) for n in range(len(tasks))]

    async def warm(self) -> None:
        await self._open()

    async def advice(self) -> list[str]:
        return []

    async def close(self) -> None:
        endpoint, self._endpoint = self._endpoint, None
        if endpoint:
            await endpoint.close()

    async def _open(self) -> Endpoint:
        async with self._opening:
            self._endpoint = self._endpoint or await asyncio.to_thread(Endpoint, self._settings)
            return self._endpoint

    async def _attempt(
        self, endpoint: Endpoint, tasks: dict[int, Task], slots: asyncio.Semaphore
    ) -> dict[int, Extraction | ExtractionError]:
        """The results up to the first fault, which the rest might only meet too."""
        results: dict[int, Extraction | ExtractionError] = {}
        stopped = False

        async def attempt(n: int) -> None:
            nonlocal stopped
            async with slots:
                if not stopped:
                    results[n] = await self._outcome(endpoint, tasks[n])
                    stopped |= isinstance(results[n], ExtractionError)

        await asyncio.gather(*map(attempt, tasks))
        return results

    async def _find_outage(
        self, endpoint: Endpoint, outcomes: list[tuple[Task, Extraction | ExtractionError]]
    ) -> ExtractorUnavailableError | None:
        """Return the fault if it is the endpoint's, which it is when a mere greeting fails too.

        Otherwise one bad conversation could stall the queue, or an unpaid bill mark every one as failed.
        """
        failed = [(task, fault) for task, fault in outcomes if isinstance(fault, ExtractionError)]
        for _, fault in failed:
            if isinstance(fault, ExtractorUnavailableError) and not isinstance(fault, TimedOutError):
                return fault
        if not failed:
            return None
        greeting = await self._outcome(endpoint, Task(_GREETING, failed[0][0].parameters))
        return ExtractorUnavailableError(*greeting.args) if isinstance(greeting, ExtractionError) else None

    async def _outcome(self, endpoint: Endpoint, task: Task) -> Extraction | ExtractionError:
        try:
            return await self._extract(endpoint, task)
        except ExtractionError as error:
            return error

    async def _extract(self, endpoint: Endpoint, task: Task) -> Extraction:
        """Read all of it, in parts if need be: leaving out the middle could leave a settled request open."""
        limit, so_far = self._settings.max_input_characters, Extraction()
        unread = deque(piece for message in task.messages for piece in _pieces(message))
        question: list[Message] = []  # the end of the previous part, which this one may answer
        while unread:
            lines = _take(unread, limit)
            own = [
                EarlierRequest(f"{_OWN}{n}", r.text, r.reference, r.promise)
                for n, r in enumerate(so_far.requests)
            ]
            continued = {request.continues for request in so_far.requests}
            others = [earlier for earlier in task.earlier if earlier.id not in continued]
            part = Task([*question, *lines], task.parameters, [*others, *own], task.date)
            try:
                answer = await endpoint.ask(prompt.messages(part), schema(part))
            except TooLongError:
                if len(lines) == 1 or _size(lines) <= _PIECE:
                    raise
                limit = _size(lines) // 2
                unread.extendleft(reversed(lines))
                continue
            so_far = _extend(so_far, read_answer(answer, part))
            if unread:  # nothing unchecked is shown to the model as fact
                so_far = await asyncio.to_thread(check, task, so_far)
            question = lines[-1:] if lines[-1].role == "agent" else []
        return so_far


def _pieces(message: Message) -> list[Message]:
    if len(message.text) <= _PIECE:
        return [message] if message.text.strip() or message.role == "tool" else []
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
    return sum(len(prompt.line_of(line)) + 1 for line in lines)


def _take(unread: deque[Message], limit: int) -> list[Message]:
    lines = [unread.popleft()]
    size = _size(lines)
    while unread and (size := size + _size([unread[0]])) <= limit:
        lines.append(unread.popleft())
    return lines


def _extend(earlier: Extraction, later: Extraction) -> Extraction:
    requests = list(earlier.requests)
    for request in later.requests:
        if request.continues and request.continues.startswith(_OWN):
            n = int(request.continues.removeprefix(_OWN))
            requests[n] = _updated(requests[n], request)
        else:
            requests.append(request)
    parameters = {}
    for variable in earlier.parameters | later.parameters:
        taken_back = later.cleared.get(variable)
        before = earlier.parameters.get(variable, [])
        if taken_back and before and before[-1].value == taken_back.value:
            before = []
        parameters[variable] = before + later.parameters.get(variable, [])
    restated = {(variable, said.value) for variable, found in later.parameters.items() for said in found}
    cleared = {
        variable: said for variable, said in earlier.cleared.items() if (variable, said.value) not in restated
    }
    return Extraction(
        name=later.name or earlier.name,
        requests=requests,
        notes=earlier.notes + later.notes,
        parameters=parameters,
        cleared=cleared | later.cleared,
    )


def _updated(request: Request, later: Request) -> Request:
    """Return a request as a later part leaves it. Its promise stands until it is replaced or kept."""
    promised = request if later.open and not later.promise else later
    reference = later.reference or request.reference
    return replace(request, open=later.open, promise=promised.promise, due=promised.due, reference=reference)
