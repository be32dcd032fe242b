"""Resolves stored links, without parsing anything. A link's target depends on other pages and files.

`page_links.targets` has an entry for each link that stays in the repository, by `link_key`. Its value is the
target's kind, its path (for a page, its number) and its anchor: `{"../b.md#x": ["page", 7, "x"]}`.
"""

import hashlib
from collections.abc import Iterator

from dmr.db.queries import Connection, array_literal, copy_rows, execute, fetch_column, fetch_rows, fetch_value
from dmr.pages.links import Resolver, link_key
from dmr.pages.page import Link
from dmr.sources.budget import Budget
from dmr.sync.changes import Changes

BATCH_PAGES = 1000
_COLUMNS = {"repository_id": "int4", "number": "int4", "targets": "jsonb", "linked_pages": "int8[]"}


def update_links(connection: Connection, repository_id: int, changes: Changes, budget: Budget) -> str:
    """Call it after the pages are written. Only new pages are resolved, unless a path has come or gone.

    Returns the digest of those paths, for the caller to store as the repository's `link_digest`.
    """
    pages = fetch_rows(
        connection,
        "SELECT path, route, number FROM documents WHERE repository_id = %(id)s ORDER BY path",
        id=repository_id,
    )
    images = fetch_column(
        connection, "SELECT path FROM images WHERE repository_id = %(id)s ORDER BY 1", id=repository_id
    )
    listing = None if changes.listing is None else sorted(changes.listing)
    digest = hashlib.sha256(repr((changes.docs_folder, pages, images, listing)).encode(errors="replace")).hexdigest()
    numbers = {path: number for path, _, number in pages}
    query = "SELECT link_digest FROM repositories WHERE id = %(id)s"
    if digest == fetch_value(connection, query, id=repository_id):
        outdated = _list_unresolved(connection, repository_id)
    else:
        outdated = list(numbers.values())
    if not outdated:
        return digest
    resolver = Resolver(changes.docs_folder, {path: route for path, route, _ in pages}, images=images, files=listing)
    for start in range(0, len(outdated), BATCH_PAGES):
        budget.check()
        batch = {"id": repository_id, "numbers": array_literal(outdated[start : start + BATCH_PAGES])}
        wanted = "WHERE repository_id = %(id)s AND number = ANY(%(numbers)s::integer[])"
        rows = fetch_rows(connection, f"SELECT number, path, links FROM documents {wanted}", **batch)
        execute(connection, f"DELETE FROM page_links {wanted}", **batch)
        copy_rows(connection, "page_links", _COLUMNS, _resolve(repository_id, rows, resolver, numbers))
    return digest


def _list_unresolved(connection: Connection, repository_id: int) -> list[int]:
    return fetch_column(
        connection,
        """
        SELECT number FROM documents WHERE repository_id = %(id)s
        EXCEPT SELECT number FROM page_links WHERE repository_id = %(id)s
        """,
        id=repository_id,
    )


def _resolve(
    repository_id: int, rows: list[tuple[int, str, list[Link]]], resolver: Resolver, numbers: dict[str, int]
) -> Iterator[tuple[object, ...]]:
    for number, path, links in rows:
        targets: dict[str, tuple[str, int | str, str]] = {}
        linked = set()
        for written, is_image in {(written, is_image) for written, _, is_image in links}:
            kind, found, anchor = resolver.resolve(written, path, is_image=is_image)
            if kind != "external":
                targets[link_key(written, is_image)] = (kind, numbers[found] if kind == "page" else found, anchor)
            if kind == "page" and found != path:
                linked.add(repository_id << 32 | numbers[found])
        yield repository_id, number, targets, sorted(linked)
