"""Scores extractions against labels: precision, recall and each miss."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Self

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from regulars.conversation import Conversation, Value
from regulars.errors import InputError
from regulars.extraction.contract import Extraction
from regulars.extraction.pipeline import known_values
from regulars.schema import NAME, Agent

OPEN = "open intent"  # with a space, as no variable has one

_Record = dict[str, object]


class _Stated(Struct, rename="camel"):
    """The fields of a record that label it, where an absent one differs from an empty one."""

    customer_name: str | UnsetType | None = UNSET
    parameters: dict[str, Value | list[Value] | None] = {}
    open: bool | UnsetType = UNSET
    secrets: list[Annotated[str, Meta(min_length=1)]] = []


class Labels(Struct, frozen=True):
    """What a conversation should yield. A field that is absent from `values` is not scored."""

    values: dict[str, list[Value]]
    secrets: list[str]

    @classmethod
    def from_dict(cls, record: Mapping[str, object], agent: Agent) -> Self:
        """Read `customerName`, `parameters`, `open` and `secrets`, or raise `InputError`."""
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
        if not values and not stated.secrets:
            raise InputError("it has no label: give customerName, parameters, open or secrets")
        return cls(values, stated.secrets)


class Score(Struct):
    """A wrong value counts against precision and recall. Silence counts against recall alone."""

    right: int = 0
    found: int = 0
    wanted: int = 0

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


class Report(Struct):
    """Scores by field, the misses behind them, and the places where a secret was kept."""

    conversations: int = 0
    scores: dict[str, Score] = {}
    misses: list[Miss] = []
    leaks: list[str] = []

    def add(self, place: str, labels: Labels, extraction: Extraction) -> None:
        self.conversations += 1
        extracted = _values_of(extraction)
        for field, wanted in labels.values.items():
            found = extracted.get(field, [])
            want, got = _comparable(wanted), _comparable(found)
            score = self.scores.setdefault(field, Score())
            score.right += len(want & got)
            score.found += len(got)
            score.wanted += len(want)
            if want != got:
                self.misses.append(Miss(place, field, wanted, found))
        kept = _comparable(list(_texts(msgspec.to_builtins(extraction))))
        if any(secret in text for secret in _comparable(labels.secrets) for text in kept):
            self.leaks.append(place)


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
    return {
        NAME: [extraction.name.value] if extraction.name else [],
        OPEN: [True] * any(request.open for request in extraction.requests),
        **{variable: [f.value for f in findings] for variable, findings in extraction.parameters.items()},
    }


def _comparable(values: Sequence[Value]) -> set[str]:
    return {unicodedata.normalize("NFC", str(value)).casefold() for value in values}


def _texts(node: object) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, Mapping | list):
        for child in node.values() if isinstance(node, Mapping) else node:
            yield from _texts(child)
