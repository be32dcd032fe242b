"""Explains to administrators who can read a repository, and why. It decides nothing: `visible_repositories` does."""

from dataclasses import dataclass

from dmr.db.queries import Connection, fetch_all
from dmr.workspace.repositories import ManagedRepository


@dataclass(frozen=True)
class Reason:
    # "user" with an email address, or "group" with a name.
    kind: str
    name: str
    # "grant", "rule" or "team".
    origin: str
    # Of a rule.
    pattern: str | None
    # The email addresses of those whom it lets in, less the disabled.
    people: list[str]

    @property
    def why(self) -> str:
        return {"grant": "a grant", "rule": f"the rule {self.pattern}", "team": "its GitHub team"}[self.origin]


def list_reasons(connection: Connection, repository: ManagedRepository) -> list[Reason]:
    """They count only while the repository is restricted."""
    return fetch_all(
        connection,
        Reason,
        """
        SELECT CASE WHEN u.id IS NULL THEN 'group' ELSE 'user' END AS kind, coalesce(u.email, g.name) AS name,
               origin, pattern, ARRAY(
                   SELECT email
                   FROM users
                   WHERE NOT disabled AND (id = u.id OR id IN (SELECT user_id FROM group_members WHERE group_id = g.id))
                   ORDER BY email
               ) AS people
        FROM (
            SELECT user_id, group_id, 'grant' AS origin, NULL AS pattern FROM grants WHERE repository_id = %(id)s
            UNION ALL
            SELECT NULL, group_id, 'team', NULL FROM team_grants WHERE repository_id = %(id)s
            UNION ALL
            SELECT NULL, group_id, 'rule', pattern FROM rules WHERE %(name)s LIKE like_pattern
        ) reasons
        LEFT JOIN users u ON u.id = user_id
        LEFT JOIN groups g ON g.id = group_id
        ORDER BY kind, name, origin, pattern
        """,
        id=repository.id,
        name=repository.name.lower(),
    )
