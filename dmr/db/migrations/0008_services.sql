-- What real clients and forges need.

-- NULL for a secret that release 1.0.0 spent, which then has no grace.
ALTER TABLE oauth_secrets ADD spent_at timestamptz;

-- Someone has consented to it, so it is kept for long, and a flood of registrations cannot push it out.
ALTER TABLE oauth_clients ADD was_used boolean NOT NULL DEFAULT false;

UPDATE oauth_clients SET was_used = true, expires_at = expires_at + interval '340 days'
WHERE expires_at > now() + interval '1 day';

ALTER TABLE repositories
    -- Sent with the access token. NULL for the forge's usual name.
    ADD git_user text,
    -- For another branch or tag of a repository that the GitHub App found: that repository's github_id.
    ADD version_of bigint,
    -- The forge asked not to be fetched from before this.
    ADD retry_at timestamptz;

-- Release 1.0.0 stored Git LFS pointers as pages and images. Without their hashes the next sync reads them again.
UPDATE files f SET hash = ''
WHERE bytes < 1024 AND (
    EXISTS (
        SELECT FROM documents d
        WHERE (d.repository_id, d.path) = (f.repository_id, f.path)
          AND starts_with(d.source, 'version https://git-lfs.github.com/spec/')
    )
    OR EXISTS (
        SELECT FROM images i
        WHERE (i.repository_id, i.path) = (f.repository_id, f.path)
          AND position('version https://git-lfs.github.com/spec/'::bytea IN i.content) = 1
    )
);
