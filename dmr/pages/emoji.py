"""Turns `:rocket:` into the emoji, by the table of names that rich ships."""

import re

from rich.emoji import Emoji

_NAME = re.compile(r"(?<![A-Za-z0-9]):[a-z0-9_+-]++:(?![A-Za-z0-9])")


def replace_emoji(text: str) -> str:
    return _NAME.sub(lambda name: Emoji.replace(name[0]), text) if ":" in text else text
