"""Turns files into pages of Markdown, with one module or package for each format. It touches no database.

To add a format, write a module with `convert(file: SourceFile) -> Conversion` and list it in FORMATS.
Those modules parse text, so they are imported and called only in the sandbox.
"""

import posixpath

# The module for each file name extension.
FORMATS = {
    **dict.fromkeys((".md", ".mdx", ".markdown"), "dmr.formats.markdown"),
    **dict.fromkeys((".json", ".yaml", ".yml"), "dmr.formats.openapi.operations"),
}


def find_format(path: str) -> str | None:
    return FORMATS.get(posixpath.splitext(path)[1].lower())
