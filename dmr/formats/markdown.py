"""Markdown and MDX, with their includes expanded."""

import dataclasses
import re
from contextlib import suppress

from dmr.formats.conversion import Conversion, SourceFile
from dmr.formats.openapi.embedding import write_named
from dmr.foundation.errors import InvalidArgument
from dmr.pages.code import write_span
from dmr.pages.files import NotFetched
from dmr.pages.includes import Expansion, IncludeBudget
from dmr.pages.parsing import Draft, draft_markdown
from dmr.sites.registry import list_include_forms

_MYST_DIRECTIVE = re.compile(
    r"(?:```|:::)\{(?:note|warning|tip|admonition|toctree|include|literalinclude|eval-rst|code-(?:block|cell)|figure)\}"
)


def convert(file: SourceFile) -> Conversion:
    draft = draft_markdown(file.path, file.text)
    # Docusaurus reads .md as MDX too, unless it is told otherwise.
    if file.site.generator in ("docusaurus", "mintlify") and draft.frontmatter.text("format") != "md":
        draft = dataclasses.replace(draft, dialect="mdx")
    problems = []
    if (fault := draft.frontmatter.fault) and not draft.frontmatter.body_start:
        problems.append(f"Its frontmatter is shown as text, because {fault.reason} (line {fault.line}).")
    # A page that needs a file which is not at hand stays as written until a sync fetches that.
    with suppress(NotFetched):
        draft = _expand(file, draft)
    return Conversion([draft], problems)


def expand_myst(file: SourceFile, draft: Draft) -> Draft:
    """Outside a Sphinx site, only a page that plainly uses MyST's directives is read so."""
    if file.site.generator != "sphinx" and not (
        ("`{" in draft.text or ":{" in draft.text) and _MYST_DIRECTIVE.search(draft.text)
    ):
        return draft
    # Imported here because docutils is large, and few repositories need it.
    from dmr.formats.sphinx import myst

    return myst.convert(file, draft)


def _expand(file: SourceFile, draft: Draft) -> Draft:
    if (myst := expand_myst(file, draft)) is not draft:
        return myst
    expansion = Expansion(file.path, file.site, list_include_forms(file.site), file.files)
    if expanded := expansion.expand(draft.text, draft.first_line):
        draft = dataclasses.replace(draft, converted=expanded[0], origins=expanded[1])
    draft = _add_api_reference(file, draft, expansion.budget)
    return dataclasses.replace(draft, included=expansion.budget.included, broken_includes=expansion.budget.broken)


def _add_api_reference(file: SourceFile, draft: Draft, budget: IncludeBudget) -> Draft:
    """Mintlify makes a page's reference from its frontmatter."""
    frontmatter = draft.frontmatter
    if file.site.generator == "mintlify" and (request := frontmatter.text("api")):
        origins = [origin._replace(line=origin.line + 2) for origin in draft.list_origins()]
        return dataclasses.replace(draft, converted=f"{write_span(request)}\n\n{draft.text}", origins=origins)
    key = "openapi" if frontmatter.text("openapi") else "openapi-schema"
    written = frontmatter.text(key)
    # `openapi: 3.1.0` is a version, and names no operation.
    if not written or (key == "openapi" and " " not in written):
        return draft
    try:
        title, reference = write_named(file, key, written)
    except InvalidArgument as cause:
        title, reference = "", budget.note(file.path, frontmatter.line_of(key), written, cause)
    text = f"{draft.text.rstrip()}\n\n{reference}" if draft.text.strip() else reference
    return dataclasses.replace(draft, converted=text, title=title)
