"""An agent as a set of handlers, with its state loaded and saved around each turn."""

import math
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from regulars.conversation import Identity
from regulars.errors import ConfigError, InputError
from regulars.memory import AgentMemory
from regulars.state.activity import Activity
from regulars.state.buckets import BUILT_IN, Bucket, ConversationBucket, PrivateBucket, TurnState, UserBucket
from regulars.state.recording import Recorder, Recording
from regulars.state.routes import Handler, Router, answer_of
from regulars.state.store import DEFAULT_NAME, StateStore
from regulars.state.transaction import Transaction
from regulars.state.turn import Send, Turn
from regulars.storage import keys
from regulars.storage.contract import Storage
from regulars.storage.leases import LEASE_SECONDS, WAIT_SECONDS

ErrorHandler = Callable[[Turn, Exception], Awaitable[object]]
Identify = Callable[[Turn, TurnState], Identity | Awaitable[Identity | None] | None]


class AgentApplication(Router):
    """Routes activities to handlers. Turns that share a bucket run one at a time, across processes.

    `name` is the namespace of its state; with `memory`, it is that agent's. `buckets` adds custom ones, and
    `expires_after` gives the seconds that `user`, `conversation` or `private` lasts after its last change.
    """

    def __init__(
        self,
        storage: Storage,
        *,
        memory: AgentMemory | None = None,
        name: str | None = None,
        buckets: Sequence[type[Bucket]] = (),
        expires_after: Mapping[str, float] | None = None,
        lease_seconds: float = LEASE_SECONDS,
        wait_seconds: float = WAIT_SECONDS,
    ) -> None:
        super().__init__()
        if not isinstance(storage, Storage):
            raise ConfigError("an application takes a store, such as open_storage(URL) gives")
        if not isinstance(memory, AgentMemory | None):
            raise ConfigError("memory= takes an open Memory, as in `async with Memory.open(...) as memory`")
        if memory and name not in (None, memory.agent.name):
            raise ConfigError(
                "with memory, an application has its agent's name, so that forget finds its state"
            )
        self.storage = storage
        self.name = memory.agent.name if memory else name or DEFAULT_NAME
        self.state = StateStore(storage, self.name, lease_seconds=lease_seconds, wait_seconds=wait_seconds)
        self._custom = tuple(buckets)
        self._lifetimes = _lifetimes(expires_after or {}, buckets)
        self._recorder = Recorder(memory) if memory else None
        self._identify: Identify = lambda turn, state: None
        self._before: list[Handler] = []
        self._after: list[Handler] = []
        self._on_redelivery: list[Handler] = []
        self._on_error: list[ErrorHandler] = []

    def identify(self, hook: Identify) -> Identify:
        """Say who the customer is, first in every turn. Without this nobody is identified, or remembered."""
        self._identify = hook
        return hook

    def before_turn(self, hook: Handler) -> Handler:
        """Run before the handler. Returning `False` ends the turn there, and saves its state."""
        self._before.append(hook)
        return hook

    def after_turn(self, hook: Handler) -> Handler:
        """Run after the handler, and before the state is saved."""
        self._after.append(hook)
        return hook

    def on_redelivery(self, hook: Handler) -> Handler:
        """Run in place of all others for an activity that was handled before, say to repeat an answer."""
        self._on_redelivery.append(hook)
        return hook

    def on_error(self, hook: ErrorHandler) -> ErrorHandler:
        """Run when a turn fails, in place of `process` raising. The turn's state is not saved."""
        self._on_error.append(hook)
        return hook

    async def process(
        self, activity: Activity, *, send: Send | None = None, temp: Mapping[str, Any] | None = None
    ) -> list[Activity]:
        """Run one turn, save its state, and return its replies.

        `send` gets each reply as it is made, and `temp` is what `state.temp` starts with.
        """
        if not isinstance(activity, Activity):
            raise InputError("process takes an Activity, such as Activity.from_dict gives")
        return await self._process(Turn(activity, send), temp)

    async def _process(self, turn: Turn, temp: Mapping[str, Any] | None) -> list[Activity]:
        turn.activity.check_ids()
        try:
            await self._run(turn, temp)
        except Exception as error:
            if not self._on_error:
                raise
            for hook in self._on_error:
                await hook(turn, error)
        finally:
            if turn._recording:
                await turn._recording.finish()
        return turn.replies

    async def _run(self, turn: Turn, temp: Mapping[str, Any] | None) -> None:
        custom = self._custom_keys(turn.activity) if self._custom else {}
        transaction = Transaction(self.state.leases, self.name, turn.activity, tuple(custom.values()))
        user, conversation, private = transaction.keys[:3]
        located: dict[type[Bucket], str] = {
            UserBucket: user,
            ConversationBucket: conversation,
            PrivateBucket: private,
            **custom,
        }
        if custom and len(set(transaction.keys)) < len(located):
            raise ConfigError("two buckets gave the same key; start a custom key with a word of its own")
        async with transaction:
            state = TurnState(located, transaction.read)
            if temp:
                state.temp.update(temp)
            is_new = transaction.deliver()
            if self._recorder:
                identity = await answer_of(self._identify(turn, state))
                turn._recording = Recording(self._recorder, turn.activity, identity)
                if not is_new:
                    turn._recording.ignore()
                turn._recording.received()
            if is_new:
                await self._handle(turn, state)
                if (key := transaction.keep_answer(turn._invoke_response)) and turn._recording:
                    turn._recording.saving(key)
            else:
                for hook in self._on_redelivery:
                    await hook(turn, state)
                if not turn._invoke_response and (answer := transaction.first_answer()):
                    await turn.send(answer)
            for kind, body in state.close():
                transaction.write(located[kind], body, self._lifetimes.get(kind))
                if turn._recording:
                    turn._recording.saving(located[kind])
            if is_new and turn._forgets:
                if turn._recording:
                    await turn._recording.forget()
                await transaction.erase_user()
            await transaction.commit()

    async def _handle(self, turn: Turn, state: TurnState) -> None:
        for hook in self._before:
            if await hook(turn, state) is False:
                return
        if handler := await self._handler_for(turn, state):
            await handler(turn, state)
        for hook in self._after:
            await hook(turn, state)

    def _custom_keys(self, activity: Activity) -> dict[type[Bucket], str]:
        located = {}
        for kind in self._custom:
            if (parts := kind.key(activity)) is None:
                continue
            if not (isinstance(parts, tuple) and parts):
                raise ConfigError(f'{kind.__name__}.key must give a tuple, such as ("tenants", tenant_id)')
            if not all(isinstance(part, str) and part for part in parts):
                raise InputError(f"a part of the key that {kind.__name__} gave is empty or not a string")
            located[kind] = keys.state_key(self.name, keys.bucket_key(*parts))
        return located


def _lifetimes(built_in: Mapping[str, float], custom: Sequence[type[Bucket]]) -> dict[type[Bucket], float]:
    if not isinstance(built_in, Mapping):
        raise ConfigError('expires_after gives seconds by bucket, as in {"conversation": 3600}')
    if unknown := built_in.keys() - BUILT_IN.keys():
        raise ConfigError(f"expires_after names {min(unknown)!r}; the buckets are {', '.join(BUILT_IN)}")
    lifetimes = {BUILT_IN[name]: seconds for name, seconds in built_in.items()}
    lifetimes |= {kind: kind.expires_after for kind in custom if kind.expires_after is not None}
    if not all(isinstance(seconds, int | float) and 0 < seconds < math.inf for seconds in lifetimes.values()):
        raise ConfigError("expires_after is a number of seconds above 0")
    return lifetimes
