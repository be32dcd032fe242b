"""Sphinx. Of conf.py, only the values that it states as plain data are read."""

import ast
import fnmatch
import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from dmr.foundation.errors import InvalidArgument
from dmr.pages.file_names import without_extension
from dmr.pages.files import Files
from dmr.pages.site import Site, join_folder
from dmr.pages.yaml_values import storable
from dmr.sites.config_files import as_mapping, as_text
from dmr.sites.generator import Entry, Generator, Pages

MAX_DEPTH = 30
_TEXTS = ("project", "version", "release", "default_role", "highlight_language", "autoclass_content")
# Other programs have a conf.py too.
_SPHINX_SETTING = re.compile(r"^(?:extensions|master_doc|root_doc|html_theme|project) *=", re.MULTILINE)
_PATH_ADDED = re.compile(r"""sys\.path\.(?:insert|append)\([^\n"']*+["']([\w./-]++)["']""")


def read_sites(config: str, pages: Sequence[str], files: Files) -> list[Site]:
    text, home = files.read_text(config), posixpath.dirname(config)
    if not _SPHINX_SETTING.search(text):
        return []
    values = _read_assignments(config, text)
    options: dict[str, Any] = {key: as_text(values[key]) for key in _TEXTS if key in values}
    options |= {key: storable(values[key]) for key in ("rst_prolog", "rst_epilog") if isinstance(values.get(key), str)}
    links, projects = (_read_pairs(values.get(key)) for key in ("extlinks", "intersphinx_mapping"))
    defaults = as_mapping(values.get("autodoc_default_options")).items()
    options |= {
        "extlinks": links,
        "intersphinx_mapping": {name: address for name, (address, _) in projects.items()},
        "autodoc_default_options": {as_text(key): as_text(value) for key, value in defaults if value is not False},
        "paths": [join_folder(home, each) for each in _PATH_ADDED.findall(text)[:10]],
        "first_page": as_text(values.get("root_doc", values.get("master_doc")), "index"),
    }
    return [Site("sphinx", config, home, home, as_text(values.get("html_baseurl")), options=options)]


def read_order(site: Site, pages: Pages, files: Files) -> list[Entry]:
    by_name = {without_extension(path): path for path in sorted(pages, reverse=True)}
    first = by_name.get(join_folder(site.root, site.options["first_page"]))
    seen = {first}

    def read_page(path: str, depth: int) -> list[Entry]:
        entries: list[Entry] = []
        for toctree in pages[path].facts.get("toctrees", ()) if depth < MAX_DEPTH else ():
            members = []
            for title, written in toctree["entries"]:
                name = join_folder(site.root if written.startswith("/") else posixpath.dirname(path), written)
                names = _match(name, by_name) if toctree["is_glob"] else [without_extension(name), name]
                for found in (by_name[each] for each in names if each in by_name and by_name[each] not in seen):
                    seen.add(found)
                    members.append(Entry(found, title, read_page(found, depth + 1)))
            entries += [Entry(None, toctree["caption"], members)] if toctree["caption"] else members
        return entries

    return [Entry(first), *read_page(first, 0)] if first else []


def _match(pattern: str, names: Any) -> list[str]:
    """A single * stays inside its folder."""
    matching = (name for name in names if fnmatch.fnmatchcase(name, pattern))
    return sorted(name for name in matching if "**" in pattern or name.count("/") == pattern.count("/"))


def _read_assignments(config: str, text: str) -> dict[str, Any]:
    try:
        statements = ast.parse(text).body
    except (SyntaxError, ValueError) as error:
        raise InvalidArgument(f"{config} cannot be read as Python (line {getattr(error, 'lineno', 1)}).") from error
    values: dict[str, Any] = {}
    for statement in (each for each in statements if isinstance(each, ast.Assign)):
        with suppress(ValueError, TypeError):
            value = ast.literal_eval(statement.value)
            values |= {target.id: value for target in statement.targets if isinstance(target, ast.Name)}
    return values


def _read_pairs(value: Any) -> dict[str, list[str]]:
    pairs = (
        (name, pair) for name, pair in as_mapping(value).items() if isinstance(pair, tuple | list) and len(pair) == 2
    )
    return {as_text(name): [as_text(each) for each in pair] for name, pair in pairs}


GENERATOR = Generator(re.compile(r"(?:^|/)conf\.py$"), read_sites, read_order)
