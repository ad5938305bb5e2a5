"""Activities as memory hears them: which are somebody's words, and when a conversation is over."""

import asyncio
import logging

from regulars.conversation import VOICE, Identity, Message, Role
from regulars.errors import InputError, RegularsError, safe_text
from regulars.memory import AgentMemory, Context, Sidecar
from regulars.memory.capture.sidecar import WRITE_SECONDS
from regulars.state.activity import END, MESSAGE, Activity
from regulars.storage.keys import user_state_prefix

log = logging.getLogger("regulars.state")

_VOICE_CHANNELS = (VOICE, "telephony")
_AGENT_ROLES = ("bot", "skill", "agent")
_WAIT_SECONDS = 1.0


class Recorder:
    """What one application's recordings share, so that those of a conversation are stored in order."""

    def __init__(self, memory: AgentMemory) -> None:
        self.memory = memory
        self.storing: dict[tuple[str, str], asyncio.Task[None]] = {}


class Recording:
    """One turn's dealings with memory. Capture runs in the background, and only `forget` can fail."""

    is_finished = False

    def __init__(self, recorder: Recorder, activity: Activity, identity: Identity | None) -> None:
        if not isinstance(identity, Identity | None):
            raise InputError(f"identify must give an Identity or None, not {type(identity).__name__}")
        is_agents = (activity.get("from") or {}).get("role") in _AGENT_ROLES
        self._activity = activity
        self._role: Role = "agent" if is_agents else "customer"
        self._memory = recorder.memory
        self._sidecar = Sidecar(
            recorder.memory,
            Identity() if is_agents or identity is None else identity,
            activity.conversation_id,
            channel=VOICE if activity.channel_id in _VOICE_CHANNELS else activity.channel_id,
            state_owner=(activity.channel_id, activity.user_id),
        )
        self._storing = recorder.storing
        self._key = activity.channel_id, activity.conversation_id
        self._previous = self._storing.get(self._key)
        self._is_group = _is_group(activity)
        self._is_capturing = not self._is_group
        self._owes_identity = self._has_told_identity = self._has_ended = False
        self._held: list[Message] = []

    def received(self) -> None:
        self._hear(self._activity, self._role)

    def ignore(self) -> None:
        """Capture nothing more of this turn."""
        self._is_capturing = False

    def identify(self, identity: Identity) -> None:
        self._sidecar.identify(identity)
        self._owes_identity, self._has_told_identity = True, False

    def saving(self, key: str) -> None:
        """The turn saves state under `key`. If it is the user's, memory must know, or `forget` misses it."""
        activity = self._activity
        prefix = user_state_prefix(self._memory.agent.name, activity.channel_id, activity.user_id)
        self._owes_identity |= key.startswith(prefix)

    def replied(self, reply: Activity) -> None:
        self._hear(reply, "agent")

    def called(self, name: str, *, ok: bool) -> None:
        if self._is_capturing:
            self._hold(Message.tool(name, ok=ok))

    async def finish(self) -> None:
        """Leave the rest to the background. Only an `endOfConversation`, which has no reply, waits."""
        self.is_finished = True
        self._previous = self._storing.get(self._key)
        task = self._storing[self._key] = self._sidecar.conversation.in_background(self._store())
        task.add_done_callback(self._stored)
        if self._has_ended and self._activity.type == END:
            await asyncio.wait([task], timeout=_WAIT_SECONDS)

    async def recall(self, *, evidence: bool = False) -> Context:
        # The turns before may be the ones that show another customer, so they are stored first.
        if self._is_group or not await self._catch_up(_WAIT_SECONDS):
            return Context("unidentified")
        return await self._sidecar.recall(evidence=evidence)

    async def instructions(self, child: str | None = None) -> str:
        return self._memory.render(await self.recall(), child)

    async def forget(self) -> None:
        """Erase the customer, if the application has shown who they are. `Memory.forget` takes its word."""
        if identity := self._memory.speaker(self._sidecar.conversation.identity):
            self.ignore()
            await self._catch_up(None)
            await self._sidecar.flush()
            await self._memory.forget(identity)
            self._sidecar.identify(Identity())  # or storing the rest of the turn would leave a new trace

    def _hear(self, activity: Activity, role: Role) -> None:
        if not self._is_capturing:
            return
        if activity.type == MESSAGE and (text := activity.text_without_mention):
            speaker = activity.user_id if role == "customer" else None
            self._hold(Message(role, text, speaker=speaker))
        self._has_ended |= activity.type == END

    def _hold(self, message: Message) -> None:
        self._held.append(message)
        self._has_told_identity = True  # storing a message does that too
        # The handler may yet say who this is. Stored now, it would pass for a stranger's words.
        if self.is_finished or self._memory.speaker(self._sidecar.conversation.identity):
            self._pass_on()

    def _pass_on(self) -> bool:
        if self._previous and not self._previous.done():
            return False
        for message in self._held:
            self._sidecar.capture_message(message)
        self._previous, self._held = None, []
        return True

    async def _catch_up(self, seconds: float | None) -> bool:
        if self._previous:
            await asyncio.wait([self._previous], timeout=seconds)
        if not (has_caught_up := self._pass_on()):
            log.warning("recall failed, and the turn goes on without it: the last turn is not stored yet")
        return has_caught_up

    def _stored(self, task: asyncio.Task[None]) -> None:
        if self._storing.get(self._key) is task:
            del self._storing[self._key]

    async def _store(self) -> None:
        await self._catch_up(None)
        if self._is_group:
            await self._sidecar.mark_group()
        await self._sidecar.flush()
        if self._owes_identity and not self._has_told_identity:
            await self._tell_identity()
        if self._has_ended:
            await self._sidecar.end()

    async def _tell_identity(self) -> None:
        conversation = self._sidecar.conversation
        if conversation.identity != Identity():
            try:
                await asyncio.wait_for(conversation.identify(conversation.identity), WRITE_SECONDS)
            except (RegularsError, TimeoutError) as error:
                log.warning("identifying failed, and the turn goes on without it: %s", safe_text(error))


def _is_group(activity: Activity) -> bool:
    agent = (activity.get("recipient") or {}).get("id")
    members = activity.get("membersAdded") or ()
    joining = [one for one in members if one.get("id") != agent and one.get("role") not in _AGENT_ROLES]
    kind = activity["conversation"].get("conversationType")
    return activity.is_group or kind in ("groupChat", "channel") or len(joining) > 1
