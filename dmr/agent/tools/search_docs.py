"""search_docs. As in Doccupine, its value stands under `content`."""

from dmr.agent.arguments import Arguments, Clamped, Text, repository_argument
from dmr.agent.tool import Call, Result, Tool
from dmr.agent.tools.fields import locate
from dmr.catalog import MAX_QUESTION_CHARACTERS, Filters
from dmr.foundation.errors import InvalidArgument

MAX_HITS = 20


class SearchDocsArguments(Arguments):
    query = Text("A question, or a description of what you need.", longest=MAX_QUESTION_CHARACTERS, required=True)
    limit = Clamped("How many pages to return, 1 to 20.", default=6, most=MAX_HITS)
    repository = repository_argument(required=False, purpose="Search only this repository")


def search_docs(call: Call, *, query: str, limit: int, offset: int = 0, repository: str | None = None) -> Result:
    if not query.strip():
        raise InvalidArgument("The query is empty.")
    # Half the time is kept for keywords, in case the model stalls.
    vector = call.services.embedder.find_query_vector(query, call.seconds_left / 2)
    with call.read() as reader:
        results = reader.search_question(query, vector, Filters(repository), limit=limit)
    items = [
        {
            **locate(hit),
            "score": f"{ranked.score:.3f}",
            "text": hit.passage,
            "repository": hit.repository,
            "title": hit.title,
            "section": hit.section,
            "url": call.url(hit.repository, hit.route),
        }
        for hit, ranked in zip(results.hits, results.ranked, strict=False)
    ]
    guidance = f"{len(items)} pages, best first, each with its best passage. get_doc reads one whole."
    if not items:
        guidance = "Nothing matches. Try other words."
    return Result({"content": items}, f"{guidance} Mode: {results.mode}.", {"mode": results.mode}, fenced=items)


SEARCH_DOCS = Tool(
    "search_docs",
    "Ask the documentation",
    "Finds the pages that best answer a question, by meaning and by keywords, with the best passage of each."
    " Pick it first, with the whole question. For exact words or filters, use search_documents.",
    SearchDocsArguments,
    search_docs,
)
