-- The workspace, its people and their credentials. Every secret is stored as its SHA-256.

CREATE TABLE workspace (
    single boolean PRIMARY KEY DEFAULT true CONSTRAINT workspace_has_one_row CHECK (single),
    mcp boolean NOT NULL DEFAULT true,
    public boolean NOT NULL DEFAULT false,
    discovery boolean NOT NULL DEFAULT false,
    oauth boolean NOT NULL DEFAULT false,
    worker_seen_at timestamptz,
    -- When the GitHub App's installation is next listed, and why the last listing failed.
    github_due_at timestamptz NOT NULL DEFAULT now(),
    github_error text,
    -- The table of the vectors that are being computed, and why that last failed.
    vector_space text,
    embedding_error text
);
INSERT INTO workspace DEFAULT VALUES;

CREATE TABLE users (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    email text NOT NULL CONSTRAINT users_email_is_unique UNIQUE,
    password_hash text,
    admin boolean NOT NULL DEFAULT false,
    disabled boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE tokens (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id bigint NOT NULL REFERENCES users ON DELETE CASCADE,
    hash bytea NOT NULL UNIQUE,
    name text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    last_used_at timestamptz,
    revoked_at timestamptz
);
CREATE INDEX ON tokens (user_id);

CREATE TABLE groups (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE
);

CREATE TABLE group_members (
    user_id bigint NOT NULL REFERENCES users ON DELETE CASCADE,
    group_id bigint NOT NULL REFERENCES groups ON DELETE CASCADE,
    -- Set by the identity provider's groups claim, and so replaced at each sign-in.
    from_provider boolean NOT NULL DEFAULT false,
    PRIMARY KEY (user_id, group_id)
);

CREATE TABLE audit_events (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now(),
    actor text NOT NULL,
    action text NOT NULL,
    target text NOT NULL,
    detail text NOT NULL
);
