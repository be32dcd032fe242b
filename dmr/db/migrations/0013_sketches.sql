-- dmr/search/sketches.py describes it.
CREATE TABLE sketches (
    repository_id integer PRIMARY KEY REFERENCES repositories ON DELETE CASCADE,
    space text NOT NULL,
    -- New each time, so that a web process knows when its copy is old.
    stamp text NOT NULL DEFAULT gen_random_uuid(),
    -- The repository's count when it was made.
    embedded_passages integer NOT NULL,
    places bytea NOT NULL,
    bits bytea NOT NULL
);
ALTER TABLE sketches ALTER places SET STORAGE EXTERNAL, ALTER bits SET STORAGE EXTERNAL;

-- Sketches replace the HNSW indexes. Release 1.0.0 runs without them too, by comparing every vector.
DO $$
DECLARE name text;
BEGIN
    FOR name IN
        SELECT indexname
        FROM pg_indexes
        WHERE schemaname = current_schema() AND indexname ~ '^vectors_\w+_embedding_idx$'
    LOOP
        EXECUTE format('DROP INDEX %I', name);
    END LOOP;
END
$$;

-- So that a shortlisted passage's vector is found without reading its text.
ALTER TABLE passages DROP CONSTRAINT passages_pkey, ADD PRIMARY KEY (repository_id, number, position) INCLUDE (hash);
