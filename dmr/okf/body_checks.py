"""Checks a document's body: its headings, links and footnotes."""

import itertools
import re

from dmr.okf.bundle import Bundle
from dmr.okf.concept import ATTESTED_COMPUTATION, as_list, is_set
from dmr.okf.findings import Findings
from dmr.okf.lifecycle import list_field_paths, parse_timestamp
from dmr.pages.frontmatter import read_frontmatter
from dmr.pages.links import resolve_link
from dmr.pages.parsing import ParsedDocument
from dmr.pages.structure import LineFinder

MAX_CHECKED_LINKS = 3000
_FENCE = re.compile(r" *(?:```|~~~)")


class BodyChecks:
    def __init__(self, document: ParsedDocument, findings: Findings) -> None:
        self._document = document
        self._values = document.frontmatter.values
        self._headings = document.structure.headings
        self._findings = findings
        self._first_line = document.source.count("\n", 0, document.frontmatter.body_start) + 1
        self._lines = LineFinder(document.commonmark)

    def check_concept(self) -> None:
        titles = [heading for heading in self._headings if heading.depth == 1]
        if not titles:
            self._findings.add("h1-missing", self._first_line, suggestion="Begin the body with `# <title>`.")
        elif len(titles) > 1:
            line = self._first_line + titles[1].line
            self._findings.add("h1-multiple", line, excerpt=titles[1].text, suggestion="Use ## for sections.")
        if self._document.frontmatter.body_start and read_frontmatter(self._document.body[:2000]).values:
            self._findings.add("frontmatter-repeated", self._first_line, suggestion="Merge the two blocks.")
        ids = {str(source.get("id")) for source in as_list(self._values.get("sources")) if isinstance(source, dict)}
        for label, offset in self._document.structure.footnotes.items():
            if label not in ids and self._findings.has_room("footnote-unsourced"):
                self._findings.add("footnote-unsourced", self._line_at(offset), excerpt=label)
        if self._values.get("type") == ATTESTED_COMPUTATION and not self._has_computation():
            suggestion = "Put a fenced block under a Computation heading, or a path in `computation`."
            line = self._document.frontmatter.line_of("type")
            self._findings.add("computation-incomplete", line, key="computation", suggestion=suggestion)

    def check_log(self) -> None:
        previous = None
        for heading in self._headings:
            if heading.depth != 2:
                continue
            line = self._first_line + heading.line
            day = parse_timestamp(heading.text) if len(heading.text) == len("YYYY-MM-DD") else None
            if day is None:
                self._findings.add("log-date-invalid", line, excerpt=heading.text)
            elif previous and day > previous:
                self._findings.add("log-order", line, excerpt=heading.text)
            previous = day or previous

    def check_links(self, bundle: Bundle) -> None:
        """A link is broken when every path that it may mean is inside the bundle and missing."""
        if bundle.find_missing is None:
            return
        path, frontmatter = self._document.path, self._document.frontmatter
        links: list[tuple[str, list[str], str | None, int]] = []
        for key in ("superseded_by", "computation", "executor.resource", "attester.resource"):
            parent, _, child = key.partition(".")
            value = self._values.get(parent)
            target = value.get(child) if isinstance(value, dict) else None if child else value
            if isinstance(target, str):
                paths = list_field_paths(target, path, bundle.root, bundle.version)
                links.append((target, paths, key, frontmatter.line_of(parent, child)))
        for target, offset in itertools.islice(self._document.structure.links.items(), MAX_CHECKED_LINKS):
            if resolved := resolve_link(target, path, bundle.root):
                links.append((target, [resolved], None, self._line_at(offset)))
        prefix = f"{bundle.root}/" if bundle.root else ""
        inside = {each for _, paths, _, _ in links for each in paths if each.startswith(prefix) and each != path}
        missing = bundle.find_missing(inside) if inside else set()
        suggestion = "Paths are relative to this file, a leading / is the bundle's root, and letter case counts."
        for target, paths, field, line in links:
            if paths and missing.issuperset(paths):
                self._findings.add("link-broken", line, key=field, excerpt=target, suggestion=suggestion)

    def _has_computation(self) -> bool:
        if is_set(self._values.get("computation")):
            return True
        start = next((heading for heading in self._headings if heading.text.lower() == "computation"), None)
        if start is None:
            return False
        ends = (each.line for each in self._headings if each.line > start.line and each.depth <= start.depth)
        return any(map(_FENCE.match, self._document.body.split("\n")[start.line : next(ends, None)]))

    def _line_at(self, offset: int) -> int:
        return self._first_line + self._lines.find(offset)
