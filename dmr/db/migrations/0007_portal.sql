-- Forms that are sent twice, changes that wait for a sync, a sync's progress, and old and new values.

-- dmr/accounts/submissions.py describes it.
CREATE TABLE submissions (
    key bytea PRIMARY KEY,
    browser bytea NOT NULL,
    -- Encrypted, with a key that only the browser can supply. NULL while the form is being worked on.
    result bytea,
    lasts boolean NOT NULL DEFAULT true,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON submissions (browser);

ALTER TABLE repositories
    -- The settings that decide what is read, and that have changed since the last good sync.
    ADD unsynced_settings text[] NOT NULL DEFAULT '{}',
    -- A wider audience, which is not given the stored pages. It replaces `audience` when those settings are synced.
    ADD next_audience text;

-- Apart from repositories, whose row a sync keeps locked while it publishes.
CREATE TABLE sync_progress (
    repository_id integer PRIMARY KEY REFERENCES repositories ON DELETE CASCADE,
    lease uuid NOT NULL,
    done integer NOT NULL,
    total integer NOT NULL
);

-- A list of [name, old value, new value].
ALTER TABLE audit_events ADD changes json NOT NULL DEFAULT '[]';
