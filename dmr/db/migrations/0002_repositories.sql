-- Repositories, who may see them, and what a sync stores.

CREATE TABLE repositories (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- owner/name
    name text NOT NULL,
    source text NOT NULL,
    ref text,
    docs text,
    include text[] NOT NULL DEFAULT '{}',
    exclude text[] NOT NULL DEFAULT '{}',
    encrypted_token text,
    github_id bigint UNIQUE,
    -- As last listed, so that turning private is noticed.
    github_private boolean NOT NULL DEFAULT false,
    audience text NOT NULL DEFAULT 'members'
        CONSTRAINT repositories_audience_is_known CHECK (audience IN ('members', 'restricted', 'public')),
    blocked boolean NOT NULL DEFAULT false,
    -- Set while the GitHub App's installation no longer offers the repository.
    withdrawn boolean NOT NULL DEFAULT false,

    sync_due_at timestamptz NOT NULL DEFAULT now(),
    lease uuid,
    lease_expires_at timestamptz,
    sync_failures integer NOT NULL DEFAULT 0,
    sync_error text,

    -- What the last good sync found.
    synced_at timestamptz,
    fingerprint text,
    commit text,
    docs_folder text NOT NULL DEFAULT '',
    description text,
    is_okf boolean NOT NULL DEFAULT false,
    okf_version text,
    documents integer NOT NULL DEFAULT 0,
    -- One more than the highest document number.
    document_numbers integer NOT NULL DEFAULT 0,
    passages integer NOT NULL DEFAULT 0,
    index_version integer,
    vector_space text,
    embedded_passages integer NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX repositories_name_is_unique ON repositories (lower(name));

CREATE TABLE grants (
    repository_id integer NOT NULL REFERENCES repositories ON DELETE CASCADE,
    user_id bigint REFERENCES users ON DELETE CASCADE,
    group_id bigint REFERENCES groups ON DELETE CASCADE,
    CONSTRAINT grants_name_one_party CHECK (num_nonnulls(user_id, group_id) = 1),
    UNIQUE NULLS NOT DISTINCT (repository_id, user_id, group_id)
);

-- The one rule of who sees what. The viewer is a user's id, 0 for the shared key, or NULL for a caller
-- with no credential. It stays LANGUAGE sql, STABLE and not STRICT, so that Postgres inlines it.
CREATE FUNCTION visible_repositories(viewer bigint) RETURNS SETOF repositories
LANGUAGE sql STABLE AS $$
    SELECT r.*
    FROM repositories r
    WHERE NOT r.blocked AND NOT r.withdrawn AND CASE
        WHEN viewer IS NULL THEN r.audience = 'public' AND (SELECT public FROM workspace)
        WHEN r.audience <> 'restricted' THEN true
        ELSE r.id IN (
            SELECT repository_id
            FROM grants
            WHERE user_id = viewer OR group_id IN (SELECT group_id FROM group_members WHERE user_id = viewer)
        )
    END
$$;

-- Every file that a sync has read or refused. Its hash decides whether the next sync reads it again.
CREATE TABLE files (
    repository_id integer NOT NULL REFERENCES repositories ON DELETE CASCADE,
    path text COLLATE "C" NOT NULL,
    hash text NOT NULL,
    bytes integer NOT NULL,
    -- Other files that went into its documents, as path: hash.
    depends_on json,
    skipped boolean NOT NULL,
    problem text,
    PRIMARY KEY (repository_id, path)
);

CREATE TABLE documents (
    repository_id integer NOT NULL REFERENCES repositories ON DELETE CASCADE,
    -- Small and dense within a repository, so that postings can index an array with it.
    number integer NOT NULL,
    path text COLLATE "C" NOT NULL,
    -- The file it came from: the path itself, or an OpenAPI file.
    file text COLLATE "C" NOT NULL,
    folder text COLLATE "C" NOT NULL,
    -- Its address below /owner/name/.
    route text COLLATE "C" NOT NULL,
    -- The route that Doccupine would give it.
    site_route text COLLATE "C" NOT NULL,
    title text NOT NULL,
    description text,
    type text,
    status text,
    tags text[] NOT NULL,
    reserved boolean NOT NULL,
    stale_after text,
    passages integer NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now(),
    -- The paths that its images may mean.
    images text[] NOT NULL,
    -- json, because jsonb reorders keys.
    frontmatter json NOT NULL,
    headings json NOT NULL,
    body_start integer NOT NULL,
    source text NOT NULL,
    PRIMARY KEY (repository_id, number),
    UNIQUE (repository_id, path),
    UNIQUE (repository_id, route) DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX ON documents (repository_id, folder);
CREATE INDEX ON documents (site_route);

CREATE TABLE images (
    repository_id integer NOT NULL,
    path text COLLATE "C" NOT NULL,
    content bytea NOT NULL,
    PRIMARY KEY (repository_id, path),
    FOREIGN KEY (repository_id, path) REFERENCES files ON DELETE CASCADE
);

-- The commit and trees last fetched, as a git pack, so that the next fetch asks only for what is new.
CREATE TABLE git_trees (
    repository_id integer PRIMARY KEY REFERENCES repositories ON DELETE CASCADE,
    pack bytea NOT NULL
);
