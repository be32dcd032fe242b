-- Access by rule and by GitHub team, and people whom the identity provider has stopped confirming.

CREATE TABLE rules (
    -- owner/name in lower case, with * and ? as wildcards.
    pattern text NOT NULL,
    group_id bigint NOT NULL REFERENCES groups ON DELETE CASCADE,
    like_pattern text GENERATED ALWAYS AS (translate(replace(pattern, '_', '\_'), '*?', '%_')) STORED,
    PRIMARY KEY (group_id, pattern)
);

-- Apart from grants, so that following GitHub never takes away what an administrator granted.
CREATE TABLE team_grants (
    repository_id integer NOT NULL REFERENCES repositories ON DELETE CASCADE,
    group_id bigint NOT NULL REFERENCES groups ON DELETE CASCADE,
    PRIMARY KEY (group_id, repository_id)
);

ALTER TABLE workspace
    ADD teams boolean NOT NULL DEFAULT false,
    ADD sso_days integer;

-- The last single sign-on. NULL for someone who never used it. For those who did, the days count from this upgrade.
ALTER TABLE users ADD confirmed_at timestamptz;
UPDATE users SET confirmed_at = now() WHERE id IN (SELECT user_id FROM identities);

-- A part of visible_repositories, and for nothing else. In PL/pgSQL it keeps its own plan, so the many queries that
-- inline that function stay small, and pay for this only where they meet a restricted repository.
CREATE FUNCTION granted_repositories(viewer bigint) RETURNS SETOF integer
LANGUAGE plpgsql STABLE ROWS 50 AS $$
BEGIN
    RETURN QUERY
    SELECT repository_id
    FROM grants
    WHERE user_id = viewer OR group_id IN (SELECT group_id FROM group_members WHERE user_id = viewer)
    UNION ALL
    SELECT repository_id FROM team_grants JOIN group_members USING (group_id) WHERE user_id = viewer
    UNION ALL
    SELECT named.id
    FROM rules JOIN group_members USING (group_id), LATERAL (
        SELECT id FROM repositories WHERE lower(name COLLATE "C") LIKE like_pattern OFFSET 0
    ) named
    WHERE user_id = viewer;
END
$$;

-- The one rule of who sees what. The viewer is a user's id, 0 for the shared key, or NULL for a caller
-- with no credential. It stays LANGUAGE sql, STABLE and not STRICT, so that Postgres inlines it.
CREATE OR REPLACE FUNCTION visible_repositories(viewer bigint) RETURNS SETOF repositories
LANGUAGE sql STABLE AS $$
    SELECT r.*
    FROM repositories r
    WHERE NOT r.blocked AND NOT r.withdrawn AND CASE
        WHEN viewer IS NULL THEN r.audience = 'public' AND (SELECT public FROM workspace)
        WHEN r.audience <> 'restricted' THEN true
        ELSE r.id IN (SELECT granted_repositories(viewer))
    END
$$;
