-- The keyword index: derived data, rebuilt from documents when its version changes.
-- dmr/search/index.py describes the packed columns.

CREATE TABLE postings (
    term bigint NOT NULL,
    repository_id integer NOT NULL,
    -- A long list is cut into parts that fit the index, where one term's rows lie together. In the table they do not.
    part smallint NOT NULL,
    entries bytea NOT NULL,
    PRIMARY KEY (term, repository_id, part) INCLUDE (entries)
);
ALTER TABLE postings ALTER entries SET STORAGE PLAIN;

-- In place of a foreign key, whose check of each row costs more than writing it.
CREATE FUNCTION delete_postings() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM postings WHERE repository_id = OLD.id;
    RETURN NULL;
END
$$;
CREATE TRIGGER repositories_delete_postings AFTER DELETE ON repositories
FOR EACH ROW EXECUTE FUNCTION delete_postings();

CREATE TABLE document_terms (
    repository_id integer NOT NULL,
    number integer NOT NULL,
    sequence bytea NOT NULL,
    terms bytea NOT NULL,
    PRIMARY KEY (repository_id, number),
    FOREIGN KEY (repository_id, number) REFERENCES documents ON DELETE CASCADE
) WITH (toast_tuple_target = 8160);
ALTER TABLE document_terms ALTER sequence SET STORAGE EXTERNAL, ALTER terms SET STORAGE EXTERNAL;

CREATE TABLE passages (
    repository_id integer NOT NULL,
    number integer NOT NULL,
    position integer NOT NULL,
    -- Of the text that is embedded, so that unchanged text keeps its vector.
    hash uuid NOT NULL,
    section text,
    anchor text,
    text text NOT NULL,
    PRIMARY KEY (repository_id, number, position),
    FOREIGN KEY (repository_id, number) REFERENCES documents ON DELETE CASCADE
);
CREATE INDEX ON passages (hash, repository_id);

-- A document's type, status and tags as rows, for counting facets.
CREATE FUNCTION document_labels(type text, status text, tags text[]) RETURNS TABLE (field text, value text)
LANGUAGE sql IMMUTABLE AS $$
    SELECT 'type', type WHERE type IS NOT NULL
    UNION ALL SELECT 'status', status WHERE status IS NOT NULL
    UNION ALL SELECT 'tag', unnest(tags)
$$;
