"""Renders a document as HTML that is safe to put in a page: whatever the source holds, it runs nothing."""

import functools
import html
import re
from collections.abc import Callable

import nh3
import pygments
import pyromark
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from dmr.pages.parsing import ParsedDocument
from dmr.pages.structure import CUSTOM_ANCHOR, OPTIONS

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
    r"hl-\w+|box|box-title|box-label|note|tip|warning|danger|plain|anchor|footnote-[\w-]+|markdown-alert-\w+"
)
_LEADING_TITLE = re.compile(r"\s*<h1>.*?</h1>", re.DOTALL)
# The sanitiser and the content security policy allow neither form controls nor style attributes.
_BEFORE_CLEANING = {
    '<input disabled="" type="checkbox" checked=""/>': "☑",
    '<input disabled="" type="checkbox"/>': "☐",
    **{f' style="text-align: {side}">': f' align="{side}">' for side in ("left", "center", "right")},
}
# A repeated attribute loses to the first, so this describes only images that had no description.
_IMAGE = re.compile(r"(<img\b[^<>]*?)/?>")
# What scrolls must be reachable by keyboard.
_ADDED_ATTRIBUTES = {"pre": {"tabindex": "0"}, "table": {"tabindex": "0"}, "img": {"loading": "lazy"}}

# Given a link's or an image's target, the address to use. None leaves it out.
Rewrite = Callable[[str], str | None]


def render_html(document: ParsedDocument, *, link: Rewrite, image: Rewrite, drop_title: bool) -> str:
    """With `drop_title`, a leading level-1 heading is left for the page to show."""

    def filter_attribute(element: str, name: str, value: str) -> str | None:
        if name == "class":
            return " ".join(filter(_CLASS.fullmatch, value.split())) or None
        return link(value) if name == "href" else image(value) if name == "src" else value

    markup = pyromark.html(_with_anchors(document), options=OPTIONS, highlight=_make_highlighter())
    if drop_title and (title := _LEADING_TITLE.match(markup)):
        markup = markup[title.end() :]
    for old, new in _BEFORE_CLEANING.items():
        markup = markup.replace(old, new)
    # Cleaning comes last: an edit made after it could undo it.
    return nh3.clean(
        _IMAGE.sub(r'\1 alt="">', markup),
        set_tag_attribute_values=_ADDED_ATTRIBUTES,
        tags=nh3.ALLOWED_TAGS - {"area", "map", "nav", "header", "footer", "article", "aside"},
        attributes=_ATTRIBUTES,
        attribute_filter=filter_attribute,
        url_schemes={"http", "https", "mailto"},
    )


def _with_anchors(document: ParsedDocument) -> str:
    """The CommonMark with a link to itself at the start of each heading, and `{ #id }` taken off its end."""
    source = document.commonmark.text.encode()
    pieces: list[str] = []
    position = 0
    for heading, (start, end) in zip(document.structure.headings, document.structure.heading_spans, strict=True):
        if heading.text:
            slug = html.escape(heading.slug)
            anchor = f'<a class="anchor" id="{slug}" href="#{slug}" aria-label="Link to this section"></a>'
            # The parser starts an escaped character after its backslash.
            start -= source[start - 1 : start] == b"\\"
            pieces += (source[position:start].decode(), anchor, CUSTOM_ANCHOR.sub("", source[start:end].decode()))
            position = end
    return "".join(pieces) + source[position:].decode()


def _make_highlighter() -> Callable[[str | None, str], str | None]:
    left = MAX_HIGHLIGHTED_CHARACTERS
    formatter = HtmlFormatter(nowrap=True, classprefix="hl-")

    def highlight(language: str | None, code: str) -> str | None:
        nonlocal left
        lexer = _find_lexer(re.split(r"[^\w+#-]", (language or "").lstrip("{."))[0].lower()[:30])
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
