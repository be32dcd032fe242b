"""Validates one document with sync's own parser. It stores nothing, logs nothing and never raises."""

import json
import posixpath

from dmr.okf.body_checks import MAX_CHECKED_LINKS, BodyChecks
from dmr.okf.bundle import Bundle
from dmr.okf.concept import is_reserved, is_set
from dmr.okf.field_checks import FieldChecks
from dmr.okf.findings import Finding, Findings
from dmr.pages.parsing import Effort, ParsedDocument, parse_document

MAX_CONTENT_BYTES = 256_000
# Parsing holds up every other call in the process. Real pages of the largest size stay inside these.
EFFORT = Effort(lines=10_000, events=40_000)


def validate_document(path: str, text: str, bundle: Bundle) -> list[Finding]:
    """Sorted by severity, then line. The document is valid when none is an error."""
    document = parse_document(path, text, EFFORT)
    findings = Findings()
    fields, body = FieldChecks(document.frontmatter, findings), BodyChecks(document, findings)
    at_root = path == posixpath.join(bundle.root, "index.md")
    readable = _check_frontmatter(document, bundle, findings)
    if is_reserved(path):
        _check_reserved(document, bundle, findings, at_root=at_root)
        fields.check_texts()
        if posixpath.basename(path) == "log.md":
            body.check_log()
    else:
        if readable:
            fields.check_concept(bundle.vocabulary)
        if not document.frontmatter.fault:
            body.check_concept()
    fields.check_version(at_root=at_root)
    body.check_links(bundle)
    if not document.structure.complete or len(document.structure.links) > MAX_CHECKED_LINKS:
        findings.add("checks-incomplete", None, suggestion="Split the document.")
    return findings.sorted()


def _check_frontmatter(document: ParsedDocument, bundle: Bundle, findings: Findings) -> bool:
    """Returns whether there are fields to check."""
    frontmatter = document.frontmatter
    if fault := frontmatter.fault:
        excerpt = next(iter(document.source.split("\n", fault.line)[fault.line - 1 :]), None)
        suggestion = f"It cannot be read because {fault.reason}."
        findings.add(f"frontmatter-{fault.kind}", fault.line, excerpt=excerpt, suggestion=suggestion)
        return False
    if not is_reserved(document.path):
        if frontmatter.syntax != "yaml":
            findings.add("frontmatter-missing", 1, suggestion=_suggest_block(document, bundle))
        elif frontmatter.first_line > 1:
            findings.add("frontmatter-missing", 1, suggestion="Remove the blank lines above the first ---.")
    return frontmatter.syntax == "yaml"


def _check_reserved(document: ParsedDocument, bundle: Bundle, findings: Findings, *, at_root: bool) -> None:
    frontmatter = document.frontmatter
    if frontmatter.body_start and not at_root:
        severity = "error" if bundle.version == "0.3" else None
        findings.add("reserved-frontmatter", frontmatter.first_line, suggestion="Remove it.", severity=severity)
    if is_set(frontmatter.values.get("type")):
        findings.add("reserved-typed", frontmatter.line_of("type"), key="type")


def _suggest_block(document: ParsedDocument, bundle: Bundle) -> str:
    values = {"type": next(iter(bundle.vocabulary.types), "Guide"), "title": document.title[:100]}
    lines = (f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in values.items())
    return "\n".join(["---", *lines, "description: One sentence on what this covers.", "---"])
