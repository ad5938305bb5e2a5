"""Reads and writes an agent's definition, and names everything that is wrong with one."""

import math
import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, get_args
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Struct

from regulars.errors import ConfigError
from regulars.patterns import compile_pattern
from regulars.schema import (
    BUILT_INS,
    LLM,
    Agent,
    Child,
    Event,
    Parameter,
    Platforms,
    PlatformSettings,
    VapiSettings,
    Webhook,
    fold,
    type_of,
)

DEFAULT_FILE = "agent.toml"
DEFAULT_STORAGE = "sqlite:///regulars.db"

AgentSource = str | PathLike[str] | Agent
"""The path of an agent.toml, or an agent that was built in code."""

PATH_SETTINGS = ("examples", "model_dir")

MAX_FILE_BYTES = 1_000_000
MAX_CHILD_DEPTH = 16
MAX_KEY_PARTS = 64
MAX_NAME = 64
MAX_VALUE = 30
MAX_WEBHOOKS = 5
MAX_PATTERNS = 50
DESCRIPTION_LENGTH = (30, 300)

# Upper ends keep a customer's document, and the record of a conversation's id, valid for every setting.
_RANGES = {
    "retention_days": 365,
    "idle_minutes": 10_080,
    "voice_idle_minutes": 10_080,
    "max_parameters": 20,
    "max_values": 200,
}
# tomllib's time and memory grow with the square of a key's parts.
_ENDLESS_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_KEY_PARTS}}}"""
)
_TABLES: dict[str, type[Struct]] = {
    "llm": LLM,
    "platforms": Platforms,
    "retell": PlatformSettings,
    "vapi": VapiSettings,
    "elevenlabs": PlatformSettings,
}
_TABLE_LISTS: dict[str, type[Struct]] = {"parameters": Parameter, "children": Child, "webhooks": Webhook}
_CHOICES = {
    "type": "must be string, number or boolean",
    "mode": "must be replace or append",
    "source": "must be conversation or application",
    "events": f"must be a list of these: {', '.join(get_args(Event))}",
}
_CASELESS = {"type": str.lower, "mode": str.lower, "source": str.lower, "region": str.upper}


def load_agent(source: AgentSource) -> Agent:
    """Read an agent.toml, whose paths are relative to its folder, or hold an `Agent` to the same rules."""
    if isinstance(source, Agent):
        return parse_agent(msgspec.to_builtins(source))
    file = Path(source)
    try:
        with file.open(encoding="utf-8-sig") as stream:
            agent = parse_toml(stream.read(MAX_FILE_BYTES + 1))
    except FileNotFoundError:
        raise ConfigError(f"{file}: no such file; `regulars init` writes one") from None
    except OSError as error:
        raise ConfigError(f"{file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{file}: TOML must be saved as UTF-8, and this file is not") from None
    except ConfigError as error:
        raise ConfigError(*(f"{file}: {problem}" for problem in error.problems)) from None
    paths = {key: getattr(agent, key) for key in PATH_SETTINGS}
    for key, to in paths.items():
        try:
            paths[key] = to and str((file.parent / Path(to).expanduser()).resolve())
        except (OSError, RuntimeError, ValueError):
            raise ConfigError(f"{file}: {key}: is not a usable path") from None
    return msgspec.structs.replace(agent, **paths)


def parse_toml(text: str) -> Agent:
    if len(text) > MAX_FILE_BYTES:
        raise ConfigError(f"a definition has at most {MAX_FILE_BYTES:,} characters")
    if _ENDLESS_KEY.search(text):
        raise ConfigError(f"a dotted key has at most {MAX_KEY_PARTS} parts")
    try:
        return parse_agent(tomllib.loads(text))
    except RecursionError:
        raise ConfigError("not valid TOML: it is nested too deeply") from None
    except ConfigError:
        raise
    except ValueError as error:
        raise ConfigError(f"not valid TOML: {error}") from None


def parse_agent(table: object) -> Agent:
    """Build an agent from snake_case data, or raise one `ConfigError` with every problem."""
    problems: list[str] = []
    fields = _read_table(table, Agent, "", problems)
    problems.extend(_agent_problems(fields))
    if problems:
        raise ConfigError(*problems)
    return msgspec.convert(fields, Agent)


def missing_paths(agent: Agent) -> list[str]:
    """Loading lets these pass, since a process that only recalls needs neither."""
    paths = ((key, getattr(agent, key)) for key in PATH_SETTINGS)
    return [f"{key}: {to} does not exist" for key, to in paths if to and not Path(to).exists()]


def to_toml(agent: Agent) -> str:
    import tomli_w

    return tomli_w.dumps(msgspec.to_builtins(agent), multiline_strings=True)


def _read_table(table: object, shape: type[Struct], place: str, problems: list[str]) -> dict[str, Any]:
    """The fields of `table` that have the right type. msgspec alone would stop at the first that has not."""
    if not isinstance(table, Mapping):
        problems.append(f"{place.rstrip('.') or 'the definition'}: must be a table")
        return {}
    if place.count("children[") > MAX_CHILD_DEPTH:
        problems.append(f"children: nest at most {MAX_CHILD_DEPTH} deep")
        return {}
    known = {field.name: field for field in msgspec.structs.fields(shape)}
    problems.extend(
        f"{place}{key}: is required" for key, f in known.items() if f.required and key not in table
    )
    fields: dict[str, Any] = {}
    for key, value in table.items():
        if key not in known:
            problems.append(f"{place}{key}: {_unknown(str(key), shape)}")
        elif key in _TABLE_LISTS and isinstance(value, list | tuple):
            fields[key] = [
                _read_table(item, _TABLE_LISTS[key], f"{place}{key}[{index}].", problems)
                for index, item in enumerate(value)
            ]
        elif key in _TABLE_LISTS:
            problems.append(f"{place}{key}: must be a list of tables, each headed [[{key}]]")
        elif key in _TABLES and value is not None:
            fields[key] = _read_table(value, _TABLES[key], f"{place}{key}.", problems)
        else:
            if key in _CASELESS and isinstance(value, str):
                value = _CASELESS[key](value.strip())
            try:
                fields[key] = msgspec.convert(value, known[key].type)
            except msgspec.ValidationError as error:
                problems.append(f"{place}{key}: {_CHOICES.get(key, error)}")
    return fields


def _unknown(key: str, shape: type[Struct]) -> str:
    from difflib import get_close_matches

    if key in Agent.__struct_fields__ and shape is not Agent:
        return "belongs to the root agent; move it above the first [table]"
    near = get_close_matches(key.lower(), shape.__struct_fields__, n=1)
    return f"is not a setting; did you mean {near[0]}?" if near else "is not a setting"


def _agent_problems(agent: dict[str, Any]) -> Iterator[str]:
    if "name" in agent and not _is_agent_name(agent["name"]):
        yield f"name: must be 1 to {MAX_NAME} letters, digits, spaces, dots, hyphens or underscores"
    for key, most in _RANGES.items():
        if key in agent and not 0 < agent[key] <= most:
            yield f"{key}: must be above 0 and at most {most:,}"
    yield from _phone_problems(agent.get("region"), agent.get("own_numbers", ()))
    yield from _pattern_problems(agent.get("secret_patterns", ()))
    if (timezone := agent.get("timezone")) is not None and not _is_time_zone(timezone):
        yield f"timezone: must be a name such as America/Chicago or UTC, not {timezone[:60]!r}"
    yield from _webhook_problems(agent.get("webhooks", []))
    yield from _llm_problems(agent.get("llm") or {})
    yield from _platform_problems(agent.get("platforms", {}))

    defaults = Agent("")
    parameters = agent.get("parameters", [])
    if len(parameters) > (most := agent.get("max_parameters", defaults.max_parameters)):
        yield f"parameters: at most {most}, not {len(parameters)}; max_parameters raises the limit"
    taken = {fold(name): f"the built-in /{name}" for name in BUILT_INS}
    for index, parameter in enumerate(parameters):
        place = f"parameters[{index}]"
        name = parameter.get("name")
        if name is not None and (holder := taken.setdefault(fold(name), place)) != place:
            yield f"{place}.name: must be unique, ignoring case and spaces, but {name!r} is {holder}"
        for problem in _parameter_problems(parameter, agent.get("max_values", defaults.max_values)):
            yield f"{place}.{problem}" + (f" (in {name!r})" if name else "")

    for name, count in Counter(_child_names(agent)).items():
        if not name:
            yield "children: a name must not be empty"
        elif count > 1:
            yield f"children: a name must be unique, ignoring case and spaces, but {count} are {name!r}"


def _is_time_zone(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (KeyError, OSError, ValueError):
        return False
    return True


def _is_agent_name(name: str) -> bool:
    # Thai and Indic letters carry marks, which are no word characters to `re`.
    unmarked = "".join(each for each in name if unicodedata.category(each)[0] != "M")
    return len(name) <= MAX_NAME and bool(re.fullmatch(r"\w[\w .-]*", unmarked))


def _parameter_problems(parameter: dict[str, Any], max_values: int) -> Iterator[str]:
    name = " ".join(parameter.get("name", "x").split())  # any kind of space is dropped from the variable
    if not (name[:1].isalpha() and name.isprintable() and len(name) <= MAX_NAME and "/" not in name):
        yield f"name: must start with a letter, have no slash and be at most {MAX_NAME} characters"
    least, most = DESCRIPTION_LENGTH
    if "description" in parameter and not least <= (length := len(parameter["description"].strip())) <= most:
        yield f"description: must be {least} to {most} characters, not {length}"
    if (values := parameter.get("values")) is None:
        return
    if not 1 <= len(values) <= max_values:
        remedy = "; max_values raises the limit" if values else ""
        yield f"values: must be 1 to {max_values} values, not {len(values)}{remedy}"
    seen = set()
    for index, value in enumerate(values):
        spelling = (type_of(value), value.strip().casefold() if isinstance(value, str) else value)
        if type_of(value) != parameter.get("type", type_of(value)):
            yield f"values[{index}]: must be a {parameter['type']}, but {value!r} is a {type_of(value)}"
        elif not 1 <= len(str(value)) <= MAX_VALUE or not str(value).isprintable():
            yield f"values[{index}]: must be 1 to {MAX_VALUE} characters on one line"
        elif str(value) != str(value).strip():
            yield f"values[{index}]: must not start or end with a space"
        elif isinstance(value, float) and not math.isfinite(value):
            yield f"values[{index}]: must be a finite number"
        elif spelling in seen:
            yield f"values[{index}]: must be unique, ignoring case, but {value!r} is repeated"
        seen.add(spelling)


def _child_names(agent: dict[str, Any]) -> Iterator[str]:
    for child in agent.get("children", []):
        if "name" in child:
            yield fold(child["name"])
        yield from _child_names(child)


def _phone_problems(region: str | None, own_numbers: tuple[str, ...]) -> Iterator[str]:
    if region is None and not own_numbers:
        return
    from regulars import phone

    if region is not None and not phone.is_region(region):
        yield f"region: must be a two-letter country code such as US, GB or TH, not {region!r}"
        return
    for index, number in enumerate(own_numbers):
        if phone.e164(number, region) is None:
            yield f"own_numbers[{index}]: must be a full phone number; a national spelling needs region"


def _pattern_problems(patterns: tuple[str, ...]) -> Iterator[str]:
    if len(patterns) > MAX_PATTERNS:
        yield f"secret_patterns: at most {MAX_PATTERNS}, not {len(patterns)}"
        return
    for index, pattern in enumerate(patterns):
        try:
            if compile_pattern(pattern).fullmatch(""):
                yield f"secret_patterns[{index}]: must not match an empty text"
        except ValueError as error:
            yield f"secret_patterns[{index}]: must be a regular expression in RE2's syntax ({error})"


def _webhook_problems(webhooks: list[dict[str, Any]]) -> Iterator[str]:
    if len(webhooks) > MAX_WEBHOOKS:
        yield f"webhooks: at most {MAX_WEBHOOKS}, not {len(webhooks)}"
    urls = [webhook.get("url") for webhook in webhooks[:MAX_WEBHOOKS]]
    for index, (url, webhook) in enumerate(zip(urls, webhooks, strict=False)):
        if url is not None and not re.fullmatch(r"https?://[^/\s]\S*", url):
            yield f"webhooks[{index}].url: must start with http:// or https://, and hold no space"
        elif url is not None and url in urls[:index]:
            yield f"webhooks[{index}].url: must be unique"
        if not re.fullmatch(r"(?!whsec_)[A-Za-z_]\w*", webhook.get("secret_env", "x")):
            yield f"webhooks[{index}].secret_env: must name an environment variable, not the secret itself"


def _platform_problems(platforms: dict[str, Any]) -> Iterator[str]:
    for name, settings in platforms.items():
        variable = (settings or {}).get("secret_env")
        if variable is not None and not re.fullmatch(r"(?!key_|wsec_)[A-Za-z_]\w*", variable):
            yield f"platforms.{name}.secret_env: must name an environment variable, not the secret itself"


def _llm_problems(llm: dict[str, Any]) -> Iterator[str]:
    if not llm.get("model", "x").strip():
        yield "llm.model: must not be empty"
    if llm.get("base_url") is not None and not re.match(r"https?://[^/\s]", llm["base_url"]):
        yield "llm.base_url: must start with http:// or https://"
    if not re.fullmatch(r"[A-Za-z_]\w*", llm.get("api_key_env", "x")):
        yield "llm.api_key_env: must be the name of an environment variable, not the key itself"
    if not 0 < llm.get("timeout_seconds", 1) <= 3_600:
        yield "llm.timeout_seconds: must be above 0 and at most 3,600"
    if llm.get("max_input_characters", 1_000) < 1_000:
        yield "llm.max_input_characters: must be at least 1,000"
    if (tokens := llm.get("max_output_tokens")) is not None and tokens < 256:
        yield "llm.max_output_tokens: must be at least 256"
