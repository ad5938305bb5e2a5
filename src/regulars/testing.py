"""Test an application with scripted turns, and a clock that moves only when told to."""

import time
import uuid
from typing import Any

from regulars.clock import DAY, MINUTE
from regulars.state import Activity, AgentApplication
from regulars.state.activity import END, MESSAGE
from regulars.state.turn import Send

__all__ = ["Chat", "ManualClock"]


class ManualClock:
    """Pass it as `clock=` to `open_storage` and `Memory.open`. Leases go by real time regardless."""

    def __init__(self, now: float | None = None) -> None:
        self.now = time.time() if now is None else now

    def __call__(self) -> float:
        return self.now

    def advance(self, *, seconds: float = 0, minutes: float = 0, hours: float = 0, days: float = 0) -> None:
        self.now += seconds + (minutes + hours * 60) * MINUTE + days * DAY


class Chat:
    """One user's side of one conversation, which is a new one unless it is named."""

    def __init__(
        self,
        app: AgentApplication,
        *,
        user: str = "user",
        conversation: str | None = None,
        channel: str = "test",
        on_reply: Send | None = None,
    ) -> None:
        self.app = app
        self.user = user
        self.conversation = conversation or uuid.uuid4().hex
        self.channel = channel
        self._on_reply = on_reply

    def activity(self, type: str = MESSAGE, **fields: Any) -> Activity:
        """An activity from this user, with a new id. `fields` have their JSON names."""
        address = {
            "channelId": self.channel,
            "conversation": {"id": self.conversation},
            "from": {"id": self.user, "role": "user"},
            "recipient": {"id": self.app.name, "role": "bot"},
        }
        return Activity({"type": type, "id": uuid.uuid4().hex, **address, **fields})

    async def send(self, type: str, **fields: Any) -> list[Activity]:
        """Run a turn of any type, and give its replies."""
        return await self.app.process(self.activity(type, **fields), send=self._on_reply)

    async def say(self, text: str, **fields: Any) -> list[str]:
        """Send a message, and give the text of each message in reply."""
        replies = await self.send(MESSAGE, text=text, **fields)
        return [reply.text for reply in replies if reply.type == MESSAGE]

    async def join(self) -> list[Activity]:
        """Open the conversation, as a channel does before the first message."""
        return await self.send("conversationUpdate", membersAdded=[{"id": self.user}])

    async def end(self) -> list[Activity]:
        return await self.send(END)
