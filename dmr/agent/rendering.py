"""Writes a result as plain lines, for clients that read only text. It holds all that the structured result does."""

import json
from typing import Any

# These come last and as they are, so that Markdown keeps its indentation.
_LONG_TEXT = ("body", "content", "draft", "text")


def render(value: Any) -> str:
    if isinstance(value, list):
        return "\n\n".join(map(render, value))
    lines, long_texts = [], []
    for key, item in value.items():
        if item is None or item == [] or item == {}:
            continue
        if key in _LONG_TEXT and isinstance(item, str):
            long_texts.append(f"{key}:\n{item}")
        elif isinstance(item, list) and isinstance(item[0], dict):
            lines.append(f"{key}:")
            lines += (f"- {_render_item(each)}" for each in item)
        else:
            lines.append(f"{key}: {_render_value(item)}")
    return "\n".join(lines + long_texts)


def _render_item(item: dict[str, Any]) -> str:
    fields = [f"{key}: {_render_value(value)}" for key, value in item.items() if value or value == ""]
    return ("\n  " if len(item) > 5 else " | ").join(fields)


def _render_value(value: Any) -> str:
    if isinstance(value, str):
        return value.replace("\n", "\n    ")
    return str(value) if type(value) is int else json.dumps(value, ensure_ascii=False)
