"""Conversations under one business's whole schema, where talk of one parameter must not set off another.

A file in `text/businesses/` has, under each `# business`:

- `@ TYPE: NAME | DESCRIPTION | VALUES`, each part in English, French and Spanish with `//` between.
  The type `list` is a string in append mode.
- `MESSAGES = NAME: VALUES; ...`, with messages as in `frames.txt`. A parameter that is left out has no
  value, and one with `?` could fairly go either way.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from random import Random

from msgspec.structs import replace

from regulars.conversation import Message, Value
from regulars.extraction.languages import language_of
from regulars.schema import Parameter
from training.parameters.entries import LANGUAGES, TEXT, Example, headed_lines
from training.parameters.parts import PartWriter
from training.parameters.written import surround


@dataclass
class Line:
    messages: list[Message]
    labels: dict[int, list[int] | None]
    """The places of the values, by the place of their parameter."""
    language: int


@dataclass
class Business:
    name: str
    wordings: list[list[Parameter]] = field(default_factory=list)
    """Each parameter in each language."""
    lines: list[Line] = field(default_factory=list)


def examples(rounds: int) -> Iterator[Example]:
    """Each line as it was written, and then in further rounds with other schemas and surroundings."""
    random = Random(4)
    for turn in range(rounds):
        for business in _businesses():
            for line in business.lines:
                yield _varied(business, line, random) if turn else _example(business, [line], 0, random)


def _varied(business: Business, line: Line, random: Random) -> Example:
    others = [
        other
        for other in business.lines
        if other is not line and other.language == line.language and not other.labels.keys() & line.labels
    ]
    # A line with no label may deny what another states, so only labelled ones are put together.
    others = [other for other in others if other.labels and line.labels and len(business.wordings) > 1]
    lines = [line, random.choice(others)] if others and random.random() < 0.35 else [line]
    wording = random.choice([0, 1, 2, *[line.language % 3] * 2])
    example = _example(business, random.sample(lines, len(lines)), wording, random)

    writer = PartWriter(random, line.language)
    example.messages, _, unchecked = surround(example.messages, writer)
    example.unchecked = {parameter.variable: unchecked for parameter in example.parameters}

    kept = [_thinned(parameter, random) for parameter in example.parameters if random.random() < 0.9]
    example.parameters = kept or example.parameters
    example.labels = {
        p.variable: {value: set() for value in example.labels[p.variable] if value in p.values}
        for p in example.parameters
        if p.variable in example.labels
    }
    return example


def _thinned(parameter: Parameter, random: Random) -> Parameter:
    """A request that the schema lacks must not be taken for the nearest one that it has."""
    if parameter.mode == "replace" or random.random() < 0.5:
        return parameter
    return replace(parameter, values=tuple(random.sample(parameter.values, len(parameter.values) - 1)))


def _example(business: Business, lines: list[Line], wording: int, random: Random) -> Example:
    parameters = [wordings[wording] for wordings in business.wordings]
    writer, messages = PartWriter(random, lines[0].language), []
    for line in lines:
        messages = writer.joined(messages, line.messages)
    given = {place: values for line in lines for place, values in line.labels.items()}
    labels: dict[str, dict[Value, set[int]]] = {
        parameter.variable: {parameter.values[value]: set() for value in values}
        for place, parameter in enumerate(parameters)
        if (values := given.get(place, [])) is not None
    }
    cleared = dict.fromkeys(labels)  # These lines do not say what is taken back.
    return Example(f"business {business.name}", messages, parameters, labels, cleared=cleared)


@cache
def _businesses() -> list[Business]:
    found: dict[str, Business] = {}
    for file in sorted((TEXT / "businesses").iterdir()):
        for name, text in headed_lines(file):
            business = found.setdefault(name, Business(name))
            if text.startswith("@ "):
                business.wordings.append(_wordings(text[2:]))
            else:
                business.lines.append(_line(text, [wordings[0] for wordings in business.wordings]))
    return list(found.values())


def _wordings(text: str) -> list[Parameter]:
    kind, _, rest = text.partition(": ")
    names, abouts, *listed = (part.split(" // ") for part in rest.split(" | "))
    if kind == "boolean":
        values = [(True, False)] * 3
    elif kind == "number":
        values = [tuple(map(int, listed[0][0].split(", ")))] * 3
    else:
        values = [tuple(own.split(", ")) for own in listed[0]]
    kind, mode = ("string", "append") if kind == "list" else (kind, "replace")
    return [
        Parameter(name, kind, about, own, mode)
        for name, about, own in zip(names, abouts, values, strict=True)
    ]


def _line(text: str, parameters: list[Parameter]) -> Line:
    said, _, labelled = text.partition(" = ")
    messages = [
        Message("agent" if part.startswith("A: ") else "customer", part.removeprefix("A: "))
        for part in said.split(" > ")
    ]
    labels = {}
    for variable, values in (label.split(": ") for label in labelled.split("; ") if label):
        place = [parameter.variable for parameter in parameters].index(variable)
        names = [str(value).lower() for value in parameters[place].values]
        labels[place] = None if values == "?" else [names.index(v) for v in values.lower().split(", ")]
    return Line(messages, labels, LANGUAGES.index(language_of([said])))


def is_heading(parameter: Parameter) -> bool:
    """Whether it is one of `headings.txt`, whose values are departments."""
    return parameter.description in _headings()


@cache
def _headings() -> str:
    return (TEXT / "businesses" / "headings.txt").read_text(encoding="utf-8")
