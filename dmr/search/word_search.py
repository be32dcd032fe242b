"""The search in which every word must match."""

from dataclasses import dataclass

import numpy as np

from dmr.db.queries import Connection
from dmr.foundation.errors import InvalidArgument
from dmr.search.best_passage import score_passages
from dmr.search.hits import Hit, load_hits
from dmr.search.matching import Matches, Ordinals, Scope, best_ordinals, match_documents
from dmr.search.words import QueryWord, parse_query

MAX_QUERY_CHARACTERS = 256
MAX_CLOSEST = 5


@dataclass(frozen=True)
class WordResults:
    words: list[QueryWord]
    hits: list[Hit]
    matches: Matches
    # Every document that has all the words. `hits` is one page of them.
    ordinals: Ordinals
    # The last two are filled only when no document has all the words. These documents have the most of them.
    closest: list[Hit]
    # The words that no document has or, if each occurs somewhere, those that the first of `closest` lacks.
    unmatched_words: list[str]

    @property
    def total(self) -> int:
        return len(self.ordinals)


def parse_words(query: str) -> list[QueryWord]:
    words = parse_query(query)
    if not words:
        raise InvalidArgument("The query needs at least one word.")
    return words


def search_words(connection: Connection, scope: Scope, query: str, *, limit: int, offset: int = 0) -> WordResults:
    words = parse_words(query)
    matches = match_documents(connection, scope, words)
    # By word: the documents that have it.
    holders = [matches.having(word.required) for word in words]
    # By ordinal: how many of the words the document has.
    words_held = np.bincount(np.concatenate(holders), minlength=len(matches.scores))
    ordinals = (words_held == len(words)).nonzero()[0]
    if len(ordinals):
        page = best_ordinals(matches.scores, ordinals, offset + limit)[offset:]
        return WordResults(words, _load(connection, scope, matches, page), matches, ordinals, [], [])

    # If no document has even one whole word, those with a part of one (`idle` of `idle_time`) will do.
    candidates = (words_held if words_held.any() else matches.scores).nonzero()[0]
    closest = _find_closest(matches, words_held, candidates)
    absent = [word.text for word, held in zip(words, holders, strict=True) if not len(held)]
    lacking = absent or [word.text for word, held in zip(words, holders, strict=True) if closest[0] not in held]
    return WordResults(words, [], matches, ordinals, _load(connection, scope, matches, closest), lacking)


def browse(connection: Connection, scope: Scope, *, limit: int, offset: int) -> WordResults:
    """Lists the documents that pass the filters, with no query. The scope must have a type, tag or status."""
    matches = match_documents(connection, scope, [])
    ordinals = np.sort(matches.having(scope.filter_terms))
    return WordResults(
        [], _load(connection, scope, matches, ordinals[offset : offset + limit]), matches, ordinals, [], []
    )


def _find_closest(matches: Matches, words_held: Ordinals, candidates: Ordinals) -> Ordinals:
    """Most words first, and among equals the best score."""
    if not len(candidates):
        return candidates
    # Each word held adds more than the highest score, so the score only breaks ties.
    return best_ordinals(matches.scores + words_held * (matches.scores.max() + 1), candidates, MAX_CLOSEST)


def _load(connection: Connection, scope: Scope, matches: Matches, ordinals: Ordinals) -> list[Hit]:
    keys = matches.keys(ordinals)
    positions = [int(scores.argmax()) for scores in score_passages(connection, keys, matches.weights)]
    return load_hits(connection, scope.viewer, keys, positions)
