"""What a file's name says about it."""

import posixpath

MARKDOWN_EXTENSIONS = (".md", ".mdx", ".markdown")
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


def without_extension(path: str) -> str:
    return path.rpartition(".")[0] if is_markdown(path) else path


def find_image_type(path: str) -> str | None:
    return IMAGE_TYPES.get(posixpath.splitext(path)[1].lower())
