"""Turns one file of a source into the rows that are stored for it."""

import dataclasses
import json
from dataclasses import dataclass, field

from dmr.formats.openapi.operations import Operations
from dmr.okf.concept import MAX_TITLE_CHARACTERS, Concept, read_concept
from dmr.pages.links import list_image_paths
from dmr.pages.parsing import ParsedDocument, decode, parse_document
from dmr.search.index import IndexedDocument, Labels, index_document
from dmr.sync.routes import site_route


@dataclass(frozen=True)
class DocumentRecord:
    path: str
    site_route: str
    title: str
    concept: Concept
    images: list[str]
    # JSON text.
    frontmatter: str
    headings: str
    body_start: int
    source: str
    index: IndexedDocument


@dataclass(frozen=True)
class FileRecord:
    path: str
    hash: str
    size: int = 0
    documents: list[DocumentRecord] = field(default_factory=list)
    image: bytes | None = None
    depends_on: dict[str, str | None] | None = None
    skipped: bool = False
    problem: str | None = None
    # Whether the documents that the file last gave stay as they are.
    keeps_documents: bool = False


def record_markdown(path: str, content_hash: str, content: bytes, docs_folder: str) -> FileRecord:
    """Raises InvalidArgument for a file that is not text."""
    document = parse_document(path, decode(content))
    problem = None
    if fault := document.frontmatter.fault:
        problem = f"Its frontmatter is shown as text, because {fault.reason} (line {fault.line})."
    return FileRecord(path, content_hash, len(content), [record_document(document, docs_folder)], problem=problem)


def record_operations(path: str, operations: Operations, docs_folder: str) -> list[DocumentRecord]:
    """The pages stand below the file's own path, where no other document can."""
    return [
        dataclasses.replace(
            record_document(parse_document(f"{path}/{name}.md", text), docs_folder), site_route=f"api-reference/{name}"
        )
        for name, text in operations.pages.items()
    ]


def record_document(document: ParsedDocument, docs_folder: str) -> DocumentRecord:
    concept = read_concept(document.path, document.frontmatter)
    title = document.title[:MAX_TITLE_CHARACTERS]
    targets = document.structure.images
    return DocumentRecord(
        path=document.path,
        site_route=site_route(document.path, docs_folder),
        title=title,
        concept=concept,
        images=sorted({path for target in targets for path in list_image_paths(target, document.path, docs_folder)}),
        frontmatter=json.dumps(document.frontmatter.values, ensure_ascii=False),
        headings=json.dumps([vars(heading) for heading in document.structure.headings], ensure_ascii=False),
        body_start=document.frontmatter.body_start,
        source=document.source,
        index=index_document(document, Labels(title, concept.description, concept.type, concept.status, concept.tags)),
    )
