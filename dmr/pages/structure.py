"""Walks a body once for its headings, links, images and the plain text under each heading."""

import html
import itertools
import re
from dataclasses import dataclass, field
from typing import Any

import pyromark

from dmr.pages.dialects import CommonMark

OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_GFM
)
MAX_HEADING_CHARACTERS = 300

# Not the parser's heading attributes, which would also swallow the end of `GET /users/{id}`.
CUSTOM_ANCHOR = re.compile(r"\\?\{(?::|/\*)? *+#([\w.:-]++)[^{}\n]*+\}[ \t]*+$", re.MULTILINE)
_NOT_IN_SLUG = re.compile(r"[^\w\- ]")
_TAG = re.compile(r"""<!--.*?(?:-->|\Z)|</?[A-Za-z](?:"[^"<]*+"|'[^'<]*+'|[^<>])*+>""", re.DOTALL)
_UNREAD_HTML = re.compile(
    r'<(script|style)\b.*?(?:</\1>|\Z)|<p class="box-label">[^<]*+</p>', re.DOTALL | re.IGNORECASE
)
_ATTRIBUTE = re.compile(r"""\s(href|src|title|alt)=(?:"([^"]*+)"|'([^']*+)')""")
_FOOTNOTE = re.compile(r"\[\^([\w.:-]++)\]")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*+[A-Za-z]")
_ENDINGS = {"Paragraph": "\n", "Item": "\n", "CodeBlock": "\n", "TableRow": "\n", "TableHead": "\n", "TableCell": " "}


@dataclass(frozen=True)
class Heading:
    depth: int
    text: str
    slug: str
    # From 0 in the body as written.
    line: int


@dataclass(frozen=True)
class Section:
    heading: Heading | None
    text: str


@dataclass
class Structure:
    sections: list[Section] = field(default_factory=list)
    # Each target or label, with the byte offset in the CommonMark where it first stands.
    links: dict[str, int] = field(default_factory=dict)
    footnotes: dict[str, int] = field(default_factory=dict)
    images: set[str] = field(default_factory=set)
    html_links: set[str] = field(default_factory=set)
    # For each heading, the byte offsets of its text's start and of its end.
    heading_spans: list[tuple[int, int]] = field(default_factory=list)
    complete: bool = True

    @property
    def headings(self) -> list[Heading]:
        return [section.heading for section in self.sections if section.heading]


class LineFinder:
    """Turns byte offsets in the CommonMark into lines of the body. Quick while the offsets rise."""

    def __init__(self, source: CommonMark) -> None:
        self._bytes = source.text.encode()
        self._origins = source.origins
        self._offset = self._line = 0

    def find(self, offset: int) -> int:
        if offset < self._offset:
            self._offset = self._line = 0
        self._line += self._bytes.count(b"\n", self._offset, offset)
        self._offset = offset
        return self._origins[self._line] if self._origins else self._line


def read_structure(source: CommonMark, max_events: int | None = None) -> Structure:
    """With `max_events` the work is bounded: it stops there, and passes over raw HTML."""
    structure = Structure()
    lines = LineFinder(source)
    slugs: dict[str, int] = {}
    heading: Heading | None = None
    pieces: list[str] = []
    markup: list[str] = []
    text_start: int | None = 0
    code_end = 0
    event: Any
    events = pyromark.events_with_range(source.text, options=OPTIONS, merge_text=True)
    for event, span in itertools.islice(events, max_events):
        if text_start is None:
            text_start = span["start"]
        if type(event) is str:
            pieces.append(" " if event == "SoftBreak" else "\n")
            continue
        [(kind, value)] = event.items()
        if kind == "Text" or kind == "Code":
            pieces.append(value)
            # The parser reports a footnote only when the body also defines it.
            if "[^" in value and kind == "Text" and span["start"] >= code_end:
                for label in _FOOTNOTE.findall(value):
                    structure.footnotes.setdefault(label, span["start"])
        elif kind == "Start" and type(value) is dict:
            if "Link" in value:
                if value["Link"]["link_type"] != "Email":
                    structure.links.setdefault(value["Link"]["dest_url"], span["start"])
            elif "Image" in value:
                structure.images.add(value["Image"]["dest_url"])
            elif "Heading" in value:
                structure.sections.append(Section(heading, _join(pieces)))
                text_start = None
            elif "List" in value or "CodeBlock" in value:
                pieces.append("\n")
                code_end = span["end"] if "CodeBlock" in value else code_end
        elif kind == "End":
            if value == "HtmlBlock":
                pieces += (_read_html("".join(markup), structure, " "), "\n")
                markup.clear()
            elif type(value) is str:
                pieces.append(_ENDINGS.get(value, ""))
            elif "Heading" in value:
                heading = _make_heading(int(value["Heading"][1]), _join(pieces), lines.find(span["start"]), slugs)
                structure.heading_spans.append((text_start, span["end"]))
        elif kind == "Html" and not max_events:
            markup.append(value)
        elif kind == "InlineHtml" and not max_events:
            pieces.append(_read_html(value, structure, " " if value[:3] in ("<br", "<li") else ""))
        elif kind == "FootnoteReference":
            structure.footnotes.setdefault(value, span["start"])
    structure.sections.append(Section(heading, _join(pieces)))
    structure.complete = next(events, None) is None
    return structure


def _join(pieces: list[str]) -> str:
    """Take the text gathered so far."""
    text = "".join(pieces).strip()
    pieces.clear()
    return _TERMINAL_CODE.sub("", text) if "\x1b" in text else text


def _make_heading(depth: int, text: str, line: int, slugs: dict[str, int]) -> Heading:
    """Slugs follow GitHub's: lower case, punctuation dropped, and a counter on repeats."""
    custom = CUSTOM_ANCHOR.search(text)
    text = " ".join((text[: custom.start()] if custom else text).split())[:MAX_HEADING_CHARACTERS]
    slug = base = custom[1] if custom else _NOT_IN_SLUG.sub("", text.lower()).replace(" ", "-") or "section"
    while slug in slugs:
        slugs[base] += 1
        slug = f"{base}-{slugs[base]}"
    slugs[slug] = 0
    return Heading(depth, text, slug, line)


def _read_html(markup: str, structure: Structure, gap: str) -> str:
    """The markup's readable text. Its links and images are added to `structure`."""

    def read_tag(tag: re.Match[str]) -> str:
        words = gap
        for name, double_quoted, single_quoted in _ATTRIBUTE.findall(tag[0]) if tag[0][1] != "!" else ():
            value = double_quoted or single_quoted
            if name == "href":
                structure.html_links.add(html.unescape(value))
            elif name == "src":
                structure.images.add(html.unescape(value))
            else:
                words = f"{words} {value} "
        return words

    return html.unescape(_TAG.sub(read_tag, _UNREAD_HTML.sub("", markup)))
