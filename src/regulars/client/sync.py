"""Memory for synchronous code. Each method runs its async namesake on a background event loop."""

import functools
import threading
from collections.abc import Awaitable, Callable
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, overload

from regulars.client.loop_thread import LoopThread
from regulars.client.opening import open_memory
from regulars.config import DEFAULT_FILE, DEFAULT_STORAGE, AgentSource
from regulars.conversation import Identity
from regulars.memory import Memory, Sidecar
from regulars.memory.interface import ConversationHandle
from regulars.schema import Agent
from regulars.storage import Storage

P = ParamSpec("P")
R = TypeVar("R")


@overload
def _blocking(method: Callable[Concatenate[Any, P], Awaitable[R]]) -> Callable[Concatenate[Any, P], R]: ...
@overload
def _blocking(method: Callable[Concatenate[Any, P], R]) -> Callable[Concatenate[Any, P], R]: ...
def _blocking(method: Callable[..., Any]) -> Callable[..., Any]:
    """Return a method with this one's signature, which calls its namesake on the owner's `_target`."""

    @functools.wraps(method)
    def call(owner: Any, *args: Any, **kwargs: Any) -> Any:
        return owner._loop.run(functools.partial(getattr(owner._target, method.__name__), *args, **kwargs))

    return call


class SyncMemory:
    """`Memory` without `await`, for any number of threads. With an agent's URL, it is `RemoteMemory`.

    It opens at its first use, so a server that forks its workers can make it beforehand. It closes
    with `close`, on leaving `with`, or when the program ends.
    """

    def __init__(
        self, config: AgentSource = DEFAULT_FILE, storage: str | Storage = DEFAULT_STORAGE, **options: Any
    ) -> None:
        self._open = functools.partial(open_memory, config, storage, **options)
        self._opened: LoopThread[Any] | None = None
        self._opening = threading.Lock()

    def __enter__(self) -> Self:
        self._loop.run(lambda: None)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Wait for what was captured, and stop the background loop."""
        if self._opened:
            self._opened.close()

    @property
    def agent(self) -> Agent:
        agent: Agent = self._target.agent
        return agent

    def conversation(self, identity: Identity, id: str | None = None, **options: Any) -> "SyncConversation":
        """A live conversation, as from `Memory.conversation`."""
        return SyncConversation(self._loop, self._target.conversation(identity, id, **options))

    recall = _blocking(Memory.recall)
    speaker = _blocking(Memory.speaker)
    instructions = _blocking(Memory.instructions)
    render = _blocking(Memory.render)
    remember = _blocking(Memory.remember)
    profile = _blocking(Memory.profile)
    correct = _blocking(Memory.correct)
    set_request = _blocking(Memory.set_request)
    close_intent = _blocking(Memory.close_intent)
    add_note = _blocking(Memory.add_note)
    reword = _blocking(Memory.reword)
    remove = _blocking(Memory.remove)
    promises = _blocking(Memory.promises)
    link = _blocking(Memory.link)
    unlink = _blocking(Memory.unlink)
    export = _blocking(Memory.export)
    forget = _blocking(Memory.forget)
    forget_conversation = _blocking(Memory.forget_conversation)
    opt_out = _blocking(Memory.opt_out)
    opt_in = _blocking(Memory.opt_in)
    is_on = _blocking(Memory.is_on)

    @property
    def _loop(self) -> LoopThread[Any]:
        with self._opening:
            self._opened = self._opened or LoopThread(self._open())
        return self._opened

    @property
    def _target(self) -> Any:
        return self._loop.value


class SyncConversation:
    """A live conversation without `await`. Leaving `with` ends it."""

    def __init__(self, loop: LoopThread[Any], handle: ConversationHandle) -> None:
        self.id = handle.id
        self._loop = loop
        self._target = handle

    def __enter__(self) -> Self:
        self._loop.run(self._target.__aenter__)
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    add = _blocking(ConversationHandle.add)
    add_tool_call = _blocking(ConversationHandle.add_tool_call)
    extend = _blocking(ConversationHandle.extend)
    identify = _blocking(ConversationHandle.identify)
    mark_group = _blocking(ConversationHandle.mark_group)
    recall = _blocking(ConversationHandle.recall)
    instructions = _blocking(ConversationHandle.instructions)
    end = _blocking(ConversationHandle.end)


class SyncSidecar:
    """`Sidecar` without `await`, and with its arguments. Capturing does not wait for the store."""

    def __init__(self, memory: SyncMemory, identity: Identity, id: str | None = None, **options: Any) -> None:
        self.memory = memory
        self._loop = memory._loop
        self._target = Sidecar(memory._target, identity, id, **options)
        self.conversation = SyncConversation(self._loop, self._target.conversation)

    identify = _blocking(Sidecar.identify)
    mark_group = _blocking(Sidecar.mark_group)
    capture = _blocking(Sidecar.capture)
    capture_tool_call = _blocking(Sidecar.capture_tool_call)
    recall = _blocking(Sidecar.recall)
    instructions = _blocking(Sidecar.instructions)
    flush = _blocking(Sidecar.flush)
    end = _blocking(Sidecar.end)
