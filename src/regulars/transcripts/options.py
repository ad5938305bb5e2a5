"""What a person tells the readers, where a file does not say."""

from msgspec import Struct


class ReadOptions(Struct, frozen=True, kw_only=True):
    """Each option fills a gap: what a record says of itself wins."""

    channel: str | None = None
    user: str | None = None
    contact_id: str | None = None
    authenticated: bool = False
