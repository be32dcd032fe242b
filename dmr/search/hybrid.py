"""Ranks pages for a whole question by three kinds of evidence, each scaled from 0 to 1 among the contenders.

They are BM25 over the page, BM25 over its best passage, and how near its two nearest passages are in meaning.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dmr.db.queries import Connection
from dmr.search.best_passage import score_passages
from dmr.search.index import filter_term
from dmr.search.matching import DocumentKey, Matches, Scope, best_ordinals, match_documents
from dmr.search.nearest import Nearest
from dmr.search.words import QueryWord

KEYWORD_CONTENDERS = 25
VECTOR_CONTENDERS = 15
# The page that BM25 ranks here scores 0.
FLOOR_RANK = 100
# Keywords have this share of a hybrid score, and the nearest two passages the rest.
KEYWORD_SHARE = 0.48
NEAREST_SHARE = 0.36
SECOND_NEAREST_SHARE = 0.16
DEPRECATED_FACTOR = 0.8
_DEPRECATED = filter_term("status", "deprecated")


class Ranked(NamedTuple):
    key: DocumentKey
    # Of its best passage.
    position: int
    score: float


def rank_pages(
    connection: Connection, scope: Scope, words: Sequence[QueryWord], nearest: Nearest
) -> tuple[list[Ranked], Matches]:
    """Best first. A page of a repository that has no vectors yet competes on its keywords alone."""
    matches = match_documents(connection, scope, words, marks=[_DEPRECATED])
    by_words = best_ordinals(matches.scores, matches.scores.nonzero()[0], FLOOR_RANK)
    near = list(nearest.passages)
    if matches.allowed is not None:
        near = list(itertools.compress(near, matches.allowed[matches.ordinals(near)]))
    keys = list(dict.fromkeys([*matches.keys(by_words[:KEYWORD_CONTENDERS]), *near[:VECTOR_CONTENDERS]]))
    if not keys:
        return [], matches
    ordinals = matches.ordinals(keys)
    page_floor = matches.scores[by_words[-1]] if len(by_words) == FLOOR_RANK else 0
    # Python's own lists are quicker than NumPy's for so few numbers.
    passages = [each.tolist() for each in score_passages(connection, keys, matches.weights)]
    best = np.array(list(map(max, passages)))
    passage_floor = best.min() if len(by_words) >= KEYWORD_CONTENDERS else 0
    keyword = (_scale(matches.scores[ordinals], page_floor) + _scale(best, passage_floor)) / 2

    similarities = [similarity for found in nearest.passages.values() for _, similarity in found] or [0]
    floor = min(similarities) if len(similarities) >= FLOOR_RANK else min(*similarities, 0)
    span = max(similarities) - floor or 1
    top_passage = float(best.max()) or 1
    deprecated = set(matches.having([_DEPRECATED]).tolist())
    ranked = []
    for key, ordinal, score, by_position in zip(keys, ordinals.tolist(), keyword.tolist(), passages, strict=True):
        if key[0] in nearest.repository_ids:
            found = [(position, (similarity - floor) / span) for position, similarity in nearest.passages.get(key, ())]
            # A page of one passage is not marked down for having no second.
            two = [nearness for _, nearness in found[:2]] * (2 if len(by_position) == 1 else 1) + [0, 0]
            score = KEYWORD_SHARE * score + NEAREST_SHARE * two[0] + SECOND_NEAREST_SHARE * two[1]
            for position, nearness in found:
                by_position[position] += nearness * top_passage
        position = by_position.index(max(by_position))
        ranked.append(Ranked(key, position, score * (DEPRECATED_FACTOR if ordinal in deprecated else 1)))
    return sorted(ranked, key=lambda each: -each.score), matches


def _scale(values: NDArray[np.float64], floor: float) -> NDArray[np.float64]:
    """Where all stand level, all score 1."""
    top = float(values.max())
    scaled = np.maximum(values - floor, 0) / (top - floor) if top > floor else (values >= top) & (top > 0)
    return np.asarray(scaled, dtype=np.float64)
