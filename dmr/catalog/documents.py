"""Documents as a viewer sees them."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import unquote

from dmr.catalog.repositories import Repository
from dmr.db.queries import Connection, fetch_all, fetch_one, fetch_value
from dmr.db.viewer import Viewer
from dmr.foundation.errors import NotFound
from dmr.okf.lifecycle import list_successor_paths
from dmr.pages.structure import Heading

_LEADING_DOTS = re.compile(r"^(?:\.?/)+")


@dataclass(frozen=True)
class Entry:
    """A document in a list."""

    path: str
    route: str
    title: str
    description: str | None
    type: str | None
    status: str | None
    reserved: bool


@dataclass(frozen=True)
class Document(Entry):
    file: str
    tags: list[str]
    stale_after: str | None
    frontmatter: dict[str, Any]
    stored_headings: list[dict[str, Any]]
    updated_at: datetime
    source: str
    body_start: int

    @property
    def body(self) -> str:
        return self.source[self.body_start :]

    @property
    def headings(self) -> list[Heading]:
        return [Heading(**heading) for heading in self.stored_headings]

    def read_section(self, wanted: str) -> str:
        """From the heading with that slug or text to the next one as high. Raises NotFound."""
        headings = self.headings
        wanted = wanted.strip()
        names = (wanted.casefold(), wanted.lstrip("# ").casefold())
        matching = [each for each in headings if each.slug == wanted.lstrip("#")] or [
            each for each in headings if each.text.casefold() in names or each.slug in names
        ]
        if not matching:
            raise NotFound("The document has no such section. Read it without `section` to see its headings.")
        start = matching[0]
        ends = (each.line for each in headings if each.line > start.line and each.depth <= start.depth)
        return "\n".join(self.body.split("\n")[start.line : next(ends, None)])


def normalise_path(path: str) -> str:
    return _LEADING_DOTS.sub("", path)


def decode_path(path: str) -> str:
    return unquote(path).replace("\x00", "\ufffd")


def find_document(
    connection: Connection, viewer: Viewer, repository: Repository, *, path: str | None = None, route: str | None = None
) -> Document | None:
    return fetch_one(
        connection,
        Document,
        """
        SELECT d.path, d.route, d.title, d.description, d.type, d.status, d.reserved, d.file, d.tags, d.stale_after,
               d.frontmatter, d.headings AS stored_headings, d.updated_at, d.source, d.body_start
        FROM visible_repositories(%(viewer)s) r
        JOIN documents d ON d.repository_id = r.id
        WHERE r.id = %(id)s AND d.number = coalesce(
            (SELECT number FROM documents WHERE repository_id = %(id)s AND path = %(path)s),
            (SELECT number FROM documents WHERE repository_id = %(id)s AND route = %(route)s)
        )
        """,
        viewer=viewer.id,
        id=repository.id,
        path=path,
        route=route,
    )


def get_document(connection: Connection, viewer: Viewer, repository: Repository, path: str) -> Document:
    """By its exact path, or else by that path percent-encoded."""
    for spelling in dict.fromkeys([path, decode_path(path)]):
        if document := find_document(connection, viewer, repository, path=normalise_path(spelling)):
            return document
    raise NotFound("There is no such document.")


def find_front_page(connection: Connection, viewer: Viewer, repository: Repository) -> Document | None:
    """The root README, or else the docs folder's index or README."""
    inside = (posixpath.join(repository.docs_folder, name) for name in ("index", "README", "_index"))
    found = (
        find_document(connection, viewer, repository, route=route) for route in ("README", "readme", "Readme", *inside)
    )
    return next(filter(None, found), None)


def list_entries(connection: Connection, viewer: Viewer, repository: Repository, *, limit: int | None) -> list[Entry]:
    """By path."""
    return fetch_all(
        connection,
        Entry,
        """
        SELECT d.path, d.route, d.title, d.description, d.type, d.status, d.reserved
        FROM visible_repositories(%(viewer)s) r
        JOIN documents d ON d.repository_id = r.id
        WHERE r.id = %(id)s
        ORDER BY d.path
        LIMIT %(limit)s
        """,
        viewer=viewer.id,
        id=repository.id,
        limit=limit,
    )


def find_entries(
    connection: Connection, viewer: Viewer, repository: Repository, paths: Collection[str]
) -> dict[str, Entry]:
    """Those of the paths that are documents."""
    entries = fetch_all(
        connection,
        Entry,
        """
        SELECT d.path, d.route, d.title, d.description, d.type, d.status, d.reserved
        FROM visible_repositories(%(viewer)s) r
        JOIN documents d ON d.repository_id = r.id
        WHERE r.id = %(id)s AND d.path = ANY(%(paths)s)
        """,
        viewer=viewer.id,
        id=repository.id,
        paths=list(paths),
    )
    return {entry.path: entry for entry in entries}


def find_successor(connection: Connection, viewer: Viewer, repository: Repository, document: Document) -> Entry | None:
    """The page that replaces a deprecated one, when it names one that exists."""
    paths = list_successor_paths(document.frontmatter, document.path, repository.docs_folder, repository.okf_version)
    entries = find_entries(connection, viewer, repository, paths) if paths else {}
    return next((entries[path] for path in paths if path in entries), None)


def find_image(connection: Connection, viewer: Viewer, repository: Repository, path: str) -> bytes | None:
    content: bytes | None = fetch_value(
        connection,
        """
        SELECT i.content
        FROM visible_repositories(%(viewer)s) r
        JOIN images i ON i.repository_id = r.id
        WHERE r.id = %(id)s AND i.path = %(path)s
        """,
        viewer=viewer.id,
        id=repository.id,
        path=path,
    )
    return content
