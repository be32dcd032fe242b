"""get_document."""

from dmr.agent.arguments import Arguments, Clamped, Text, repository_argument, source_argument
from dmr.agent.tool import Call, Result, Tool, format_time
from dmr.agent.untrusted import MAX_TEXT_CHARACTERS, clean_text
from dmr.foundation.errors import InvalidArgument
from dmr.okf.lifecycle import derive_trust, is_stale

MAX_HEADINGS = 500


class GetDocumentArguments(Arguments):
    repository = repository_argument(required=True)
    path = Text("The path as the other tools return it, such as docs/guides/setup.md.", longest=2048, required=True)
    section = Text("Read only this section: a heading's text or slug, or a search hit's anchor.")
    offset = Clamped("Where to start, in characters: the nextOffset of the previous call.", default=0, least=0)
    max_characters = Clamped(
        "How much of the body to return, at most 100000.", default=MAX_TEXT_CHARACTERS, most=MAX_TEXT_CHARACTERS
    )
    source = source_argument()


def get_document(
    call: Call,
    *,
    repository: str,
    path: str,
    offset: int,
    max_characters: int,
    source: bool,
    section: str | None = None,
) -> Result:
    with call.read() as reader:
        found = reader.get_repository(repository)
        document = reader.get_page(found, path)
        successor = reader.find_successor(found, document)
        if source and section:
            raise InvalidArgument("`section` cuts the page's text, and not its file. Leave out `section` or `source`.")
        text = reader.get_source(document) if source else document.text
    # Offsets count cleaned characters, so that pages join up exactly.
    body = clean_text(document.read_section(section) if section else text)
    end = offset + max_characters
    stale = is_stale(document.stale_after)
    data = {
        "repository": found.name,
        "path": document.path,
        "title": document.title,
        "description": document.description,
        "type": document.type,
        "status": document.status,
        "tags": document.tags,
        "reserved": document.reserved,
        "frontmatter": document.frontmatter,
        "headings": [{"depth": h.depth, "text": h.text, "slug": h.slug} for h in document.headings[:MAX_HEADINGS]],
        "body": body[offset:end],
        "bodyTruncated": end < len(body),
        "nextOffset": end if end < len(body) else None,
        "url": call.url(found.name, document.route),
        "githubUrl": found.github_url(document.file),
        "updatedAt": format_time(document.updated_at),
        "commit": found.commit,
        "stale": stale,
        "trust": derive_trust(document.frontmatter),
        "supersededBy": successor.path if successor else None,
    }
    notes = {
        "One document.": True,
        f"The body is cut. Call again with offset {end} for more, or ask for one section.": end < len(body),
        "It is past its review date, so check it before relying on it.": stale,
        "It is a draft.": document.status == "draft",
        "It is deprecated.": document.status == "deprecated",
        "Read the page in supersededBy instead.": successor is not None,
    }
    return Result(data, " ".join(note for note, applies in notes.items() if applies))


GET_DOCUMENT = Tool(
    "get_document",
    "Read a document",
    "Reads a document by repository and path, with its frontmatter, headings, and whether it is stale or"
    " superseded. Pick it after search_documents or get_repository, or to read one section or page of a long"
    " document.",
    GetDocumentArguments,
    get_document,
)
