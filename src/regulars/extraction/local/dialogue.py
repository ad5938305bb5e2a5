"""All that the local extractor finds besides custom parameters: the name, requests and notes."""

from collections.abc import Sequence

from msgspec.structs import replace

from regulars.extraction.contract import EarlierRequest, Extraction, Finding, Request, Task
from regulars.extraction.local.model.passage import passages
from regulars.extraction.local.model.tokens import Line, lines_of
from regulars.extraction.local.names import customer_name
from regulars.extraction.local.notes import notes, references
from regulars.extraction.local.reading import Encodings
from regulars.extraction.local.requests import requests
from regulars.extraction.summary import customer_language

_MOST_CARRIED = 20  # requests that one part of a very long conversation hands to the next


def read(tasks: Sequence[Task], encodings: Encodings) -> list[Extraction]:
    """An extraction for each task. `encodings` are the tuned encoder's."""
    lines = [list(lines_of(task.messages)) for task in tasks]
    encodings.fetch(line.text for own in lines for line in own)
    return [_read(task, own, encodings) for task, own in zip(tasks, lines, strict=True)]


def _read(task: Task, lines: Sequence[Line], encodings: Encodings) -> Extraction:
    if not any(message.role == "customer" and message.text.strip() for message in task.messages):
        return Extraction()
    name, language = None, customer_language(task.messages)
    noted: list[Finding] = []
    found: dict[str, Request] = {}
    for passage in passages(task.messages, lines, encodings.fetch(line.text for line in lines)):
        name, codes = customer_name(passage, name), references(passage)
        noted += notes(passage, codes, language)
        carried = [EarlierRequest(id, r.text, r.reference, r.promise) for id, r in found.items() if r.open]
        earlier = [*(own for own in task.earlier if own.id not in found), *carried[-_MOST_CARRIED:]]
        for request in requests(passage, codes, earlier, task.date, encodings):
            id = request.continues or f"new-{len(found)}"
            if before := found.get(id):
                request = replace(request, text=before.text, quote=before.quote, continues=before.continues)
            found[id] = request
    return Extraction(name=name, requests=list(found.values()), notes=noted)
