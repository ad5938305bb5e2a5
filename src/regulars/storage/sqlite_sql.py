"""The schema and statements of the SQLite back end.

Bodies have a table of their own because `secure_delete` is not enough to erase one: when SQLite moves rows
between pages it can leave copies behind, which a later deletion does not reach. So a row of `bodies` is a
slot that is only ever appended, or overwritten at the same size, and thus never moves. A slot that is given
up is zeroed, and used again.
"""

from regulars.storage.contract import FORMAT

APPLICATION_ID = int.from_bytes(b"RGLR")

IDENTIFY = """
SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
FROM pragma_application_id, pragma_user_version
"""

_GIVE_UP_SLOT = """
    UPDATE bodies SET content = zeroblob(old.capacity) WHERE slot = old.slot;
    INSERT INTO free_slots VALUES (old.capacity, old.slot);
"""
_CLAIM_SLOT = "DELETE FROM free_slots WHERE capacity = new.capacity AND slot = new.slot;"

SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS documents (
    key TEXT PRIMARY KEY,
    version TEXT NOT NULL,
    expires_at REAL,
    due_at REAL,
    slot INTEGER NOT NULL,
    capacity INTEGER NOT NULL,
    size INTEGER NOT NULL,
    shelf TEXT,
    related BLOB
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS expiring ON documents (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS coming_due ON documents (shelf, due_at) WHERE due_at IS NOT NULL;

CREATE TABLE IF NOT EXISTS bodies (slot INTEGER PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS free_slots (
    capacity INTEGER,
    slot INTEGER,
    PRIMARY KEY (capacity, slot)
) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS added AFTER INSERT ON documents BEGIN {_CLAIM_SLOT} END;
CREATE TRIGGER IF NOT EXISTS deleted AFTER DELETE ON documents BEGIN {_GIVE_UP_SLOT} END;
CREATE TRIGGER IF NOT EXISTS moved AFTER UPDATE ON documents WHEN new.slot != old.slot
BEGIN {_CLAIM_SLOT} {_GIVE_UP_SLOT} END;

CREATE TABLE IF NOT EXISTS leases (
    key TEXT PRIMARY KEY,
    token TEXT NOT NULL,
    until REAL NOT NULL
) WITHOUT ROWID;

PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""

_SELECT = "SELECT key, substr(content, 1, size), version, expires_at, due_at, related FROM documents"
_BODY = "CROSS JOIN bodies USING (slot)"
_LIVE = "(expires_at IS NULL OR expires_at > ?)"
_DUE = f"due_at <= ? AND key >= ? AND key < ? AND {_LIVE} ORDER BY due_at LIMIT ?"

READ = f"{_SELECT} {_BODY} WHERE {_LIVE} AND key IN ({{keys}})"
PAGE = f"{_SELECT} {_BODY} WHERE key >= ? AND key < ? AND {_LIVE} ORDER BY key LIMIT ?"
DUE_ON_SHELF = f"{_SELECT} INDEXED BY coming_due {_BODY} WHERE shelf = ? AND {_DUE}"
DUE_ANYWHERE = f"{_SELECT} INDEXED BY coming_due {_BODY} WHERE shelf >= ? AND {_DUE}"
VERSION = f"SELECT version FROM documents WHERE key = ? AND {_LIVE}"

OWN_SLOT = "SELECT slot, capacity FROM documents WHERE key = ? AND capacity BETWEEN ? AND ?"
FREE_SLOT = "SELECT slot, capacity FROM free_slots WHERE capacity BETWEEN ? AND ? LIMIT 1"
ADD_SLOT = "INSERT INTO bodies (content) VALUES (?)"
FILL_SLOT = "UPDATE bodies SET content = ? WHERE slot = ?"
PUT = """
INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (key) DO UPDATE
SET version = excluded.version, expires_at = excluded.expires_at, due_at = excluded.due_at,
    slot = excluded.slot, capacity = excluded.capacity, size = excluded.size,
    shelf = excluded.shelf, related = excluded.related
"""
DELETE = "DELETE FROM documents WHERE key = ?"
PURGE = "DELETE FROM documents WHERE key IN (SELECT key FROM documents WHERE expires_at <= ? LIMIT ?)"

TAKEN = "SELECT 1 FROM leases WHERE until > ? AND key IN ({keys})"
TAKE = "REPLACE INTO leases VALUES (?, ?, ?)"
RENEW = "UPDATE leases SET until = ? WHERE token = ? AND key IN ({keys})"
FREE = "DELETE FROM leases WHERE token = ? AND key IN ({keys})"
PURGE_LEASES = "DELETE FROM leases WHERE until < ?"
