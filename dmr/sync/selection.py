"""Decides which of a source's files are documentation."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass

from pathspec import GitIgnoreSpec

from dmr.formats import find_format
from dmr.foundation.errors import SourceError
from dmr.pages.file_names import DOCS_FOLDERS, is_markdown, without_extension
from dmr.workspace.repositories import Configuration

MAX_PATH_BYTES = 1024


@dataclass(frozen=True)
class Selection:
    docs_folder: str
    paths: list[str]
    # By a path that is safe to store, the reason why it is left out.
    skipped: dict[str, str]


def is_root_readme(path: str) -> bool:
    return is_markdown(path) and without_extension(path).lower() == "readme"


def select_files(listing: Mapping[str, str | None], configuration: Configuration) -> Selection:
    """Raises SourceError when there is nothing to read: an empty source is a mistake more often than a wish."""
    folder = _find_docs_folder(listing, configuration)
    prefix = f"{folder}/" if folder else ""
    include = GitIgnoreSpec.from_lines(configuration.include)
    exclude = GitIgnoreSpec.from_lines(configuration.exclude)
    paths, skipped = [], {}
    for path, problem in listing.items():
        wanted = path.startswith(prefix) or path.lower() in DOCS_FOLDERS
        if wanted and configuration.include:
            wanted = include.match_file(path)
        if wanted and configuration.exclude:
            wanted = not exclude.match_file(path)
        if not (wanted or is_root_readme(path)):
            continue
        problem = problem or _find_path_problem(path, prefix)
        if problem is None and _may_give_pages(path):
            paths.append(path)
        elif problem and (is_markdown(path) or (listing[path] and not posixpath.splitext(path)[1])):
            skipped[path.encode(errors="backslashreplace")[:MAX_PATH_BYTES].decode(errors="ignore")] = problem
    if not any(path.startswith(prefix) for path in paths):
        raise SourceError(f"There is no Markdown file to read{f' in {folder}' if folder else ''}.")
    return Selection(folder, sorted(paths), skipped)


def _may_give_pages(path: str) -> bool:
    return find_format(path) is not None


def _find_docs_folder(listing: Mapping[str, str | None], configuration: Configuration) -> str:
    if configuration.docs is not None:
        return "" if configuration.docs == "." else configuration.docs
    if configuration.include:
        return ""
    folders = sorted({path.partition("/")[0] for path in listing if "/" in path and _may_give_pages(path)})
    return next((folder for name in DOCS_FOLDERS for folder in folders if folder.lower() == name), "")


def _find_path_problem(path: str, prefix: str) -> str | None:
    try:
        if len(path.encode()) > MAX_PATH_BYTES:
            return f"Its path is longer than {MAX_PATH_BYTES:,} bytes."
    except UnicodeEncodeError:
        return "Its name is not UTF-8."
    if "/." in f"/{path.removeprefix(prefix)}":
        return "Its name, or that of a folder it is in, begins with a dot."
    return None
