"""The search that takes a whole question."""

from dataclasses import dataclass

from dmr.db.queries import Connection
from dmr.search.best_passage import score_passages
from dmr.search.embedder import Vectors
from dmr.search.hits import Hit, load_hits
from dmr.search.hybrid import VECTOR_CONTENDERS, Ranked, rank_pages
from dmr.search.matching import Scope, best_ordinals
from dmr.search.nearest import Nearest, find_nearest
from dmr.search.stop_words import without_stop_words
from dmr.search.words import QueryWord, parse_query

MAX_QUESTION_CHARACTERS = 2000


@dataclass(frozen=True)
class QuestionResults:
    # "hybrid", or "keyword" when no vector took part.
    mode: str
    words: list[QueryWord]
    weights: dict[int, float]
    ranked: list[Ranked]
    hits: list[Hit]


def search_question(
    connection: Connection, scope: Scope, question: str, vector: Vectors | None, *, limit: int, offset: int = 0
) -> QuestionResults:
    words = without_stop_words(parse_query(question))
    nearest = find_nearest(connection, scope, vector) if vector else Nearest(frozenset(), {})
    ranked, matches = rank_pages(connection, scope, words, nearest)
    page = ranked[offset : offset + limit]
    hits = load_hits(connection, scope.viewer, [each.key for each in page], [each.position for each in page])
    return QuestionResults("hybrid" if nearest.repository_ids else "keyword", words, matches.weights, ranked, hits)


def search_all_answers(
    connection: Connection, scope: Scope, question: str, vector: Vectors | None, *, limit: int, offset: int
) -> QuestionResults:
    """For a person, who pages through results and narrows them with filters.

    The results are every page that has a word of the question, and the nearest pages of all that the viewer sees.
    That set does not depend on the filters, so the count beside a filter is what the filter then shows.
    """
    words = without_stop_words(parse_query(question))
    nearest = anywhere = find_nearest(connection, scope, vector) if vector else Nearest(frozenset(), {})
    if vector and scope != Scope(scope.viewer):
        anywhere = find_nearest(connection, Scope(scope.viewer), vector)
    contenders, matches = rank_pages(connection, scope, words, nearest)
    by_words = matches.keys(best_ordinals(matches.scores, matches.scores.nonzero()[0], len(matches.scores)))
    near = matches.keep_allowed(list(anywhere.passages)[:VECTOR_CONTENDERS])
    members = {*by_words, *near} or {each.key for each in contenders}
    ranked = [each for each in contenders if each.key in members]
    placed = {each.key for each in ranked}
    ranked += (Ranked(key, -1, 0) for key in dict.fromkeys([*near, *by_words]) if key not in placed)
    page = ranked[offset : offset + limit]
    unplaced = [each.key for each in page if each.position < 0]
    best = dict(zip(unplaced, score_passages(connection, unplaced, matches.weights), strict=True))
    positions = [int(best[each.key].argmax()) if each.position < 0 else each.position for each in page]
    hits = load_hits(connection, scope.viewer, [each.key for each in page], positions)
    return QuestionResults("hybrid" if nearest.repository_ids else "keyword", words, matches.weights, ranked, hits)
