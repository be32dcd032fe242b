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
# Common terms cost the most and decide the least, so only the rarest are looked for.
MAX_DECIDING_TERMS = 32
LEAST_WEIGHT_SHARE = 0.1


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
    least = max(weights.values(), default=0) * LEAST_WEIGHT_SHARE
    deciding = sorted(weights.items(), key=lambda item: -item[1])[:MAX_DECIDING_TERMS]
    # The zeros are looked for like a term.
    short = dict(sorted([(0, 0.0), *((term & 0xFFFFFFFF, weight) for term, weight in deciding if weight >= least)]))
    terms, term_weights = np.array(list(short), dtype=np.uint32), np.array(list(short.values()))

    # A table over the low 16 bits finds the few tokens worth comparing whole.
    sieve = np.zeros(1 << 16, dtype=np.bool_)
    sieve[terms & 0xFFFF] = True
    positions = sieve.take(tokens.view("<u2")[::2]).nonzero()[0]
    found = tokens[positions]
    starts = positions[found == 0]
    which = terms.searchsorted(found, side="right") - 1
    exact = (terms[which] == found) & (which > 0)
    positions, which = positions[exact], which[exact]
    segments = starts.searchsorted(positions) - 1

    counts = np.bincount(segments * len(terms) + which, minlength=len(starts) * len(terms)).reshape(len(starts), -1)
    lengths = np.concatenate([starts[1:], [len(tokens)]]) - starts
    norms = lengths * (SATURATION * LENGTH_EFFECT / TYPICAL_PASSAGE_TERMS) + SATURATION * (1 - LENGTH_EFFECT)
    scores = (counts / (counts + norms[:, np.newaxis]) * term_weights).sum(axis=1)

    near = (positions[1:] - positions[:-1] <= NEAR_TERMS) & (which[1:] != which[:-1]) & (segments[1:] == segments[:-1])
    each_weight = term_weights[which]
    nearness = np.bincount(segments[1:], np.minimum(each_weight[1:], each_weight[:-1]) * near, len(starts))
    totals = scores + NEARNESS_WEIGHT * np.sqrt(nearness)
    titles = starts.searchsorted(list(itertools.accumulate((len(each) // 4 + 1 for each in sequences), initial=0)))
    return [totals[title + 1 : end] for title, end in itertools.pairwise(titles.tolist())]
