"""Mintlify."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any

from dmr.pages.files import Files
from dmr.pages.site import Site, join_folder
from dmr.sites import mdx_imports
from dmr.sites.config_files import as_items, as_mapping, as_text, load_config
from dmr.sites.generator import Entry, Generator, Pages

MAX_DESCRIPTIONS = 30
# What the navigation may be divided by. A language or a version is a tree of its own, and no group.
_GROUPS = ("group", "tab", "anchor", "dropdown", "product", "item")
_MEMBERS = ("languages", "versions", "products", "tabs", "dropdowns", "anchors", "menu", "groups", "pages")


def read_sites(config: str, pages: Sequence[str], files: Files) -> list[Site]:
    values, home = as_mapping(_load(files, config)), posixpath.dirname(config)
    # Other programs write a docs.json too.
    if "navigation" not in values:
        return []
    divided = [as_mapping(each) for each in as_items(as_mapping(values["navigation"]).get("languages"))]
    divided.sort(key=lambda each: each.get("default") is not True)
    url = as_text(as_mapping(as_mapping(values.get("seo")).get("metatags")).get("canonical"))
    named = [join_folder(home, path) for path in _list_descriptions(values)]
    guessed = [path for path in pages if re.search(r"(?i)(?:api|swagger)[^/]*\.(?:json|ya?ml)$", path)]
    site = Site(
        "mintlify",
        config,
        home,
        home,
        url,
        languages=[code for each in divided if (code := as_text(each.get("language")))],
        options={"descriptions": list(dict.fromkeys([*named, *guessed]))[:MAX_DESCRIPTIONS]},
    )
    return [site]


def read_order(site: Site, pages: Pages, files: Files) -> list[Entry]:
    def find(name: Any) -> str | None:
        stem = join_folder(site.root, as_text(name))
        return next((path for ending in (".mdx", ".md", "", "/index.mdx") if (path := stem + ending) in pages), None)

    def read(item: Any) -> list[Entry]:
        if isinstance(item, list):
            return [entry for each in item for entry in read(each)]
        if not isinstance(item, dict):
            return [Entry(find(item))]
        children = read([item[key] for key in _MEMBERS if key in item])
        label = next((as_text(item[key]) for key in _GROUPS if key in item), "")
        return [Entry(find(item.get("root")), label, children)] if label else children

    return read(as_mapping(_load(files, site.config)).get("navigation"))


def read_redirects(site: Site, files: Files) -> dict[str, str]:
    moved = map(as_mapping, as_items(as_mapping(_load(files, site.config)).get("redirects")))
    return {as_text(each.get("source")): as_text(each.get("destination")) for each in moved}


def _load(files: Files, path: str, seen: set[str] | None = None) -> Any:
    """With each {"$ref": "./other.json"} replaced by that file, the first time that it is named."""
    seen = {path} if seen is None else seen

    def follow(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(follow, value))
        if not isinstance(value, dict):
            return value
        own = {key: follow(item) for key, item in value.items() if key != "$ref"}
        other = join_folder(posixpath.dirname(path), as_text(value.get("$ref")))
        if "$ref" not in value or other in seen or not files.find([other]):
            return own
        seen.add(other)
        referred = _load(files, other, seen)
        return referred | own if isinstance(referred, dict) else referred

    return follow(load_config(files, path))


def _list_descriptions(value: Any) -> Iterator[str]:
    """The OpenAPI files that the configuration names, at any depth."""
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        if key == "openapi":
            yield from filter(None, (as_text(as_mapping(each).get("source", each)) for each in as_items(item)))
        else:
            yield from _list_descriptions(item)


GENERATOR = Generator(
    re.compile(r"(?:^|/)(?:docs|mint)\.json$"), read_sites, read_order, read_redirects, mdx_imports.FORMS
)
