"""Where things live in a store. Every id is escaped, so no id can spell another's key or prefix."""

OWN_BUCKET = "#own"
"""A user's own bucket, under their `user_state_prefix`."""


def escape(part: str) -> str:
    return part.replace("%", "%25").replace("/", "%2F").replace("#", "%23").replace("\0", "%00")


def memory_prefix(agent: str) -> str:
    return f"memory/{escape(agent)}/"


def state_prefix(agent: str) -> str:
    return f"state/{escape(agent)}/"


def user_state_prefix(agent: str, channel: str, user: str) -> str:
    """Covers a user's own bucket and all their private ones, so that `forget` finds them."""
    return f"{state_prefix(agent)}{escape(channel)}/users/{escape(user)}/"


def bucket_key(*parts: str) -> str:
    """A bucket's KEY, which people see and type, such as `webchat/users/ada`."""
    return "/".join(map(escape, parts))


def state_key(agent: str, key: str) -> str:
    """Where a bucket's KEY is stored. What is one user's own goes under their `user_state_prefix`."""
    match key.split("/"):
        case [channel, "conversations", conversation, "users", user, *rest]:
            key = "/".join([channel, "users", user, "#conversations", conversation, *rest])
        case [_, "users", _]:
            key += f"/{OWN_BUCKET}"
    return state_prefix(agent) + key


def key_of_state(agent: str, stored: str) -> str | None:
    """The KEY that `state_key` stores at `stored`, or None if that holds no bucket."""
    key = stored.removeprefix(state_prefix(agent))
    match key.split("/"):
        case [channel, "users", user, "#conversations", conversation, *rest]:
            key = "/".join([channel, "conversations", conversation, "users", user, *rest])
        case [_, "users", _, last] if last == OWN_BUCKET:
            key = key.removesuffix(f"/{OWN_BUCKET}")
    return None if "#" in key else key


def sdk_state_key(agent: str, sdk_key: str) -> str:
    """Where an item of the Microsoft 365 Agents SDK is stored. The SDK leaves slashes in ids as they are."""
    match parts := sdk_key.split("/", 2):
        case [channel, "conversations", ids] if "/users/" in ids:
            conversation, user = ids.split("/users/", 1)
            parts = [channel, "conversations", conversation, "users", user]
        case [_, kind, _] if kind not in ("users", "conversations"):
            parts = sdk_key.split("/")
    return state_key(agent, bucket_key(*parts))
