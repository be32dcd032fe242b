"""Works out which file of a repository a link or an image means."""

import posixpath
import re
from urllib.parse import unquote

from dmr.pages.yaml_values import storable

IMAGE_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".avif": "image/avif",
    ".svg": "image/svg+xml",
}
_EXTERNAL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*+:|//")


def is_external(target: str) -> bool:
    return _EXTERNAL.match(target) is not None


def find_image_type(path: str) -> str | None:
    return IMAGE_TYPES.get(posixpath.splitext(path)[1].lower())


def resolve_link(target: str, path: str, root: str) -> str | None:
    """The repository path that `target` names from the file at `path`, where a leading / means `root`.

    None for a target that is external, is only a fragment, or lies above the repository.
    """
    if is_external(target):
        return None
    reference = target.partition("#")[0].partition("?")[0]
    if "%" in reference:
        reference = storable(unquote(reference))
    if not reference:
        return None
    folder = root if reference.startswith("/") else path.rpartition("/")[0]
    resolved = posixpath.normpath(f"{folder or '.'}/{reference}")
    if resolved == ".." or resolved.startswith("../"):
        return None
    return "" if resolved == "." else resolved


def list_image_paths(target: str, path: str, root: str) -> list[str]:
    """Where an image may be, best guess first. Generators serve a leading / from several folders."""
    roots = (root, "", "static", "public") if target.startswith("/") else (root,)
    found = (resolve_link(target, path, each) for each in roots)
    return list(dict.fromkeys(each for each in found if each and find_image_type(each)))
