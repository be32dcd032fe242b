"""Gives each document an address of its own in the portal."""

import re
from collections.abc import Iterable

from dmr.pages.parsing import without_extension


def assign_routes(paths: Iterable[str]) -> dict[str, str]:
    """The path without its extension. Where two files would share that, `.md` wins and the other keeps its own."""
    routes: dict[str, str] = {}
    taken = {"llms.txt", "llms-full.txt"}
    for path in sorted(paths, key=lambda path: (not path.endswith(".md"), path)):
        route = without_extension(path)
        if route in taken:
            route = path
        while route in taken:
            route += "~"
        taken.add(route)
        routes[path] = route
    return routes


def site_route(path: str, docs_folder: str) -> str:
    """What Doccupine would call the page, so that its clients' paths work in get_doc."""
    route = re.sub(r"[^a-z0-9/_-]", "-", without_extension(path.removeprefix(f"{docs_folder}/")).lower())
    return f"/{route}".removesuffix("/index")[1:]
