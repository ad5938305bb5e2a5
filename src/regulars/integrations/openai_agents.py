"""Memory for the OpenAI Agents SDK: `run` and `run_streamed`, in place of the `Runner`'s."""

import asyncio
import dataclasses
import inspect
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from agents import Agent, ItemHelpers, MessageOutputItem, RunConfig, Runner, RunResult, RunResultStreaming
from agents.run import CallModelData, ModelInputData

from regulars.integrations.common import delegating, instructions_for, is_delegate, join
from regulars.memory import Sidecar


async def run(chat: Sidecar, agent: Agent[Any], input: Any, **options: Any) -> RunResult:
    """`Runner.run`, with memory in the instructions of every agent that takes part."""
    _capture_request(chat, input)
    with delegating(chat):
        result = await Runner.run(agent, input, **_with_memory(chat, options))
    _capture_replies(chat, result)
    return result


def run_streamed(chat: Sidecar, agent: Agent[Any], input: Any, **options: Any) -> RunResultStreaming:
    """`Runner.run_streamed`, likewise. The reply is captured once it is whole."""
    _capture_request(chat, input)
    with delegating(chat):
        result = Runner.run_streamed(agent, input, **_with_memory(chat, options))

    def finish(task: asyncio.Task[Any]) -> None:
        if not task.cancelled() and task.exception() is None:
            _capture_replies(chat, result)

    if result.run_loop_task:
        result.run_loop_task.add_done_callback(finish)
    return result


def _with_memory(chat: Sidecar, options: dict[str, Any]) -> dict[str, Any]:
    config = options.get("run_config") or RunConfig()
    config = RunConfig(**config) if isinstance(config, dict) else config
    own_filter = config.call_model_input_filter

    async def add_memory(call: CallModelData[Any]) -> ModelInputData:
        data = own_filter(call) if own_filter else call.model_data
        data = await data if inspect.isawaitable(data) else data
        remembered = instructions_for(call.agent.name, chat.memory, await chat.recall())
        return ModelInputData(data.input, join(data.instructions, remembered) or None)

    return options | {"run_config": dataclasses.replace(config, call_model_input_filter=add_memory)}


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


def _capture_replies(chat: Sidecar, result: RunResult | RunResultStreaming) -> None:
    # A run that waits for an approval repeats its items when it is resumed.
    if not (is_delegate(chat) or result.interruptions):
        for item in result.new_items:
            if isinstance(item, MessageOutputItem):
                chat.capture("agent", ItemHelpers.text_message_output(item))
