"""What a reader is shown of a component, a shortcode or an admonition."""

import html
import re
from dataclasses import dataclass
from urllib.parse import quote

import pyromark

from dmr.pages.anchors import make_slug
from dmr.pages.dialects.tags import Tag

TONES = {
    **dict.fromkeys(("note", "info", "callout", "abstract", "question", "example", "important", "seealso"), "note"),
    **dict.fromkeys(("tip", "hint", "check", "success"), "tip"),
    **dict.fromkeys(("warning", "warn", "caution", "attention"), "warning"),
    **dict.fromkeys(("danger", "error", "failure", "bug"), "danger"),
}
# Those whose content is code, with the language that they imply.
CODE_TAGS = {
    "highlight": "",
    "code": "",
    "code-toggle": "toml",
    "mermaid": "mermaid",
    "goat": "",
    "katex": "latex",
    "math": "latex",
}
INLINE_COMPONENTS = frozenset({"Badge", "Icon", "Tooltip", "Kbd", "Link", "Highlight", "button", "badge", "icon"})
# Liquid's and Jinja's own statements, which show nothing.
STATEMENTS = frozenset(
    [
        "if",
        "elif",
        "elsif",
        "else",
        "unless",
        "case",
        "when",
        "for",
        "break",
        "continue",
        "set",
        "assign",
        "capture",
        "raw",
        "block",
        "extends",
        "macro",
        "import",
        "from",
        "with",
        "filter",
        "comment",
        "seo",
        "toc",
    ]
)
_FIELDS = ("ParamField", "ResponseField", "Param", "Property")
_TITLES = ("title", "label", "name", "header", "headline", "summary", "tabName", "caption", "text", "repo", "file")
_DETAILS = ("description", "subtitle", "caption", "tip", "content", "tags", "cta", "message")
# Attributes that hold spaces and are no words for a reader.
_UNSHOWN = (
    "class",
    "className",
    "classes",
    "style",
    "icon",
    "allow",
    "sandbox",
    "alt",
    "d",
    "viewBox",
    "options",
    "color",
)
_IMAGES = ("figure", "img", "image", "Image", "Img", "ThemedImage", "imgproc", "Figure")
_EMBEDDED = {"youtube": "https://www.youtube.com/watch?v={}", "vimeo": "https://vimeo.com/{}"}
_REFERENCES = ("ref", "relref", "link", "post_url")
_PLAIN_WORDS = re.compile(r"[\w ,.:;?!'()/-]*+")
_FENCE_OPTION = re.compile(r"""(?<![\w-])([\w-]++)=(?:"([^"]*+)"|'([^']*+)'|(\{[^{}]*+\}|\S++))|\{[^{}]*+\}""")
_FENCE_FLAGS = frozenset(
    [
        "lines",
        "wrap",
        "expandable",
        "focus",
        "twoslash",
        "showLineNumbers",
        "live",
        "noInline",
        "npm2yarn",
        "nocopy",
        "diff",
    ]
)


@dataclass(frozen=True)
class Box:
    """The HTML that goes before and after a component's content. Both are empty for one that only groups others."""

    start: str = ""
    end: str = ""


def render_inline(text: str) -> str:
    """Markdown as HTML, for a place inside an HTML block where the parser would not look at it."""
    # The letter in front makes it a paragraph, whatever it begins with.
    return pyromark.html(f"x{' '.join(text.split())}").strip().removeprefix("<p>x").removesuffix("</p>")


def make_box(kind: str, title: str, *, link: str = "", below: str = "", anchor: str = "") -> Box:
    """`title` is Markdown, and `below` is HTML."""
    tone = TONES.get(kind.lower())
    if not (title or tone or below):
        return Box()
    label = _write_words(title or kind.capitalize() * bool(tone))
    if link and label:
        label = f'<a href="{html.escape(link)}">{label}</a>'
    named = f' id="{html.escape(anchor or make_slug(title))}"' if title else ""
    heading = f'<p class="{"box-title" if title else "box-label"}"{named}>{label}</p>' if label else ""
    return Box(f'<div class="box {tone or "plain"}">{heading}{below}', "</div>")


def describe_block(tag: Tag) -> Box:
    if tag.name in _FIELDS:
        return _describe_field(tag)
    if tag.name in _IMAGES:
        return Box(f"<p>{describe_inline(tag).start}</p>")
    if tag.name == "details" and tag.syntax == "jsx":
        return Box("<details open>" if "open" in tag.words else "<details>", "</details>")
    if tag.name.islower() and tag.syntax == "jsx":
        return Box(f'<a id="{html.escape(tag.attributes["id"])}"></a>' if tag.first("id") else "")
    named = (tag.first("type", "style", "color", "context"), *tag.words, tag.name)
    kind = next((each for each in named if each.lower() in TONES), tag.name)
    titles = [each for each in tag.quoted if each != kind]
    title = tag.first(*_TITLES) or next(iter(titles), "") or (tag.first("value") if "tab" in tag.name.lower() else "")
    link = tag.first("href", "to", "url", "link")
    if tag.name == "Frame":
        return Box("", "".join(f'<p class="caption">{_write_words(each)}</p>' for each in _list_details(tag, "")))
    below = "".join(f"<p>{_write_words(each)}</p>" for each in _list_details(tag, title))
    return make_box(kind, title or _name_link(link), link=link, below=below, anchor=tag.first("id"))


def describe_inline(tag: Tag) -> Box:
    """For a tag inside a line of text."""
    name, link = tag.name, tag.first("href", "to", "url", "link")
    if name in _IMAGES:
        # A bare word may also be an option, as in <figure markdown>.
        source = tag.first("src", "img") or next((word for word in tag.words if "." in word or "/" in word), "")
        caption = " ".join(_list_details(tag, ""))
        image = f'<img src="{html.escape(source)}" alt="{html.escape(tag.first("alt"))}">' if source else ""
        return Box(f"{image} {_write_words(caption)}".strip())
    if name in _EMBEDDED and (video := tag.first("id") or next(iter(tag.words), "")):
        link = _EMBEDDED[name].format(quote(video))
        return Box(f'<a href="{link}">{html.escape(tag.first("title") or link)}</a>')
    if name == "Tooltip":
        return Box("", f" ({html.escape(tag.first('tip', 'text', 'content'))})")
    if name.lower() == "badge":
        return Box(f'<span class="badge">{html.escape(tag.first("text", "content"))}', "</span>")
    words = "" if name.lower() == "icon" else " ".join([*tag.quoted, *_list_details(tag, "")])
    if link:
        return Box(f'<a href="{html.escape(link)}">{html.escape(words or _name_link(link) * tag.is_empty)}', "</a>")
    return Box(f"{html.escape(words)} " if words and not tag.is_empty and tag.syntax == "jsx" else html.escape(words))


def is_inline(tag: Tag) -> bool:
    return tag.name in INLINE_COMPONENTS or tag.name in _EMBEDDED or find_reference(tag) is not None


def find_reference(tag: Tag) -> str | None:
    """The link target for Hugo's `ref` and Jekyll's `link`, which name a page."""
    if tag.syntax == "jsx" or tag.name not in _REFERENCES or not (name := tag.first("path") or "".join(tag.words[:1])):
        return None
    return name if name.startswith("#") else f"ref:{quote(name, safe='/#%')}"


def find_fence_title(info: str, *, mdx: bool) -> str:
    """From ```js title="a.js", from VitePress's ```js [a.js], or in MDX from Mintlify's ```js a.js."""
    rest = info.strip().partition(" ")[2].strip()
    for name, *values in _FENCE_OPTION.findall(rest.strip("{}") if rest.startswith("{") and "title" in rest else rest):
        if name in ("title", "filename", "file", "tab"):
            return "".join(values).strip("{}\"',")
    words = [word for word in _FENCE_OPTION.sub("", rest).split() if word not in _FENCE_FLAGS]
    title = " ".join(words)
    return title[1:-1] if title.startswith("[") and title.endswith("]") else title.strip('"') if mdx else ""


def _describe_field(tag: Tag) -> Box:
    place = next((each for each in ("path", "query", "body", "header", "cookie") if tag.first(each)), "")
    name = tag.first("name", place)
    flags = [flag for flag in ("required", "deprecated") if flag in tag.words or tag.first(flag) == "true"]
    default = f"default: {tag.first('default')}" if tag.first("default") else ""
    facts = ", ".join(filter(None, [tag.first("type"), place, *flags, default, tag.first("pre"), tag.first("post")]))
    anchor = html.escape(tag.first("id") or f"param-{make_slug(name)}")
    title = f'<code>{html.escape(name)}</code> <span class="box-facts">{html.escape(facts)}</span>'
    return Box(f'<div class="box plain"><p class="box-title" id="{anchor}">{title}</p>', "</div>")


def _list_details(tag: Tag, title: str) -> list[str]:
    """The attributes that are words for a reader: those that we know by name, and any that reads as a phrase."""
    shown = (
        value
        for name, value in tag.attributes.items()
        if name in _TITLES
        or name in _DETAILS
        or (" " in value and name not in _UNSHOWN)
        or (name == "value" and tag.is_empty)
    )
    return [value for value in dict.fromkeys(shown) if value and value != title]


def _name_link(link: str) -> str:
    return link.removeprefix("https://")


def _write_words(text: str) -> str:
    if _PLAIN_WORDS.fullmatch(text):
        return html.escape(text, quote=False)
    # In a title, <name> is a placeholder. Inside backticks the renderer escapes it itself.
    parts = text.split("`")
    parts[::2] = (part.replace("<", "&lt;") for part in parts[::2])
    return render_inline("`".join(parts))
