"""Memory for LangGraph agents that are made with LangChain's `create_agent`."""

from collections.abc import Awaitable, Callable
from itertools import takewhile
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langgraph.config import get_config

from regulars.integrations.common import delegating, is_delegate, join
from regulars.memory import Sidecar


class MemoryMiddleware(AgentMiddleware):
    """Recalls and captures for the `Sidecar` that a run is given as `configurable["regulars"]`.

    `child` names the child in agent.toml whose instructions it adds. A run with no sidecar is left alone.
    """

    def __init__(self, child: str | None = None) -> None:
        self._child = child

    async def abefore_agent(self, state: AgentState[Any], runtime: object) -> None:
        if chat := _listener():
            said = takewhile(
                lambda each: isinstance(each, HumanMessage | SystemMessage), state["messages"][::-1]
            )
            for message in reversed(list(said)):
                # LangChain marks what it wrote itself, such as a summary of the history.
                if isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs:
                    chat.capture("customer", message.text)

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        if (chat := _sidecar()) and (remembered := await chat.instructions(self._child)):
            request = request.override(system_message=_extended(request.system_message, remembered))
        response = await handler(request)
        # A tool may hand off for good, so what is said along with its call cannot wait for the end.
        if chat := _listener():
            for message in response.result:
                if isinstance(message, AIMessage) and message.tool_calls:
                    chat.capture("agent", message.text)
        return response

    async def awrap_tool_call(self, request: Any, handler: Callable[[Any], Awaitable[Any]]) -> Any:
        if (chat := _sidecar()) is None:
            return await handler(request)
        with delegating(chat):
            return await handler(request)

    async def aafter_agent(self, state: AgentState[Any], runtime: object) -> None:
        for reply in state["messages"][-1:]:
            if (chat := _listener()) and isinstance(reply, AIMessage) and not reply.tool_calls:
                chat.capture("agent", reply.text)


def _sidecar() -> Sidecar | None:
    return get_config().get("configurable", {}).get("regulars")


def _listener() -> Sidecar | None:
    """The sidecar, if this agent is talking to the customer."""
    return chat if (chat := _sidecar()) and not is_delegate(chat) else None


def _extended(own: SystemMessage | None, text: str) -> SystemMessage:
    if own is None:
        return SystemMessage(text)
    block = {"type": "text", "text": text}  # a block of its own leaves the others' cache marks in place
    content = join(own.content, text) if isinstance(own.content, str) else [*own.content, block]
    return own.model_copy(update={"content": content})
