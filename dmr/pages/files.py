"""The other files of a repository, as code in the sandbox reaches them."""

from collections.abc import Callable
from dataclasses import dataclass

from dmr.foundation.errors import InvalidArgument
from dmr.pages.parsing import decode, normalise_text

# Gives a file of the repository, or None for one that is off limits. Raises InvalidArgument with the cause.
ReadFile = Callable[[str], bytes | None]
# Gives the first of some paths that names a file which may be read, or None.
FindFile = Callable[[list[str]], str | None]
OFF_LIMITS_CAUSE = "It is excluded, hidden by a dot or outside the repository."


class NotFetched(InvalidArgument):
    """While stored pages are compiled again: the file may exist, but no sync has kept it."""


@dataclass(frozen=True)
class Files:
    """Whatever is asked here is noted, so that a change to the answer compiles the page again."""

    read: ReadFile
    find: FindFile

    def read_text(self, path: str) -> str:
        """Raises InvalidArgument."""
        if (content := self.read(path)) is None:
            raise InvalidArgument(OFF_LIMITS_CAUSE)
        return normalise_text(decode(content))
