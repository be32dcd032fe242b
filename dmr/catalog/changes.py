"""What was added, changed and removed since a moment."""

from dataclasses import dataclass
from datetime import datetime

from dmr.catalog.selecting import PAGES_IN_PLACE, Filters, SelectingReads
from dmr.usage.retention import REMOVAL_DAYS


@dataclass(frozen=True)
class PageChange:
    # As owner/name/path.
    path: str
    title: str
    # "added", "changed" or "removed".
    change: str
    at: datetime
    commit: str | None


class ChangeReads(SelectingReads):
    def list_changes(self, filters: Filters, since: datetime, *, offset: int, limit: int) -> list[PageChange]:
        """Newest first. Of the filters, only `repository` and `path` may be set."""
        selection = self._select(filters)
        return self._all(
            PageChange,
            f"""
            SELECT r.name || '/' || d.path AS path, d.title, d.updated_at AS at, d.changed_commit AS commit,
                   CASE WHEN d.added_at >= %(since)s THEN 'added' ELSE 'changed' END AS change
            FROM {PAGES_IN_PLACE}
            WHERE d.updated_at >= %(since)s AND n.is_listed IS NOT FALSE AND {selection.conditions}
            UNION ALL
            SELECT r.name || '/' || d.path, d.title, d.removed_at, d.commit, 'removed'
            FROM visible_repositories(%(viewer)s) r
            JOIN removed_pages d ON d.repository_id = r.id
            WHERE d.removed_at >= greatest(%(since)s, now() - make_interval(days => %(days)s))
              AND {selection.conditions}
              AND NOT EXISTS (SELECT FROM documents WHERE repository_id = r.id AND path = d.path)
            ORDER BY at DESC, path
            OFFSET %(offset)s LIMIT %(limit)s
            """,
            **selection.parameters,
            since=since,
            days=REMOVAL_DAYS,
            offset=offset,
            limit=limit,
        )
