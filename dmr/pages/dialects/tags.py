"""Reads one tag, whether it is written as JSX or HTML, as a Hugo shortcode, or in Liquid."""

import html
import re
from dataclasses import dataclass, field
from typing import Literal

# A JavaScript expression in braces, up to four deep.
BRACES = r"\{(?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+\}"
TAG = re.compile(
    rf"""<(?P<jsx_end>/?)(?P<jsx>[A-Za-z][\w.-]*+)(?P<jsx_rest>(?:[\s/](?:"[^"]*+"|'[^']*+'|{BRACES}|[^<>"'{{])*+)?)>"""
    r"""|\{\{[<%]\s*+(?P<hugo_end>/?)\s*+(?P<hugo>\w++(?:[./-]\w++)*+)"""
    r"""(?P<hugo_rest>(?:"(?:[^"\\]|\\.)*+"|`[^`]*+`|[^"`{}>%]|[>%](?!\}\}))*+)[>%]\}\}"""
    r"""|\{%[-+]?\s*+(?P<liquid_end>end(?=\w)|)(?P<liquid>[\w-]++)(?P<liquid_rest>(?:[^%{]|%(?!\})|\{(?!%))*+)%\}"""
)
_ATTRIBUTE = re.compile(
    rf"""(?:(?<![\w:.-])([\w:.-]++)\s*+=\s*+)?(?:"((?:[^"\\]|\\.)*+)"|'([^']*+)'|`([^`]*+)`|({BRACES})|([^\s"'`{{}}]++))"""
)
_STRING = re.compile(r""""([^"]*+)"|'([^']*+)'|`([^`]*+)`""")
_ADDRESS_CALL = re.compile(r"""\s*+(?:require|useBaseUrl|withBase)\(\s*+["'`]([^"'`]*+)""")
_MARKUP = re.compile(r"<[^<>]*+>")


@dataclass(frozen=True)
class Tag:
    syntax: Literal["jsx", "hugo", "liquid"]
    name: str
    closes: bool = False
    is_empty: bool = False
    attributes: dict[str, str] = field(default_factory=dict)
    # The values that have no name, and those of them that were in quotes.
    words: list[str] = field(default_factory=list)
    quoted: list[str] = field(default_factory=list)

    @property
    def key(self) -> str:
        """What an opening tag and its closing tag have in common."""
        return f"{self.syntax} {self.name}"

    def first(self, *names: str) -> str:
        return next(filter(None, map(self.attributes.get, names)), "")


def read_tag(found: re.Match[str], constants: dict[str, str]) -> Tag:
    """`found` is a match of TAG. `constants` has the strings and images that the page exports or imports."""
    syntax: Literal["jsx", "hugo", "liquid"] = "jsx" if found["jsx"] else "hugo" if found["hugo"] else "liquid"
    rest = found[f"{syntax}_rest"].strip()
    tag = Tag(syntax, found[syntax], bool(found[f"{syntax}_end"]), rest.endswith("/") and syntax != "liquid")
    for attribute in _ATTRIBUTE.finditer(rest.removesuffix("/" if tag.is_empty else "-")):
        name, double, single, raw, expression, bare = attribute.groups()
        quoted = next((each for each in (double, single, raw) if each is not None), None)
        if expression:
            value = _read_expression(expression[1:-1].strip(), constants)
        else:
            value = bare if quoted is None else html.unescape(quoted.replace('\\"', '"'))
        if name:
            tag.attributes[name] = value
        elif not expression:
            tag.words.append(value)
            tag.quoted.extend([value] if quoted else [])
    return tag


def _read_expression(expression: str, constants: dict[str, str]) -> str:
    """What can be known of JavaScript without running it: a literal, a constant, an image's path or JSX's words."""
    if expression in constants:
        return constants[expression]
    if call := _ADDRESS_CALL.match(expression):
        return call[1]
    if expression.startswith("<"):
        return " ".join(_MARKUP.sub(" ", expression).split())
    if (expression.startswith("[") and "{" not in expression) or _STRING.fullmatch(expression):
        return ", ".join("".join(parts) for parts in _STRING.findall(expression))
    return expression if re.fullmatch(r"true|false|-?[\d.]++", expression) else ""
