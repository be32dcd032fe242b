"""Scores the documents that a viewer may see against a query, with BM25.

A document's number is unique only within its repository. To score all repositories in one array, the visible ones
are laid end to end in order of id, and a document's index in that array is its *ordinal*. Take repository 7 with
documents 0 and 1, and repository 9 with document 0:

    key (repository, number)    (7, 0)  (7, 1)  (9, 0)
    ordinal                        0       1       2

Ordinals depend on the viewer, so they hold for one search only. The counts that BM25 needs also come from the visible
repositories alone, so that a score reveals nothing about hidden text.
"""

import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dmr.db.queries import Connection, array_literal, fetch_rows
from dmr.db.viewer import Viewer
from dmr.search.index import IMPACT_BITS, MAX_IMPACT, UNLISTED, filter_term
from dmr.search.words import QueryWord

# A repository's id and a document's number in it.
DocumentKey = tuple[int, int]
Ordinals = NDArray[np.intp]
_NONE = np.empty(0, dtype=np.intp)
_ENTRY_BYTES = 4


@dataclass(frozen=True)
class Scope:
    """Whose search it is, and the filters that narrow it."""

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
    # By ordinal: the document's score, which is 0 if it has no term of the query or the filters leave it out.
    scores: NDArray[np.float64]
    # By term: its inverse document frequency, for each term of the query that occurs. Rarer terms weigh more.
    weights: dict[int, float]
    # By term: the documents that have it, before any filter.
    ordinals_by_term: dict[int, Ordinals]
    # The visible repositories' ids, ascending, and beside each the ordinal of its document 0: [7, 9] and [0, 2].
    repository_ids: NDArray[np.intp]
    first_ordinals: Ordinals
    # By ordinal: whether the document passes the filters. None when all do. An unlisted one passes none.
    allowed: NDArray[np.bool_] | None

    def having(self, terms: Sequence[int]) -> Ordinals:
        """The documents that hold every one of the terms and pass the filters."""
        ordinals = self.ordinals_by_term.get(terms[0], _NONE)
        if len(terms) > 1:
            ordinals = _intersect([self.ordinals_by_term.get(term, _NONE) for term in terms], len(self.scores))
        return ordinals if self.allowed is None else ordinals[self.allowed[ordinals]]

    def keep_allowed(self, keys: Sequence[DocumentKey]) -> list[DocumentKey]:
        """Those of some visible documents that are in the searched repositories and pass the filters."""
        searched = set(self.repository_ids.tolist())
        inside = [key for key in keys if key[0] in searched]
        return inside if self.allowed is None else list(itertools.compress(inside, self.allowed[self.ordinals(inside)]))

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
    """The `count` highest scoring of `ordinals`, best first.

    A tie goes to the lower ordinal, so that successive pages of results neither repeat nor skip a document.
    """
    values = scores[ordinals]
    if len(ordinals) > count:
        contending = values >= np.partition(values, -count)[-count]
        ordinals, values = ordinals[contending], values[contending]
    return ordinals[np.lexsort((ordinals, -values))[:count]]


class _Layout(NamedTuple):
    """Where the visible repositories lie among the ordinals. The two arrays are as in Matches."""

    repository_ids: NDArray[np.intp]
    first_ordinals: Ordinals
    # Deleted documents leave unused numbers, so there can be more ordinals than documents.
    ordinal_count: int
    document_count: int


# A term with its postings in every visible repository, as the database sends them: (term, headers, entries).
#   headers  For each stored row, two big-endian int32: its repository's id, and how many bytes of entries it gave.
#   entries  For each document, one little-endian uint32: its number, and in the low IMPACT_BITS its impact, which
#            says how strongly the document features the term.
# A term that is in all three documents of the module's example comes from two stored rows:
#   headers  7, 8                      | 9, 4
#   entries  (0, impact), (1, impact)  | (0, impact)
_PackedTerm = tuple[int, bytes, bytes]


class _Postings(NamedTuple):
    """A posting says that one document has one term. These are all the terms' postings, one term after another.

    With term A in all three documents of the module's example, and term B in the last only:

        ordinals   [0, 1, 2, 2]
        spans      {A: 0:3, B: 3:4}
    """

    # By posting: the document, and the term's impact there, from 1 to MAX_IMPACT.
    ordinals: Ordinals
    impacts: NDArray[np.uint32]
    # By term: its part of those two arrays. A term that no visible document has is absent.
    spans: dict[int, slice]


def match_documents(
    connection: Connection, scope: Scope, words: Sequence[QueryWord], *, marks: Sequence[int] = ()
) -> Matches:
    """`marks` are further terms that the caller will ask `Matches.having` about. They neither score nor filter."""
    scoring_terms = {term for word in words for term in word.terms}
    filter_terms = scope.filter_terms
    repositories, packed_terms = _fetch_packed(connection, scope, scoring_terms.union(filter_terms, marks, [UNLISTED]))
    layout = _lay_out(repositories)
    postings = _unpack_postings(packed_terms, layout)
    ordinals_by_term = {term: postings.ordinals[span] for term, span in postings.spans.items()}
    weights = _weigh_terms(ordinals_by_term, scoring_terms, layout.document_count)
    scores = _sum_scores(postings, weights, layout.ordinal_count)
    allowed = None
    if filter_terms:
        allowed = _mark_allowed(ordinals_by_term, filter_terms, layout.ordinal_count)
    if UNLISTED in ordinals_by_term:
        allowed = np.ones(layout.ordinal_count, dtype=np.bool_) if allowed is None else allowed
        allowed[ordinals_by_term[UNLISTED]] = False
    if allowed is not None:
        scores *= allowed
    return Matches(scores, weights, ordinals_by_term, layout.repository_ids, layout.first_ordinals, allowed)


def _fetch_packed(connection: Connection, scope: Scope, terms: Collection[int]) -> tuple[bytes, list[_PackedTerm]]:
    """The visible repositories, packed for `_lay_out`, and the postings of those of the terms that occur in them."""
    # One statement with one row a term, because a round trip or a row costs more than unpacking bytes does. The row
    # whose term is NULL holds the repositories. IS TRUE keeps the test of visibility a filter on one index scan for
    # each term; without it the planner may make it a join, with a scan for each repository.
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
        terms=array_literal(terms),
    )
    repositories = next(packed for term, packed, _ in rows if term is None) or b""
    # Sorted so that scores are always added up in one order, and so are rounded alike.
    return repositories, sorted([(term, headers, entries) for term, headers, entries in rows if entries])


def _lay_out(repositories: bytes) -> _Layout:
    """From three big-endian int32 for each repository: its id, its documents, and its highest document number + 1.

    For the module's example they are 7, 2, 2 | 9, 1, 1.
    """
    ids, documents, sizes = np.frombuffer(repositories, dtype=">i4").astype(np.intp).reshape(-1, 3).T
    ends = sizes.cumsum()
    return _Layout(ids, ends - sizes, int(ends[-1]) if len(ends) else 0, sum(documents.tolist()))


def _unpack_postings(packed_terms: Sequence[_PackedTerm], layout: _Layout) -> _Postings:
    # All terms are unpacked together, because on arrays this short a NumPy call costs more than its work.
    headers = np.frombuffer(b"".join([headers for _, headers, _ in packed_terms]), dtype=">i4")
    entries = np.frombuffer(b"".join([entries for _, _, entries in packed_terms]), dtype="<u4")
    # By stored row: the first ordinal of its repository, and how many entries it gave.
    first_ordinals = layout.first_ordinals[layout.repository_ids.searchsorted(headers[::2])]
    entry_counts = headers[1::2] // _ENTRY_BYTES
    ordinals = first_ordinals.repeat(entry_counts)
    ordinals += entries >> IMPACT_BITS

    spans, start = {}, 0
    for term, _, term_entries in packed_terms:
        end = start + len(term_entries) // _ENTRY_BYTES
        spans[term] = slice(start, end)
        start = end
    return _Postings(ordinals, entries & MAX_IMPACT, spans)


def _weigh_terms(
    ordinals_by_term: Mapping[int, Ordinals], scoring_terms: Collection[int], document_count: int
) -> dict[int, float]:
    """BM25's inverse document frequency, for each scoring term that occurs."""
    return {
        term: math.log(1 + (document_count - len(holders) + 0.5) / (len(holders) + 0.5))
        for term, holders in ordinals_by_term.items()
        if term in scoring_terms
    }


def _sum_scores(postings: _Postings, weights: Mapping[int, float], ordinal_count: int) -> NDArray[np.float64]:
    """By ordinal: the sum over the document's terms of weight times impact, with impact scaled to at most 1."""
    # By posting: what it adds to its document's score.
    shares = postings.impacts.astype(np.float64)
    for term, span in postings.spans.items():
        term_shares = shares[span]
        term_shares *= weights.get(term, 0.0) / MAX_IMPACT
    # With no postings at all, bincount answers with integers.
    return np.bincount(postings.ordinals, shares, ordinal_count).astype(np.float64, copy=False)


def _mark_allowed(
    ordinals_by_term: Mapping[int, Ordinals], filter_terms: Sequence[int], ordinal_count: int
) -> NDArray[np.bool_]:
    """By ordinal: whether the document has every one of the filter terms."""
    allowed = np.zeros(ordinal_count, dtype=np.bool_)
    allowed[_intersect([ordinals_by_term.get(term, _NONE) for term in filter_terms], ordinal_count)] = True
    return allowed


def _intersect(lists: Sequence[Ordinals], ordinal_count: int) -> Ordinals:
    """The ordinals that are in every list, ascending. No list repeats one, so it is enough to count them."""
    if not all(map(len, lists)):
        return _NONE
    return np.flatnonzero(np.bincount(np.concatenate(lists), minlength=ordinal_count) == len(lists))
