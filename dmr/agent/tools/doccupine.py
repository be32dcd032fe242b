"""search_docs, get_doc and list_docs. As in Doccupine, each one's value stands under `content`."""

from dmr.agent.arguments import Arguments, Clamped, Text, repository_argument, source_argument
from dmr.agent.tool import Call, Result, Tool
from dmr.agent.untrusted import MAX_TEXT_CHARACTERS, clean_text
from dmr.catalog import MAX_QUESTION_CHARACTERS, URI_SCHEME, Filters, Hit
from dmr.foundation.errors import InvalidArgument
from dmr.pages.page import PageEntry, StoredPage

MAX_HITS = 20
MAX_LISTED_PAGES = 2000


def _locate(page: StoredPage | PageEntry | Hit) -> dict[str, str]:
    return {"path": f"{page.repository}/{page.path}", "uri": f"{URI_SCHEME}{page.repository}/{page.route}"}


class SearchDocsArguments(Arguments):
    query = Text("A question, or a description of what you need.", longest=MAX_QUESTION_CHARACTERS, required=True)
    limit = Clamped("How many pages to return, 1 to 20.", default=6, most=MAX_HITS)
    repository = repository_argument(required=False, purpose="Search only this repository")


def search_docs(call: Call, *, query: str, limit: int, repository: str | None = None) -> Result:
    if not query.strip():
        raise InvalidArgument("The query is empty.")
    # Half the time is kept for keywords, in case the model stalls.
    vector = call.services.embedder.find_query_vector(query, call.seconds_left / 2)
    with call.read() as reader:
        results = reader.search_question(query, vector, Filters(repository), limit=limit)
    items = [
        {
            **_locate(hit),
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


class GetDocArguments(Arguments):
    path = Text("A path or uri from search_docs or list_docs: owner/name/docs/setup.md.", longest=2048, required=True)
    source = source_argument()


def get_doc(call: Call, *, path: str, source: bool) -> Result:
    with call.read() as reader:
        page = reader.get_named_page(path)
        text = reader.get_source(page) if source else page.text
    body = clean_text(text)
    cut = len(body) > MAX_TEXT_CHARACTERS
    value = {"name": page.title, **_locate(page), "content": body[:MAX_TEXT_CHARACTERS]}
    url = {"url": call.url(page.repository, page.route)}
    guidance = "One page."
    if cut:
        guidance += f" It is cut at {MAX_TEXT_CHARACTERS:,} characters. get_document reads the rest, with `offset`."
    return Result({"content": value, **url}, guidance, {"truncated": cut}, fenced=value | url)


class ListDocsArguments(Arguments):
    directory = Text("Only pages whose path contains this text, such as owner/name/docs/guides.")
    offset = Clamped("Where to start: the nextOffset of the previous call.", default=0, least=0)
    limit = Clamped("How many pages to list, 1 to 2000.", default=500, most=MAX_LISTED_PAGES)


def list_docs(call: Call, *, offset: int, limit: int, directory: str = "") -> Result:
    with call.read() as reader:
        found = reader.list_all_entries(containing=directory, offset=offset, limit=limit + 1)
    items = [{"name": page.title, **_locate(page)} for page in found[:limit]]
    following = offset + limit if len(found) > limit else None
    guidance = f"{len(items)} pages." + (f" Call again with offset {following} for more." if following else "")
    return Result({"content": items}, guidance, {"nextOffset": following}, fenced={"pages": items})


SEARCH_DOCS = Tool(
    "search_docs",
    "Ask the documentation",
    "Finds the pages that best answer a question, by meaning and by keywords, with the best passage of each."
    " Pick it first, with the whole question. For exact words or filters, use search_documents.",
    SearchDocsArguments,
    search_docs,
)
GET_DOC = Tool(
    "get_doc",
    "Read a page",
    "Reads a whole page by the path or uri that search_docs or list_docs gave. For one section, the frontmatter,"
    " or whether the page is stale, use get_document.",
    GetDocArguments,
    get_doc,
)
LIST_DOCS = Tool(
    "list_docs",
    "List pages",
    "Lists the pages of every repository, optionally only those whose path contains some text. Pick it to browse."
    " To answer a question, use search_docs.",
    ListDocsArguments,
    list_docs,
)
