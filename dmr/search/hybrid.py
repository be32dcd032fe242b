"""Ranks pages for a whole question, by keywords and by meaning together.

The best pages by keywords and the best by meaning become the contenders. Each gets three scores: BM25 over the whole
page, BM25 over its best passage, and how near its two nearest passages are in meaning. The three have different units,
so each is scaled to run from 0 to 1 before they are mixed.
"""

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
# Scaling needs a score to call 0: that of the result at this rank. With fewer results, scores are scaled from 0.
FLOOR_RANK = 100
# The shares of a final score, which add up to 1: keywords, the nearest passage, and the second nearest.
KEYWORD_SHARE = 0.48
NEAREST_SHARE = 0.36
SECOND_NEAREST_SHARE = 0.16
DEPRECATED_FACTOR = 0.8
_DEPRECATED = filter_term("status", "deprecated")


class Ranked(NamedTuple):
    key: DocumentKey
    # The index, within the page, of the passage to show.
    position: int
    score: float


def rank_pages(
    connection: Connection, scope: Scope, words: Sequence[QueryWord], nearest: Nearest
) -> tuple[list[Ranked], Matches]:
    """Best first. A page of a repository that has no vectors yet competes on its keywords alone."""
    matches = match_documents(connection, scope, words, marks=[_DEPRECATED])
    by_words = best_ordinals(matches.scores, matches.scores.nonzero()[0], FLOOR_RANK)
    near = matches.keep_allowed(list(nearest.passages))
    keys = list(dict.fromkeys([*matches.keys(by_words[:KEYWORD_CONTENDERS]), *near[:VECTOR_CONTENDERS]]))
    if not keys:
        return [], matches
    ordinals = matches.ordinals(keys)
    page_floor = matches.scores[by_words[-1]] if len(by_words) == FLOOR_RANK else 0
    # By contender: the score of each passage. Lists, because they are quicker than NumPy for so few numbers.
    passages = [each.tolist() for each in score_passages(connection, keys, matches.weights)]
    best = np.array(list(map(max, passages)))
    # When few pages match, the weakest may still be a good answer, so it is not scaled down to 0.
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
            # A missing nearness counts as 0, but a page with only one passage counts that passage twice.
            two = [nearness for _, nearness in found[:2]] * (2 if len(by_position) == 1 else 1) + [0, 0]
            score = KEYWORD_SHARE * score + NEAREST_SHARE * two[0] + SECOND_NEAREST_SHARE * two[1]
            # The passage to show is chosen by keywords and meaning together, each worth up to top_passage.
            for position, nearness in found:
                by_position[position] += nearness * top_passage
        position = by_position.index(max(by_position))
        ranked.append(Ranked(key, position, score * (DEPRECATED_FACTOR if ordinal in deprecated else 1)))
    return sorted(ranked, key=lambda each: -each.score), matches


def _scale(values: NDArray[np.float64], floor: float) -> NDArray[np.float64]:
    """Maps `floor` to 0 and the highest value to 1. If none is above the floor, those on it get 1, unless it is 0."""
    top = float(values.max())
    scaled = np.maximum(values - floor, 0) / (top - floor) if top > floor else (values >= top) & (top > 0)
    return np.asarray(scaled, dtype=np.float64)
