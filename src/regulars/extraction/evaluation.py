"""Scores extractions against labels: precision, recall and each miss."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Self

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from regulars.conversation import Conversation, Value
from regulars.errors import InputError
from regulars.extraction.contract import Extraction, Request
from regulars.extraction.pipeline import known_values
from regulars.extraction.request_scores import LabelledRequest, compare
from regulars.extraction.summary import summarise
from regulars.schema import NAME, Agent

# Each has a space, as no variable has one.
OPEN, REQUESTS, OPEN_REQUESTS, REFERENCES = (
    "open intent",
    "all requests",
    "open requests",
    "reference numbers",
)
MOST_LABELLED_REQUESTS = 100

_CODE = re.compile(r"(?<!\S)(?:\S*\d\S*|[A-Z]{5,})$")

_Record = dict[str, object]


class _Stated(Struct, rename="camel"):
    """The fields of a record that label it, where an absent one differs from an empty one."""

    customer_name: str | UnsetType | None = UNSET
    parameters: dict[str, Value | list[Value] | None] = {}
    open: bool | UnsetType = UNSET
    requests: Annotated[list[LabelledRequest], Meta(max_length=MOST_LABELLED_REQUESTS)] | None = None
    references: list[str] | None = None
    secrets: list[Annotated[str, Meta(min_length=1)]] = []


class Labels(Struct, frozen=True):
    """What a conversation should yield. A field that is absent from `values` is not scored."""

    values: dict[str, list[Value]]
    secrets: list[str]
    requests: list[LabelledRequest] | None = None

    @classmethod
    def from_dict(cls, record: Mapping[str, object], agent: Agent) -> Self:
        """Read the labels of a record, or raise `InputError`."""
        if "customer_name" in record:  # it would go unscored without a word
            raise InputError("write customer_name as customerName")
        try:
            stated = msgspec.convert(record, _Stated)
        except msgspec.ValidationError as error:
            raise InputError(str(error)) from None
        name = stated.customer_name or None
        parameters = {key: [] if given is None else given for key, given in stated.parameters.items()}
        known = _values_of(known_values(Conversation([], customer_name=name, parameters=parameters), agent))
        fields = [parameter.variable for key in stated.parameters if (parameter := agent.parameter(key))]
        values = {
            field: known.get(field, []) for field in [NAME] * (stated.customer_name is not UNSET) + fields
        }
        if stated.open is not UNSET:
            values[OPEN] = [True] * stated.open
        if stated.references is not None:
            values[REFERENCES] = [_plain(code) for code in stated.references]
        if not values and not stated.secrets and stated.requests is None:
            raise InputError(
                "it has no label: give customerName, parameters, requests, references, open or secrets"
            )
        return cls(values, stated.secrets, stated.requests)


class Score(Struct):
    """A wrong value counts against precision and recall. Silence counts against recall alone."""

    right: int = 0
    found: int = 0
    wanted: int = 0

    def add(self, right: int, found: int, wanted: int) -> None:
        self.right += right
        self.found += found
        self.wanted += wanted

    @property
    def precision(self) -> float | None:
        return self.right / self.found if self.found else None

    @property
    def recall(self) -> float | None:
        return self.right / self.wanted if self.wanted else None


class Miss(Struct, frozen=True):
    place: str
    field: str
    wanted: list[Value]
    found: list[Value]


class Report(Struct, rename="camel"):
    """Scores by field, the misses behind them, and the places where a secret was kept."""

    conversations: int = 0
    with_requests: int = 0
    """The conversations whose requests are labelled."""
    wholly_right: int = 0
    """Those of them whose open requests are exactly right and none is called settled, whose summary names
    the main request, and in which no name or reference is made up."""
    called_settled: int = 0
    scores: dict[str, Score] = {}
    misses: list[Miss] = []
    leaks: list[str] = []

    def add(self, place: str, labels: Labels, extraction: Extraction) -> None:
        self.conversations += 1
        extracted, is_made_up = _values_of(extraction), False
        for field, wanted in labels.values.items():
            found = extracted.get(field, [])
            want, got = _comparable(wanted), _comparable(found)
            self.scores.setdefault(field, Score()).add(len(want & got), len(got), len(want))
            is_made_up |= field in (NAME, REFERENCES) and not got <= want
            if want != got:
                self.misses.append(Miss(place, field, wanted, found))
        if labels.requests is not None:
            self.with_requests += 1
            self.wholly_right += (
                self._add_requests(place, labels.requests, extraction.requests) and not is_made_up
            )
        kept = _comparable(list(_texts(msgspec.to_builtins(extraction))))
        if any(secret in text for secret in _comparable(labels.secrets) for text in kept):
            self.leaks.append(place)

    def _add_requests(self, place: str, labelled: list[LabelledRequest], found: list[Request]) -> bool:
        """Score them, and return whether the next agent would be told rightly."""
        recognised, *of_open, called_settled = compare(found, labelled)
        self.scores.setdefault(REQUESTS, Score()).add(recognised, len(found), len(labelled))
        self.scores.setdefault(OPEN_REQUESTS, Score()).add(*of_open)
        self.called_settled += called_settled
        summary = summarise(found, "en")
        names_the_main_one = all(label.is_in(summary) for label in labelled if label.main)
        is_right = len(set(of_open)) == 1 and not called_settled and names_the_main_one
        if not is_right:
            told: list[Value] = [f"{own.text} ({'open' if own.open else 'settled'})" for own in found]
            self.misses.append(
                Miss(place, REQUESTS, [f"{label} ({label.state})" for label in labelled], told)
            )
        return is_right


def read_labelled(
    file: Path, agent: Agent, labels: Path | None = None
) -> Iterator[tuple[str, tuple[Conversation, Labels] | InputError]]:
    """Each line's place, with its conversation and labels or its fault. `labels` holds them apart, by id.

    The conversation comes without its known values, which would otherwise win over the extractor's.
    """
    apart: dict[str, _Record] = {}
    for place, record in _records(labels) if labels else ():
        if isinstance(record, InputError):
            yield place, record
        elif "id" not in record:
            yield place, InputError("it has no id to say which conversation it labels")
        elif apart.setdefault(str(record["id"]), record) is not record:
            yield place, InputError("an earlier line has the same id")
    for place, record in _records(file):
        try:
            case = (
                record if isinstance(record, InputError) else _case(record, agent, apart if labels else None)
            )
        except InputError as error:
            case = error
        yield place, case


def _case(record: _Record, agent: Agent, apart: Mapping[str, _Record] | None) -> tuple[Conversation, Labels]:
    conversation = Conversation.from_dict(record | {"customerName": None, "parameters": {}})
    if apart is not None and conversation.effective_id not in apart:
        raise InputError("no line of the labels has its id")
    return conversation, Labels.from_dict(apart[conversation.effective_id] if apart else record, agent)


def _records(file: Path) -> list[tuple[str, _Record | InputError]]:
    try:
        lines = file.read_text("utf-8-sig").split("\n")
    except OSError as error:
        raise InputError(f"{file}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{file}:{line}: it is not UTF-8; save the file as UTF-8") from None
    records = [(f"{file}:{n}", _record(line)) for n, line in enumerate(lines, 1) if line.strip()]
    if len(records) > 1 and all(isinstance(record, InputError) for _, record in records):
        raise InputError(f"{file}: it is not JSON Lines, with one whole JSON object on each line")
    return records


def _record(line: str) -> _Record | InputError:
    try:
        return msgspec.json.decode(line, type=_Record)
    except msgspec.DecodeError as error:
        return InputError(str(error))
    except RecursionError:
        return InputError("it is nested too deeply")


def _values_of(extraction: Extraction) -> dict[str, list[Value]]:
    codes = [code for note in extraction.notes for code in _CODE.findall(str(note.value))]
    codes += [request.reference for request in extraction.requests]
    return {
        NAME: [extraction.name.value] if extraction.name else [],
        OPEN: [True] * any(request.open for request in extraction.requests),
        REFERENCES: [*dict.fromkeys(_plain(code) for code in codes if code)],
        **{variable: [f.value for f in findings] for variable, findings in extraction.parameters.items()},
    }


def _plain(code: str) -> str:
    return re.sub(r"\W", "", code).upper()


def _comparable(values: Sequence[Value]) -> set[str]:
    return {unicodedata.normalize("NFC", str(value)).casefold() for value in values}


def _texts(node: object) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, Mapping | list):
        for child in node.values() if isinstance(node, Mapping) else node:
            yield from _texts(child)
