"""Versioned JSON documents with compare-and-swap, expiry, paging and leases, alike on five back ends."""

from regulars.storage.contract import (
    ABSENT,
    MAX_BODY_BYTES,
    MAX_KEY_BYTES,
    MAX_RELATED_BYTES,
    Change,
    Delete,
    Document,
    Lease,
    Put,
    Storage,
)
from regulars.storage.urls import open_storage

__all__ = [
    "ABSENT",
    "MAX_BODY_BYTES",
    "MAX_KEY_BYTES",
    "MAX_RELATED_BYTES",
    "Change",
    "Delete",
    "Document",
    "Lease",
    "Put",
    "Storage",
    "open_storage",
]
