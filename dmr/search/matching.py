"""BM25 over the packed postings that a viewer may see.

The visible documents are laid end to end in one array, repository after repository; a place in it is an ordinal.
Document counts and frequencies come from the visible rows alone.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dmr.db.queries import Connection, array_literal, fetch_rows
from dmr.db.viewer import Viewer
from dmr.search.index import IMPACT_BITS, MAX_IMPACT, filter_term
from dmr.search.words import QueryWord

# A repository's id and a document's number in it.
DocumentKey = tuple[int, int]
Ordinals = NDArray[np.intp]
_NONE = np.empty(0, dtype=np.intp)


@dataclass(frozen=True)
class Scope:
    viewer: Viewer
    repository_id: int | None = None
    type: str | None = None
    tag: str | None = None
    status: str | None = None

    @property
    def filter_terms(self) -> list[int]:
        marks = (("type", self.type), ("tag", self.tag), ("status", self.status))
        return [filter_term(field, value) for field, value in marks if value is not None]


@dataclass(frozen=True)
class Matches:
    # By ordinal. A document that the filters leave out scores 0.
    scores: NDArray[np.float64]
    # The inverse document frequency of each term that occurs.
    weights: dict[int, float]
    ordinals_by_term: dict[int, Ordinals]
    repository_ids: NDArray[np.intp]
    first_ordinals: Ordinals
    allowed: NDArray[np.bool_] | None

    def having(self, terms: Sequence[int]) -> Ordinals:
        """The documents that hold every one of the terms and pass the filters."""
        ordinals = self.ordinals_by_term.get(terms[0], _NONE)
        if len(terms) > 1:
            ordinals = _intersect([self.ordinals_by_term.get(term, _NONE) for term in terms], len(self.scores))
        return ordinals if self.allowed is None else ordinals[self.allowed[ordinals]]

    def keys(self, ordinals: Ordinals) -> list[DocumentKey]:
        places = np.searchsorted(self.first_ordinals, ordinals, side="right") - 1
        return list(
            zip(self.repository_ids[places].tolist(), (ordinals - self.first_ordinals[places]).tolist(), strict=True)
        )

    def ordinals(self, keys: Sequence[DocumentKey]) -> Ordinals:
        ids, numbers = np.array(keys, dtype=np.intp).reshape(-1, 2).T
        ordinals: Ordinals = self.first_ordinals[self.repository_ids.searchsorted(ids)] + numbers
        return ordinals


def best_ordinals(scores: NDArray[np.float64], ordinals: Ordinals, count: int) -> Ordinals:
    """The `count` highest scoring of `ordinals`, best first. Ties keep one order, so that pages never overlap."""
    values = scores[ordinals]
    if len(ordinals) > count:
        contending = values >= np.partition(values, -count)[-count]
        ordinals, values = ordinals[contending], values[contending]
    return ordinals[np.lexsort((ordinals, -values))[:count]]


def match_documents(
    connection: Connection, scope: Scope, words: Sequence[QueryWord], *, marks: Sequence[int] = ()
) -> Matches:
    """`marks` are further terms to look up, which neither score nor filter."""
    scoring = {term for word in words for term in word.terms}
    rows = fetch_rows(
        connection,
        """
        WITH visible AS MATERIALIZED (
            SELECT id, documents, document_numbers
            FROM visible_repositories(%(viewer)s)
            WHERE id = coalesce(%(repository_id)s, id)
        )
        SELECT NULL::bigint, string_agg(int4send(id) || int4send(documents) || int4send(document_numbers), ''
                                        ORDER BY id), NULL::bytea
        FROM visible
        UNION ALL
        SELECT wanted, found.*
        FROM unnest(%(terms)s::bigint[]) wanted, LATERAL (
            SELECT string_agg(int8send(repository_id::bigint << 32 | length(entries)), ''), string_agg(entries, '')
            FROM postings
            WHERE term = wanted AND (repository_id IN (SELECT id FROM visible)) IS TRUE
        ) found
        """,
        viewer=scope.viewer.id,
        repository_id=scope.repository_id,
        terms=array_literal(scoring.union(scope.filter_terms, marks)),
    )
    repositories = next(heads for term, heads, _ in rows if term is None) or b""
    ids, documents, sizes = np.frombuffer(repositories, dtype=">i4").astype(np.intp).reshape(-1, 3).T
    first_ordinals = sizes.cumsum() - sizes
    total = int(documents.sum())

    found = sorted(row for row in rows if row[2])
    heads = np.frombuffer(b"".join([row[1] for row in found]), dtype=">i4")
    entries = np.frombuffer(b"".join([row[2] for row in found]), dtype="<u4")
    ordinals = first_ordinals[ids.searchsorted(heads[::2])].repeat(heads[1::2] >> 2)
    ordinals += entries >> IMPACT_BITS
    impacts = (entries & MAX_IMPACT).astype(np.float64)
    weights, ordinals_by_term, start = {}, {}, 0
    for term, _, packed in found:
        count = len(packed) // 4
        weight = math.log(1 + (total - count + 0.5) / (count + 0.5)) if term in scoring else 0.0
        impacts[start : start + count] *= weight / MAX_IMPACT
        ordinals_by_term[term] = ordinals[start : start + count]
        if weight:
            weights[term] = weight
        start += count
    scores = np.bincount(ordinals, impacts, int(sizes.sum())).astype(np.float64, copy=False)
    allowed = None
    if scope.filter_terms:
        allowed = np.zeros(len(scores), dtype=np.bool_)
        allowed[_intersect([ordinals_by_term.get(term, _NONE) for term in scope.filter_terms], len(scores))] = True
        scores *= allowed
    return Matches(scores, weights, ordinals_by_term, ids, first_ordinals, allowed)


def _intersect(lists: Sequence[Ordinals], size: int) -> Ordinals:
    if not all(map(len, lists)):
        return _NONE
    return np.flatnonzero(np.bincount(np.concatenate(lists), minlength=size) == len(lists))
