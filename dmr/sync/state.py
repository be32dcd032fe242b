"""How each repository's syncing stands. These reads are for administrators: they pass no visibility filter."""

from dataclasses import dataclass
from datetime import datetime

from dmr.db.queries import Connection, fetch_all
from dmr.foundation.errors import NotFound
from dmr.workspace.repositories import ManagedRepository


@dataclass(frozen=True)
class SyncState:
    repository_id: int
    due: bool
    syncing: bool
    # Why the last sync failed. The fields below are what the last good one left.
    error: str | None
    synced_at: datetime | None
    commit: str | None
    fingerprint: str | None
    compiler_version: int | None
    documents: int

    def describe(self, repository: ManagedRepository) -> str:
        """One word for a list of repositories."""
        words = {
            "blocked": repository.blocked,
            "withdrawn": repository.withdrawn,
            "syncing": self.syncing,
            "failed": self.error is not None,
            "waiting": self.synced_at is None,
        }
        return next((word for word, applies in words.items() if applies), "synced")


@dataclass(frozen=True)
class FileProblem:
    path: str
    skipped: bool
    problem: str


def find_states(connection: Connection, repository_id: int | None = None) -> dict[int, SyncState]:
    """By repository id: of that one repository, or of all."""
    states = fetch_all(
        connection,
        SyncState,
        """
        SELECT id AS repository_id, sync_due_at <= now() AS due, coalesce(lease_expires_at > now(), false) AS syncing,
               sync_error AS error, synced_at, commit, fingerprint, index_version AS compiler_version, documents
        FROM repositories
        WHERE id = coalesce(%(id)s, id)
        """,
        id=repository_id,
    )
    return {state.repository_id: state for state in states}


def get_state(connection: Connection, repository_id: int) -> SyncState:
    if state := find_states(connection, repository_id).get(repository_id):
        return state
    raise NotFound("There is no repository with that name.")


def list_problems(connection: Connection, repository_id: int) -> list[FileProblem]:
    """The files that stand skipped or partly read, and the pages that the portal could show only as plain text."""
    return fetch_all(
        connection,
        FileProblem,
        """
        SELECT path, skipped, problem
        FROM files
        WHERE repository_id = %(id)s AND problem IS NOT NULL
        UNION ALL
        SELECT d.path, false, h.problem
        FROM page_html h
        JOIN documents d USING (repository_id, number)
        WHERE repository_id = %(id)s AND h.problem IS NOT NULL
        UNION ALL
        SELECT key, false, value
        FROM layouts, jsonb_each_text(notes::jsonb || order_notes::jsonb)
        WHERE repository_id = %(id)s
        UNION ALL
        SELECT key, true, value
        FROM layouts, json_each_text(left_out)
        WHERE repository_id = %(id)s
        ORDER BY skipped DESC, path
        """,
        id=repository_id,
    )
