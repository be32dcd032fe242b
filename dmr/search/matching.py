"""BM25 over the packed postings that a viewer may see.

The visible documents are laid end to end in one array, repository after repository; a place in it is a slot.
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
Slots = NDArray[np.intp]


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
    # By slot. A document that the filters leave out scores 0.
    scores: NDArray[np.float64]
    # The inverse document frequency of each term that occurs.
    weights: dict[int, float]
    slots_by_term: dict[int, Slots]
    repository_ids: NDArray[np.intp]
    first_slots: Slots
    allowed: NDArray[np.bool_] | None

    def having(self, terms: Sequence[int]) -> Slots:
        """The documents that hold every one of the terms and pass the filters."""
        slots = _intersect([self.slots_by_term.get(term) for term in terms], len(self.scores))
        return slots if self.allowed is None else slots[self.allowed[slots]]

    def keys(self, slots: Slots) -> list[DocumentKey]:
        places = np.searchsorted(self.first_slots, slots, side="right") - 1
        return list(zip(self.repository_ids[places].tolist(), (slots - self.first_slots[places]).tolist(), strict=True))

    def slot(self, key: DocumentKey) -> int:
        return int(self.first_slots[np.searchsorted(self.repository_ids, key[0])]) + key[1]


def best_slots(scores: NDArray[np.float64], slots: Slots, count: int) -> Slots:
    """The `count` highest scoring of `slots`, best first. Ties keep one order, so that pages never overlap."""
    values = scores[slots]
    if len(slots) > count:
        contending = values >= np.partition(values, -count)[-count]
        slots, values = slots[contending], values[contending]
    return slots[np.lexsort((slots, -values))[:count]]


def match_documents(connection: Connection, scope: Scope, words: Sequence[QueryWord]) -> Matches:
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
        viewer=scope.viewer,
        repository_id=scope.repository_id,
        terms=array_literal(scoring.union(scope.filter_terms)),
    )
    packed = {term: (heads, entries) for term, heads, entries in rows if heads}
    repositories = np.frombuffer(packed.pop(None, (b"",))[0], dtype=">i4").reshape(-1, 3).astype(np.intp)
    ids, documents, sizes = repositories.T
    first_slots = np.cumsum(sizes) - sizes
    total = int(documents.sum())
    scores = np.zeros(int(sizes.sum()))
    weights, slots_by_term = {}, {}
    for term in sorted(packed):
        heads = np.frombuffer(packed[term][0], dtype=">i4")
        entries = np.frombuffer(packed[term][1], dtype="<u4")
        slots = np.repeat(first_slots[np.searchsorted(ids, heads[::2])], heads[1::2] >> 2)
        slots += entries >> IMPACT_BITS
        slots_by_term[term] = slots
        if term in scoring:
            weights[term] = math.log(1 + (total - len(slots) + 0.5) / (len(slots) + 0.5))
            np.add.at(scores, slots, (entries & MAX_IMPACT) * (weights[term] / MAX_IMPACT))
    allowed = None
    if scope.filter_terms:
        allowed = np.zeros(len(scores), dtype=np.bool_)
        allowed[_intersect([slots_by_term.get(term) for term in scope.filter_terms], len(scores))] = True
        scores *= allowed
    return Matches(scores, weights, slots_by_term, ids, first_slots, allowed)


def _intersect(lists: Sequence[Slots | None], size: int) -> Slots:
    present = sorted((slots for slots in lists if slots is not None), key=len)
    if not present or len(present) < len(lists):
        return np.empty(0, dtype=np.intp)
    common = present[0]
    for slots in present[1:]:
        if not len(common):
            break
        holds = np.zeros(size, dtype=np.bool_)
        holds[slots] = True
        common = common[holds[common]]
    return common
