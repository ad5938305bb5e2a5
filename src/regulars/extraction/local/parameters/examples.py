"""Reads a business's labelled conversations."""

import codecs
from pathlib import Path
from typing import NamedTuple

import msgspec

from regulars.conversation import Conversation, Message, Value
from regulars.errors import ConfigError, InputError
from regulars.extraction.pipeline import known_values
from regulars.schema import Agent

MAX_EXAMPLES = 5_000
MAX_BYTES = 50_000_000
_MOST_PROBLEMS = 10


class Example(NamedTuple):
    messages: list[Message]
    labels: dict[str, list[Value]]


def read_file(path: str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"examples: {path} cannot be read: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise ConfigError(f"examples: {path} is over the limit of {MAX_BYTES:,} bytes")
    return content


def parse(content: bytes, agent: Agent) -> list[Example]:
    """The distinct conversations, or `ConfigError` naming the bad lines. Repeats would flatter a score."""
    lines = [
        (n, line)
        for n, line in enumerate(content.removeprefix(codecs.BOM_UTF8).splitlines(), 1)
        if line.strip()
    ]
    if len(lines) > MAX_EXAMPLES:
        raise ConfigError(f"examples: {agent.examples} is over the limit of {MAX_EXAMPLES:,} conversations")
    examples: dict[tuple[tuple[str, str], ...], Example] = {}
    problems = []
    for number, line in lines:
        try:
            conversation = Conversation.from_dict(msgspec.json.decode(line))
            known = known_values(conversation, agent).parameters
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            problems.append(f"examples: {agent.examples}, line {number}: it is not valid JSON in UTF-8")
        except InputError as error:
            problems.append(f"examples: {agent.examples}, line {number}: {error}")
        else:
            labels = {
                variable: [finding.value for finding in findings] for variable, findings in known.items()
            }
            said = tuple((message.role, message.text) for message in conversation.messages)
            examples[said] = Example(conversation.messages, labels)
        if len(problems) == _MOST_PROBLEMS:
            break
    if problems:
        raise ConfigError(*problems)
    return list(examples.values())
