"""A customer's memory as the variables of a platform's prompt."""

import re

from regulars.memory import Context, Memory
from regulars.memory.recall import instructions
from regulars.schema import Agent

STATUS, INSTRUCTIONS = "regularsStatus", "regularsInstructions"

_TAG = re.compile(r"\{(?=[{%])|(?<=[}%])\}")


def names(agent: Agent) -> list[str]:
    return [*instructions.variables(agent), STATUS, INSTRUCTIONS]


def values(memory: Memory, context: Context) -> dict[str, str]:
    """Return every variable as it reads in instructions, since one that is left out can fail the call."""
    own = instructions.variables(memory.agent)
    lines = instructions.render("/" + "\n/".join(own), memory.agent, context)  # no value has a line break
    texts = dict(zip(own, lines.split("\n"), strict=True))
    texts |= {STATUS: context.status, INSTRUCTIONS: memory.render(context)}
    return {name: _without_tags(text) for name, text in texts.items()}


def _without_tags(text: str) -> str:
    """A platform may fill in a value as a template, so a customer's `{{secret}}` must not stay one."""
    if "{" not in text and "}" not in text:
        return text
    return _TAG.sub(lambda brace: "(" if brace[0] == "{" else ")", text)
