"""Markdown and MDX."""

from dmr.formats.conversion import Conversion, SourceFile
from dmr.pages.parsing import draft_markdown


def convert(file: SourceFile) -> Conversion:
    draft = draft_markdown(file.path, file.text)
    problems = []
    if (fault := draft.frontmatter.fault) and not draft.frontmatter.body_start:
        problems.append(f"Its frontmatter is shown as text, because {fault.reason} (line {fault.line}).")
    return Conversion([draft], problems)
