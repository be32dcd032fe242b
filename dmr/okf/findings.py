"""The validator's codes. A message is fixed text and never quotes the document."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

SEVERITIES = ("error", "warning", "info")
MAX_EXCERPT_CHARACTERS = 80
MAX_FINDINGS_PER_CODE = 25

_MESSAGES = {
    "error": {
        "frontmatter-missing": "The document must begin, on line 1, with YAML frontmatter between --- lines.",
        "frontmatter-unclosed": "The frontmatter is never closed by a --- line.",
        "frontmatter-invalid": "The frontmatter must be a YAML mapping, with no repeated key and within the limits.",
        "type-missing": "The frontmatter needs a type.",
        "type-not-text": "The type must be text.",
        "type-too-long": "The type is longer than 256 characters.",
        "field-shape": "This field cannot be used as it is written.",
        "content-too-large": "The file is larger than 256,000 bytes.",
        "content-not-text": "The file cannot be read as UTF-8 text.",
        "log-date-invalid": "A level-2 heading of log.md must be a date written YYYY-MM-DD.",
    },
    "warning": {
        "date-invalid": "This is neither a date nor a date-time with an offset.",
        "stale-past": "stale_after has passed, so readers are told that the document is stale.",
        "title-long": "The title is longer than 300 characters, and is cut.",
        "description-long": "The description is longer than 1,000 characters, and is cut.",
        "description-missing": "There is no description for search results and indexes to show.",
        "h1-missing": "The body has no level-1 heading.",
        "h1-multiple": "The body has more than one level-1 heading.",
        "link-broken": "This link leads to nothing in the bundle.",
        "anchor-broken": "The page that this link leads to has no such heading or anchor.",
        "reserved-frontmatter": "Of the reserved files, only the bundle's root index.md may have frontmatter.",
        "log-order": "Entries of log.md go latest first.",
        "version-invalid": "okf_version must be a quoted major.minor, in the bundle's root index.md.",
        "frontmatter-repeated": "A second frontmatter block follows the first, and is read as body text.",
        "field-type": "This field has the wrong kind of value.",
        "key-missing": "A required key is missing, so this entry is ignored.",
        "actor-invalid": "An actor is written name/version or scheme:id.",
        "superseded-unused": "superseded_by counts only when the status is deprecated.",
        "source-id-repeated": "Two sources have the same id.",
        "footnote-unsourced": "No entry of sources has this footnote's label as its id.",
        "computation-incomplete": "An Attested Computation needs a runtime and a computation.",
    },
    "info": {
        "type-new": "No other document in the repository has this type.",
        "tag-new": "No other document in the repository has this tag.",
        "status-new": "No other document in the repository has this status.",
        "status-draft": "The document is marked as a draft.",
        "status-deprecated": "The document is marked as deprecated.",
        "reserved-typed": "index.md and log.md are never concepts, so this type is ignored.",
        "status-unknown": "OKF defines the statuses draft, stable and deprecated. Any other is not taken as stable.",
        "legacy-field": "This is an older way to write the field.",
        "verification-outdated": "Every verification is older than the last edit, so the document is unverified.",
        "checks-incomplete": "The body could not be checked in full.",
    },
}
CODES = {code: (severity, message) for severity, group in _MESSAGES.items() for code, message in group.items()}


@dataclass(frozen=True)
class Finding:
    code: str
    severity: str
    message: str
    key: str | None = None
    line: int | None = None
    # These two may hold text of the document or of the repository.
    excerpt: str | None = None
    suggestion: str | None = None

    def as_json(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if value is not None}


class Findings:
    def __init__(self, found: Sequence[Finding] = ()) -> None:
        self._found = list(found)
        self._counts = Counter(finding.code for finding in found)

    def add(
        self,
        code: str,
        line: int | None,
        *,
        key: str | None = None,
        excerpt: object = None,
        suggestion: str | None = None,
        severity: str | None = None,
    ) -> None:
        if not self.has_room(code):
            return
        self._counts[code] += 1
        usual_severity, message = CODES[code]
        shown = None if excerpt is None else str(excerpt)[:MAX_EXCERPT_CHARACTERS]
        self._found.append(Finding(code, severity or usual_severity, message, key, line, shown, suggestion))

    def has_room(self, code: str) -> bool:
        return self._counts[code] < MAX_FINDINGS_PER_CODE

    def sorted(self) -> list[Finding]:
        return sorted(self._found, key=lambda finding: (SEVERITIES.index(finding.severity), finding.line or 0))


def summarise(findings: list[Finding]) -> dict[str, int]:
    counts = Counter(finding.severity for finding in findings)
    return {"errors": counts["error"], "warnings": counts["warning"], "info": counts["info"]}
