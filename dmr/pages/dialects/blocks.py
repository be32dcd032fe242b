"""Rewrites what site generators add to Markdown as CommonMark with plain <div> boxes.

That covers MDX imports and components, the admonitions of Docusaurus, MkDocs and PyMdown, and Hugo's
shortcodes. Nothing is evaluated: the text and titles are kept and the rest is dropped.
"""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass

MAX_NESTING = 16
MAX_TAG_LINES = 40
# A box passes its own indentation on to each line inside it, so that is bounded.
MAX_MARGIN = 64

_ANY_DIALECT = re.compile(
    r"^[ \t]*+(?::::|///|!!! |\?\?\?|=== |</?[A-Z]|import |export |\{[*!])|\{\{[<%]|\{/\*", re.MULTILINE
)
_MAY_BE_DIALECT = re.compile(r"^(?:[<:/!?=]|import |export )|</|\{[{/*!]")
# Some keyboards type a no-break space when the key for # is still held.
_NO_BREAK_AFTER_MARKER = re.compile(r"^( *+(?:#{1,6}|[-*+]|\d{1,9}\.))\xa0", re.MULTILINE)
_FENCE = re.compile(r"(?:[-*+] +|\d+\. +)?(`{3,}+(?!.*`)|~{3,}+)")
_MARKED_BOX = re.compile(r"(:{3,}+|/{3,}+) *+([\w-]*+) *+\|? *+(.*)")
_INDENTED_BOX = re.compile(r"""(?:(?:!!!|\?\?\?\+?) ++([\w-]++)[\w -]*+|=== +(?="))(?:"(.*)")?""")
_ATTRIBUTES = r"""((?:"[^"]*+"|'[^']*+'|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}|[^<>"'{])*+)"""
_COMPONENT = re.compile(r"<([A-Z][\w.]*+|div\b|details\b)" + _ATTRIBUTES + ">")
_SHORTCODE = re.compile(r"\{\{[<%] *+(/?)([\w./-]++)([^{}]*?)/? ?[>%]\}\}")
_IMPORT = re.compile(r"""import +(?:[\w*{][^'"]*?\bfrom +)?['"][^'"]++['"];? *$""")
_EXPORT = re.compile(r"export +(?:const|let|default|function)\b|import +\{[^}]*$")
_INCLUDE = re.compile(r"\{[*!]>? *+([\w./-]++)[^{}]*[*!]\}")
_COMMENT = re.compile(r"\{/\*(?! ?#)(?:[^*{]|\*(?!/))*+\*/\}")
_CODE_SPAN = re.compile(r"((?<!`)`++[^`]*+`++)")
_TITLE = re.compile(r"""\b(?:title|label|name|caption|header|path|query|body)=(?:"([^"]*)"|'([^']*)')""")
_QUOTED = re.compile(r'"([^"]*)"')
_HREF = re.compile(r'\bhref="([^"]*)"')
_TYPE = re.compile(r'\btype="([^"]*)"')

_TONES = {
    **dict.fromkeys(("note", "info", "callout", "abstract", "question", "example", "important"), "note"),
    **dict.fromkeys(("tip", "hint", "check", "success"), "tip"),
    **dict.fromkeys(("warning", "caution", "attention"), "warning"),
    **dict.fromkeys(("danger", "error", "failure", "bug"), "danger"),
}


@dataclass(frozen=True)
class CommonMark:
    text: str
    # For each of its lines, the body's line (from 0) that it came from. None when they are the same.
    origins: Sequence[int] | None = None


@dataclass
class _Box:
    # The text that ends it, or None for a box that ends where its indentation does.
    closer: str | None
    # Columns: of the opener as written, of the opener as emitted, and of the content as written.
    indent: int
    margin: int
    content_indent: int | None
    end_tag: str


def to_commonmark(body: str, dialect: str) -> CommonMark:
    mdx = dialect == "mdx"
    if "\xa0" in body:
        body = _NO_BREAK_AFTER_MARKER.sub(r"\1 ", body)
    if not (_ANY_DIALECT.search(body) or (mdx and "<div" in body)):
        return CommonMark(body)
    return _Rewriter(body.split("\n"), mdx).rewrite()


class _Rewriter:
    def __init__(self, lines: list[str], mdx: bool) -> None:
        self._lines = lines
        self._mdx = mdx
        self._position = 0
        self._output: list[str] = []
        self._origins: list[int] = []
        self._boxes: list[_Box] = []
        self._fence = ""
        # Once a statement has run to the end of the page unclosed, no other is followed that far.
        self._follows_statements = True

    def rewrite(self) -> CommonMark:
        while self._position < len(self._lines):
            line = self._lines[self._position]
            if text := line.lstrip(" \t"):
                self._take(text, len(line[: len(line) - len(text)].expandtabs(4)), line)
            else:
                self._emit("")
            self._position += 1
        while self._boxes:
            self._close()
        return CommonMark("\n".join(self._output), self._origins)

    def _take(self, text: str, indent: int, line: str) -> None:
        boxes = self._boxes
        while boxes and not self._fence and boxes[-1].closer is None and indent <= boxes[-1].indent:
            self._close()
        margin = self._margin(indent)
        if self._fence:
            if text.startswith(self._fence) and not text.rstrip().strip(self._fence[0]):
                self._fence = ""
            self._emit(" " * margin + text if boxes else line)
        elif fence := _FENCE.match(text):
            self._fence = fence[1]
            self._emit(" " * margin + text)
        elif margin >= 4 and not (self._mdx or boxes or self._follows_list_item(indent)):
            self._emit(line)
        elif not _MAY_BE_DIALECT.search(text):
            self._emit(" " * margin + text)
        elif not self._take_marker(text.rstrip(), indent, margin):
            self._take_text(text, indent, margin)

    def _margin(self, indent: int) -> int:
        """The indentation left once that of the enclosing box's content is taken away."""
        if not self._boxes:
            return indent
        box = self._boxes[-1]
        if box.content_indent is None:
            box.content_indent = indent
        return box.margin + max(indent - box.content_indent, 0)

    def _follows_list_item(self, indent: int) -> bool:
        """Whether a deeply indented line continues a list, and so is not code."""
        for line in reversed(self._lines[max(self._position - 8, 0) : self._position]):
            if line.strip() and not line.startswith(" " * indent):
                return re.match(r" *+(?:[-*+]|\d++\.) ", line) is not None
        return False

    def _take_marker(self, text: str, indent: int, margin: int) -> bool:
        """Handle a line that is nothing but dialect. Returns whether it was one."""
        if self._close_named(text):
            return True
        if marked := _MARKED_BOX.fullmatch(text):
            marker, kind, title = marked.groups()
            if kind:
                self._open(kind, title.strip("[]{}"), marker, indent, margin)
            return bool(kind)
        if indented := _INDENTED_BOX.fullmatch(text):
            self._open(indented[1] or "tab", indented[2] or "", None, indent, margin)
            return True
        if indent == 0 and len(text) < 500 and _IMPORT.match(text):
            return True
        if indent == 0 and self._mdx and _EXPORT.match(text):
            self._skip_statement()
            return True
        if text.startswith("{/*") and "*/}" not in text:
            return self._skip_comment()
        if included := _INCLUDE.fullmatch(text):
            self._emit(f"{' ' * margin}*Included from* `{included[1]}`")
            return True
        shortcode = _SHORTCODE.fullmatch(text)
        return shortcode is not None and self._take_shortcode(shortcode, indent, margin)

    def _take_shortcode(self, shortcode: re.Match[str], indent: int, margin: int) -> bool:
        closing, name, arguments = shortcode.groups()
        if closing:
            return self._close_named(f"/{name}")
        if name not in ("notice", "alert", "hint", "callout", "expand", "tab", "details"):
            return False
        tone = next((word for word in re.findall(r"\w+", arguments) if word in _TONES), name)
        self._open(tone, _shortcode_text(shortcode), f"/{name}", indent, margin)
        return True

    def _take_text(self, text: str, indent: int, margin: int) -> None:
        """Open and close the components at the line's two ends, and emit what lies between."""
        for _ in range(MAX_NESTING):
            if not text.startswith("<") or (rest := self._open_component(text, indent, margin)) is None:
                break
            text = rest.lstrip()
        closers: list[str] = []
        while self._boxes and text.rstrip().endswith(">") and len(closers) < MAX_NESTING:
            before, _, name = text.rstrip().rpartition("</")
            if f"<{name[:-1]}" in before or not any(box.closer == f"</{name}" for box in self._boxes):
                break
            text = before
            closers.append(f"</{name}")
        if text.strip():
            self._emit(" " * margin + (_without_inline_dialect(text) if "{" in text else text))
        for closer in reversed(closers):
            self._close_named(closer)

    def _open_component(self, text: str, indent: int, margin: int) -> str | None:
        """Returns what follows the tag, or None when the text opens no component."""
        if not (text[1:2].isupper() or (self._mdx and text.startswith(("<div", "<details")))):
            return None
        found = _COMPONENT.match(text)
        extra_lines = 0
        if not found and ">" not in text[-1:]:
            following = self._lines[self._position + 1 : self._position + MAX_TAG_LINES]
            if found := _COMPONENT.match("\n".join([text, *following])):
                extra_lines = found[0].count("\n")
        if not found or (not self._mdx and (found[1].isupper() or found[2].startswith((":", "@")))):
            return None
        self._position += extra_lines
        name, attributes = found.groups()
        kind = typed[1] if name == "Callout" and (typed := _TYPE.search(attributes)) else name
        title = _attribute_title(attributes)
        link = _HREF.search(attributes)
        self._open(kind, title, f"</{name}>", indent, margin, link[1] if link else "")
        if attributes.endswith("/"):
            self._close_named(f"</{name}>")
        return found.string[found.end() :].partition("\n")[0]

    def _open(self, kind: str, title: str, closer: str | None, indent: int, margin: int, link: str = "") -> None:
        tone = _TONES.get(kind.lower())
        label = html.escape(title or (kind.capitalize() if tone else ""))
        label = re.sub(r"`([^`]+)`", r"<code>\1</code>", label)
        if link and label:
            label = f'<a href="{html.escape(link)}">{label}</a>'
        if kind == "details" and not title:
            start, end = "<details>", "</details>"
        elif label:
            role = "box-title" if title else "box-label"
            start, end = f'<div class="box {tone or "plain"}"><p class="{role}">{label}</p>', "</div>"
        else:
            start = end = ""
        self._emit_block(start, margin)
        self._boxes.append(_Box(closer, indent, min(margin, MAX_MARGIN), None, end))
        if len(self._boxes) > MAX_NESTING:
            self._close()

    def _close_named(self, closer: str) -> bool:
        if not any(box.closer == closer for box in self._boxes):
            return False
        while self._close().closer != closer:
            pass
        return True

    def _close(self) -> _Box:
        box = self._boxes.pop()
        self._emit_block(box.end_tag, box.margin)
        return box

    def _skip_statement(self) -> None:
        """Pass over a JavaScript statement, to the line on which its brackets balance."""
        depth = 0
        for position in range(self._position, len(self._lines)) if self._follows_statements else ():
            line = self._lines[position]
            depth += sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))
            if depth <= 0 or (position > self._position and line.startswith(("# ", "## ", "export "))):
                self._position = position if depth <= 0 else position - 1
                return
        self._follows_statements = False

    def _skip_comment(self) -> bool:
        for offset, line in enumerate(self._lines[self._position : self._position + MAX_TAG_LINES]):
            if line.rstrip().endswith("*/}"):
                self._position += offset
                return True
        return False

    def _emit_block(self, markup: str, margin: int) -> None:
        for line in ("", " " * margin + markup, "") if markup else ("",):
            self._emit(line)

    def _emit(self, line: str) -> None:
        self._output.append(line)
        self._origins.append(self._position)


def _attribute_title(attributes: str) -> str:
    found = _TITLE.search(attributes)
    return " ".join((found[1] or found[2] or "").split()) if found else ""


def _shortcode_text(shortcode: re.Match[str]) -> str:
    arguments = shortcode[3]
    quoted = _QUOTED.match(arguments.strip())
    return quoted[1] if quoted else _attribute_title(arguments)


def _without_inline_dialect(text: str) -> str:
    pieces = _CODE_SPAN.split(text)
    pieces[::2] = (_SHORTCODE.sub(_shortcode_text, _COMMENT.sub("", piece)) for piece in pieces[::2])
    return "".join(pieces)
