"""The Microsoft 365 Agents SDK, three ways.

`SdkStorage` is any Regulars store as the SDK's `Storage`. `StateMiddleware` and `MemoryMiddleware` give an
existing agent turns that lose no update, and memory. `SdkAgent` puts a Regulars application behind the SDK's
adapter.
"""

import asyncio
import contextlib
import json
import logging
import traceback
from collections.abc import Awaitable, Callable, Collection
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

from microsoft_agents.activity import Activity as SdkActivity
from microsoft_agents.activity import ResourceResponse
from microsoft_agents.hosting import core as sdk

from regulars.conversation import Identity
from regulars.errors import ConfigError, RegularsError, StateError, safe_text
from regulars.memory import AgentMemory, Context
from regulars.state import Activity, AgentApplication, Turn
from regulars.state.activity import DELETE_USER_DATA, INVOKE_RESPONSE, Content
from regulars.state.recording import Recorder, Recording
from regulars.state.routes import answer_of
from regulars.state.store import DEFAULT_NAME
from regulars.state.transaction import Transaction
from regulars.storage import Delete, Put, Storage
from regulars.storage.keys import sdk_state_key
from regulars.storage.leases import LEASE_SECONDS, WAIT_SECONDS, Hold, Leases

__all__ = ["MemoryMiddleware", "SdkAgent", "SdkStorage", "StateMiddleware"]

log = logging.getLogger("regulars.microsoft")

APOLOGY = "Sorry, something went wrong. Please try again."

Item = TypeVar("Item", bound=sdk.StoreItem)
Logic = Callable[[sdk.TurnContext], Awaitable[object]]
Identify = Callable[[sdk.TurnContext], Identity | Awaitable[Identity | None] | None]


@dataclass
class _Held:
    """The turn that the running code belongs to. A task that it starts can outlive it."""

    storage: Storage
    name: str
    transaction: Transaction
    task: object
    is_open: bool = True
    has_failed_to_save: bool = False


_held: ContextVar[_Held | None] = ContextVar("regulars.held", default=None)
_recorded: ContextVar[tuple[Activity, Recording] | None] = ContextVar("regulars.recorded", default=None)


def _open_turn() -> _Held | None:
    return held if (held := _held.get()) and held.is_open else None


class SdkStorage(sdk.Storage):
    """An open Regulars store as the SDK's `Storage`, in the namespace `name`.

    Under `StateMiddleware`, a turn's user and conversation state is read with its lease and saved at its end.
    """

    def __init__(self, storage: Storage, name: str = DEFAULT_NAME) -> None:
        self.storage = storage
        self.name = name

    async def read(self, keys: list[str], *, target_cls: type[Item], **kwargs: Any) -> dict[str, Item]:
        located = self._locate(keys)
        bodies = {key: held.read(key) for key in located if (held := self._holder(key))}
        if others := [key for key in located if key not in bodies]:
            bodies |= {key: document.body for key, document in (await self.storage.read(others)).items()}
        load: Any = target_cls.from_json_to_store_item
        return {located[key]: load(json.loads(body)) for key, body in bodies.items() if body}

    async def write(self, changes: dict[str, sdk.StoreItem]) -> None:
        try:
            bodies = {stored: _encode(changes[key]) for stored, key in self._locate(changes).items()}
        except StateError:
            # The SDK saves each bucket by itself, and its error handler may keep this from the middleware.
            if held := _open_turn():
                held.has_failed_to_save = True
            raise
        await self._apply(bodies)

    async def delete(self, keys: list[str]) -> None:
        await self._apply(dict.fromkeys(self._locate(keys), b""))

    async def _apply(self, bodies: dict[str, bytes]) -> None:
        changes, recorded = [], _recorded.get()
        for key, body in bodies.items():
            if recorded:
                recorded[1].saving(key)
            if held := self._holder(key):
                held.write(key, body)
            else:
                changes.append(Put(key, body) if body else Delete(key))
        if changes:
            await self.storage.commit(changes)

    def _locate(self, keys: Collection[str]) -> dict[str, str]:
        if not keys or not all(keys):
            raise ValueError("the SDK's storage takes at least one key, and no empty one")
        return {sdk_state_key(self.name, key): key for key in keys}

    def _holder(self, key: str) -> Transaction | None:
        held = _open_turn()
        if held and held.storage is self.storage and key in held.transaction.keys:
            return held.transaction
        return None


class StateMiddleware:
    """Runs turns that share a user or a conversation one at a time, and skips a redelivered activity.

    The agent may keep its state anywhere. If it uses `storage`, a turn's save is also whole and fenced.
    """

    def __init__(
        self, storage: SdkStorage, *, lease_seconds: float = LEASE_SECONDS, wait_seconds: float = WAIT_SECONDS
    ) -> None:
        self._name = storage.name
        self._leases = Leases(storage.storage, lease_seconds=lease_seconds, wait_seconds=wait_seconds)

    async def on_turn(self, context: sdk.TurnContext, logic: Logic) -> None:
        try:
            await self._run(context, logic)
        except RegularsError as error:  # the adapter would send its text to the customer
            await _apologise(context, error)

    async def _run(self, context: sdk.TurnContext, logic: Logic) -> None:
        activity, outer, task = _activity_of(context), _held.get(), asyncio.current_task()
        transaction = Transaction(self._leases, self._name, activity)
        inherited = outer.transaction.keys if outer and outer.is_open and outer.task is task else ()
        if inherited or not activity.user_id:
            # A proactive turn may have no user, and inside another must not wait for what that one holds.
            wanted = transaction.keys[0 if activity.user_id else 1 : 2]
            lacking = tuple(key for key in wanted if key not in inherited)
            async with Hold(self._leases, lacking) if lacking else contextlib.nullcontext():
                await logic(context)
            return
        async with transaction:
            # A turn that another started is no redelivery: after a sign-in, the SDK replays the activity.
            if not (outer or transaction.deliver()):
                if answer := transaction.first_answer():
                    await context.send_activity(SdkActivity.model_validate(answer))
                return
            if transaction.answer_key:
                _after_each_reply(context, lambda reply: _keep_answer(transaction, reply))
            token = _held.set(held := _Held(self._leases.storage, self._name, transaction, task))
            try:
                await logic(context)
            finally:
                held.is_open = False
                _held.reset(token)
            if activity.type == DELETE_USER_DATA:
                await transaction.erase_user()
            if not held.has_failed_to_save:
                await transaction.commit()


class MemoryMiddleware:
    """Captures each conversation, and recalls its customer. `identify` says who that is, from the turn.

    Add it after `StateMiddleware`. If the store is down or slow, it logs that and the turn goes on.
    """

    def __init__(self, memory: AgentMemory, identify: Identify) -> None:
        self._recorder = Recorder(memory)
        self._identify = identify

    async def recall(self, context: sdk.TurnContext, *, evidence: bool = False) -> Context:
        return await self._recording(context).recall(evidence=evidence)

    async def instructions(self, context: sdk.TurnContext, child: str | None = None) -> str:
        """The root agent's instructions, or a child's, with the customer's memory filled in."""
        return await self._recording(context).instructions(child)

    def capture_tool_call(self, context: sdk.TurnContext, name: str, *, ok: bool) -> None:
        """Note a call that the handler made to one of its tools, and whether it succeeded."""
        self._recording(context).called(name, ok=ok)

    def identify(self, context: sdk.TurnContext, identity: Identity) -> None:
        """The customer has signed in during this turn. Later turns ask the `identify` function again."""
        self._recording(context).identify(identity)

    async def on_turn(self, context: sdk.TurnContext, logic: Logic) -> None:
        try:
            await self._run(context, logic)
        except RegularsError as error:
            if _open_turn():
                raise  # so that `StateMiddleware` saves nothing; it apologises
            await _apologise(context, error)

    async def _run(self, context: sdk.TurnContext, logic: Logic) -> None:
        activity, outer, held = _activity_of(context), _recorded.get(), _open_turn()
        if held and held.name != self._recorder.memory.agent.name:
            raise ConfigError(
                "give SdkStorage the name of the memory's agent, so that forget finds its state"
            )
        if outer and not outer[1].is_finished and _is_same_party(outer[0], activity):
            await self._record(context, logic, outer[1])
            return
        identity = await answer_of(self._identify(context)) if activity.user_id else None
        recording = Recording(self._recorder, activity, identity)
        if not outer:  # a turn that another started brings no new words from the customer
            recording.received()
        token = _recorded.set((activity, recording))
        try:
            await self._record(context, logic, recording)
            if activity.type == DELETE_USER_DATA:
                await recording.forget()
        finally:
            _recorded.reset(token)
            await recording.finish()

    async def _record(self, context: sdk.TurnContext, logic: Logic, recording: Recording) -> None:
        context.turn_state[__name__] = recording
        _after_each_reply(context, recording.replied)
        await logic(context)

    def _recording(self, context: sdk.TurnContext) -> Recording:
        if not isinstance(recording := context.turn_state.get(__name__), Recording):
            raise ConfigError("this turn has no memory: add the middleware with adapter.use(...)")
        return recording


class SdkAgent:
    """A Regulars application as the agent that the SDK's adapter serves.

    Replies go out as they are made. A handler finds the SDK's `TurnContext` at `state.temp["context"]`.
    """

    def __init__(self, app: AgentApplication) -> None:
        self.app = app

    async def on_turn(self, context: sdk.TurnContext) -> None:
        try:
            if _open_turn():
                raise ConfigError("a Regulars application takes its own leases: remove StateMiddleware")
            await self.app._process(_SdkTurn(context), {"context": context})
        except Exception as error:
            await _apologise(context, error)


class _SdkTurn(Turn):
    """Memory listens at the SDK's context, so it also hears what a handler sends or streams there itself."""

    def __init__(self, context: sdk.TurnContext) -> None:
        super().__init__(_activity_of(context), None)
        self._context = context
        _after_each_reply(context, self.capture)

    async def send(self, content: Content) -> None:
        reply = self.activity.reply(content)
        await self._context.send_activity(SdkActivity.model_validate(reply.to_dict()))
        self.replies.append(reply)


def _after_each_reply(context: sdk.TurnContext, listener: Callable[[Activity], None]) -> None:
    async def listen(
        _: sdk.TurnContext, replies: list[SdkActivity], send: Callable[[], Awaitable[list[ResourceResponse]]]
    ) -> list[ResourceResponse]:
        responses = await send()
        for reply in replies:
            wanted = {"type", "value"} if reply.type == INVOKE_RESPONSE else {"type", "text"}
            listener(Activity(reply.model_dump(mode="json", by_alias=True, include=wanted)))
        return responses

    context.on_send_activities(listen)


def _keep_answer(transaction: Transaction, reply: Activity) -> None:
    if (key := transaction.keep_answer(reply)) and (recorded := _recorded.get()):
        recorded[1].saving(key)


def _activity_of(context: sdk.TurnContext) -> Activity:
    fields = context.activity.model_dump(mode="json", by_alias=True, exclude_none=True, exclude_unset=True)
    # The SDK's own keys have the sub-channel in them, as in `msteams:COPILOT`, but its JSON does not.
    return Activity(fields | {"channelId": str(context.activity.channel_id or "")})


def _is_same_party(one: Activity, other: Activity) -> bool:
    return all(getattr(one, id) == getattr(other, id) for id in ("channel_id", "conversation_id", "user_id"))


def _encode(item: sdk.StoreItem) -> bytes:
    """As the SDK's own stores do, so that they all take the same values."""
    try:
        return json.dumps(item.store_item_to_json(), separators=(",", ":"), allow_nan=False).encode()
    except (TypeError, ValueError) as error:
        raise StateError(f"the agent's state cannot be saved as JSON: {error}") from None


async def _apologise(context: sdk.TurnContext, error: Exception) -> None:
    log.error("the turn failed: %s\n%s", safe_text(error), "".join(traceback.format_tb(error.__traceback__)))
    await context.send_activity(APOLOGY)
