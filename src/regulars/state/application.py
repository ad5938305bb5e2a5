"""An agent as a set of handlers, with its state loaded and saved around each turn."""

from collections.abc import Awaitable, Callable, Mapping, Sequence

from regulars.errors import ConfigError, InputError
from regulars.state.activity import Activity
from regulars.state.buckets import BUILT_IN, Bucket, TurnState
from regulars.state.routes import Handler, Router
from regulars.state.store import DEFAULT_NAME, LEASE_SECONDS, WAIT_SECONDS, StateStore
from regulars.state.transaction import Transaction
from regulars.state.turn import Send, Turn
from regulars.storage import keys
from regulars.storage.contract import Storage

ErrorHandler = Callable[[Turn, Exception], Awaitable[object]]


class AgentApplication(Router):
    """Routes activities to handlers. Turns that share a bucket run one at a time, across processes.

    `name` is the namespace of its state. `buckets` adds custom ones, and `expires_after` gives the seconds
    that a `user`, `conversation` or `private` bucket lasts after its last change.
    """

    def __init__(
        self,
        storage: Storage,
        *,
        name: str | None = None,
        buckets: Sequence[type[Bucket]] = (),
        expires_after: Mapping[str, float] | None = None,
        lease_seconds: float = LEASE_SECONDS,
        wait_seconds: float = WAIT_SECONDS,
    ) -> None:
        super().__init__()
        if not isinstance(storage, Storage):
            raise ConfigError("an application takes a store, such as open_storage(URL) gives")
        self.storage = storage
        self.name = name or DEFAULT_NAME
        self.state = StateStore(storage, self.name, lease_seconds=lease_seconds, wait_seconds=wait_seconds)
        self._custom = tuple(buckets)
        self._lifetimes = _lifetimes(expires_after or {}, buckets)
        self._before: list[Handler] = []
        self._after: list[Handler] = []
        self._on_redelivery: list[Handler] = []
        self._on_error: list[ErrorHandler] = []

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

    async def process(self, activity: Activity, *, send: Send | None = None) -> list[Activity]:
        """Run one turn, save its state, and return its replies. `send` gets each reply as it is made."""
        if not isinstance(activity, Activity):
            raise InputError("process takes an Activity, such as Activity.from_dict gives")
        activity.check_ids()
        turn = Turn(activity, send)
        try:
            await self._run(turn)
        except Exception as error:
            if not self._on_error:
                raise
            for hook in self._on_error:
                await hook(turn, error)
        return turn.replies

    async def _run(self, turn: Turn) -> None:
        custom = self._custom_keys(turn.activity)
        transaction = Transaction(self.state.leases, self.name, turn.activity, list(custom.values()))
        located = dict(zip((*BUILT_IN.values(), *custom), transaction.keys, strict=True))
        if len(set(transaction.keys)) < len(located):
            raise ConfigError("two buckets gave the same key; start a custom key with a word of its own")
        async with transaction:
            state = TurnState({kind: transaction.read(key) for kind, key in located.items()})
            if transaction.is_redelivery:
                for hook in self._on_redelivery:
                    await hook(turn, state)
            else:
                await self._handle(turn, state)
            for kind, body in state.close().items():
                transaction.write(located[kind], body, self._lifetimes.get(kind))
            if turn.activity.type == "deleteUserData" and not transaction.is_redelivery:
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
    if unknown := built_in.keys() - BUILT_IN.keys():
        raise ConfigError(f"expires_after names {min(unknown)!r}; the buckets are {', '.join(BUILT_IN)}")
    lifetimes = {BUILT_IN[name]: seconds for name, seconds in built_in.items()}
    lifetimes |= {kind: kind.expires_after for kind in custom if kind.expires_after is not None}
    if not all(isinstance(seconds, int | float) and seconds > 0 for seconds in lifetimes.values()):
        raise ConfigError("expires_after is a number of seconds above 0")
    return lifetimes
