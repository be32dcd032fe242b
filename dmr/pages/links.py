"""The one link resolver: it works out what a link or an image means, for the portal, the tools and the validator."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from dmr.pages.file_names import find_image_type, is_markdown, without_extension
from dmr.pages.yaml_values import storable

_EXTERNAL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*+:|//")
_FOLDER_PAGES = ("index", "README", "_index")
# No extension and no capital, unlike LICENSE or Makefile.
_FOLDER_LIKE = re.compile(r"(?:^|/)[^/.A-Z]++$")


class Target(NamedTuple):
    # A folder holds pages. A file is anything else in the repository, which is shown on its forge.
    kind: Literal["external", "page", "folder", "image", "file", "missing"]
    # From the repository's root. For a missing target, the path that was most likely meant.
    path: str = ""
    anchor: str = ""


def is_external(target: str) -> bool:
    return _EXTERNAL.match(target) is not None


def link_key(target: str, is_image: bool) -> str:
    """What a resolved link is stored under. It is the same for `a b.md` and `a%20b.md`, which rendering makes of it."""
    return "<" * is_image + quote(target, safe="!#$%&'()*+,-./:;=?@_~")


def join_path(target: str, path: str, root: str) -> str | None:
    """The repository path that `target` names from the file at `path`, where a leading / means `root`.

    None for a target that is external, is only a fragment, or lies above the repository.
    """
    if is_external(target):
        return None
    reference = _decode(target.partition("#")[0].partition("?")[0])
    if not reference:
        return None
    folder = root if reference.startswith("/") else path.rpartition("/")[0]
    joined = posixpath.normpath(f"{folder or '.'}/{reference}")
    if joined == ".." or joined.startswith("../"):
        return None
    return "" if joined == "." else joined


def list_image_paths(target: str, path: str, root: str) -> list[str]:
    """Where an image may be, best guess first. Generators serve a leading / from several folders."""
    roots = (root, "", "static", "public") if target.startswith("/") else (root,)
    found = (join_path(target, path, each) for each in roots)
    return list(dict.fromkeys(each for each in found if each and find_image_type(each)))


class Resolver:
    def __init__(
        self, root: str, routes: Mapping[str, str], *, images: Collection[str] = (), files: Collection[str] | None
    ) -> None:
        """`root` is the docs folder, `routes` has each page's route by its path, and `images` are those stored.

        `files` lists the whole repository. Where that is not known it is None, and a link is called missing only
        if it looks like a page or a folder inside `root`.
        """
        self.routes = routes
        self._root = root
        self._pages = {route: path for path, route in routes.items()} | {path: path for path in routes}
        self._folders = _list_folders(routes)
        self._images = frozenset(images)
        self._files = None if files is None else {*files, *_list_folders(files)}

    def resolve(self, target: str, path: str, *, is_image: bool = False) -> Target:
        """What a link or an image means on the page at `path`."""
        if is_external(target):
            return Target("external")
        if is_image:
            return self._resolve_image(target, path)
        reference, _, fragment = target.partition("#")
        anchor = _decode(fragment)
        if not reference.partition("?")[0]:
            return Target("page", path, anchor)
        guesses = list(self._guess_paths(reference, path))
        for guess in guesses:
            if found := self._find_published(guess):
                return found._replace(anchor=anchor)
        file = self._find_file(guesses)
        return Target("missing", next(iter(guesses), ""), anchor) if file is None else Target("file", file, anchor)

    def _resolve_image(self, target: str, path: str) -> Target:
        guesses = list_image_paths(target, path, self._root)
        found = next((guess for guess in guesses if guess in self._images), None)
        return Target("image", found) if found else Target("missing", next(iter(guesses), ""))

    def _guess_paths(self, reference: str, path: str) -> Iterator[str]:
        """Best first. Some generators serve a/b.md as a/b/, which moves relative links one level down."""
        other = (path, "") if reference.startswith("/") else (f"{without_extension(path)}/", self._root)
        for base, root in ((path, self._root), other):
            if (guess := join_path(reference, base, root)) is not None:
                yield guess

    def _find_published(self, guess: str) -> Target | None:
        names = (guess, guess.removesuffix(".html"), *(posixpath.join(guess, name) for name in _FOLDER_PAGES))
        if page := next(filter(None, map(self._pages.get, names)), None):
            return Target("page", page)
        if guess in self._images:
            return Target("image", guess)
        return Target("folder", guess) if guess in self._folders else None

    def _find_file(self, guesses: list[str]) -> str | None:
        if self._files is not None or not guesses:
            return next((guess for guess in guesses if guess in (self._files or ())), None)
        likeliest = guesses[0]
        is_inside = not self._root or likeliest.startswith(f"{self._root}/")
        return None if is_inside and (is_markdown(likeliest) or _FOLDER_LIKE.search(likeliest)) else likeliest


def _decode(text: str) -> str:
    return storable(unquote(text)) if "%" in text else text


def _list_folders(paths: Collection[str]) -> set[str]:
    folders = {""}
    for path in paths:
        while (path := path.rpartition("/")[0]) not in folders:
            folders.add(path)
    return folders
