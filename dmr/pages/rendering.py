"""Renders a page as HTML that is safe to put in a page: whatever the source holds, it runs nothing."""

import functools
import html
import re
import secrets
from collections.abc import Callable

import nh3
import pygments
import pyromark
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from dmr.pages.diagrams import MAX_DIAGRAMS, draw
from dmr.pages.dialects import CommonMark, to_commonmark
from dmr.pages.finishing import finish_html
from dmr.pages.links import NAMING_SCHEMES
from dmr.pages.page_html import DIAGRAM_SCHEME, PageHtml
from dmr.pages.structure import CUSTOM_ANCHOR, OPTIONS, read_structure

# Highlighting is slow, so a page's code past this much is shown plain.
MAX_HIGHLIGHTED_CHARACTERS = 60_000
MAX_HIGHLIGHTED_LINE_CHARACTERS = 2000

_ATTRIBUTES = {
    "*": {"id", "class", "title"},
    "a": {"href", "name", "aria-label"},
    "img": {"src", "alt", "width", "height"},
    "ol": {"start"},
    "details": {"open"},
    **{cell: {"align", "colspan", "rowspan"} for cell in ("td", "th")},
}
_CLASS = re.compile(
    r"hl-\w+|box(?:-\w+)?|code-title|caption|diagram|badge|note|tip|warning|danger|plain|anchor|footnote-[\w-]+|markdown-alert-\w+"
)
_TAGS = nh3.ALLOWED_TAGS - {"area", "map", "nav", "header", "footer", "article", "aside"}
# What scrolls must be reachable by keyboard.
_ADDED_ATTRIBUTES = {"pre": {"tabindex": "0"}, "table": {"tabindex": "0"}, "img": {"loading": "lazy"}}
# Hugo writes a shortcode that is only an example as {{</* name */>}}.
_SHORTCODE_EXAMPLE = re.compile(
    r"(?<=\{\{[<%])/(?:\*|&#42;)|\*/(?=[>%]\}\})|(?<=\{\{&lt;)/&#42;|&#42;/(?=(?:&gt;|%)\}\})"
)


def render_html(text: str, dialect: str, title: str, title_slug: str | None) -> PageHtml:
    """The heading that repeats the title is left out, because the portal shows the title itself."""
    # Each link's target is replaced by this mark and a number. No page can hold the mark, so none can forge a gap.
    mark = secrets.token_hex(16)
    targets: list[str] = []

    def filter_attribute(element: str, name: str, value: str) -> str | None:
        if name == "class":
            return " ".join(filter(_CLASS.fullmatch, value.split())) or None
        if name in ("href", "src"):
            targets.append(value)
            return f"{mark}{len(targets) - 1}"
        return value

    commonmark = _SHORTCODE_EXAMPLE.sub("", _with_anchors(to_commonmark(text, dialect)))
    diagrams: list[str] = []
    markup = pyromark.html(commonmark, options=OPTIONS, highlight=_make_highlighter(diagrams))
    # Cleaning comes last: an edit made after it could undo it.
    cleaned = nh3.clean(
        finish_html(markup, title, title_slug),
        set_tag_attribute_values=_ADDED_ATTRIBUTES,
        tags=_TAGS,
        attributes=_ATTRIBUTES,
        attribute_filter=filter_attribute,
        url_schemes={"http", "https", "mailto", *(scheme[:-1] for scheme in (*NAMING_SCHEMES, DIAGRAM_SCHEME))},
    )
    pieces = re.split(f' (href|src)="{mark}([0-9]+)"', cleaned)
    pieces[2::3] = (targets[int(number)] for number in pieces[2::3])
    return PageHtml(pieces, None, diagrams)


def _with_anchors(commonmark: CommonMark) -> str:
    """The CommonMark with a link to itself at the start of each heading, and `{ #id }` taken off its end."""
    structure = read_structure(commonmark)
    source = commonmark.text.encode()
    pieces: list[str] = []
    position = 0
    for heading, (start, end) in zip(structure.headings, structure.heading_spans, strict=True):
        if heading.text:
            slug = html.escape(heading.slug)
            anchor = f'<a class="anchor" id="{slug}" href="#{slug}" aria-label="Link to this section"></a>'
            # The parser starts an escaped character after its backslash.
            start -= source[start - 1 : start] == b"\\"
            pieces += (source[position:start].decode(), anchor, CUSTOM_ANCHOR.sub("", source[start:end].decode()))
            position = end
    return "".join(pieces) + source[position:].decode()


def _make_highlighter(diagrams: list[str]) -> Callable[[str | None, str], str | None]:
    left = MAX_HIGHLIGHTED_CHARACTERS
    formatter = HtmlFormatter(nowrap=True, classprefix="hl-")

    def highlight(language: str | None, code: str) -> str | None:
        nonlocal left
        name = re.split(r"[^\w+#-]", (language or "").lstrip("{."))[0].lower()[:30]
        if name == "mermaid" and len(diagrams) < MAX_DIAGRAMS and (drawn := draw(code)):
            svg, width, height = drawn
            diagrams.append(svg)
            return (
                f'<figure class="diagram"><img src="{DIAGRAM_SCHEME}{len(diagrams) - 1}" alt="A diagram"'
                f' width="{width}" height="{height}"><details><summary>Source</summary>'
                f"<pre><code>{html.escape(code)}</code></pre></details></figure>"
            )
        lexer = _find_lexer(name)
        if lexer is None or len(code) > left or max(map(len, code.split("\n"))) > MAX_HIGHLIGHTED_LINE_CHARACTERS:
            return None
        left -= len(code)
        return f"<pre><code>{pygments.highlight(code, lexer, formatter)}</code></pre>"

    return highlight


@functools.lru_cache(maxsize=256)
def _find_lexer(name: str) -> Lexer | None:
    try:
        return get_lexer_by_name({"mdx": "markdown", "jsonc": "json", "yml": "yaml"}.get(name, name))
    except ClassNotFound:
        return None
