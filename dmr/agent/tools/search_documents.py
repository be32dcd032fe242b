"""search_documents."""

from typing import Any

from dmr.agent.arguments import Arguments, Clamped, Text, repository_argument
from dmr.agent.tool import Call, Result, Tool
from dmr.catalog import MAX_QUERY_CHARACTERS, Filters, Highlighter, Hit
from dmr.okf.lifecycle import is_stale

MAX_HITS = 20


class SearchDocumentsArguments(Arguments):
    query = Text("Plain words, all of which must match. No syntax.", longest=MAX_QUERY_CHARACTERS, required=True)
    repository = repository_argument(required=False, purpose="Search only this repository")
    type = Text("Only documents of exactly this type.")
    tag = Text("Only documents with exactly this tag.")
    status = Text("Only documents with exactly this status.")
    limit = Clamped("How many hits to return, 1 to 20.", default=10, most=MAX_HITS)


def search_documents(call: Call, *, query: str, limit: int, **filters: Any) -> Result:
    with call.read() as reader:
        results = reader.search_words(query, Filters(**filters), limit=limit)
    highlighter = Highlighter(results.words, results.matches.weights)

    def describe(hits: list[Hit]) -> list[dict[str, Any]]:
        return [
            {
                "position": position,
                "repository": hit.repository,
                "path": hit.path,
                "title": hit.title,
                "description": hit.description,
                "type": hit.type,
                "tags": hit.tags,
                "status": hit.status,
                "section": hit.section,
                "snippet": highlighter.snippet(hit.passage),
                "url": call.url(hit.repository, hit.route),
                "anchor": hit.anchor,
                "stale": is_stale(hit.stale_after),
            }
            for position, hit in enumerate(hits, 1)
        ]

    data = {"query": query, "total": results.total, "truncated": results.total > limit, "hits": describe(results.hits)}
    if results.hits:
        guidance = f"{len(results.hits)} of {results.total} matching documents. get_document reads one, or one section."
        return Result(data, guidance)
    data |= {"closest": describe(results.closest), "unmatchedWords": results.unmatched_words}
    return Result(data, "No document has every word. Try fewer words, or ask search_docs the question.")


SEARCH_DOCUMENTS = Tool(
    "search_documents",
    "Search for words",
    "Finds the documents that hold every one of the given words, with an exact total. Pick it for identifiers,"
    " error codes and other exact words, or to filter by type, tag or status. For a question, use search_docs.",
    SearchDocumentsArguments,
    search_documents,
)
