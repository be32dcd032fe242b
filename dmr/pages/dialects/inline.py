"""Rewrites the dialect inside one line of text. Code spans stay as they are."""

import html
import re
from urllib.parse import quote

from dmr.pages.dialects.components import STATEMENTS, describe_inline, find_reference
from dmr.pages.dialects.tags import TAG, Tag, read_tag

_ATTRIBUTE_LIST = r"""\{:?+ *+(?:(?:[.#][\w:.-]++|[\w-]++=(?:"[^"{}]*+"|'[^'{}]*+'|[^\s{}]++)),? *+)++\}"""
_TOKEN = re.compile(
    # Every token begins with one of these, and looking for that first is several times quicker.
    r"(?=[\\`{<!\[:+])(?:"
    r"(?P<escape>\\.)|(?P<ticks>`++)"
    r"|(?P<example>\{\{[<%]/\*(?:[^*{]|\*(?!/))*+\*/[>%]\}\})"
    rf"|(?P<tag>{TAG.pattern})"
    r"|(?P<comment>\{/\*(?! ?#)(?:[^*{]|\*(?!/))*+\*/\}|\{# (?:[^#{]|#(?!\}))*+#\}|\{:(?:no_)?toc\}|\[\[_TOC_\]\])"
    r"|\{\{(?P<variable>[^{}]++)\}\}"
    rf"|(?P<attributes>{_ATTRIBUTE_LIST})"
    r"""|\{(?:(?P<constant>[\w.]++)|"(?P<double>[^"{}]*+)"|'(?P<single>[^'{}]*+)')\}"""
    r"""|(?P<embed>!?)\[\[(?P<page>(?=[\d. -]*+[^\W\d])\w[^\[\]|,"'=]*+)"""
    r"""(?:\|(?P<label>[^\[\]]++))?\]\](?![(\[])"""
    r"|(?P<icon>:(?:material|fontawesome|octicons|simple)-[\w-]++:)"
    r"|(?<![\w+])\+\+(?P<keys>[a-z]++(?:\+[a-z0-9]++)*+)\+\+"
    r"|(?P<fragment></?>))"
)
_CLOSING_TAG = re.compile(r"</([A-Za-z][\w.-]*+)\s*+>|\{\{[<%]\s*+/\s*+([\w./-]++)|\{%[-+]?\s*+end([\w-]++)")
_STATEMENT = re.compile(r"\{%[-+]?\s*+(?:if|for|set|assign|raw|include)\b")
_FILTERED_PATH = re.compile(r"""\s*+["']([^"']*+)["']\s*+\|\s*+(?:relative_url|absolute_url|url|prepend)""")
_SITE_ADDRESS = re.compile(r"\s*+(?:site\.(?:base)?url|base_url)\b")
# Elements that need no closing tag. Any other name that is never closed is a placeholder, like <resource-group>.
_UNCLOSED_ELEMENTS = frozenset(
    [
        "br",
        "hr",
        "wbr",
        "p",
        "li",
        "ul",
        "ol",
        "td",
        "th",
        "tr",
        "dd",
        "dt",
        "tbody",
        "thead",
        "img",
        "col",
        "b",
        "i",
        "div",
        "center",
    ]
)
_KEPT_ATTRIBUTES = (
    "id",
    "href",
    "src",
    "alt",
    "title",
    "name",
    "width",
    "height",
    "colspan",
    "rowspan",
    "align",
    "start",
)


class InlineRewriter:
    """One serves one page."""

    def __init__(self, body: str, *, mdx: bool) -> None:
        # The strings that the page exports and the images that it imports, by name.
        self.constants: dict[str, str] = {}
        # Between {% raw %} and {% endraw %}, template syntax is text.
        self.is_raw = False
        self._mdx = mdx
        self._closed = {
            f"jsx {jsx}" if jsx else f"hugo {hugo}" if hugo else f"liquid {liquid}"
            for jsx, hugo, liquid in _CLOSING_TAG.findall(body)
        }
        self._is_template = "{%" in body and _STATEMENT.search(body) is not None
        # What ends each inline component that is open, by its tag's key.
        self._ends: dict[str, str] = {}
        # The backticks of a code span that began on an earlier line of this paragraph.
        self._open_span = ""

    def is_closed(self, tag: Tag) -> bool:
        """Whether the page has a closing tag of that name."""
        return tag.key in self._closed

    def is_placeholder(self, tag: Tag) -> bool:
        is_bare = tag.syntax == "jsx" and not (tag.closes or tag.is_empty or tag.attributes)
        return is_bare and tag.name.lower() not in _UNCLOSED_ELEMENTS and not {tag.key, tag.key.lower()} & self._closed

    @property
    def is_in_code(self) -> bool:
        return bool(self._open_span)

    def end_paragraph(self) -> None:
        self._open_span = ""

    def rewrite(self, text: str, next_line: str = "") -> str:
        pieces, position = [], 0
        # Runs of backticks for which the line has no closing run.
        unclosed: set[str] = set()
        if ticks := self._open_span:
            self._open_span = ""
            position = _find_span_end(text, ticks, 0) or 0
            pieces.append(text[:position])
        while found := _TOKEN.search(text, position):
            pieces.append(text[position : found.start()])
            position = found.end()
            if not (ticks := found["ticks"]):
                pieces.append(self._replace(found))
                continue
            end = None if ticks in unclosed else _find_span_end(text, ticks, position)
            if end is None and ticks not in unclosed and next_line.count(ticks) % 2:
                self._open_span, end = ticks, len(text)
            if end is None:
                unclosed.add(ticks)
            position = end or position
            pieces.append(text[found.start() : position])
        return "".join(pieces) + text[position:]

    def _replace(self, found: re.Match[str]) -> str:
        if found["tag"]:
            return self._replace_tag(found)
        if found["example"]:
            return f"<code>{html.escape(found[0])}</code>".replace("*", "&#42;")
        if found["page"]:
            return _write_wiki_link(found["page"].strip().rstrip("\\"), found["label"], embedded=bool(found["embed"]))
        if found["keys"]:
            return "+".join(f"<kbd>{key.capitalize()}</kbd>" for key in found["keys"].split("+"))
        if found["escape"] or self.is_raw:
            return found[0]
        if found["variable"]:
            return self._replace_variable(found)
        if found["attributes"]:
            return _replace_attribute_list(found)
        if found["comment"] or found["icon"]:
            return ""
        if not self._mdx:
            return found[0]
        if found["constant"]:
            return self.constants.get(found["constant"], found[0])
        return html.escape(found["double"] or found["single"] or "")

    def _replace_variable(self, found: re.Match[str]) -> str:
        if path := _FILTERED_PATH.match(found["variable"]):
            return path[1]
        return "" if self._is_template or _SITE_ADDRESS.match(found["variable"]) else found[0]

    def _replace_tag(self, found: re.Match[str]) -> str:
        # Most tags on most pages are plain HTML, which needs no closer look.
        name = found["jsx"]
        if name and not self._mdx and name.islower() and (found["jsx_end"] or "=" in found[0]) and "{" not in found[0]:
            return found[0].replace("\n", " ")
        tag = read_tag(found, self.constants)
        if tag.key == "liquid raw":
            self.is_raw = not tag.closes
            return ""
        if self.is_raw and tag.syntax != "jsx":
            return found[0]
        # In [text](<a path>), the brackets belong to the link.
        if name and found.string.endswith(("](", "]: "), 0, found.start()):
            return found[0]
        if self.is_placeholder(tag):
            return html.escape(found[0], quote=False)
        if tag.syntax == "jsx" and (tag.name[0].islower() or (tag.name.isupper() and not self._mdx)):
            return self._write_html(tag, found)
        if target := find_reference(tag):
            is_in_link = found.string.endswith(("(", "]( ", '"', "]:", "]: "), 0, found.start())
            return target if is_in_link else f"[]({target})"
        if tag.closes:
            return self._ends.pop(tag.key, "")
        if tag.syntax == "liquid" and tag.name in STATEMENTS:
            return ""
        box = describe_inline(tag)
        if tag.is_empty or not self.is_closed(tag):
            return box.start + box.end
        self._ends[tag.key] = box.end
        return box.start

    def _write_html(self, tag: Tag, found: re.Match[str]) -> str:
        """JSX's braces and a template's tags are no HTML, so the Markdown parser would show the tag as text."""
        if tag.closes or not (self._mdx or "{" in found[0]):
            return found[0].replace("\n", " ")
        values = {name.lower(): value for name, value in tag.attributes.items() if name.lower() in _KEPT_ATTRIBUTES}
        for name, value in values.items():
            if "{" in value and "<" not in value.replace("{{<", ""):
                values[name] = self.rewrite(f'"{value}')[1:]
        if tag.name in ("iframe", "video") and (source := values.get("src")):
            return f'<a href="{html.escape(source)}">{html.escape(values.get("title") or source)}</a>'
        written = "".join(
            f' {name}="{html.escape(" ".join(value.split()))}"' for name, value in values.items() if value
        )
        needs_end = tag.is_empty and tag.name not in ("br", "hr", "img")
        return f"<{tag.name}{written}>{f'</{tag.name}>' if needs_end else ''}"


def _find_span_end(text: str, ticks: str, start: int) -> int | None:
    """The offset after the next run of exactly that many backticks."""
    while (start := text.find(ticks, start)) >= 0:
        end = start + len(ticks)
        if not text.startswith("`", end):
            return end
        while text.startswith("`", end):
            end += 1
        start = end
    return None


def _replace_attribute_list(found: re.Match[str]) -> str:
    """`{ width=300 }` after a link or an image, or `{: .note }` anywhere, shows nothing. Elsewhere it is text."""
    line, written = found.string, found[0]
    anchor = re.search(r"(?<![^\s{:])#([\w.:-]++)", written)
    if line.startswith("#") and anchor:
        return f"{{#{anchor[1]}}}"
    is_attached = line.endswith((")", "]", "*", "`", ":", ">"), 0, found.start())
    if is_attached or line.startswith("#") or written.lstrip("{ ").startswith((":", ".", "#")):
        return f'<a id="{anchor[1]}"></a>' if anchor else ""
    return written


def _write_wiki_link(page: str, label: str | None, *, embedded: bool) -> str:
    if embedded and "." in page[-5:]:
        return f"![]({quote(page)})"
    return f"[{label or page}](ref:{quote(page, safe='/#')})"
