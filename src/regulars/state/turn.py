"""What a handler gets beside its state: the activity, and the means to answer it."""

import re
from collections.abc import Awaitable, Callable

from regulars.state.activity import Activity, Content

Send = Callable[[Activity], Awaitable[object]]


class Turn:
    """One activity being handled."""

    def __init__(self, activity: Activity, send: Send | None) -> None:
        self.activity = activity
        self.text = activity.text_without_mention
        """What the user wrote, less the agent's own @mention and the spaces around it."""
        self.match: re.Match[str] | None = None
        """What the route's pattern matched, if it has one."""
        self.replies: list[Activity] = []
        self._send = send

    async def send(self, content: Content) -> None:
        """Reply with text, or with an activity's fields."""
        reply = self.activity.reply(content)
        if self._send:
            await self._send(reply)
        self.replies.append(reply)
