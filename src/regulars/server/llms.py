"""The LLM endpoints that the operator names, and that a maker may then choose for an agent.

A maker never types an address or the name of a variable: with those, an admin key could send the server's
environment anywhere.
"""

import tomllib
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

import msgspec

from regulars.config import parse_agent
from regulars.errors import ConfigError, ExtractionError, ExtractorUnavailableError
from regulars.extraction.contract import Extraction, Task
from regulars.schema import LLM

LLMSource = str | PathLike[str] | Mapping[str, LLM]
"""The path of a TOML file that has a table for each endpoint, or the endpoints by name."""


def load_llms(source: LLMSource) -> dict[str, LLM]:
    """Hold each endpoint to the rules of an agent's `[llm]`, or raise a `ConfigError` with every problem."""
    if isinstance(source, Mapping):
        tables, place = msgspec.to_builtins(dict(source)), ""
    else:
        tables, place = _read(Path(source)), f"{source}: "
    llms = {}
    problems: list[str] = []
    for name, table in tables.items():
        try:
            llm = parse_agent({"name": "any", "llm": table}).llm
        except ConfigError as error:
            problems += (f"{place}{name}{problem.removeprefix('llm')}" for problem in error.problems)
        else:
            assert llm
            llms[name] = llm
    if problems:
        raise ConfigError(*problems)
    return llms


def not_offered(name: str) -> str:
    return f"the service was not started with an LLM named {name[:64]!r}"


class MissingLLM:
    """Stands in for a chosen endpoint that is no longer offered. Conversations wait, as in an outage."""

    def __init__(self, name: str) -> None:
        self._cause = f"{not_offered(name)}; name it in --llms, or choose another extractor in Settings"

    async def extract(self, tasks: Sequence[Task]) -> list[Extraction | ExtractionError]:
        return [ExtractorUnavailableError(self._cause)] * len(tasks)

    async def warm(self) -> None:
        pass

    async def advice(self) -> list[str]:
        return []

    async def close(self) -> None:
        pass


def _read(file: Path) -> dict[str, object]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"{file}: {error.strerror}") from None
    except ValueError as error:
        raise ConfigError(f"{file}: not valid TOML in UTF-8: {error}") from None
