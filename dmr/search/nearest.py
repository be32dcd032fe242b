"""Finds the visible passages whose vectors are nearest to a question's."""

from dataclasses import dataclass

from dmr.db.queries import Connection, array_literal, fetch_rows
from dmr.search.embedder import Vectors
from dmr.search.matching import DocumentKey, Scope
from dmr.search.spaces import in_space, vector_literal

NEAREST_PASSAGES = 150
# Up to this many visible passages are all compared. The index is for more.
EXACT_PASSAGES = 2000
# A repository is searched by meaning once this share of it is embedded, so that an edit does not turn that off.
READY_SHARE = 0.9

# As a subquery the vector is parsed once, and not again for each row.
_EXACT = """
    SELECT p.repository_id, p.number, p.position, -(v.embedding <#> (SELECT %(vector)s::text::halfvec)) AS similarity
    FROM passages p, LATERAL (SELECT embedding FROM {space} WHERE hash = p.hash OFFSET 0) v
    WHERE p.repository_id = ANY(%(ids)s::integer[])
    ORDER BY similarity DESC, 1, 2, 3
    LIMIT %(count)s
"""
# The inner LIMIT bounds a passage that many pages repeat, and keeps the planner to this order of joining.
_INDEXED = """
    SELECT p.repository_id, p.number, p.position, -v.distance
    FROM (
        SELECT hash, embedding <#> (SELECT %(vector)s::text::halfvec) AS distance
        FROM {space}
        ORDER BY distance
        OFFSET 0
    ) v,
    LATERAL (
        SELECT repository_id, number, position
        FROM passages
        WHERE hash = v.hash AND (repository_id = ANY(%(ids)s::integer[])) IS TRUE
        LIMIT 5
    ) p
    LIMIT %(count)s
"""


@dataclass(frozen=True)
class Nearest:
    # The repositories that were searched.
    repository_ids: frozenset[int]
    # By document, best first: the position and the cosine of each near passage.
    passages: dict[DocumentKey, list[tuple[int, float]]]


def find_nearest(connection: Connection, scope: Scope, question: Vectors) -> Nearest:
    ready = fetch_rows(
        connection,
        """
        SELECT id, passages
        FROM visible_repositories(%(viewer)s),
             set_config('hnsw.iterative_scan', 'relaxed_order', true) iterative,
             set_config('hnsw.ef_search', %(count)s, true) width,
             set_config('enable_sort', 'off', true) indexed
        WHERE id = coalesce(%(repository_id)s, id) AND vector_space = %(space)s
          AND embedded_passages >= passages * %(share)s
          -- Someone may have dropped the table, or the extension and with it the column.
          AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass(%(space)s) AND attname = 'embedding')
        """,
        viewer=scope.viewer.id,
        repository_id=scope.repository_id,
        space=question.space,
        share=READY_SHARE,
        count=str(NEAREST_PASSAGES),
    )
    ids = frozenset(repository_id for repository_id, _ in ready)
    asked = {"ids": array_literal(ids), "vector": vector_literal(question.values[0]), "count": NEAREST_PASSAGES}
    rows = []
    if sum(passages for _, passages in ready) > EXACT_PASSAGES:
        rows = fetch_rows(connection, in_space(question.space, _INDEXED), **asked)
    # The index gives up when nearly all that is near is hidden.
    if ids and len(rows) < NEAREST_PASSAGES:
        rows = fetch_rows(connection, in_space(question.space, _EXACT), **asked)
    passages: dict[DocumentKey, list[tuple[int, float]]] = {}
    for repository_id, number, position, similarity in sorted(rows, key=lambda row: (-row[3], row)):
        passages.setdefault((repository_id, number), []).append((position, similarity))
    return Nearest(ids, passages)
