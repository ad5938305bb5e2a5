"""What blobs are called. Blob Storage lists by name alone, so empty marker blobs stand in for indexes.

documents/KEY              a record
due/SHELF/TIME-VERSION     a marker for each document with a due time
expiry/TIME-VERSION        a marker for each one that expires, and for each lease on an absent key
"""

import hashlib
import math
import struct

from regulars.storage import rules
from regulars.storage.azure_service import spell
from regulars.storage.conditional import Record

EXPIRY = "expiry/"

_KEPT = 800  # a name holds 1,024 characters; a longer key is cut, and told apart by its digest


def document_prefix(prefix: str) -> str:
    return f"documents/{spell(prefix)[:_KEPT]}"


def document_name(key: str) -> str:
    name = document_prefix(key)
    return name if len(spell(key)) <= _KEPT else name + _digest(key)


def due_prefix(prefix: str) -> str:
    """Markers under it are in time order if `prefix` is on one shelf."""
    shelf = rules.shelf(prefix)
    return _due_folder(shelf) if rules.on_one_shelf(prefix) else f"due/{spell(shelf)[:_KEPT]}"


def due_marker(record: Record) -> str | None:
    if record.document is None or record.document.due_at is None:
        return None
    return f"{_due_folder(rules.shelf(record.key))}{stamp(record.document.due_at)}-{record.document.version}"


def expiry_marker(record: Record) -> str | None:
    if record.document is None:
        return record.holder and f"{EXPIRY}{stamp(-math.inf)}-{_digest(record.holder + record.key)}"
    if record.document.expires_at is None:
        return None
    return f"{EXPIRY}{stamp(record.document.expires_at)}-{record.document.version}"


def markers(record: Record) -> set[str]:
    return {name for name in (due_marker(record), expiry_marker(record)) if name}


def stamp(time: float) -> str:
    """A float, exactly, in hex digits that sort as the numbers do."""
    bits: int = struct.unpack(">Q", struct.pack(">d", time + 0.0))[0]  # adding turns -0.0 into 0.0
    return f"{bits ^ (2**64 - 1 if time < 0 else 2**63):016x}"


def stamp_of(marker: str) -> str:
    return marker.rpartition("/")[2].partition("-")[0]


def _due_folder(shelf: str) -> str:
    spelled = spell(shelf)
    return f"due/{spelled}/" if len(spelled) <= _KEPT else f"due/{spelled[:_KEPT]}{_digest(shelf)}/"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
