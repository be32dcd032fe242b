"""Jekyll, and Liquid's includes."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence

from dmr.pages.dialects.tags import TAG, read_tag
from dmr.pages.files import Files
from dmr.pages.includes import Form, Include, Including
from dmr.pages.site import Site, join_folder
from dmr.sites.config_files import as_text, load_mapping
from dmr.sites.generator import Entry, Generator, Pages

_PARAMETER = re.compile(r"\{\{-? *+include\.([\w-]++)[^{}]*+\}\}")


def read_sites(config: str, pages: Sequence[str], files: Files) -> list[Site]:
    values, home = load_mapping(files, config), posixpath.dirname(config)
    root = join_folder(home, as_text(values.get("source")))
    url = f"{as_text(values.get('url')).rstrip('/')}/{as_text(values.get('baseurl')).strip('/')}"
    includes = join_folder(root, as_text(values.get("includes_dir"), "_includes"))
    is_pretty = as_text(values.get("permalink")).endswith(("pretty", "/"))
    return [Site("jekyll", config, root, home, url, serves_folders=is_pretty, options={"includes": includes})]


def read_order(site: Site, pages: Pages, files: Files) -> list[Entry]:
    """The Just the Docs theme's: each page names its `parent` by title, and siblings go by `nav_order`."""
    if not any(page.text("parent") for page in pages.values()):
        return []
    children = defaultdict(list)
    for path, page in pages.items():
        order = page.number("nav_order")
        children[page.text("parent")].append((order is None, order or 0, page.title, path))

    def list_entries(parent: str) -> list[Entry]:
        return [Entry(path, title, list_entries(title)) for *_, title, path in sorted(children.pop(parent, []))]

    return list_entries("")


def read_include(found: re.Match[str], including: Including) -> list[Include] | None:
    if (
        not (written := TAG.fullmatch(found[0]))
        or not (tag := read_tag(written, {})).words
        or "{{" in found[0].partition("=")[0]
    ):
        return None
    path = tag.words[0]
    paths = [including.beside(path)]
    if tag.name == "include":
        configured = [join_folder(folder, path)] if (folder := including.site.options.get("includes")) else []
        paths = [*configured, *including.around(path, inside="_includes"), *paths]
    return [Include(path, paths, edit=lambda text: _PARAMETER.sub(lambda name: tag.first(name[1]), text))]


GENERATOR = Generator(
    re.compile(r"(?:^|/)_config\.ya?ml$"),
    read_sites,
    read_order,
    includes=[
        Form(
            "{%",
            re.compile(r"\{%-?\s*+include(?:_relative)?\s(?:[^%{]|%(?!\})|\{(?!%))*+%\}"),
            read_include,
            in_fences=True,
        )
    ],
)
