"""Searches for a viewer. The ranking itself is in dmr.search."""

from collections.abc import Sequence

from dmr.catalog.repositories import RepositoryReads
from dmr.catalog.selecting import Filters
from dmr.search.embedder import Vectors
from dmr.search.facets import count_facets
from dmr.search.matching import DocumentKey, Scope
from dmr.search.question_search import QuestionResults, search_all_answers, search_question
from dmr.search.word_search import WordResults, browse, search_words


class SearchReads(RepositoryReads):
    """Each raises NotFound for a filter that names no visible repository."""

    def search_words(self, query: str, filters: Filters, *, limit: int, offset: int = 0) -> WordResults:
        return search_words(self._connection, self._scope(filters), query, limit=limit, offset=offset)

    def search_all_answers(
        self, question: str, vector: Vectors | None, filters: Filters, *, limit: int, offset: int
    ) -> QuestionResults:
        return search_all_answers(self._connection, self._scope(filters), question, vector, limit=limit, offset=offset)

    def search_question(
        self, question: str, vector: Vectors | None, filters: Filters, *, limit: int, offset: int = 0
    ) -> QuestionResults:
        return search_question(self._connection, self._scope(filters), question, vector, limit=limit, offset=offset)

    def browse(self, filters: Filters, *, limit: int, offset: int) -> WordResults:
        return browse(self._connection, self._scope(filters), limit=limit, offset=offset)

    def count_facets(self, keys: Sequence[DocumentKey], filters: Filters) -> dict[str, dict[str, int]]:
        facets = count_facets(self._connection, self._viewer, keys)
        # Choosing another tag would replace this one, and show more pages than have both.
        return facets | {"tag": {filters.tag: len(keys)}} if filters.tag and keys else facets

    def _scope(self, filters: Filters) -> Scope:
        repository_id = self.get_repository(filters.repository).id if filters.repository else None
        return Scope(self._viewer, repository_id, filters.type, filters.tag, filters.status)
