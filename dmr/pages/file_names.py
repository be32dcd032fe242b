"""What a file's name says about it."""

import posixpath

from dmr.pages.languages import is_language

MARKDOWN_EXTENSIONS = (".md", ".mdx", ".markdown")
# For each kind of file that is one page: the module in dmr.formats that reads it.
PAGE_FORMATS = {
    **dict.fromkeys(MARKDOWN_EXTENSIONS, "markdown"),
    **dict.fromkeys((".adoc", ".asciidoc"), "asciidoc"),
    ".ipynb": "notebook",
    ".rst": "sphinx.rst",
}
_PAGE_EXTENSIONS = tuple(PAGE_FORMATS)
DOCS_FOLDERS = ("docs", "doc", "documentation")
IMAGE_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".avif": "image/avif",
    ".svg": "image/svg+xml",
}


def is_markdown(path: str) -> bool:
    return path.lower().endswith(MARKDOWN_EXTENSIONS)


def is_page_name(path: str) -> bool:
    """Whether a file of that name would be one page."""
    return path.lower().endswith(_PAGE_EXTENSIONS)


def without_extension(path: str) -> str:
    return path.rpartition(".")[0] if is_page_name(path) else path


def find_stem(path: str) -> str:
    """The path without its extension and its language: a/b for a/b.fr.md."""
    stem = without_extension(path)
    name, _, suffix = stem.rpartition(".")
    return name if stem != path and posixpath.basename(name) and is_language(suffix) else stem


def is_index(path: str) -> bool:
    """Whether the page stands for its folder."""
    return posixpath.basename(find_stem(path)).lower() in ("index", "_index", "readme")


def find_image_type(path: str) -> str | None:
    return IMAGE_TYPES.get(posixpath.splitext(path)[1].lower())
