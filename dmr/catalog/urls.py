"""Addresses of pages in the portal and of files on their forge."""

import functools
from urllib.parse import quote, urlsplit

# The address of the root folder's listing. No page has it, since names that begin with a dot are not synced.
ROOT_FOLDER = ".files"
# Where each kind of forge shows a file of a commit.
_FILE_VIEWS = {
    "github": "blob",
    "gitlab": "-/blob",
    "gitea": "src/commit",
    "codeberg": "src/commit",
    "forgejo": "src/commit",
    "bitbucket": "src",
}


# Routes come from stored pages and are at most about a kilobyte, so the count bounds the size.
@functools.lru_cache(maxsize=4096)
def page_path(repository: str, route: str = "") -> str:
    return f"/{repository}/{quote(route)}" if route else f"/{repository}"


def find_source_url(source: str, commit: str | None, file: str = "", *, on_github: bool = False) -> str | None:
    """The repository's page on its forge, or a file's. None for a local source or an unknown forge."""
    labels = (urlsplit(source).hostname or "").split(".")
    view = _FILE_VIEWS["github"] if on_github else next((_FILE_VIEWS[x] for x in labels if x in _FILE_VIEWS), None)
    if view is None:
        return None
    home = source.removesuffix(".git")
    return f"{home}/{view}/{commit or 'HEAD'}/{quote(file)}" if file else home
