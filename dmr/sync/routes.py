"""Gives each document an address of its own in the portal."""

from collections.abc import Iterable

from dmr.markdown.document import without_extension


def assign_routes(paths: Iterable[str]) -> dict[str, str]:
    """The path without its extension. Where two files would share that, `.md` wins and the other keeps its own."""
    routes: dict[str, str] = {}
    owners: dict[str, str] = {}
    for path in sorted(paths, key=lambda path: (not path.endswith(".md"), path)):
        route = without_extension(path)
        if route in owners:
            route = path
        while route in owners:
            route += "~"
        owners[route] = path
        routes[path] = route
    return routes
