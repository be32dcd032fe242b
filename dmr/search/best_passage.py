"""Scores the passages of a few documents from their stored term sequences, without reading any text."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from dmr.db.queries import Connection, array_literal, fetch_column
from dmr.search.matching import DocumentKey

SATURATION = 1.2
LENGTH_EFFECT = 0.5
TYPICAL_PASSAGE_TERMS = 120
# Two different query words this close together earn a share of the rarer one's weight.
NEAR_TERMS = 3
NEARNESS_WEIGHT = 0.5


def score_passages(
    connection: Connection, keys: Sequence[DocumentKey], weights: Mapping[int, float]
) -> list[NDArray[np.float64]]:
    """For each document, the BM25 score of each passage. The keys must come from a visible match."""
    if not keys:
        return []
    sequences = fetch_column(
        connection,
        """
        SELECT (SELECT sequence FROM document_terms WHERE repository_id = wanted.id AND number = wanted.number)
        FROM unnest(%(ids)s::integer[], %(numbers)s::integer[]) wanted (id, number)
        """,
        ids=array_literal(key[0] for key in keys),
        numbers=array_literal(key[1] for key in keys),
    )
    return score_sequences(sequences, weights)


def score_sequences(sequences: Sequence[bytes], weights: Mapping[int, float]) -> list[NDArray[np.float64]]:
    # A zero before each document makes its title one more segment, ahead of its passages.
    tokens = np.frombuffer(b"\0\0\0\0".join([b"", *sequences]), dtype="<u4")
    starts = np.flatnonzero(tokens == 0)
    titles = np.searchsorted(starts, np.cumsum([0] + [len(each) // 4 + 1 for each in sequences]))
    short = {term & 0xFFFFFFFF: weight for term, weight in weights.items()} or {1: 0.0}
    terms = np.array(sorted(short), dtype=np.uint32)
    term_weights = np.array([short[term] for term in sorted(short)])

    # A table over the low 16 bits finds the few tokens worth comparing whole.
    sieve = np.zeros(1 << 16, dtype=np.bool_)
    sieve[terms & 0xFFFF] = True
    positions = np.flatnonzero(sieve.take(tokens & 0xFFFF))
    which = np.searchsorted(terms, tokens[positions]) % len(terms)
    exact = terms[which] == tokens[positions]
    positions, which = positions[exact], which[exact]
    segments = np.searchsorted(starts, positions, side="right") - 1

    cells, counts = np.unique(segments * len(terms) + which, return_counts=True)
    lengths = np.diff(starts, append=len(tokens))
    norms = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * lengths / TYPICAL_PASSAGE_TERMS)
    holders = cells // len(terms)
    scores = np.bincount(holders, term_weights[cells % len(terms)] * counts / (counts + norms[holders]), len(starts))

    near = (np.diff(positions) <= NEAR_TERMS) & (np.diff(which) != 0) & (np.diff(segments) == 0)
    pair_weights = np.minimum(term_weights[which[1:][near]], term_weights[which[:-1][near]])
    nearness = np.bincount(segments[1:][near], pair_weights, len(starts))
    totals = scores + NEARNESS_WEIGHT * np.sqrt(nearness)
    return [totals[title + 1 : end] for title, end in itertools.pairwise(titles.tolist())]
