"""Reads the literal data in a JavaScript or TypeScript file, without running it. What is computed reads as None."""

import re
from typing import Any

MAX_STEPS = 1_000_000
_TOKEN = re.compile(
    r"""//[^\n]*+|/\*.*?(?:\*/|\Z)|("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`|[\w$]++|\.\.\.|=>|\S)""",
    re.DOTALL,
)
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")
_CONSTANTS = {"true": True, "false": False}


class Script:
    def __init__(self, text: str) -> None:
        self._tokens = [token for token in _TOKEN.findall(text) if token]
        self._steps = 0
        # Where the value of each constant begins, and that of each function which only returns one.
        self._definitions: dict[str, int] = {}
        for position, token in enumerate(self._tokens[:-1]):
            if token in ("const", "let", "var", "function"):
                ahead = self._tokens[position : position + 30]
                if (sign := "return" if token == "function" else "=") in ahead:
                    self._definitions.setdefault(ahead[1], position + ahead.index(sign) + 1)

    def find_all(self, key: str) -> list[Any]:
        """The value of each property with that name, wherever it stands."""
        names = (key, f'"{key}"', f"'{key}'")
        found = (at for at, token in enumerate(self._tokens) if token in names and self._at(at + 1) == ":")
        return [self._read(position + 2, ())[0] for position in found]

    def find_text(self, key: str) -> str | None:
        return next((value for value in self.find_all(key) if isinstance(value, str)), None)

    def read_export(self) -> Any:
        for position, token in enumerate(self._tokens):
            if (token, self._at(position + 1)) in (("export", "default"), ("exports", "=")):
                return self._read(position + 2, ())[0]
        return None

    def _at(self, position: int) -> str:
        self._steps += 1
        return self._tokens[position] if position < len(self._tokens) and self._steps < MAX_STEPS else ""

    def _read(self, position: int, above: tuple[str, ...]) -> tuple[Any, int]:
        """A value, and the position of the comma or bracket that ends it. `above` names the constants being read."""
        token, value, end = self._at(position), None, position
        if token in ("{", "["):
            value, end = self._read_members(position, above)
        elif token[:1] in ('"', "'", "`") and "${" not in token and self._at(position + 1) != "+":
            value = re.sub(r"\\(.)", r"\1", token[1:-1])
        elif token in self._definitions and token not in above and self._at(position + 1) != ".":
            value = self._read(self._definitions[token], (*above, token))[0]
        else:
            value = _CONSTANTS.get(token)
        return value, self._skip(end)

    def _read_members(self, position: int, above: tuple[str, ...]) -> tuple[Any, int]:
        is_list = self._at(position) == "["
        items: list[Any] = []
        properties: dict[str, Any] = {}
        position += 1
        while (token := self._at(position)) and token not in _CLOSERS:
            is_named = not is_list and self._at(position + 1) == ":"
            value, position = self._read(position + (2 if is_named else token == "..."), above)
            if token == "...":
                items += value if isinstance(value, list) else []
                properties |= value if isinstance(value, dict) else {}
            elif is_list:
                items.append(value)
            else:
                properties[token.strip("\"'")] = value
            position += self._at(position) in (",", ";")
        return items if is_list else properties, position + 1

    def _skip(self, position: int) -> int:
        depth = 0
        while (token := self._at(position)) and (depth or token not in (",", ";", *_CLOSERS)):
            depth += (token in _OPENERS) - (token in _CLOSERS)
            position += 1
        return position
