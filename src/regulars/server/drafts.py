"""Definitions as they cross the API: agent.toml as text, or as camelCase JSON."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from regulars.clock import local_date, moment
from regulars.config import MAX_FILE_BYTES, PATH_SETTINGS, parse_agent, parse_toml, to_toml
from regulars.errors import ConfigError, InputError
from regulars.memory import Context, Entry, OpenIntent
from regulars.schema import LLM, Agent, Platforms, VapiSettings
from regulars.server.agents import Definition
from regulars.server.llms import not_offered
from regulars.server.problems import camel

# With these, whoever holds an admin key could read the server's files or send out its environment.
_FILE_ONLY = ("llm", "webhooks", *PATH_SETTINGS)
_SNAKE = {camel(field): field for shape in (Agent, LLM, VapiSettings) for field in shape.__struct_fields__}
_CAMEL = {field: name for name, field in _SNAKE.items()}


class Draft(Struct, frozen=True):
    """Either `definition`, which is agent.toml as camelCase JSON, or `toml`.

    In a `definition`, `llm` may be the name of one of the operator's endpoints.
    """

    definition: dict[str, Any] | None = None
    toml: str | None = None

    def agent(self) -> Agent:
        if self.toml is not None and self.definition is None:
            return parse_toml(self.toml)
        if self.definition is not None and self.toml is None:
            table = self.definition if self._llm_name is None else self.definition | {"llm": None}
            return parse_agent(_renamed(table, _SNAKE))
        raise InputError("send either definition or toml")

    def storable(self, llms: Mapping[str, LLM]) -> Definition:
        """Like `agent`, for a definition that the console is to own."""
        agent, llm = self.agent(), self._llm_name
        if llm is None and agent.llm in llms.values():  # an export spells the chosen endpoint out
            agent, llm = replace(agent, llm=None), next(name for name in llms if llms[name] == agent.llm)
        problems = [f"{key}: only a file or code may set this" for key in _FILE_ONLY if getattr(agent, key)]
        problems += [
            f"platforms.{name}.secret_env: only a file or code may set this"
            for name in Platforms.__struct_fields__
            if (settings := getattr(agent.platforms, name)) and settings.secret_env
        ]
        if llm is not None and llm not in llms:
            problems.append(f"llm: {not_offered(llm)}")
        if len(to_toml(agent).encode()) > MAX_FILE_BYTES:
            problems.append(f"a definition has at most {MAX_FILE_BYTES:,} bytes")
        if problems:
            raise ConfigError(*problems)
        return Definition(agent, "console", llm=llm)

    @property
    def _llm_name(self) -> str | None:
        llm = (self.definition or {}).get("llm")
        return llm if isinstance(llm, str) else None


def as_json(definition: Definition) -> dict[str, Any]:
    """With every setting, at its default too, so that a form can show it."""
    table = _renamed(msgspec.to_builtins(msgspec.structs.asdict(definition.agent)), _CAMEL)
    return table if definition.llm is None else table | {"llm": definition.llm}


def sample_context(agent: Agent, now: float) -> Context:
    """A made-up customer who has a value for every variable."""
    at, today = moment(now), local_date(now, None, agent.timezone)
    return Context(
        "known",
        customer_name="Nadia Okafor",
        past_conversation_summary=f"{today}: Refund for the blender: still open.",
        past_open_intent_list=[OpenIntent("sample", "refund for the blender", at, today, today)],
        parameters={
            p.variable: p.values[0] if p.mode == "replace" else [Entry(p.values[0], at, today)]
            for p in agent.parameters
        },
        basis="authentication",
    )


def _renamed(table: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    return {
        names.get(key, key): _renamed(value, names) if isinstance(value, dict) else value
        for key, value in table.items()
    }
