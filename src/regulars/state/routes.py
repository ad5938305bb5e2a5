"""Which handler gets a turn."""

import inspect
import re
from collections.abc import Awaitable, Callable
from typing import TypeVar

from regulars.errors import ConfigError
from regulars.state.activity import MESSAGE
from regulars.state.buckets import TurnState
from regulars.state.turn import Turn

T = TypeVar("T")

Handler = Callable[[Turn, TurnState], Awaitable[object]]
Predicate = Callable[[Turn, TurnState], object]
Decorator = Callable[[Handler], Handler]


async def answer_of(call: T | Awaitable[T]) -> T:
    """The result of calling a function that may or may not be async."""
    return await call if inspect.isawaitable(call) else call


class Router:
    """Routes are tried in the order they were added, except that one which takes a whole type comes last."""

    def __init__(self) -> None:
        self._routes: list[tuple[Predicate, Handler]] = []
        self._by_type: dict[str, Handler] = {}

    def message(self, *texts: str | re.Pattern[str]) -> Decorator:
        """Handle a message that equals a text, ignoring case, or holds a pattern. With none, any message."""
        if not texts:
            return self.activity(MESSAGE)
        if not all(isinstance(text, str | re.Pattern) for text in texts):
            raise ConfigError("a message route takes texts or compiled patterns, or none: @app.message()")
        exact = {text.strip().casefold() for text in texts if isinstance(text, str)}
        patterns = [text for text in texts if isinstance(text, re.Pattern)]

        def matches(turn: Turn, _: TurnState) -> object:
            if turn.activity.type != MESSAGE:
                return False
            text = turn.text
            turn.match = next(filter(None, (pattern.search(text) for pattern in patterns)), None)
            return turn.match or text.casefold() in exact

        return self.route(matches)

    def activity(self, type: str, *, name: str | None = None) -> Decorator:
        """Handle activities of a type, such as `conversationUpdate`, or only the events with a `name`."""
        if not isinstance(type, str):
            raise ConfigError('an activity route takes a type, as in @app.activity("event")')
        if name is not None:
            return self.route(lambda turn, _: (turn.activity.type, turn.activity.name) == (type, name))

        def add(handler: Handler) -> Handler:
            if type in self._by_type:
                raise ConfigError(f"two handlers take every {type} activity, so one would never run")
            self._by_type[type] = handler
            return handler

        return add

    def route(self, predicate: Predicate) -> Decorator:
        """Handle any turn for which `predicate(turn, state)`, which may be async, is true."""

        def add(handler: Handler) -> Handler:
            self._routes.append((predicate, handler))
            return handler

        return add

    async def _handler_for(self, turn: Turn, state: TurnState) -> Handler | None:
        for predicate, handler in self._routes:
            if await answer_of(predicate(turn, state)):
                return handler
        return self._by_type.get(turn.activity.type)
