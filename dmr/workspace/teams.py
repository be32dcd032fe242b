"""The grants that GitHub's teams give. `visible_repositories` applies them."""

from collections.abc import Collection, Mapping

from dmr import audit
from dmr.accounts.groups import ensure_groups
from dmr.db.queries import Connection, fetch_rows


def replace_team_grants(connection: Connection, actor: str, teams: Mapping[str, Collection[int]]) -> None:
    """`teams` has, by each team's name, the GitHub ids of its repositories. A team's group is made as needed."""
    names = sorted(name for name, github_ids in teams.items() if github_ids)
    groups = zip(names, ensure_groups(connection, actor, names), strict=True)
    pairs = [(group, github_id) for name, group in groups for github_id in teams[name]]
    changes = fetch_rows(
        connection,
        """
        WITH wanted AS (
            SELECT DISTINCT r.id AS repository_id, g.id AS group_id
            FROM unnest(%(groups)s::text[], %(github_ids)s::bigint[]) given (name, github_id)
            JOIN groups g USING (name)
            JOIN repositories r ON coalesce(r.github_id, r.version_of) = given.github_id
        ), removed AS (
            DELETE FROM team_grants WHERE (repository_id, group_id) NOT IN (TABLE wanted)
            RETURNING 'grant.removed' AS action, repository_id, group_id
        ), added AS (
            INSERT INTO team_grants (repository_id, group_id) TABLE wanted ON CONFLICT DO NOTHING
            RETURNING 'grant.added', repository_id, group_id
        )
        SELECT action, r.name, g.name
        FROM (TABLE removed UNION ALL TABLE added) changed
        JOIN repositories r ON r.id = repository_id
        JOIN groups g ON g.id = group_id
        ORDER BY r.name, g.name
        """,
        groups=[group for group, _ in pairs],
        github_ids=[github_id for _, github_id in pairs],
    )
    for action, repository, group in changes:
        audit.record(connection, actor, action, repository, f"group {group}, by its GitHub team")
