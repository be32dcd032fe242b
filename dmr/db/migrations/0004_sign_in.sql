-- Signing in to the portal, and connecting agents by OAuth.

CREATE TABLE sessions (
    hash bytea PRIMARY KEY,
    user_id bigint NOT NULL REFERENCES users ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON sessions (user_id);

-- An invitation or a reset. A user has at most one, and using it deletes it.
CREATE TABLE sign_in_links (
    user_id bigint PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    hash bytea NOT NULL UNIQUE,
    expires_at timestamptz NOT NULL
);

CREATE TABLE attempts (
    key bytea PRIMARY KEY,
    count integer NOT NULL,
    expires_at timestamptz NOT NULL
);

CREATE TABLE identities (
    issuer text NOT NULL,
    subject text NOT NULL,
    user_id bigint NOT NULL REFERENCES users ON DELETE CASCADE,
    PRIMARY KEY (issuer, subject),
    CONSTRAINT identities_one_for_each_issuer UNIQUE (issuer, user_id)
);

CREATE TABLE oauth_clients (
    id text PRIMARY KEY,
    secret_hash bytea,
    name text NOT NULL,
    redirect_uris text[] NOT NULL,
    -- Moved on whenever it is issued a secret.
    expires_at timestamptz NOT NULL
);

-- One consent: its authorization code first, then the tokens that the code bought.
CREATE TABLE oauth_connections (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id bigint NOT NULL REFERENCES users ON DELETE CASCADE,
    client_id text NOT NULL REFERENCES oauth_clients ON DELETE CASCADE,
    resource text NOT NULL,
    redirect_uri text NOT NULL,
    code_challenge text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    last_used_at timestamptz,
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON oauth_connections (user_id);

CREATE TABLE oauth_secrets (
    hash bytea PRIMARY KEY,
    connection_id bigint NOT NULL REFERENCES oauth_connections ON DELETE CASCADE,
    kind text NOT NULL CONSTRAINT oauth_secrets_kind_is_known CHECK (kind IN ('code', 'access', 'refresh')),
    -- A spent code or refresh token is kept, so that its reuse is noticed.
    spent boolean NOT NULL DEFAULT false,
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON oauth_secrets (connection_id);
