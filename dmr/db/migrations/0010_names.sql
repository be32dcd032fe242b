-- Names, languages, and what search by meaning needs first.

-- dmr/search/names.py describes it. As for postings, a foreign key would cost more than writing the rows.
CREATE TABLE page_names (
    key text COLLATE "C" NOT NULL,
    repository_id integer NOT NULL,
    number integer NOT NULL,
    tier integer NOT NULL,
    position integer NOT NULL,
    section text,
    anchor text,
    PRIMARY KEY (key, repository_id, number) INCLUDE (tier)
);

CREATE INDEX ON page_names (repository_id, number);

CREATE FUNCTION delete_page_names() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM page_names WHERE repository_id = OLD.id;
    RETURN NULL;
END
$$;

CREATE TRIGGER repositories_delete_page_names AFTER DELETE ON repositories
FOR EACH ROW EXECUTE FUNCTION delete_page_names();

-- dmr/search/languages.py describes it.
ALTER TABLE documents ADD stem_language text;

ALTER TABLE repositories
    -- Those of its pages, with spaces between them.
    ADD stem_languages text,
    -- Its listed pages in the default language and the current version, whose first passages are embedded first.
    ADD primary_pages integer;
