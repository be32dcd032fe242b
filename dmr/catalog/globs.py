"""Turns a tool's `path` filter into a regular expression for Postgres."""

import re

from dmr.foundation.errors import InvalidArgument

MAX_WILDCARDS = 12

_WILDCARD = re.compile(r"(\*\*+/|\*\*+|\*|\?|\{[^{}*?]*,[^{}*?]*\}|\[[!^]?[A-Za-z0-9._-]+\])")
_MEANINGS = {"*": "[^/]*", "?": "[^/]"}


def has_wildcard(text: str) -> bool:
    return _WILDCARD.search(text) is not None


def translate_glob(glob: str, *, anywhere: bool) -> str:
    """It matches that file, or anything in that folder. With `anywhere`, it may begin in any folder."""
    pieces = _WILDCARD.split(glob)
    if len(pieces) // 2 > MAX_WILDCARDS:
        raise InvalidArgument(
            f"`path` may hold {MAX_WILDCARDS} wildcards. Use a folder, or a glob such as docs/**/*.md."
        )
    pattern = "".join(_translate(piece) if at % 2 else re.escape(piece) for at, piece in enumerate(pieces))
    start = "(?:^|/)" if anywhere else "^"
    return f"{start}{pattern}(?:/|$)"


def _translate(wildcard: str) -> str:
    if wildcard.startswith("**"):
        return "(?:.*/)?" if wildcard.endswith("/") else ".*"
    if wildcard.startswith("{"):
        return f"(?:{'|'.join(map(re.escape, wildcard[1:-1].split(',')))})"
    if wildcard.startswith("["):
        members = wildcard.replace("!", "^")
        # A folder can itself be named [id].
        literal = re.escape(wildcard)
        ranges = re.findall(r"(?=([^[^])-([^]]))", members)
        is_valid = all(low <= high for low, high in ranges) and not re.search(r"-.?-", members)
        return f"(?:{literal}|{members})" if is_valid else literal
    return _MEANINGS[wildcard]
