"""Turns files into pages of Markdown, with one module or package for each format. It touches no database.

To add a format, write a module with `convert(file: SourceFile) -> Conversion` and list it in
`pages.file_names.PAGE_FORMATS`. Those modules parse text, so they are imported and called only in the sandbox.
"""

import posixpath

from dmr.pages.file_names import PAGE_FORMATS

# The module for each file name extension. An API description gives a page for each operation.
FORMATS = {
    extension: f"dmr.formats.{module}"
    for extension, module in (PAGE_FORMATS | dict.fromkeys((".json", ".yaml", ".yml"), "openapi.operations")).items()
}


def find_format(path: str) -> str | None:
    return FORMATS.get(posixpath.splitext(path)[1].lower())
