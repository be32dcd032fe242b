"""Gives each page an address of its own in the portal."""

import re
from collections.abc import Iterable

from dmr.pages.file_names import without_extension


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


def make_site_route(path: str, file: str, docs_folder: str) -> str:
    """The page's URL on a Doccupine site (guides/deploy), which get_doc also accepts."""
    if path != file:
        return f"api-reference{without_extension(path.removeprefix(file))}"
    route = re.sub(r"[^a-z0-9/_-]", "-", without_extension(path.removeprefix(f"{docs_folder}/")).lower())
    return f"/{route}".removesuffix("/index")[1:]
