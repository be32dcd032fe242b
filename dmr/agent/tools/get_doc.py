"""get_doc. As in Doccupine, its value stands under `content`."""

from dmr.agent.arguments import Arguments, Text, source_argument
from dmr.agent.tool import Call, Result, Tool
from dmr.agent.tools.fields import locate
from dmr.agent.untrusted import MAX_TEXT_CHARACTERS, clean_text


class GetDocArguments(Arguments):
    path = Text("A path or uri from search_docs or list_docs: owner/name/docs/setup.md.", longest=2048, required=True)
    source = source_argument()


def get_doc(call: Call, *, path: str, source: bool) -> Result:
    with call.read() as reader:
        page = reader.get_named_page(path)
        text = reader.get_source(page) if source else page.text
    body = clean_text(text)
    cut = len(body) > MAX_TEXT_CHARACTERS
    value = {"name": page.title, **locate(page), "content": body[:MAX_TEXT_CHARACTERS]}
    url = {"url": call.url(page.repository, page.route)}
    guidance = "One page."
    if cut:
        guidance += f" It is cut at {MAX_TEXT_CHARACTERS:,} characters. get_document reads the rest, with `offset`."
    return Result({"content": value, **url}, guidance, {"truncated": cut}, fenced=value | url)


GET_DOC = Tool(
    "get_doc",
    "Read a page",
    "Reads a whole page by the path or uri that search_docs or list_docs gave. For one section, the frontmatter,"
    " or whether the page is stale, use get_document.",
    GetDocArguments,
    get_doc,
)
