-- Sites: includes, reading order, languages, versions and dates.

ALTER TABLE documents
    -- dmr/pages/parsing.py describes these three.
    ADD origins json NOT NULL DEFAULT '[]',
    ADD facts json NOT NULL DEFAULT '{}',
    ADD broken_includes json,
    -- Where updated_at comes from. NULL until the history has been looked at, and meanwhile as for 'sync'.
    ADD date_source text CONSTRAINT documents_date_source_is_known CHECK (date_source IN ('git', 'file', 'sync')),
    ADD changed_commit text;
CREATE INDEX documents_to_date ON documents (repository_id) WHERE date_source IS NULL;

ALTER TABLE page_links ADD has_broken boolean NOT NULL DEFAULT false;

-- What a sync found out about a repository as a whole. dmr/sync/layout.py describes it.
CREATE TABLE layouts (
    repository_id integer PRIMARY KEY REFERENCES repositories ON DELETE CASCADE,
    sites json NOT NULL,
    description text,
    notes json NOT NULL,
    order_notes json NOT NULL,
    left_out json NOT NULL,
    depends_on json NOT NULL,
    pages_digest text NOT NULL,
    places_digest text NOT NULL,
    variants json NOT NULL
);

-- One row for each page and each group of pages, in reading order. dmr/sites/arranging.py describes it.
-- A sync replaces a changed page's row in documents and keeps its number, so no foreign key leads there.
CREATE TABLE navigation (
    repository_id integer NOT NULL REFERENCES repositories ON DELETE CASCADE,
    position integer NOT NULL,
    tree text NOT NULL,
    -- The position of its group, or -1.
    parent integer NOT NULL,
    is_group boolean NOT NULL,
    -- Its page, or a group's first page.
    number integer NOT NULL,
    label text,
    is_listed boolean NOT NULL,
    language text,
    version text,
    twin text COLLATE "C",
    addresses text[] NOT NULL,
    PRIMARY KEY (repository_id, position)
);
CREATE UNIQUE INDEX ON navigation (repository_id, number) WHERE NOT is_group;
CREATE INDEX ON navigation (repository_id, parent, position);
CREATE INDEX ON navigation (repository_id, twin) WHERE twin IS NOT NULL;
