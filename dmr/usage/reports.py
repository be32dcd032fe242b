"""Readers' reports about pages. A report is kept until an administrator closes it."""

from dataclasses import dataclass
from datetime import datetime

from dmr import audit
from dmr.accounts.attempts import WINDOW_MINUTES, count_attempt
from dmr.db.queries import Connection, execute, fetch_all, fetch_value
from dmr.db.viewer import Viewer
from dmr.foundation.errors import InvalidArgument, NotFound, Throttled
from dmr.pages.page import StoredPage
from dmr.usage.summary import name_repositories

KINDS = ("wrong", "outdated", "unclear", "missing", "other")
MAX_NOTE_CHARACTERS = 2000
MAX_IN_WINDOW = 10
MAX_OPEN_PER_REPOSITORY = 1000


@dataclass(frozen=True)
class Report:
    id: int
    repository: str
    path: str
    # None once the page is gone.
    route: str | None
    kind: str
    note: str
    email: str | None
    created_at: datetime


def add_report(connection: Connection, viewer: Viewer, sender: str, page: StoredPage, kind: str, note: str) -> None:
    """`page` must have been read for this viewer. `sender` is what the rate counts by when the viewer is no user."""
    note = note.replace("\r\n", "\n").strip()
    if kind not in KINDS:
        raise InvalidArgument(f"The kind is one of {', '.join(KINDS)}.", field="kind")
    if len(note) > MAX_NOTE_CHARACTERS:
        raise InvalidArgument(f"A note has at most {MAX_NOTE_CHARACTERS:,} characters.", field="note")
    user_id = viewer.id if viewer.is_user else None
    try:
        count_attempt(connection, f"report {user_id or sender}", limit=MAX_IN_WINDOW)
    except Throttled:
        raise Throttled(f"You can send {MAX_IN_WINDOW} reports in {WINDOW_MINUTES} minutes. Try again later.") from None
    open_reports = fetch_value(
        connection, "SELECT count(*) FROM reports WHERE repository_id = %(id)s", id=page.repository_id
    )
    if open_reports >= MAX_OPEN_PER_REPOSITORY:
        raise Throttled("This repository has too many open reports. An administrator must close some first.")
    execute(
        connection,
        """
        INSERT INTO reports (repository_id, path, kind, note, user_id)
        SELECT %(id)s::integer, %(path)s::text COLLATE "C", %(kind)s::text, %(note)s::text, %(user)s::bigint
        EXCEPT SELECT repository_id, path, kind, note, user_id FROM reports WHERE repository_id = %(id)s
        """,
        id=page.repository_id,
        path=page.path,
        kind=kind,
        note=note,
        user=user_id,
    )


def list_reports(connection: Connection, viewer: Viewer | None) -> list[Report]:
    """Newest first, about the repositories that the viewer may read."""
    query = f"""
        SELECT p.id, r.name AS repository, p.path, d.route, p.kind, p.note, u.email, p.created_at
        FROM {name_repositories(viewer)} r
        JOIN reports p ON p.repository_id = r.id
        LEFT JOIN documents d ON (d.repository_id, d.path) = (r.id, p.path)
        LEFT JOIN users u ON u.id = p.user_id
        ORDER BY p.id DESC
    """
    return fetch_all(connection, Report, query, viewer=viewer and viewer.id)


def count_reports(connection: Connection) -> int:
    return int(fetch_value(connection, "SELECT count(*) FROM reports"))


def close_report(connection: Connection, actor: str, viewer: Viewer | None, report_id: int) -> None:
    query = f"""
        DELETE FROM reports p
        USING {name_repositories(viewer)} r
        WHERE p.repository_id = r.id AND p.id = %(id)s
        RETURNING r.name
    """
    repository = fetch_value(connection, query, viewer=viewer and viewer.id, id=report_id)
    if repository is None:
        raise NotFound("There is no open report with that number.")
    # Every administrator reads the audit trail, so it names neither the page nor the note.
    audit.record(connection, actor, "report.closed", repository, f"report {report_id}")
