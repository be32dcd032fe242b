-- What grep_docs and list_changes read.

-- dmr/search/grams.py describes it. Apart from documents, so that reading all of them is quick.
CREATE TABLE page_grams (
    repository_id integer NOT NULL,
    number integer NOT NULL,
    bits bytea NOT NULL,
    PRIMARY KEY (repository_id, number),
    FOREIGN KEY (repository_id, number) REFERENCES documents ON DELETE CASCADE
) WITH (toast_tuple_target = 8160);

ALTER TABLE page_grams ALTER bits SET STORAGE EXTERNAL;

-- NULL when the page is older than what we know of the history.
ALTER TABLE documents ADD added_at timestamptz;

CREATE TABLE removed_pages (
    repository_id integer NOT NULL REFERENCES repositories ON DELETE CASCADE,
    path text COLLATE "C" NOT NULL,
    file text NOT NULL,
    title text NOT NULL,
    removed_at timestamptz NOT NULL DEFAULT now(),
    commit text,
    PRIMARY KEY (repository_id, path)
);
