"""Tool calls among chat messages: ours, OpenAI's in both of its APIs, and Anthropic's."""

from collections.abc import Iterator
from typing import Any

from regulars.errors import InputError
from regulars.tool_results import reports_failure
from regulars.transcripts.fields import as_flag, as_id, text_of

Item = dict[str, Any]


def is_tool_item(message: Item) -> bool:
    """Whether it is a call, a result or reasoning, which the Responses API lists among the messages."""
    kind = message.get("type")
    return isinstance(kind, str) and kind.endswith(("_call", "_output", "reasoning"))


class ToolCalls:
    """Pairs the results of one conversation with its calls, since only those are sure to name the tool."""

    def __init__(self) -> None:
        self._names: dict[str, object] = {}

    def results_in(self, message: Item) -> Iterator[tuple[str | None, bool]]:
        """The name of each tool whose result the message holds, and whether it succeeded."""
        for item in (message, *_objects(message.get("tool_calls")), *_objects(message.get("content"))):
            id = str(item.get("tool_call_id") or item.get("call_id") or item.get("tool_use_id") or "")
            kind, function = str(item.get("type")), item.get("function")
            name = (function if isinstance(function, dict) else item).get("name")
            if item.get("role") in ("tool", "function") or kind.endswith(("call_output", "tool_result")):
                yield as_id(name or self._names.get(id), "name"), _succeeded(item)
            elif kind == "mcp_call":  # the call and its result in one
                yield as_id(name, "name"), _succeeded(item)
            elif name and (id := id or str(item.get("id") or "")):
                self._names[id] = name


def _objects(value: object) -> list[Item]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _succeeded(result: Item) -> bool:
    if (ok := as_flag(result.get("ok"), "ok")) is not None:
        return ok
    if reports_failure(result) or result.get("status") in ("failed", "incomplete"):
        return False
    key = next((key for key in ("content", "output", "text") if key in result), None)
    if key is None and result.get("role") == "tool":
        raise InputError("a tool message needs ok as true or false, or the tool's result")
    content = result.get(key or "")
    return not reports_failure(text_of(content) if isinstance(content, list) else content)
