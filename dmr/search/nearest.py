"""Finds the allowed passages whose vectors are nearest to a question's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dmr.db.queries import Connection, array_literal, fetch_rows, fetch_value
from dmr.db.viewer import Viewer
from dmr.search.embedder import Vectors
from dmr.search.postings import Layout, Mask, Ordinals
from dmr.search.spaces import in_space, vector_literal

# Counted by text: one that many pages repeat counts once, and is credited to them all.
NEAREST_PASSAGES = 150
# Up to this many allowed passages are all compared. The index is for more.
EXACT_PASSAGES = 2500
# A repository is searched by meaning once this share of its pages' first passages is embedded, so that an edit does not
# turn that off. With this share of all its passages it counts as whole.
READY_SHARE = 0.9

_FOUND = np.dtype([("repository_id", ">i4"), ("number", ">i4"), ("position", ">i4"), ("distance", ">f4")])
_PACKED = "int4send(repository_id) || int4send(number) || int4send(position) || float4send(distance::real)"
# As a subquery the vector is parsed once, and not again for each row.
_DISTANCE = "embedding <#> (SELECT %(vector)s::text::halfvec)"
_EXACT = f"""
    SELECT string_agg({_PACKED}, '')
    FROM (
        SELECT p.*, dense_rank() OVER (ORDER BY distance) AS rank
        FROM unnest(%(ids)s::integer[], %(numbers)s::integer[]) wanted (id, page), LATERAL (
            SELECT repository_id, number, position, (SELECT {_DISTANCE} FROM {{space}} WHERE hash = p.hash) AS distance
            FROM passages p
            WHERE (repository_id, number) = (wanted.id, wanted.page)
            OFFSET 0
        ) p
        WHERE distance IS NOT NULL
    ) ranked
    WHERE rank <= %(count)s
"""
# The index goes on giving neighbours until enough of them are allowed. `mask` has a bit for each ordinal.
_INDEXED = f"""
    SELECT string_agg(pages, '')
    FROM (
        SELECT pages
        FROM (SELECT hash, {_DISTANCE} AS distance FROM {{space}} ORDER BY distance OFFSET 0) v, LATERAL (
            SELECT string_agg({_PACKED}, '') AS pages
            FROM passages
            WHERE hash = v.hash AND get_bit(
                %(mask)b,
                (SELECT %(firsts)s::integer[])[array_position((SELECT %(ids)s::integer[]), repository_id)] + number
            ) = 1
        ) p
        WHERE pages IS NOT NULL
        LIMIT %(count)s
    ) nearest
"""


@dataclass(frozen=True)
class Reach:
    # The documents that can be searched by meaning, and those whose later passages still lack vectors.
    searched: Mask
    unfinished: Mask
    # About how many passages they have.
    passages: float


@dataclass(frozen=True)
class Nearest:
    reach: Reach
    # By near passage, best first: its document, its position there, and its cosine.
    ordinals: Ordinals
    positions: NDArray[np.intp]
    similarities: NDArray[np.float64]


def find_reach(
    connection: Connection, viewer: Viewer, layout: Layout, allowed: Mask | None, space: str
) -> Reach | None:
    """None when no allowed document is ready to be searched by meaning. It also configures the index."""
    rows = fetch_rows(
        connection,
        """
        SELECT id, passages::real / greatest(document_numbers, 1), embedded_passages < passages * %(share)s
        FROM visible_repositories(%(viewer)s),
             set_config('hnsw.iterative_scan', 'relaxed_order', true) iterative,
             set_config('hnsw.ef_search', %(count)s, true) width,
             set_config('enable_sort', 'off', true) indexed
        WHERE vector_space = %(space)s AND embedded_passages >= least(passages, primary_pages) * %(share)s
          -- Someone may have dropped the table, or the extension and with it the column.
          AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass(%(space)s) AND attname = 'embedding')
        """,
        viewer=viewer.id,
        space=space,
        share=READY_SHARE,
        count=str(NEAREST_PASSAGES),
    )
    passages_per_page = {repository_id: average for repository_id, average, _ in rows}
    searched = layout.mark_repositories(passages_per_page)
    if allowed is not None:
        searched &= allowed
    if not searched.any():
        return None
    pages = np.add.reduceat(np.append(searched, False), layout.first_ordinals, dtype=np.intp).tolist()
    ids = layout.repository_ids.tolist()
    passages = sum(count * passages_per_page.get(each, 0) for each, count in zip(ids, pages, strict=True))
    unfinished = layout.mark_repositories({repository_id for repository_id, _, is_unfinished in rows if is_unfinished})
    return Reach(searched, unfinished, passages)


def find_nearest(connection: Connection, layout: Layout, reach: Reach, question: Vectors) -> Nearest:
    searched, ids = reach.searched, layout.repository_ids.tolist()
    asked = {"vector": vector_literal(question.values[0]), "count": NEAREST_PASSAGES}
    packed = b""
    if reach.passages > EXACT_PASSAGES:
        where = {"ids": array_literal(ids), "firsts": array_literal(layout.first_ordinals.tolist())}
        mask = np.packbits(searched, bitorder="little").tobytes()
        packed = fetch_value(connection, in_space(question.space, _INDEXED), **asked, **where, mask=mask) or b""
    # The index gives up when nearly all that is near is not allowed.
    if len(packed) < NEAREST_PASSAGES * _FOUND.itemsize:
        keys = layout.keys(searched.nonzero()[0])
        where = {"ids": array_literal(key[0] for key in keys), "numbers": array_literal(key[1] for key in keys)}
        packed = fetch_value(connection, in_space(question.space, _EXACT), **asked, **where) or b""

    found = np.frombuffer(packed, dtype=_FOUND)
    found = found[np.lexsort((found["position"], found["distance"]))]
    return Nearest(
        reach,
        layout.ordinals(np.stack([found["repository_id"], found["number"]], axis=1)),
        found["position"].astype(np.intp),
        -found["distance"].astype(np.float64),
    )
