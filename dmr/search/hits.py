"""Turns ranked documents into what a search shows."""

from collections.abc import Sequence
from typing import NamedTuple

from dmr.db.queries import Connection, array_literal, fetch_rows
from dmr.db.viewer import Viewer
from dmr.search.matching import DocumentKey


class Hit(NamedTuple):
    repository: str
    path: str
    route: str
    title: str
    description: str | None
    type: str | None
    tags: list[str]
    status: str | None
    stale_after: str | None
    section: str | None
    anchor: str | None
    passage: str


def load_hits(
    connection: Connection, viewer: Viewer, keys: Sequence[DocumentKey], positions: Sequence[int]
) -> list[Hit]:
    """Each document with its passage at the matching position, in the order given."""
    if not keys:
        return []
    # OFFSET 0 keeps these index look-ups, whatever the planner believes about the tables' sizes.
    rows = fetch_rows(
        connection,
        """
        SELECT found.*
        FROM unnest(%(ids)s::integer[], %(numbers)s::integer[], %(positions)s::integer[])
             WITH ORDINALITY wanted (id, number, position, rank),
        LATERAL (
            SELECT r.name, d.path, d.route, d.title, d.description, d.type, d.tags, d.status, d.stale_after,
                   p.section, p.anchor, p.text
            FROM visible_repositories(%(viewer)s) r, documents d, passages p
            WHERE r.id = wanted.id
              AND (d.repository_id, d.number) = (wanted.id, wanted.number)
              AND (p.repository_id, p.number, p.position) = (wanted.id, wanted.number, wanted.position)
            OFFSET 0
        ) found
        ORDER BY wanted.rank
        """,
        viewer=viewer.id,
        ids=array_literal(key[0] for key in keys),
        numbers=array_literal(key[1] for key in keys),
        positions=array_literal(positions),
    )
    return [Hit(*row) for row in rows]
