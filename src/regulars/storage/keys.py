"""Where things live in a store. Every id is escaped, so no id can spell another's key or prefix."""


def escape(part: str) -> str:
    return part.replace("%", "%25").replace("/", "%2F").replace("#", "%23").replace("\0", "%00")


def memory_prefix(agent: str) -> str:
    return f"memory/{escape(agent)}/"


def state_prefix(agent: str) -> str:
    return f"state/{escape(agent)}/"


def user_state_prefix(agent: str, channel: str, user: str) -> str:
    """Covers a user's own bucket and all their private ones, so that `forget` finds them."""
    return f"{state_prefix(agent)}{escape(channel)}/users/{escape(user)}/"
