"""Scores extractions against labels: precision, recall and each miss."""

import codecs
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

import msgspec
from msgspec import UNSET, Struct, UnsetType

from regulars.conversation import Conversation, Value
from regulars.errors import InputError
from regulars.extraction.contract import Extraction
from regulars.extraction.pipeline import known_values
from regulars.schema import NAME, Agent

OPEN = "open intent"  # with a space, as no variable has one


class _Stated(Struct, rename="camel"):
    """The fields of a record that label it, where an absent one differs from an empty one."""

    customer_name: str | UnsetType | None = UNSET
    parameters: dict[str, Value | list[Value]] = {}
    open: bool | UnsetType = UNSET
    secrets: list[str] = []


class Labels(Struct, frozen=True):
    """What a conversation should yield. A field that is absent from `values` is not scored."""

    values: dict[str, list[Value]]
    secrets: list[str]

    @classmethod
    def from_dict(cls, record: object, agent: Agent) -> Self:
        """Read `customerName`, `parameters`, `open` and `secrets`, or raise `InputError`."""
        try:
            stated = msgspec.convert(record, _Stated)
        except msgspec.ValidationError as error:
            raise InputError(str(error)) from None
        name = stated.customer_name or None
        known = _values_of(
            known_values(Conversation([], customer_name=name, parameters=stated.parameters), agent)
        )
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
        if any(
            secret in text for text in _texts(msgspec.to_builtins(extraction)) for secret in labels.secrets
        ):
            self.leaks.append(place)


def read_labelled(
    file: Path, agent: Agent, labels: Path | None = None
) -> Iterator[tuple[str, tuple[Conversation, Labels] | InputError]]:
    """Each line's place, with its conversation and labels or its fault. `labels` holds them apart, by id.

    The conversation comes without its known values, which would otherwise win over the extractor's.
    """
    apart: dict[str, object] = {}
    for place, record in _records(labels) if labels else ():
        if isinstance(record, InputError):
            yield place, record
        else:
            apart[str(record.get("id"))] = record
    for place, record in _records(file):
        if isinstance(record, InputError):
            yield place, record
            continue
        try:
            conversation = Conversation.from_dict(record)
            wanted = Labels.from_dict(apart.get(conversation.effective_id, {}) if labels else record, agent)
        except InputError as error:
            yield place, error
        else:
            yield place, (msgspec.structs.replace(conversation, customer_name=None, parameters={}), wanted)


def _records(file: Path) -> Iterator[tuple[str, dict[str, object] | InputError]]:
    try:
        lines = file.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines()
    except OSError as error:
        raise InputError(f"{file}: cannot be read: {error.strerror}") from None
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            yield f"{file}:{number}", msgspec.json.decode(line, type=dict[str, object])
        except msgspec.DecodeError as error:
            yield f"{file}:{number}", InputError(str(error))
        except (UnicodeDecodeError, RecursionError):
            yield f"{file}:{number}", InputError("it is not UTF-8, or is nested too deeply")


def _values_of(extraction: Extraction) -> dict[str, list[Value]]:
    return {
        NAME: [extraction.name.value] if extraction.name else [],
        OPEN: [True] * any(request.is_open for request in extraction.requests),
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
