"""Hugo's `permalinks`: for each top folder, a pattern for its pages' addresses, such as /:year/:month/:slug/."""

import re

from dmr.sites.config_files import as_mapping, as_text
from dmr.sites.generator import PageFacts

MAX_PATTERN_CHARACTERS = 200
# By the kind of page, "page" or "section", and then by the top folder.
Permalinks = dict[str, dict[str, str]]

_TOKEN = re.compile(r":(\w+)(?:\[(last|\d{0,3}:?\d{0,3})\])?")


def read_permalinks(value: object) -> Permalinks:
    """A pattern that is not put under a kind is for pages."""
    configured = as_mapping(value)
    pages = configured | as_mapping(configured.get("page"))
    return {"page": _keep_patterns(pages), "section": _keep_patterns(as_mapping(configured.get("section")))}


def find_permalink(permalinks: Permalinks, stem: str, page: PageFacts) -> str | None:
    """`stem` is the page's path from the site's root, less its extension. None if a token's value is not known."""
    *folders, name = stem.split("/")
    is_section = name == "_index"
    if name == "index" and folders:
        name = folders.pop()
    if not (pattern := permalinks["section" if is_section else "page"].get("".join(folders[:1]).lower())):
        return None
    file_name, slug = "" if is_section else name, page.text("slug")
    base_name = file_name or "".join(folders[-1:])
    values = {
        "section": "".join(folders[:1]),
        "title": page.title,
        "slug": slug or page.title,
        "filename": file_name,
        "slugorfilename": slug or file_name,
        "contentbasename": base_name,
        "slugorcontentbasename": slug or base_name,
    }
    if date := re.match(r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)", page.text("date")):
        values |= date.groupdict()
    if any(token != "sections" and token not in values for token, _ in _TOKEN.findall(pattern)):
        return None

    def fill(token: re.Match[str]) -> str:
        text = "/".join(_cut(folders, token[2] or ":")) if token[1] == "sections" else values[token[1]]
        return "-".join(re.sub(r"[^\w\s./+~@-]", "", text.lower()).split())

    return _TOKEN.sub(fill, pattern)


def _keep_patterns(values: dict[str, object]) -> dict[str, str]:
    patterns = {folder.strip("/").lower(): as_text(each).lower() for folder, each in values.items()}
    return {folder: each for folder, each in patterns.items() if 0 < len(each) <= MAX_PATTERN_CHARACTERS}


def _cut(folders: list[str], part: str) -> list[str]:
    """`part` is written as in Go: 1:, :2, 1 or last."""
    if part == "last":
        return folders[-1:]
    start, colon, end = part.partition(":")
    return folders[int(start or 0) : int(end) if end else None][: None if colon else 1]
