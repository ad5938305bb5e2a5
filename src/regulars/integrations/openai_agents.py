"""Memory for the OpenAI Agents SDK: `run` and `run_streamed`, in place of the `Runner`'s."""

import asyncio
import dataclasses
import inspect
from collections.abc import Iterator
from itertools import takewhile
from typing import Any
from weakref import WeakKeyDictionary

from agents import (
    Agent,
    FunctionTool,
    ItemHelpers,
    MessageOutputItem,
    RunConfig,
    Runner,
    RunResult,
    RunResultStreaming,
    ToolCallItem,
    ToolCallOutputItem,
    ToolErrorFormatterArgs,
)
from agents.run import CallModelData, ModelInputData
from agents.tool import default_tool_error_function, resolve_function_tool_failure_error_function

from regulars.integrations.common import delegating, instructions_for, is_delegate, join
from regulars.memory import Sidecar
from regulars.tool_results import reports_failure

_Result = RunResult | RunResultStreaming

_failed_calls: WeakKeyDictionary[Sidecar, set[str]] = WeakKeyDictionary()
"""The ids of failed tool calls, which outlast a run that waits for an approval."""


async def run(chat: Sidecar, agent: Agent[Any], input: Any, **options: Any) -> RunResult:
    """`Runner.run`, with memory in the instructions of every agent that takes part."""
    _capture_request(chat, input)
    with delegating(chat):
        result = await Runner.run(agent, input, **_with_memory(chat, options))
    _capture_result(chat, result)
    return result


def run_streamed(chat: Sidecar, agent: Agent[Any], input: Any, **options: Any) -> RunResultStreaming:
    """`Runner.run_streamed`, likewise. The reply is captured once it is whole."""
    _capture_request(chat, input)
    with delegating(chat):
        result = Runner.run_streamed(agent, input, **_with_memory(chat, options))

    def finish(task: asyncio.Task[Any]) -> None:
        if not task.cancelled() and task.exception() is None:
            _capture_result(chat, result)

    if result.run_loop_task:
        result.run_loop_task.add_done_callback(finish)
    return result


def _with_memory(chat: Sidecar, options: dict[str, Any]) -> dict[str, Any]:
    config = options.get("run_config") or RunConfig()
    config = RunConfig(**config) if isinstance(config, dict) else config
    own_filter, own_formatter = config.call_model_input_filter, config.tool_error_formatter

    async def add_memory(call: CallModelData[Any]) -> ModelInputData:
        data = own_filter(call) if own_filter else call.model_data
        data = await data if inspect.isawaitable(data) else data
        remembered = instructions_for(call.agent.name, chat.memory, await chat.recall())
        return ModelInputData(data.input, join(data.instructions, remembered) or None)

    def note_failure(error: ToolErrorFormatterArgs[Any]) -> Any:
        """The SDK's items carry no flag for a failure, but it asks here how to word one."""
        _failed_calls.setdefault(chat, set()).add(error.call_id)
        return own_formatter(error) if own_formatter else None

    config = dataclasses.replace(
        config, call_model_input_filter=add_memory, tool_error_formatter=note_failure
    )
    return options | {"run_config": config}


def _capture_request(chat: Sidecar, input: object) -> None:
    if not is_delegate(chat):
        for text in _new_messages(input):
            chat.capture("customer", text)


def _new_messages(input: object) -> Iterator[str]:
    """A list may repeat the history, which is all that comes before the last things the customer said."""
    if isinstance(input, str):
        yield input
    elif isinstance(input, list):
        tail = takewhile(lambda item: item.get("role") in ("user", "system", "developer"), reversed(input))
        for content in reversed([item["content"] for item in tail if item["role"] == "user"]):
            yield content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _capture_result(chat: Sidecar, result: _Result) -> None:
    if result.interruptions:  # a run that waits for an approval repeats its items when it is resumed
        return
    names = {item.call_id: item.tool_name for item in result.new_items if isinstance(item, ToolCallItem)}
    for item in result.new_items:
        if isinstance(item, MessageOutputItem) and not is_delegate(chat):
            chat.capture("agent", ItemHelpers.text_message_output(item))
        elif isinstance(item, ToolCallOutputItem) and (name := names.get(item.call_id)):
            if _has_failed(chat, result, name, item):
                chat.capture_tool_call(name, ok=False)
            elif not _words_its_own_errors(item.agent, name):
                chat.capture_tool_call(name, ok=True)
    if not is_delegate(chat):
        _failed_calls.pop(chat, None)


def _has_failed(chat: Sidecar, result: _Result, name: str, item: ToolCallOutputItem) -> bool:
    refusals = [each.output.behavior.get("message") for each in result.tool_input_guardrail_results]
    output = item.output.get("text", item.output) if isinstance(item.output, dict) else item.output
    return (
        item.call_id in _failed_calls.get(chat, ())
        or result.context_wrapper.is_tool_approved(name, item.call_id or "") is False
        or reports_failure(output)
        or (isinstance(output, str) and (output in refusals or output.startswith(f"Tool '{name}' timed out")))
    )


def _words_its_own_errors(agent: Agent[Any], name: str) -> bool:
    """Such a tool's failure looks like any other result, so nothing shows that it succeeded."""
    return any(
        tool.timeout_error_function
        or resolve_function_tool_failure_error_function(tool) not in (None, default_tool_error_function)
        for tool in agent.tools
        if isinstance(tool, FunctionTool) and tool.name == name
    )
