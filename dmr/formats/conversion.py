"""What a format is given, and what it gives back."""

from dataclasses import dataclass, field

from dmr.pages.files import Files
from dmr.pages.parsing import Draft
from dmr.pages.site import Site


@dataclass(frozen=True)
class SourceFile:
    path: str
    text: str
    site: Site
    files: Files
    # Whether it gave pages at the last sync. If so, a file that now looks like something else is broken.
    had_pages: bool = False


@dataclass(frozen=True)
class Conversion:
    """A format raises InvalidArgument, with the cause, for a file that it cannot convert at all."""

    drafts: list[Draft]
    # What was only partly read, in sentences for an administrator.
    problems: list[str] = field(default_factory=list)
