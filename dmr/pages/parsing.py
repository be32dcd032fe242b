"""From a file's bytes to its frontmatter, body and structure."""

import posixpath
from dataclasses import dataclass

import webencodings

from dmr.foundation.errors import InvalidArgument
from dmr.pages.dialects import CommonMark, to_commonmark
from dmr.pages.frontmatter import Frontmatter, read_frontmatter
from dmr.pages.structure import Structure, read_structure

EXTENSIONS = (".md", ".mdx", ".markdown")
DOCS_FOLDERS = ("docs", "doc", "documentation")
MAX_FILE_BYTES = 5 * 1024 * 1024


@dataclass(frozen=True)
class Effort:
    """How much of a body's structure to read: lines, and the parser's events."""

    lines: int
    events: int


@dataclass(frozen=True)
class ParsedDocument:
    path: str
    # The whole file, with plain line ends.
    source: str
    frontmatter: Frontmatter
    commonmark: CommonMark
    structure: Structure

    @property
    def body(self) -> str:
        return self.source[self.frontmatter.body_start :]

    @property
    def title(self) -> str:
        """The frontmatter's title, else the first level-1 heading, else the file's name."""
        headings = (heading.text for heading in self.structure.headings if heading.depth == 1 and heading.text)
        stem = posixpath.basename(without_extension(self.path))
        return " ".join((self.frontmatter.text("title") or next(headings, stem)).split())


def is_markdown(path: str) -> bool:
    return path.lower().endswith(EXTENSIONS)


def without_extension(path: str) -> str:
    return path.rpartition(".")[0] if is_markdown(path) else path


def decode(content: bytes) -> str:
    """Raises InvalidArgument unless the bytes are UTF-8, or UTF-16 with a byte order mark."""
    try:
        return webencodings.decode(content, "utf-8", errors="strict")[0]
    except UnicodeDecodeError as error:
        raise InvalidArgument("It is not UTF-8 text. Save it as UTF-8.") from error


def parse_document(path: str, text: str, effort: Effort | None = None) -> ParsedDocument:
    """Never raises: whatever the text, it is a document."""
    source = text.replace("\x00", "").lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    frontmatter = read_frontmatter(source)
    body = source[frontmatter.body_start :]
    rest = body.split("\n", effort.lines)[effort.lines :] if effort else []
    commonmark = to_commonmark(body.removesuffix("".join(rest)), mdx=path.lower().endswith(".mdx"))
    structure = read_structure(commonmark, effort.events if effort else None)
    structure.complete &= not any(rest)
    return ParsedDocument(path, source, frontmatter, commonmark, structure)
