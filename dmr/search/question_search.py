"""The search that takes a whole question."""

from dataclasses import dataclass

from dmr.db.queries import Connection
from dmr.search.embedder import Vectors
from dmr.search.hits import Hit, load_hits
from dmr.search.hybrid import Ranked, rank_pages
from dmr.search.matching import Scope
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
