"""Reads the HTML that stands inside Markdown, with a browser's parser."""

from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser

_UNREAD = "script, style, template, p.box-label"


@dataclass
class RawHtml:
    # What a reader sees, with `title` and `alt` values.
    words: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)


def read_html(markup: str) -> RawHtml:
    """The markup may be a fragment, with tags that are opened or closed elsewhere."""
    found = RawHtml()
    # Outside a table the parser would drop row and cell tags, and join the cells' words.
    is_table_part = markup.lstrip().lower().startswith(("<tr", "<td", "<th", "<tbody", "</tr", "</td", "</th"))
    document = LexborHTMLParser(f"<table>{markup}" if is_table_part else markup)
    if "<s" in markup.lower() or "<template" in markup or "box-label" in markup:
        for node in reversed(document.css(_UNREAD)):
            node.decompose()
    for node in document.root.traverse(include_text=True) if document.root else ():
        if node.is_text_node:
            found.words.append(node.text_content or "")
        elif node.is_element_node and (attributes := node.attributes):
            found.words += filter(None, map(attributes.get, ("title", "alt")))
            found.anchors += filter(None, [attributes.get("id"), attributes.get("name") if node.tag == "a" else None])
            if node.tag == "a" and (href := attributes.get("href")):
                found.links.append(href)
            elif node.tag == "img" and (source := attributes.get("src")):
                found.images.append(source)
    return found
