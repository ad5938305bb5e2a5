-- Every statement of the PostgreSQL back end. Each operation is one statement, and so one round trip
-- unless there is a pooler.

-- name: is_direct
SELECT WHERE pg_backend_pid() = {pid};

-- name: begin
BEGIN ISOLATION LEVEL READ COMMITTED;

-- name: settings
-- Every query here is a walk of one index. These settings keep a plan that was made while the table was
-- small from becoming a scan once it is large.
SELECT
    set_config('enable_seqscan', 'off', {local}),
    set_config('enable_bitmapscan', 'off', {local}),
    set_config('plan_cache_mode', 'force_generic_plan', {local}),
    set_config('jit', 'off', {local}),
    set_config('default_transaction_isolation', 'read committed', {local});
SELECT set_config('synchronous_commit', 'on', {local}) WHERE current_setting('synchronous_commit') = 'off';

-- name: is_set_up
-- Not to_regclass, whose cache can miss a table that was made while this transaction waited for the lock.
SELECT EXISTS (SELECT FROM pg_class WHERE relname = 'regulars_format' AND pg_table_is_visible(oid));

-- name: format
SELECT version FROM regulars_format;

-- name: lock_setup
SELECT pg_advisory_xact_lock(hashtext('regulars'));

-- name: schema
CREATE TABLE regulars_format (version integer PRIMARY KEY);
INSERT INTO regulars_format VALUES (1);

CREATE TABLE regulars_documents (
    key text COLLATE "C" PRIMARY KEY,
    body bytea NOT NULL,
    version text NOT NULL,
    expires_at float8,
    due_at float8,
    related text[] COLLATE "C",
    shelf text COLLATE "C"
) WITH (fillfactor = 90, autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX regulars_expiring ON regulars_documents (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX regulars_coming_due ON regulars_documents (shelf, due_at) WHERE due_at IS NOT NULL;

DO $$ BEGIN
    ALTER TABLE regulars_documents ALTER body SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    NULL;  -- a server built without lz4 keeps its slower default
END $$;

-- Unlogged, so a lease waits for no disk. A crash empties it, which fences out every holder.
CREATE UNLOGGED TABLE regulars_leases (
    key text COLLATE "C" PRIMARY KEY,
    token text NOT NULL,
    until timestamptz NOT NULL
);

-- Returns no row if a key is taken, and otherwise one row of nulls and then the documents.
-- Here and below, keys arrive sorted: rows are locked in one order, so nothing deadlocks.
CREATE FUNCTION regulars_acquire(keys text[], holder text, seconds float8, clock float8)
RETURNS SETOF regulars_documents LANGUAGE plpgsql AS $$
DECLARE
    taken integer;
BEGIN
    IF EXISTS (SELECT FROM regulars_leases WHERE key = ANY (keys) AND until > now()) THEN
        RETURN;
    END IF;
    INSERT INTO regulars_leases AS lease
    SELECT unnest(keys), holder, now() + make_interval(secs => seconds)
    ON CONFLICT (key) DO UPDATE SET token = excluded.token, until = excluded.until WHERE lease.until <= now();
    GET DIAGNOSTICS taken = ROW_COUNT;
    IF taken < cardinality(keys) THEN
        DELETE FROM regulars_leases WHERE key = ANY (keys) AND token = holder;
        RETURN;
    END IF;
    RETURN NEXT NULL::regulars_documents;
    -- A statement of its own, so that it sees what the last holder committed.
    RETURN QUERY
    SELECT * FROM regulars_documents WHERE key = ANY (keys) AND (expires_at <= clock) IS NOT TRUE;
END $$;

-- Applies all of the changes, or none and returns false. A null body is a deletion.
CREATE FUNCTION regulars_commit(
    clock float8, keys text[], expected text[], bodies bytea[], versions text[],
    expiries float8[], dues float8[], relations text[], shelves text[]
) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    links text[];
BEGIN
    FOR i IN 1 .. cardinality(keys) LOOP
        links := NULL;
        IF relations[i] IS NOT NULL THEN
            links := ARRAY(SELECT json_array_elements_text(relations[i]::json));
        END IF;
        IF bodies[i] IS NULL AND expected[i] IS NULL THEN
            DELETE FROM regulars_documents WHERE key = keys[i];
            CONTINUE;
        ELSIF bodies[i] IS NULL AND expected[i] <> '' THEN
            DELETE FROM regulars_documents
            WHERE key = keys[i] AND version = expected[i] AND (expires_at <= clock) IS NOT TRUE;
        ELSIF expected[i] <> '' THEN
            UPDATE regulars_documents
            SET body = bodies[i], version = versions[i], expires_at = expiries[i], due_at = dues[i],
                related = links, shelf = shelves[i]
            WHERE key = keys[i] AND version = expected[i] AND (expires_at <= clock) IS NOT TRUE;
        ELSE
            -- Only an insert can lock an absent key, so a deletion that expects one passes through here too.
            INSERT INTO regulars_documents AS old
            VALUES (keys[i], coalesce(bodies[i], ''), versions[i], expiries[i], dues[i], links, shelves[i])
            ON CONFLICT (key) DO UPDATE
            SET body = excluded.body, version = excluded.version, expires_at = excluded.expires_at,
                due_at = excluded.due_at, related = excluded.related, shelf = excluded.shelf
            WHERE expected[i] IS NULL OR old.expires_at <= clock;
            IF FOUND AND bodies[i] IS NULL THEN
                DELETE FROM regulars_documents WHERE key = keys[i];
            END IF;
        END IF;
        IF NOT FOUND THEN
            RAISE no_data_found;
        END IF;
    END LOOP;
    RETURN true;
EXCEPTION WHEN no_data_found THEN
    RETURN false;
END $$;

-- name: read
SELECT key, body, version, expires_at, due_at, related FROM regulars_documents
WHERE key = ANY ($1::text[]) AND (expires_at <= $2) IS NOT TRUE;

-- name: read_related
WITH RECURSIVE found AS (
    SELECT key, body, version, expires_at, due_at, related FROM regulars_documents
    WHERE key = ANY ($1::text[]) AND (expires_at <= $2) IS NOT TRUE
    UNION
    SELECT next.* FROM found, LATERAL (
        SELECT key, body, version, expires_at, due_at, related FROM regulars_documents
        WHERE key = ANY (found.related) AND (expires_at <= $2) IS NOT TRUE
        OFFSET 0  -- keeps this a look-up for each row found, whatever the planner estimates
    ) AS next
)
SELECT * FROM found;

-- name: page
SELECT key, body, version, expires_at, due_at, related FROM regulars_documents
WHERE key >= $1 AND key < $2 AND (expires_at <= $3) IS NOT TRUE
ORDER BY key LIMIT $4;

-- name: due_on_shelf
-- `starts_with` is wrapped so that the planner cannot prefer the index of keys to that of due times.
SELECT key, body, version, expires_at, due_at, related FROM regulars_documents
WHERE shelf = $1 AND due_at <= $3 AND starts_with(key, $2) IS TRUE AND (expires_at <= $3) IS NOT TRUE
ORDER BY due_at LIMIT $4;

-- name: due_anywhere
SELECT key, body, version, expires_at, due_at, related FROM regulars_documents
WHERE shelf >= $1 AND due_at <= $3 AND starts_with(key, $2) IS TRUE AND (expires_at <= $3) IS NOT TRUE
ORDER BY due_at LIMIT $4;

-- name: commit
SELECT regulars_commit($1, $2, $3, $4, $5, $6, $7, $8, $9);

-- name: purge
WITH purged AS (
    DELETE FROM regulars_documents WHERE key = ANY (ARRAY(
        SELECT key FROM regulars_documents WHERE expires_at <= $1
        ORDER BY expires_at LIMIT 1000 FOR UPDATE SKIP LOCKED
    ))
    RETURNING 1
)
SELECT count(*) FROM purged;

-- name: purge_leases
DELETE FROM regulars_leases WHERE key = ANY (ARRAY(
    SELECT key FROM regulars_leases WHERE until < now() - make_interval(secs => $1) FOR UPDATE SKIP LOCKED
));

-- name: acquire
SELECT key, body, version, expires_at, due_at, related FROM regulars_acquire($1, $2, $3, $4);

-- name: renew
WITH renewed AS (
    UPDATE regulars_leases SET until = now() + make_interval(secs => $3)
    WHERE key = ANY ($1::text[]) AND token = $2
    RETURNING 1
)
SELECT count(*) FROM renewed;

-- name: free
DELETE FROM regulars_leases WHERE key = ANY ($1::text[]) AND token = $2;

-- name: release
-- Null if the lease was replaced, and otherwise whether the changes were applied.
WITH freed AS (DELETE FROM regulars_leases WHERE key = ANY ($1::text[]) AND token = $2 RETURNING 1)
SELECT CASE WHEN count(*) = cardinality($1) THEN regulars_commit($3, $4, $5, $6, $7, $8, $9, $10, $11) END
FROM freed;
