"""What a format is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field

from dmr.foundation.errors import InvalidArgument
from dmr.pages.parsing import Draft

# Gives another file of the repository, or None for one that is off limits. Raises InvalidArgument with the cause.
ReadFile = Callable[[str], bytes | None]


class NotFetched(InvalidArgument):
    """From a ReadFile while stored pages are compiled again: the file may exist, but no sync has kept it."""


@dataclass(frozen=True)
class SourceFile:
    path: str
    text: str
    read: ReadFile
    # Whether it gave pages at the last sync. If so, a file that now looks like something else is broken.
    had_pages: bool = False


@dataclass(frozen=True)
class Conversion:
    """A format raises InvalidArgument, with the cause, for a file that it cannot convert at all."""

    drafts: list[Draft]
    # What was only partly read, in sentences for an administrator.
    problems: list[str] = field(default_factory=list)
