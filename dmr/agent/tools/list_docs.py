"""list_docs. As in Doccupine, its value stands under `content`."""

from dmr.agent.arguments import Arguments, Clamped, Text
from dmr.agent.tool import Call, Result, Tool
from dmr.agent.tools.fields import locate

MAX_LISTED_PAGES = 2000


class ListDocsArguments(Arguments):
    directory = Text("Only pages whose path contains this text, such as owner/name/docs/guides.")
    offset = Clamped("Where to start: the nextOffset of the previous call.", default=0, least=0)
    limit = Clamped("How many pages to list, 1 to 2000.", default=500, most=MAX_LISTED_PAGES)


def list_docs(call: Call, *, offset: int, limit: int, directory: str = "") -> Result:
    with call.read() as reader:
        found = reader.list_all_entries(containing=directory, offset=offset, limit=limit + 1)
    items = [{"name": page.title, **locate(page)} for page in found[:limit]]
    following = offset + limit if len(found) > limit else None
    guidance = f"{len(items)} pages." + (f" Call again with offset {following} for more." if following else "")
    return Result({"content": items}, guidance, {"nextOffset": following}, fenced={"pages": items})


LIST_DOCS = Tool(
    "list_docs",
    "List pages",
    "Lists the pages of every repository, optionally only those whose path contains some text. Pick it to browse."
    " To answer a question, use search_docs.",
    ListDocsArguments,
    list_docs,
)
