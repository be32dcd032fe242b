"""Documents across repositories, each named by one path: owner/name/path."""

import re
from dataclasses import dataclass

from dmr.catalog.documents import decode_path
from dmr.db.queries import Connection, fetch_all, fetch_rows
from dmr.db.viewer import Viewer
from dmr.foundation.errors import NotFound

URI_SCHEME = "docs://"
# What Doccupine puts around a route: app/(site)/…/page.tsx.
_NEXT_JS_PARTS = re.compile(r"^app/(?:\([^/]*\)/)?|(?:(?<=/)|^)page\.[jt]sx?$")


@dataclass(frozen=True)
class Page:
    repository: str
    path: str
    route: str
    title: str


@dataclass(frozen=True)
class WholePage(Page):
    source: str
    body_start: int

    @property
    def body(self) -> str:
        return self.source[self.body_start :]


def list_pages(connection: Connection, viewer: Viewer, *, containing: str, offset: int, limit: int) -> list[Page]:
    """Those whose whole path holds `containing`, by repository and path."""
    return fetch_all(
        connection,
        Page,
        """
        SELECT r.name AS repository, d.path, d.route, d.title
        FROM visible_repositories(%(viewer)s) r
        JOIN documents d ON d.repository_id = r.id
        WHERE strpos(r.name || '/' || d.path, %(containing)s) > 0
        ORDER BY lower(r.name), d.path
        OFFSET %(offset)s LIMIT %(limit)s
        """,
        viewer=viewer.id,
        containing=containing,
        offset=offset,
        limit=limit,
    )


def list_whole_pages(connection: Connection, viewer: Viewer, name: str, *, after: str, limit: int) -> list[WholePage]:
    """Those of one repository whose paths follow `after`."""
    return fetch_all(
        connection,
        WholePage,
        """
        SELECT %(name)s::text AS repository, path, route, title, source, body_start
        FROM documents
        WHERE repository_id = (SELECT id FROM visible_repositories(%(viewer)s) WHERE name = %(name)s)
          AND path > %(after)s
        ORDER BY path
        LIMIT %(limit)s
        """,
        viewer=viewer.id,
        name=name,
        after=after,
        limit=limit,
    )


def get_page(connection: Connection, viewer: Viewer, reference: str) -> WholePage:
    """By its whole path or URI, or by a shorter form that names exactly one visible page. Raises NotFound."""
    for spelling in dict.fromkeys([reference, decode_path(reference.strip()).replace("\\", "/")]):
        whole = spelling.removeprefix(URI_SCHEME).lstrip("/")
        route = _NEXT_JS_PARTS.sub("", whole).strip("/")
        for wanted in dict.fromkeys([whole, route]):
            if found := _find_by_whole_path(connection, viewer, wanted, is_uri=spelling.startswith(URI_SCHEME)):
                return _load(connection, viewer, found[0])
        for wanted in dict.fromkeys([whole, route]):
            found = _find_by_short_form(connection, viewer, wanted)
            if len(found) > 1:
                raise NotFound("That names several pages. Give the whole path, as search_docs or list_docs does.")
            if found:
                return _load(connection, viewer, found[0])
    raise NotFound("Document not found")


def count_passages(connection: Connection, viewer: Viewer) -> tuple[int, bool]:
    """How many passages the viewer sees, and whether all of them have vectors."""
    [(passages, embedded)] = fetch_rows(
        connection,
        """
        SELECT coalesce(sum(r.passages), 0),
               coalesce(sum(r.embedded_passages) FILTER (WHERE r.vector_space = w.vector_space), 0)
        FROM visible_repositories(%(viewer)s) r, workspace w
        """,
        viewer=viewer.id,
    )
    return passages, embedded >= passages


def _find_by_whole_path(connection: Connection, viewer: Viewer, wanted: str, *, is_uri: bool) -> list[tuple[int, ...]]:
    """Best first: one page's path can be another's route."""
    *name, rest = wanted.split("/", 2)
    return fetch_rows(
        connection,
        """
        SELECT r.id, d.number
        FROM visible_repositories(%(viewer)s) r
        JOIN documents d ON d.repository_id = r.id AND (d.path = %(rest)s OR d.route = %(rest)s)
        WHERE lower(r.name) = lower(%(name)s)
        ORDER BY (d.route = %(rest)s) = %(is_uri)s DESC
        """,
        viewer=viewer.id,
        name="/".join(name),
        rest=rest,
        is_uri=is_uri,
    )


def _find_by_short_form(connection: Connection, viewer: Viewer, wanted: str) -> list[tuple[int, ...]]:
    return fetch_rows(
        connection,
        """
        SELECT r.id, d.number
        FROM visible_repositories(%(viewer)s) r
        JOIN documents d ON d.repository_id = r.id
        WHERE d.site_route = %(wanted)s OR d.route = %(wanted)s OR d.path = %(wanted)s
        LIMIT 2
        """,
        viewer=viewer.id,
        wanted=wanted,
    )


def _load(connection: Connection, viewer: Viewer, key: tuple[int, ...]) -> WholePage:
    return fetch_all(
        connection,
        WholePage,
        """
        SELECT r.name AS repository, d.path, d.route, d.title, d.source, d.body_start
        FROM visible_repositories(%(viewer)s) r
        JOIN documents d ON d.repository_id = r.id
        WHERE r.id = %(id)s AND d.number = %(number)s
        """,
        viewer=viewer.id,
        id=key[0],
        number=key[1],
    )[0]
