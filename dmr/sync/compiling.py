"""The sandbox's part of a sync: from a file's bytes to its pages and their part of the index."""

import dataclasses
import importlib
from dataclasses import dataclass, field

from dmr.formats import FORMATS, find_format
from dmr.formats.conversion import Conversion, ReadFile, SourceFile
from dmr.okf.concept import MAX_TITLE_CHARACTERS, read_concept
from dmr.pages.links import list_image_paths
from dmr.pages.page import PLAIN_TEXT, Page
from dmr.pages.parsing import Draft, decode, draft_markdown, find_title, parse_text
from dmr.search.index import IndexedDocument, index_document


@dataclass(frozen=True)
class CompiledPage:
    page: Page
    index: IndexedDocument
    # Every path that its images may mean.
    images: list[str]


@dataclass(frozen=True)
class CompiledFile:
    pages: list[CompiledPage]
    problems: list[str] = field(default_factory=list)


def compile_file(path: str, content: bytes, docs_folder: str, had_pages: bool, *, read: ReadFile) -> CompiledFile:
    """Raises InvalidArgument for a file that is not text, or that its format refuses."""
    module = importlib.import_module(find_format(path) or FORMATS[".md"])
    conversion: Conversion = module.convert(SourceFile(path, decode(content), read, had_pages))
    return CompiledFile([compile_draft(draft, docs_folder) for draft in conversion.drafts], conversion.problems)


def compile_as_plain_text(path: str, content: bytes) -> CompiledFile:
    """For a file that could not be parsed. Its frontmatter still counts, since reading that is bounded."""
    draft = dataclasses.replace(draft_markdown(path, decode(content)), dialect=PLAIN_TEXT)
    return CompiledFile([compile_draft(draft, "")])


def compile_draft(draft: Draft, docs_folder: str) -> CompiledPage:
    structure = parse_text(draft.text, draft.dialect)
    page = Page(
        path=draft.path,
        title=find_title(draft, structure)[:MAX_TITLE_CHARACTERS],
        **vars(read_concept(draft.path, draft.frontmatter)),
        frontmatter=draft.frontmatter.values,
        source=draft.source,
        body_start=draft.frontmatter.body_start,
        converted=draft.converted,
        dialect=draft.dialect,
        headings=structure.headings,
        anchors=structure.anchors,
        links=structure.links,
    )
    shown = {link.target for link in page.links if link.is_image}
    images = {path for target in shown for path in list_image_paths(target, page.path, docs_folder)}
    return CompiledPage(page, index_document(page, structure.sections), sorted(images))
