"""The shape that the model's answer must take, and how it is read."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

import msgspec
from msgspec import Struct

from regulars.errors import ExtractionError
from regulars.extraction.contract import MAX_QUOTE, Extraction, Finding, Request, Task
from regulars.extraction.due_dates import due_date
from regulars.extraction.evidence import Evidence
from regulars.extraction.languages import language_of
from regulars.schema import Parameter

_MOST_ITEMS = 12
_FURTHEST_DUE = timedelta(days=366)
_PHRASE = {"type": "string", "maxLength": MAX_QUOTE}
_OPTIONAL = {"anyOf": [_PHRASE, {"type": "null"}]}

# OpenAI's strict mode refuses a schema with more choices than this in all, or with these in a name or choice.
_MOST_CHOICES = 1_000
_NOT_IN_A_LITERAL = re.compile(r'["\\]')


class _Request(Struct):
    quote: str
    text: str
    open: bool
    continues: int | None = None
    reference: str | None = None
    promise: str | None = None
    due_words: str | None = None
    due: str | None = None


class _Answer(Struct):
    """What is always asked for is required, so that a reply of another shape is no empty success."""

    name: Finding | None
    requests: list[_Request]
    notes: list[Finding]
    parameters: dict[str, list[Finding]] = {}
    cleared: dict[str, list[Finding]] = {}


def key_of(parameter: Parameter) -> str:
    """Return the name by which the model knows a parameter."""
    return _NOT_IN_A_LITERAL.sub("/", parameter.variable)  # no variable has a slash of its own


def schema(task: Task) -> dict[str, Any]:
    """The answer's JSON Schema. Quotes come first to ground what follows; bounds stop a model that loops."""
    said = {"$ref": "#/$defs/said"}
    request = _object(
        quote=_PHRASE,
        text=_PHRASE,
        continues={"type": "integer"},
        reference=_OPTIONAL,
        open={"type": "boolean"},
        promise=_OPTIONAL,
        due_words=_OPTIONAL,
        due=_OPTIONAL,
    )
    fields: dict[str, Any] = {
        "name": {"anyOf": [said, {"type": "null"}]},
        "requests": _array(request, _MOST_ITEMS),
        "notes": _array(said, _MOST_ITEMS),
    }
    if task.parameters:
        fields["parameters"] = _strict(_parameters(task.parameters))
    if replaced := [parameter for parameter in task.parameters if parameter.mode == "replace"]:
        fields["cleared"] = _strict({key_of(parameter): _findings(parameter) for parameter in replaced})
    return _strict(fields) | {"$defs": {"said": _object(quote=_PHRASE, value=_PHRASE)}}


def read_answer(content: str, task: Task) -> Extraction:
    """Return the model's proposal, still to be checked."""
    content = content.rpartition("</think>")[2] if content.lstrip().startswith("<think>") else content
    try:  # a model that is not held to the schema may put a fence or a sentence around it
        answer = msgspec.json.decode(content[content.find("{") : content.rfind("}") + 1], type=_Answer)
    except (msgspec.DecodeError, RecursionError):
        raise ExtractionError("the LLM's answer is not JSON of the shape that was asked for") from None
    agent = Evidence([message for message in task.messages if message.role == "agent"])
    variables = {key_of(parameter): parameter.variable for parameter in task.parameters}
    return Extraction(
        name=answer.name,
        requests=[_request(request, task, agent) for request in answer.requests],
        notes=answer.notes,
        parameters={variables[key]: said for key, said in answer.parameters.items() if key in variables},
        cleared={
            variables[key]: said[-1] for key, said in answer.cleared.items() if key in variables and said
        },
    )


def _request(said: _Request, task: Task, agent: Evidence) -> Request:
    """A promise counts only in the agent's own words, since the business will be held to it."""
    promise = agent.find(said.promise or "") if said.open else None
    number = said.continues or 0
    return Request(
        said.text,
        said.quote,
        said.open,
        promise=promise[1] if promise else None,
        due=_due(said, task.date, agent) if promise else None,
        reference=said.reference,
        continues=task.earlier[number - 1].id if 0 < number <= len(task.earlier) else None,
    )


def _due(said: _Request, today: date, agent: Evidence) -> date | None:
    """Models miscount days, so their date stands only for words that `due_date` cannot read."""
    if not (words := agent.find(said.due_words or "")):
        return None
    if counted := due_date(words[1], today, language_of([agent.text])):
        return counted
    with suppress(ValueError):
        if today <= (due := date.fromisoformat(said.due or "")) <= today + _FURTHEST_DUE:
            return due
    return None


def _parameters(parameters: Sequence[Parameter]) -> dict[str, object]:
    """Values that the schema cannot list are still in the prompt, and the check holds the answer to them."""
    fields: dict[str, object] = {}
    room = _MOST_CHOICES
    for parameter in parameters:
        values = parameter.values
        fits = len(values) <= room and not any(_NOT_IN_A_LITERAL.search(str(value)) for value in values)
        fields[key_of(parameter)] = _findings(parameter, values if fits else ())
        room -= len(values) * fits
    return fields


def _findings(parameter: Parameter, choices: Sequence[object] = ()) -> dict[str, Any]:
    value = {"type": parameter.type} | ({"enum": list(choices)} if choices else {})
    return _array(
        _object(quote=_PHRASE, value=value), len(parameter.values) if parameter.mode == "append" else 1
    )


def _object(**fields: object) -> dict[str, Any]:
    return _strict(fields)


def _strict(fields: Mapping[str, object]) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _array(items: object, most: int) -> dict[str, Any]:
    return {"type": "array", "items": items, "maxItems": most}
