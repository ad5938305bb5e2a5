"""Buckets of named properties, and the set of them that one turn gets."""

from collections.abc import Callable, Iterator, MutableMapping
from typing import Any, ClassVar, TypeVar

import msgspec
from msgspec import Raw

from regulars.errors import NotFoundError, StateError, TooLargeError
from regulars.state import values
from regulars.state.activity import Activity
from regulars.storage.contract import MAX_BODY_BYTES

T = TypeVar("T")
B = TypeVar("B", bound="Bucket")

_split = msgspec.json.Decoder(dict[str, Raw]).decode
_NULL = Raw(b"null")


class Bucket(MutableMapping[str, Any]):
    """A dict of properties that is saved when its turn ends. Subclass it for a scope of your own."""

    expires_after: ClassVar[float | None] = None
    """Seconds from its last change until it is gone."""

    @classmethod
    def key(cls, activity: Activity) -> tuple[str, ...] | None:
        """The parts of this turn's key, such as `("tenants", tenant_id)`, or None if the turn has none."""
        raise NotImplementedError(f"{cls.__name__} must define the class method `key`")

    def __init__(self, body: bytes | None = None) -> None:
        try:
            self._stored = _split(body) if body else {}
        except (msgspec.DecodeError, RecursionError):
            raise StateError(f"{self._name} cannot be loaded: what is stored is not a JSON object") from None
        # A property stays `Raw` until it is read, so a turn pays only for what it touches.
        self._properties: dict[str, Any] = dict(self._stored)
        self._types: dict[str, Any] = {}
        # What `typed` has handed out, each with the JSON that would mean it is still as stored.
        self._as_typed: dict[str, bytes | None] = {}
        self._closed = False

    def __getitem__(self, name: str) -> Any:
        value = self._properties[name]
        if type(value) is Raw:
            try:
                value = self._properties[name] = values.decode(value)
            except values.UnfitError as error:
                raise self._unloadable(name, error) from None
        return value

    def __setitem__(self, name: str, value: Any) -> None:
        self._check_open()
        if not isinstance(name, str) or not name:
            raise StateError(f"the name of a property of {self._name} must be a string, and not empty")
        self._properties[name] = value
        self._as_typed.pop(name, None)

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_") and not hasattr(getattr(type(self), name, None), "__set__"):
            raise StateError(
                f"an attribute of {self._name} would not be saved: write [{name!r}] = ... instead"
            )
        super().__setattr__(name, value)

    def __delitem__(self, name: str) -> None:
        self._check_open()
        del self._properties[name]
        self._types.pop(name, None)
        self._as_typed.pop(name, None)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self._properties else default

    def __contains__(self, name: object) -> bool:
        return name in self._properties

    def __iter__(self) -> Iterator[str]:
        return iter(self._properties)

    def __len__(self) -> int:
        return len(self._properties)

    def typed(self, name: str, kind: type[T], default: Callable[[], T] | None = None) -> T:
        """The property as a `kind`, set to `default()` or `kind()` if absent or None. Changes are saved."""
        value: Any = self._properties.get(name)
        if value is None or (type(value) is Raw and value == _NULL):
            self[name] = (default or kind)()
        elif name not in self._as_typed or self._types[name] != kind:
            try:
                self._convert(name, kind)
            except values.UnfitError as error:
                raise self._unloadable(name, error) from None
        self._types[name] = kind
        self._as_typed.setdefault(name, None)
        typed: T = self._properties[name]
        return typed

    def _convert(self, name: str, kind: Any) -> None:
        value = self._properties[name]
        json = value if type(value) is Raw else Raw(values.encode(value))
        typed = values.decode(json, kind)
        # An object that already is what was asked for stays, since the handler may hold it.
        if type(value) is not kind and (typed != value or type(typed) is not type(value)):
            self._properties[name] = typed
            if json == self._stored.get(name):  # what the type fills in or hides is no change
                self._as_typed[name] = values.encode(typed)

    def close(self) -> bytes | None:
        """End the bucket's turn, and give its new body: None if it is unchanged, and empty if it is empty."""
        self._closed = True
        is_changed = self._properties.keys() != self._stored.keys()
        saved = {}
        for name, value in self._properties.items():
            is_unread = type(value) is Raw and value is self._stored.get(name)
            if is_unread or (json := self._changed_json(name, value)) is None:
                saved[name] = self._stored[name]
            else:
                saved[name], is_changed = json, True
        if not is_changed:
            return None
        if not saved:
            return b""
        try:
            body = values.encode(saved)
        except values.UnfitError as error:
            raise StateError(f"a property's name in {self._name} cannot be saved: {error}") from None
        if len(body) > MAX_BODY_BYTES:
            raise TooLargeError(f"{self._name} has {len(body):,} bytes, and the limit is {MAX_BODY_BYTES:,}")
        return body

    def _changed_json(self, name: str, value: object) -> Raw | None:
        try:
            json = values.encode(value)
            if Raw(json) == self._stored.get(name) or json == self._as_typed.get(name):
                return None
            if value is not None:
                values.check_round_trip(value, json, self._types.get(name, Any))
        except values.UnfitError as error:
            raise StateError(f"{name!r} in {self._name} cannot be saved: {error}") from None
        return Raw(json)

    def _unloadable(self, name: str, cause: Exception) -> StateError:
        return StateError(f"{name!r} in {self._name} cannot be loaded: {cause}")

    def _check_open(self) -> None:
        if self._closed:
            raise StateError(f"{self._name} was changed after its turn ended, too late to be saved")

    @property
    def _name(self) -> str:
        scope = type(self).__name__.removesuffix("Bucket").lower()
        return f"the {scope} bucket" if scope else "the bucket"


class UserBucket(Bucket):
    @classmethod
    def key(cls, activity: Activity) -> tuple[str, ...]:
        return activity.channel_id, "users", activity.user_id


class ConversationBucket(Bucket):
    @classmethod
    def key(cls, activity: Activity) -> tuple[str, ...]:
        return activity.channel_id, "conversations", activity.conversation_id


class PrivateBucket(Bucket):
    @classmethod
    def key(cls, activity: Activity) -> tuple[str, ...]:
        return activity.channel_id, "conversations", activity.conversation_id, "users", activity.user_id


BUILT_IN: dict[str, type[Bucket]] = {
    "user": UserBucket,
    "conversation": ConversationBucket,
    "private": PrivateBucket,
}


class TurnState:
    """One turn's buckets. A custom one is found by its class, as in `state[Tenant]`."""

    __slots__ = ("_closed", "_keys", "_opened", "_read", "temp")  # any other attribute would not be saved

    def __init__(self, keys: dict[type[Bucket], str], read: Callable[[str], bytes | None]) -> None:
        self.temp: dict[str, Any] = {}
        """For this turn only. It may hold any object."""
        self._keys = keys
        self._read = read
        self._opened: dict[type[Bucket], Any] = {}
        self._closed = False

    @property
    def user(self) -> Bucket:
        """This user on this channel, in any conversation."""
        return self[UserBucket]

    @property
    def conversation(self) -> Bucket:
        """Shared by everyone in this conversation."""
        return self[ConversationBucket]

    @property
    def private(self) -> Bucket:
        """This user in this conversation."""
        return self[PrivateBucket]

    def __getitem__(self, kind: type[B]) -> B:
        bucket: B | None = self._opened.get(kind)
        if bucket is None:
            if kind not in self._keys:
                raise NotFoundError(
                    f"this turn has no {kind.__name__}: it is not among `buckets`, or its `key` gave None"
                )
            bucket = self._opened[kind] = kind(self._read(self._keys[kind]))
            if self._closed:
                bucket.close()
        return bucket

    def __contains__(self, kind: type[Bucket]) -> bool:
        return kind in self._keys

    def close(self) -> list[tuple[type[Bucket], bytes]]:
        """End the turn, and give the new body of each bucket that changed."""
        self._closed = True
        return [(kind, body) for kind, bucket in self._opened.items() if (body := bucket.close()) is not None]
