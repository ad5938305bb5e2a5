"""Memory for LangGraph agents that are made with LangChain's `create_agent`."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any
from weakref import WeakKeyDictionary

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command

from regulars.client import SyncSidecar
from regulars.errors import InputError
from regulars.integrations.common import AnySidecar, delegating, is_delegate, join
from regulars.memory import Context, Sidecar
from regulars.tool_results import reports_failure


@dataclass
class _Notes:
    """What the agents of one conversation share, though each has a middleware of its own."""

    context: Context | None = None
    captured: set[tuple[str | None, str]] = field(default_factory=set)
    replies: set[str] = field(default_factory=set)

    def is_news(self, message: HumanMessage) -> bool:
        """LangChain marks what it wrote, such as a summary, and a team passes on a reply under a name."""
        is_relayed = bool(message.name) and message.text in self.replies
        is_captured = (message.id, message.text) in self.captured
        return not (is_relayed or is_captured or "lc_source" in message.additional_kwargs)


_notes: WeakKeyDictionary[AnySidecar, _Notes] = WeakKeyDictionary()


class MemoryMiddleware(AgentMiddleware):
    """Recalls and captures for the `Sidecar` that a run is given as `configurable["regulars"]`.

    `invoke` and `stream` need a `SyncSidecar`.
    `child` names the child in agent.toml whose instructions it adds. A run with no sidecar is left alone.
    """

    def __init__(self, child: str | None = None) -> None:
        self._child = child

    def before_agent(self, state: AgentState[Any], runtime: object) -> None:
        _refuse_blocking_run()
        _capture_request(state)

    async def abefore_agent(self, state: AgentState[Any], runtime: object) -> None:
        _capture_request(state)

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        _refuse_blocking_run()
        # With an async sidecar, this is an agent that a tool invokes, and it has its caller's last recall.
        if isinstance(chat := _sidecar(), SyncSidecar):
            _notes_on(chat).context = chat.recall()
        return _capture_asides(handler(self._with_memory(request)))

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        if chat := _sidecar():
            _notes_on(chat).context = await _recall(chat)
        return _capture_asides(await handler(self._with_memory(request)))

    def wrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        _refuse_blocking_run()
        if not isinstance(chat := _sidecar(), SyncSidecar):
            return handler(request)
        with _calling_tool(chat, request):
            result = handler(request)
        return _capture_outcome(chat, request, result)

    async def awrap_tool_call(self, request: Any, handler: Callable[[Any], Awaitable[Any]]) -> Any:
        if (chat := _sidecar()) is None:
            return await handler(request)
        notes = _notes_on(chat)
        notes.context = notes.context or await _recall(chat)  # a resumed run starts at its tool
        with _calling_tool(chat, request):
            result = await handler(request)
        return _capture_outcome(chat, request, result)

    def after_agent(self, state: AgentState[Any], runtime: object) -> None:
        for reply in state["messages"][-1:]:
            if (chat := _listener()) and isinstance(reply, AIMessage) and not reply.tool_calls:
                _notes_on(chat).replies.add(reply.text)
                chat.capture("agent", reply.text)

    async def aafter_agent(self, state: AgentState[Any], runtime: object) -> None:
        self.after_agent(state, runtime)

    def _with_memory(self, request: ModelRequest) -> ModelRequest:
        if (chat := _sidecar()) is None:
            return request
        text = chat.memory.render(_notes_on(chat).context or Context("unidentified"), self._child)
        return request.override(system_message=_extended(request.system_message, text)) if text else request


def _capture_request(state: AgentState[Any]) -> None:
    if chat := _listener():
        notes = _notes_on(chat)
        said = takewhile(lambda each: isinstance(each, HumanMessage | SystemMessage), state["messages"][::-1])
        for message in reversed(list(said)):
            if isinstance(message, HumanMessage) and notes.is_news(message):
                notes.captured.add((message.id, message.text))
                chat.capture("customer", message.text)


def _capture_asides(response: ModelResponse[Any]) -> ModelResponse[Any]:
    """A tool may hand off for good, so what is said along with its call cannot wait for the end."""
    if chat := _listener():
        for message in response.result:
            if isinstance(message, AIMessage) and message.tool_calls:
                chat.capture("agent", message.text)
    return response


@contextmanager
def _calling_tool(chat: AnySidecar, request: Any) -> Iterator[None]:
    with delegating(chat):
        try:
            yield
        except GraphBubbleUp:  # it waits for an approval, or hands off
            raise
        except Exception:
            chat.capture_tool_call(request.tool_call["name"], ok=False)
            raise


def _capture_outcome(chat: AnySidecar, request: Any, result: Any) -> Any:
    if answer := _answer_in(result):
        ok = answer.status != "error" and not reports_failure(answer.text)
        chat.capture_tool_call(request.tool_call["name"], ok=ok)
    return result


async def _recall(chat: AnySidecar) -> Context:
    return await (chat.recall() if isinstance(chat, Sidecar) else asyncio.to_thread(chat.recall))


def _sidecar() -> AnySidecar | None:
    chat = get_config().get("configurable", {}).get("regulars")
    if chat is None or isinstance(chat, AnySidecar):
        return chat
    raise InputError(f'configurable["regulars"] must be a Sidecar, not {type(chat).__name__}')


def _listener() -> AnySidecar | None:
    """The sidecar, if this agent is talking to the customer."""
    return chat if (chat := _sidecar()) and not is_delegate(chat) else None


def _notes_on(chat: AnySidecar) -> _Notes:
    return _notes.setdefault(chat, _Notes())


def _answer_in(result: object) -> ToolMessage | None:
    """A tool that updates the state puts its answer there. One that only hands off has done nothing yet."""
    if isinstance(result, Command) and isinstance(result.update, dict) and not result.goto:
        messages = result.update.get("messages")
        result = messages[-1] if isinstance(messages, list) and messages else messages
    return result if isinstance(result, ToolMessage) else None


def _refuse_blocking_run() -> None:
    if isinstance(_listener(), Sidecar):
        raise InputError("a Sidecar needs ainvoke or astream; for invoke or stream, pass a SyncSidecar")


def _extended(own: SystemMessage | None, text: str) -> SystemMessage:
    if own is None:
        return SystemMessage(text)
    block = {"type": "text", "text": text}  # a block of its own leaves the others' cache marks in place
    content = join(own.content, text) if isinstance(own.content, str) else [*own.content, block]
    return own.model_copy(update={"content": content})
