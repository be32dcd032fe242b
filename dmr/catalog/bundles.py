"""What writing for a repository needs to know about it."""

import posixpath
import re
from collections.abc import Collection

from dmr.catalog.documents import Document, find_document
from dmr.catalog.repositories import Repository
from dmr.db.queries import Connection, fetch_column, fetch_value
from dmr.db.viewer import Viewer
from dmr.okf.guidelines import FILE_NAME
from dmr.pages.parsing import is_markdown

# No extension and no capital, unlike LICENSE or Makefile.
_FOLDER_LIKE = re.compile(r"(?:^|/)[^/.A-Z]++$")


def find_guidelines(connection: Connection, viewer: Viewer, repository: Repository) -> Document | None:
    """In any letter case, in the docs folder and then in its guides/."""
    path = fetch_value(
        connection,
        """
        SELECT d.path
        FROM visible_repositories(%(viewer)s) r
        JOIN documents d ON d.repository_id = r.id
        WHERE r.id = %(id)s AND lower(d.path) IN (lower(%(first)s COLLATE "C"), lower(%(second)s COLLATE "C"))
        ORDER BY length(d.path), d.path
        LIMIT 1
        """,
        viewer=viewer.id,
        id=repository.id,
        first=posixpath.join(repository.docs_folder, FILE_NAME),
        second=posixpath.join(repository.docs_folder, "guides", FILE_NAME),
    )
    return find_document(connection, viewer, repository, path=path) if path else None


def find_missing(connection: Connection, viewer: Viewer, repository: Repository, paths: Collection[str]) -> set[str]:
    """Those of the paths that name no document and no folder. Sync keeps no list of other files, so they pass."""
    return set(
        fetch_column(
            connection,
            """
            SELECT wanted
            FROM visible_repositories(%(viewer)s) r, unnest(%(paths)s::text[]) wanted
            WHERE r.id = %(id)s AND coalesce(
                (SELECT false FROM documents WHERE repository_id = r.id AND path = wanted),
                (SELECT false FROM documents WHERE repository_id = r.id AND route = wanted),
                -- '0' is the character after '/'.
                (SELECT false FROM files WHERE repository_id = r.id AND path > wanted || '/' AND path < wanted || '0'
                 ORDER BY path LIMIT 1),
                true
            )
            """,
            viewer=viewer.id,
            id=repository.id,
            paths=[path for path in paths if is_markdown(path) or _FOLDER_LIKE.search(path)],
        )
    )
