-- Counts by day, questions that found no answer, and readers' reports. No table holds both a person and a count of
-- pages. The counts have no foreign keys, so that writing them waits for no other transaction.

CREATE TABLE usage_calls (
    day date,
    tool text,
    client text,
    count bigint NOT NULL,
    PRIMARY KEY (day, tool, client)
);

CREATE TABLE usage_people (
    day date,
    user_id bigint,
    PRIMARY KEY (day, user_id)
);

CREATE TABLE usage_pages (
    day date,
    repository_id integer,
    path text COLLATE "C",
    count bigint NOT NULL,
    PRIMARY KEY (day, repository_id, path)
);

CREATE TABLE usage_searches (
    day date,
    is_confident boolean,
    count bigint NOT NULL,
    PRIMARY KEY (day, is_confident)
);

CREATE TABLE usage_questions (
    day date,
    text text,
    count bigint NOT NULL,
    PRIMARY KEY (day, text)
);

CREATE TABLE reports (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    repository_id integer NOT NULL REFERENCES repositories ON DELETE CASCADE,
    path text COLLATE "C" NOT NULL,
    kind text NOT NULL,
    note text NOT NULL,
    -- NULL for a caller who acts as no user, and once the user is deleted.
    user_id bigint REFERENCES users ON DELETE SET NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX ON reports (repository_id, path);

ALTER TABLE workspace
    ADD questions boolean NOT NULL DEFAULT false,
    ADD feedback boolean NOT NULL DEFAULT false,
    ADD audit_days integer;
