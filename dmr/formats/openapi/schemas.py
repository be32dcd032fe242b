"""Writes schemas as nested Markdown lists."""

import json
import re
from collections.abc import Collection
from typing import Any

from dmr.formats.openapi.description import Node

MAX_PAGE_FIELDS = 500
MAX_LINE_CHARACTERS = 10_000
_MAX_NESTED_ARRAYS = 3
_FACTS = (
    *("enum", "const", "default", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"),
    *("pattern", "example"),
)
_FLAGS = ("deprecated", "nullable", "readOnly", "writeOnly")


def one_line(text: str) -> str:
    return " ".join(text[:MAX_LINE_CHARACTERS].split()) + "…" * (len(text) > MAX_LINE_CHARACTERS)


def code(text: str) -> str:
    text = one_line(text) or '""'
    marks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{marks} {text} {marks}" if "`" in text else f"`{text}`"


def write_json(node: Node, value: Any, *, indent: int | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    node.description.spend(len(text) // 20)
    return text


class SchemaWriter:
    """One serves one page. A named schema is spelled out once on it, which also ends cycles."""

    def __init__(self, depth: int) -> None:
        self._depth = depth
        self._written: set[str] = set()
        self._fields = 0

    @property
    def overflowed(self) -> bool:
        return self._fields > MAX_PAGE_FIELDS

    def write(self, label: str, schema: Node, *, required: bool = False, about: str = "", level: int = 0) -> list[str]:
        """One item, and the schema's fields below it."""
        self._fields += 1
        if self.overflowed:
            return [f"{'  ' * level}- More fields are left out."] if self._fields == MAX_PAGE_FIELDS + 1 else []
        parts = _list_parts(schema)
        kind = [_name_type(schema), "required" * required, *(f for f in _FLAGS if schema.raw(f) is True)]
        about = about or next(filter(None, (part.text("description") for part in parts)), "")
        facts = [
            f"{key.capitalize()}: {code(write_json(part, part.raw(key)))}."
            for part in parts
            for key in _FACTS
            if part.raw(key) is not None
        ]
        below = []
        fresh = _list_parts(schema, self._written)
        if above := [part.name for part in parts if part.target in self._written]:
            facts.append(f"See {one_line(above[0])} above.")
        if level < self._depth and _has_fields(*fresh):
            self._written.update(part.target for part in fresh if part.target and _has_fields(*_list_parts(part)))
            below = self._write_fields(fresh, level + 1)
        head = " ".join(filter(None, [label, f"({', '.join(filter(None, kind))})" if any(kind) else ""]))
        tail = " ".join(filter(None, [one_line(about), *dict.fromkeys(facts)]))
        return [f"{'  ' * level}- {head}{': ' if tail else ''}{tail}", *below]

    def _write_fields(self, parts: list[Node], level: int) -> list[str]:
        required = {
            member.value for part in parts for member in part["required"].members() if type(member.value) is str
        }
        lines = []
        for name, field in {name: field for part in parts for name, field in part["properties"].items()}.items():
            lines += self.write(code(name), field, required=name in required, level=level)
        for part in parts:
            if isinstance(part.raw("additionalProperties"), dict) and part["additionalProperties"]:
                lines += self.write("Any other key", part["additionalProperties"], level=level)
            for number, option in enumerate((*part["oneOf"].members(), *part["anyOf"].members()), 1):
                lines += self.write(f"Option {number}", option, level=level)
        return lines


def _list_parts(schema: Node, leaving_out: Collection[str] = ()) -> list[Node]:
    """The schema and those whose fields count as its own: its allOf and an array's items."""
    parts, seen = [schema] * (schema.target not in leaving_out), {schema.target}
    for part in parts:
        for inner in (*part["allOf"].members(), part["items"]):
            if inner and inner.target not in leaving_out and (inner.target is None or inner.target not in seen):
                parts.append(inner)
                seen.add(inner.target)
    return parts


def _has_fields(*parts: Node) -> bool:
    return any(part.raw(key) for part in parts for key in ("properties", "additionalProperties", "oneOf", "anyOf"))


def _name_type(schema: Node, arrays: int = 0) -> str:
    types = [member.value for member in schema["type"].members()] or [schema.text("type")]
    kind = " or ".join(each for each in types if type(each) is str)
    if schema.raw("items") and arrays < _MAX_NESTED_ARRAYS:
        kind = f"{kind or 'array'} of {_name_type(schema['items'], arrays + 1) or 'values'}"
    return one_line(" ".join(filter(None, [schema.name or schema.text("title"), kind, schema.text("format")])))
