"""Walks a page line by line, and turns its components, admonitions and tabs into boxes."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass

from dmr.pages.dialects import components
from dmr.pages.dialects.components import CODE_TAGS, Box, make_box
from dmr.pages.dialects.inline import InlineRewriter
from dmr.pages.dialects.tags import TAG, Tag, read_tag
from dmr.pages.file_names import find_image_type

MAX_NESTING = 16
MAX_TAG_LINES = 60
MAX_TAG_CHARACTERS = 4000
# A box passes its own indentation on to each line inside it, so that is bounded.
MAX_MARGIN = 64

# Plain CommonMark and plain HTML with attributes are passed over without a look at each line.
_ANY_DIALECT = re.compile(
    r"^[ \t>]*+(?::|///|!!! |\?\?\?|=== |import |export |\*\[|(?:```|~~~)[^\n`]*[ \t]\S|```console)"
    r"|(?<!\\)(?:\{[{%/:#. ]|\{[\w-]++=|\[\[|<[A-Z]|<(?!br\b)[a-z][\w .-]*+>)"
    r"| markdown[=> ]|:(?:mat|fon|oct|sim)\w++-|\+\+[a-z]",
    re.MULTILINE,
)
_MAY_BE_DIALECT = re.compile(r"^(?:[:/!?=]|import |export |\*\[)|[<{`]|\[\[|\+\+|:\w++-")
# Some keyboards type a no-break space when the key for # is still held.
_NO_BREAK_AFTER_MARKER = re.compile(r"^( *+(?:#{1,6}|[-*+]|\d{1,9}\.))\xa0", re.MULTILINE)
_FENCE = re.compile(r"((?:> ?){0,9}+ {0,9}+(?:[-*+] ++|\d++[.)] ++)?)(`{3,}+(?!.*`)|~{3,}+)(.*)")
_LIST_MARKER = re.compile(r"(?:[-*+:]|\d{1,9}[.)]) {1,4}(?=\S)")
_MARKED_BOX = re.compile(r"(:{3,}+|/{3,}+) *+([\w.-]*+) *+\|? *+(.*)")
_INDENTED_BOX = re.compile(r"""(?:(?:!!!|\?\?\?\+?) *+([\w-]++)([\w -]*+)|===[!+]? ++(?=["']))(?:["'](.*)["'])?""")
_BOX_OPTION = re.compile(r" {4,}+(?:type|open|attrs|new|select|name): ")
_IMPORT = re.compile(r"""import ++(?:([\w*{][^'"]*?)\bfrom ++)?['"]([^'"]++)['"];? *+$""")
_CONSTANT = re.compile(r"""export ++const ++(\w++) *+= *+["'`]([^"'`]*+)["'`];? *+$""")
_STATEMENT = re.compile(
    r"export ++(?:const|let|default|function|async)\b|import ++\{[^}]*+$|\{\(?[\w.]*+(?: &&|\(|\) =>)"
)
_ABBREVIATION = re.compile(r"\*\[([^\]]++)\]: ")
_UNFINISHED_TAG = re.compile(r"<[A-Za-z][\w.]*+(?:\s|$)|\{\{[<%]|\{%")
_TERMINAL_MARKUP = re.compile(r"</?(?:font|span|b|u|i)(?: [^<>]*+)?>")
_CONTAINERS = ("div", "details", "section", "figure", "center", "aside", "article")
_HTML_BLOCK = re.compile(r"</?(?:table|thead|tbody|tr|td|th|ul|ol|li|p|dl|dt|dd|summary|figcaption|h[1-6]|div|hr)\b")


@dataclass(frozen=True)
class CommonMark:
    text: str
    # For each of its lines, the body's line (from 0) that it came from. None when they are the same.
    origins: Sequence[int] | None = None


@dataclass
class _OpenBox:
    # What ends it: a marker or a tag's key. None for a box that ends where its indentation does.
    closer: str | None
    # Columns: of the opener as written, of the opener as emitted, and of the content as written.
    indent: int
    margin: int
    content_indent: int | None
    end: str
    # The list items that were open around it.
    items: list[int]


def to_commonmark(body: str, dialect: str) -> CommonMark:
    if "\xa0" in body:
        body = _NO_BREAK_AFTER_MARKER.sub(r"\1 ", body)
    if dialect == "commonmark" or not (dialect == "mdx" or _ANY_DIALECT.search(body)):
        return CommonMark(body)
    return _Rewriter(body, mdx=dialect == "mdx").rewrite()


class _Rewriter:
    def __init__(self, body: str, *, mdx: bool) -> None:
        self._lines = body.split("\n")
        self._mdx = mdx
        self._inline = InlineRewriter(body, mdx=mdx)
        self._position = 0
        self._output: list[str] = []
        self._origins: list[int] = []
        self._boxes: list[_OpenBox] = []
        # For each open list item in the innermost box, the column at which its content is emitted.
        self._items: list[int] = []
        self._in_paragraph = False
        # Once something has run to the end of the page unclosed, no other of its kind is followed that far.
        self._never_closed: set[str] = set()

    def rewrite(self) -> CommonMark:
        while self._position < len(self._lines):
            text, indent = _split_indent(self._lines[self._position])
            if text:
                self._take(text, indent)
            else:
                self._emit("")
            self._position += 1
        self._position -= 1
        while self._boxes:
            self._close()
        return CommonMark("\n".join(self._output), self._origins)

    def _take(self, text: str, indent: int) -> None:
        boxes, items = self._boxes, self._items
        while boxes and boxes[-1].closer is None and indent <= boxes[-1].indent:
            self._close()
            items = self._items
        margin = self._find_margin(indent)
        while items and margin < items[-1]:
            items.pop()
        base = items[-1] if items else boxes[-1].margin if boxes else 0
        if margin - base >= 4:
            # MDX has no indented code, and inside a tag people indent for looks.
            is_for_looks = self._mdx or (boxes and " " in (boxes[-1].closer or "") and text.startswith(("<", "{")))
            if not (is_for_looks or self._in_paragraph or (items and _FENCE.match(text))):
                self._emit(" " * margin + text, is_text=False)
                return
            margin = base if is_for_looks or _FENCE.match(text) else margin
        if fence := _FENCE.match(text):
            self._take_fence(fence, indent, margin)
        elif not _MAY_BE_DIALECT.search(text):
            self._emit(" " * margin + text)
        elif not self._take_marker(text.rstrip(), indent, margin):
            self._take_text(text, indent, margin)
        if (marker := _LIST_MARKER.match(text)) and len(self._items) < MAX_NESTING:
            self._items.append(margin + marker.end())

    def _find_margin(self, indent: int) -> int:
        """The indentation left once that of the enclosing box's content is taken away."""
        if not self._boxes:
            return indent
        box = self._boxes[-1]
        if box.content_indent is None:
            box.content_indent = indent
        return box.margin + max(indent - box.content_indent, 0)

    def _take_fence(self, fence: re.Match[str], indent: int, margin: int) -> None:
        prefix, marker, info = fence.groups()
        if info.strip() == "mdx-code-block":
            self._open(Box(), marker, indent, margin)
            return
        if not info.strip() and self._close_named(marker):
            return
        if not prefix and (title := components.find_fence_title(info, mdx=self._mdx)):
            self._emit_block(f'<p class="code-title">{html.escape(title)}</p>', margin)
        self._emit(" " * margin + fence[0], is_text=False)
        start, end = self._position + 1, self._find_fence_end(marker, prefix, indent)
        code = self._lines[start : end + 1]
        if info.strip() == "console" and any("<font " in line or "<span style" in line for line in code):
            code = [html.unescape(_TERMINAL_MARKUP.sub("", line)) for line in code]
        for self._position, line in enumerate(code, start):
            self._emit(_shift(line, margin - indent), is_text=False)

    def _find_fence_end(self, marker: str, prefix: str, indent: int) -> int:
        """The position of its last line. An unclosed fence ends with its quote, its list item or the page."""
        quoted, is_in_list = prefix.startswith(">"), bool(self._items or _LIST_MARKER.match(prefix))
        for position in range(self._position + 1, len(self._lines)):
            text, line_indent = _split_indent(self._lines[position])
            if quoted and not text.startswith(">"):
                return position - 1
            text = text.lstrip("> ") if quoted else text
            if (
                text.startswith(marker)
                and not text.rstrip().strip(marker[0])
                and line_indent < indent + len(prefix) + 4
            ):
                return position
            if is_in_list and text and line_indent == 0 and (indent or prefix) and not quoted:
                return position - 1
        return len(self._lines) - 1

    def _take_marker(self, text: str, indent: int, margin: int) -> bool:
        """Handle a line that is nothing but dialect. Returns whether it was one."""
        if marked := _MARKED_BOX.fullmatch(text):
            return self._take_marked_box(*marked.groups(), indent=indent, margin=margin)
        if indented := _INDENTED_BOX.fullmatch(text):
            kind, words, title = indented.groups()
            title = title or (words or "").replace("inline", "").replace(" end", "").strip()
            self._open(make_box(kind or "tab", title or _name_kind(kind or "")), None, indent, margin)
            return True
        if indent == 0 and len(text) < 500 and (imported := _IMPORT.match(text)):
            if imported[1] and find_image_type(imported[2]):
                self._inline.constants[imported[1].strip()] = imported[2]
            return True
        if self._mdx and (constant := _CONSTANT.match(text)):
            self._inline.constants[constant[1]] = constant[2]
            return True
        if self._mdx and (indent == 0 or text[0] == "{") and _STATEMENT.match(text):
            self._skip_statement()
            return True
        for opener, closer in (("{/*", "*/}"), ("{% comment %}", "{% endcomment %}"), ("<!--", "-->")):
            if text.startswith(opener) and closer not in text:
                return self._skip_until(closer)
        return False

    def _take_marked_box(self, marker: str, kind: str, title: str, *, indent: int, margin: int) -> bool:
        if not (kind or title):
            return self._close_named(marker) or marker[0] == ":"
        if "." in kind:
            # mkdocstrings would put that object's reference here. The indented lines below are its options.
            self._emit_block(f"<p>API reference: <code>{kind}</code></p>", margin)
            self._skip_while(re.compile(r" {2,}+\S"))
            return True
        if title.startswith("{"):
            # Pandoc's ::: {.callout-note title="x"} and Docusaurus's :::note{title="x"}.
            kind = kind or next((word for word in re.findall(r"\w++", title) if word in components.TONES), "")
            title = components.find_fence_title(f"x {title}", mdx=False)
        title = title[1:].rpartition("]")[0] if title.startswith("[") and "]" in title else title
        self._open(make_box(kind, title or _name_kind(kind)), marker, indent, margin)
        if marker[0] == "/":
            self._skip_while(_BOX_OPTION)
        return True

    def _take_text(self, text: str, indent: int, margin: int) -> None:
        """Open and close the components at the line's two ends, and emit what lies between."""
        if not self._inline.is_in_code:
            text = self._join_tag_lines(text)
            for _ in range(MAX_NESTING):
                if not (found := TAG.match(text)) or (rest := self._take_tag(found, indent, margin)) is None:
                    break
                text = rest.lstrip()
                margin = min(margin, self._boxes[-1].margin) if self._boxes else margin
        text, closers = self._split_closers(text)
        if text.strip():
            self._emit_text(text, margin)
        for closer in closers:
            self._close_named(closer)

    def _emit_text(self, text: str, margin: int) -> None:
        following = self._lines[self._position + 1 : self._position + 2]
        text = self._inline.rewrite(text, "".join(following)).replace("\n", " ").lstrip()
        # The parser would take any colon at the start of a line for that of a definition.
        if text.startswith(":") and not text.startswith((": ", ":\t")) and "|" not in text:
            text = f"&#58;{text[1:]}"
        if self._mdx and _HTML_BLOCK.match(text):
            # In MDX, Markdown goes on inside HTML. In CommonMark it does so only after a blank line.
            self._emit_block(components.render_inline(text), margin)
        elif text:
            self._emit(" " * margin + _ABBREVIATION.sub(r"\1: ", text) if text[0] == "*" else " " * margin + text)
            # After a tag that is alone on its line, the parser would take the next lines for HTML.
            if self._mdx and text.startswith("<") and TAG.fullmatch(text.rstrip()):
                self._emit("")

    def _join_tag_lines(self, text: str) -> str:
        """The line, with those that follow if a tag begins on it and ends on one of them."""
        start = None
        position = 0
        while start is None and (opening := _UNFINISHED_TAG.search(text, position)):
            whole = TAG.match(text, opening.start(), opening.start() + MAX_TAG_CHARACTERS)
            start, position = (None, whole.end()) if whole else (opening.start(), 0)
        if start is None or text.count("`", 0, start) % 2 or not (self._mdx or start == 0 or text[start] == "{"):
            return text
        following = (
            line[:MAX_TAG_CHARACTERS] for line in self._lines[self._position + 1 : self._position + MAX_TAG_LINES]
        )
        joined = "\n".join([text, *following])
        if not (found := TAG.match(joined, start)) or (not self._mdx and "\n\n" in found[0]):
            return text
        extra = found[0].count("\n")
        self._position += extra
        return "\n".join([text, *self._lines[self._position - extra + 1 : self._position + 1]])

    def _take_tag(self, found: re.Match[str], indent: int, margin: int) -> str | None:
        """Returns what follows the tag, or None when the tag belongs to the line's text."""
        tag, rest = read_tag(found, self._inline.constants), found.string[found.end() :]
        if tag.closes:
            return rest if self._close_named(tag.key) else None
        if not self._is_block(tag, rest):
            return None
        is_paired = self._inline.is_closed(tag) and not tag.is_empty
        if is_paired and self._holds_code(tag) and (after := self._take_code(tag, rest, margin)) is not None:
            return after
        self._open(components.describe_block(tag), tag.key, indent, margin)
        if not is_paired:
            self._close_named(tag.key)
        return rest

    def _is_block(self, tag: Tag, rest: str) -> bool:
        if tag.syntax != "jsx" and self._inline.is_raw:
            return False
        if components.is_inline(tag) or self._inline.is_placeholder(tag):
            return False
        if tag.syntax == "liquid" and tag.name in components.STATEMENTS:
            return False
        if tag.syntax == "jsx" and not (tag.name[0].isupper() and (self._mdx or not tag.name.isupper())):
            holds_markdown = self._mdx or "markdown" in tag.words or "markdown" in tag.attributes
            return tag.name in _CONTAINERS and holds_markdown
        if tag.is_empty or not self._inline.is_closed(tag):
            return not rest.strip() and bool(tag.attributes or tag.syntax == "jsx")
        # One that closes in the middle of its line is part of a sentence.
        return f"</{tag.name}>" not in rest or rest.rstrip().endswith(">")

    def _holds_code(self, tag: Tag) -> bool:
        if tag.name != "code":
            return tag.name in CODE_TAGS
        # GitBook's, and that of some Hugo themes, only puts a title on the fence inside it.
        following = self._lines[self._position + 1 : self._position + 3]
        return tag.syntax == "hugo" and not any(line.lstrip().startswith(("```", "~~~")) for line in following)

    def _take_code(self, tag: Tag, rest: str, margin: int) -> str | None:
        """Emit a shortcode's content as a fence. Returns what follows its closing tag, or None if it has none."""
        closer = re.compile(rf"\{{\{{[<%]\s*+/\s*+{tag.name}\s*+[>%]\}}\}}|\{{%-?\s*+end{tag.name}\s*+-?%\}}")
        code: list[str] = []
        for position in range(self._position, len(self._lines)) if tag.key not in self._never_closed else ():
            line = self._lines[position] if code else rest
            if closed := closer.search(line):
                break
            code.append(line)
        else:
            self._never_closed.add(tag.key)
            return None
        code.append(line[: closed.start()])
        lines = "\n".join(code).strip("\n").rstrip().split("\n")
        marker = "`" * max(3, *(len(run) + 1 for run in re.findall("`*+", "\n".join(lines))))
        language = CODE_TAGS[tag.name] or tag.first("lang", "language") or "".join(tag.words[:1])
        if title := tag.first("file", "title"):
            self._emit_block(f'<p class="code-title">{html.escape(title)}</p>', margin)
        for each in ("", marker + re.sub(r"[^\w+#-]", "", language), *lines, marker):
            self._emit(" " * min(margin, MAX_MARGIN) + each, is_text=False)
        self._position = position
        return line[closed.end() :]

    def _split_closers(self, text: str) -> tuple[str, list[str]]:
        """The line without the closing tags at its end that end a box, and their keys in order."""
        closers: list[str] = []
        while self._boxes and len(closers) < MAX_NESTING and text.rstrip().endswith((">", "}")):
            start = max(text.rfind("</"), text.rfind("{{"), text.rfind("{%") if "{{%" not in text else -1)
            start = start - 2 if text.endswith("{{", 0, max(start, 0)) else start
            if start < 0 or not (found := TAG.fullmatch(text.rstrip(), start)):
                break
            tag = read_tag(found, {})
            is_opened_here = f"<{tag.name}" in text[:start] if tag.syntax == "jsx" else False
            if not tag.closes or is_opened_here or not any(box.closer == tag.key for box in self._boxes):
                break
            text = text[:start]
            closers.insert(0, tag.key)
        return text, closers

    def _open(self, box: Box, closer: str | None, indent: int, margin: int) -> None:
        self._emit_block(box.start, margin)
        self._boxes.append(_OpenBox(closer, indent, min(margin, MAX_MARGIN), None, box.end, self._items))
        self._items = []
        if len(self._boxes) > MAX_NESTING:
            self._close()

    def _close_named(self, closer: str) -> bool:
        if not any(box.closer == closer for box in self._boxes):
            return False
        while self._close().closer != closer:
            pass
        return True

    def _close(self) -> _OpenBox:
        box = self._boxes.pop()
        self._items = box.items
        self._emit_block(box.end, box.margin)
        return box

    def _skip_statement(self) -> None:
        """Pass over a JavaScript statement, to the line on which its brackets balance."""
        depth = 0
        for position in range(self._position, len(self._lines)) if "statement" not in self._never_closed else ():
            line = self._lines[position]
            depth += sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))
            if depth <= 0 or (position > self._position and line.startswith(("# ", "## ", "export "))):
                self._position = position if depth <= 0 else position - 1
                return
        self._never_closed.add("statement")

    def _skip_until(self, closer: str) -> bool:
        """Pass over a comment. What follows it on its last line is read next."""
        for position in range(self._position + 1, len(self._lines)) if closer not in self._never_closed else ():
            if closer in self._lines[position]:
                self._lines[position] = self._lines[position].partition(closer)[2]
                self._position = position - 1
                return True
        self._never_closed.add(closer)
        return False

    def _skip_while(self, pattern: re.Pattern[str]) -> None:
        while self._position + 1 < len(self._lines) and pattern.match(self._lines[self._position + 1]):
            self._position += 1

    def _emit_block(self, markup: str, margin: int) -> None:
        for line in ("", " " * margin + markup.replace("\n", " "), "") if markup else ("",):
            self._emit(line)

    def _emit(self, line: str, *, is_text: bool = True) -> None:
        self._output.append(line)
        self._origins.append(self._position)
        self._in_paragraph = is_text and bool(line) and not line.lstrip().startswith("#")
        if not self._in_paragraph:
            self._inline.end_paragraph()


def _split_indent(line: str) -> tuple[str, int]:
    text = line.lstrip(" \t")
    return text, len(line[: len(line) - len(text)].expandtabs(4))


def _shift(line: str, columns: int) -> str:
    """A line of code, moved as far as its fence was. Its own tabs stay."""
    if columns >= 0:
        return " " * columns + line if line else line
    while columns < 0 and line.startswith((" ", "\t")):
        columns += 4 if line[0] == "\t" else 1
        line = line[1:]
    return line


def _name_kind(kind: str) -> str:
    """The title of a box that has none, where its kind is one that a reader should see."""
    unnamed = ("tab", "tabs", "code-group", "raw", "html", "v-pre", "")
    return "" if kind.lower() in components.TONES or kind in unnamed else kind.replace("-", " ").capitalize()
