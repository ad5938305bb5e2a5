"""What a handler gets beside its state: the activity, the means to answer it, and the customer's memory."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from regulars.conversation import Identity
from regulars.errors import ConfigError
from regulars.memory import Context
from regulars.state.activity import DELETE_USER_DATA, INVOKE_RESPONSE, Activity, Content
from regulars.state.recording import Recording

Send = Callable[[Activity], Awaitable[object]]


class Turn:
    """One activity being handled."""

    match: re.Match[str] | None = None
    """What the route's pattern matched, if it has one."""

    _recording: Recording | None = None
    _invoke_response: Activity | None = None

    def __init__(self, activity: Activity, send: Send | None) -> None:
        self.activity = activity
        self.replies: list[Activity] = []
        self._send = send
        self._forgets = activity.type == DELETE_USER_DATA

    @property
    def text(self) -> str:
        """What the user wrote, less the agent's own @mention and the spaces around it."""
        return self.activity.text_without_mention

    async def send(self, content: Content) -> None:
        """Reply with text, or with an activity's fields."""
        reply = self.activity.reply(content)
        if self._send:
            await self._send(reply)
        self.replies.append(reply)
        self._sent(reply)

    def capture(self, content: Content) -> None:
        """Let memory, if there is any, hear a reply that went out another way, such as a stream."""
        self._sent(self.activity.reply(content))

    def capture_tool_call(self, name: str, *, ok: bool) -> None:
        """Let memory, if there is any, know that the agent called a tool, and whether that worked."""
        if self._recording:
            self._recording.called(name, ok=ok)

    async def hand_off(self, **details: Any) -> None:
        """Ask for a human agent, with an event whose `value` holds `details` and the context as `memory`."""
        if self._recording:
            details["memory"] = (await self._recording.recall(evidence=True)).to_dict()
        await self.send({"type": "event", "name": "handoff.initiate", "value": details})

    def forget(self) -> None:
        """When this turn ends well, erase the user's own and private buckets, and their memory."""
        self._forgets = True

    async def recall(self, *, evidence: bool = False) -> Context:
        """The customer's context or, if memory is down or slow, that of a stranger."""
        return await self._memory.recall(evidence=evidence)

    async def instructions(self, child: str | None = None) -> str:
        """The root agent's instructions, or a child's, with the customer's memory filled in."""
        return await self._memory.instructions(child)

    def identify(self, identity: Identity) -> None:
        """The customer has signed in during this turn. Later turns ask the application's `identify` again."""
        self._memory.identify(identity)

    def _sent(self, reply: Activity) -> None:
        if reply.type == INVOKE_RESPONSE:
            self._invoke_response = reply
        if self._recording:
            self._recording.replied(reply)

    @property
    def _memory(self) -> Recording:
        if not self._recording:
            raise ConfigError("this turn has no memory: pass memory= to the AgentApplication")
        return self._recording
