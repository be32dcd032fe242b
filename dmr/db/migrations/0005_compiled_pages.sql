-- The compiled page. Release 1.0.0 still runs on this schema, so every new column has a default.

-- index_version now holds the version of the compiler that made the repository's pages and index.
ALTER TABLE repositories
    -- The newest compiler that has claimed it, so that one which fails on it does not try again at once.
    ADD attempted_version integer NOT NULL DEFAULT 0,
    -- Syncs in a row whose worker died, and never gave the lease back.
    ADD abandoned_syncs integer NOT NULL DEFAULT 0,
    -- Of all the paths that links were last resolved against.
    ADD link_digest text;

-- dmr/pages/page.py describes these.
ALTER TABLE documents
    ADD converted text,
    ADD dialect text,
    ADD anchors json NOT NULL DEFAULT '{}',
    ADD links json NOT NULL DEFAULT '[]',
    ADD compiler_version integer NOT NULL DEFAULT 1;

-- Files that went into pages without being a page's source, so that compiling again needs no fetch.
CREATE TABLE kept_files (
    repository_id integer NOT NULL REFERENCES repositories ON DELETE CASCADE,
    path text COLLATE "C" NOT NULL,
    hash text NOT NULL,
    content bytea NOT NULL,
    PRIMARY KEY (repository_id, path)
);

-- Where a page's links lead. Apart from documents, because it changes when other pages come and go.
CREATE TABLE page_links (
    repository_id integer NOT NULL,
    number integer NOT NULL,
    -- dmr/catalog/links.py reads it, and dmr/sync/linking.py describes it.
    targets jsonb NOT NULL,
    -- The other pages that it links to, each as repository_id << 32 | number.
    linked_pages bigint[] NOT NULL,
    PRIMARY KEY (repository_id, number),
    FOREIGN KEY (repository_id, number) REFERENCES documents ON DELETE CASCADE
);
CREATE INDEX ON page_links USING gin (linked_pages);

-- Made at a page's first view.
CREATE TABLE page_html (
    repository_id integer NOT NULL,
    number integer NOT NULL,
    -- Of the text and of the renderer's version.
    digest bytea NOT NULL,
    pieces text[] NOT NULL,
    diagrams text[] NOT NULL,
    problem text,
    PRIMARY KEY (repository_id, number),
    FOREIGN KEY (repository_id, number) REFERENCES documents ON DELETE CASCADE
);
