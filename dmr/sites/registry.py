"""The site generators that are understood, and finding their sites in a repository."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dmr.foundation.errors import InvalidArgument
from dmr.pages.file_names import is_page_name
from dmr.pages.files import Files, FindFile, ReadFile
from dmr.pages.includes import Form
from dmr.pages.site import Site
from dmr.sites import antora, docfx, docusaurus, gitbook, hugo, jekyll, mdbook, mintlify, mkdocs, sphinx, vitepress
from dmr.sites.generator import any_holds

# Where two claim one folder, the earlier has it.
GENERATORS = {
    "mkdocs": mkdocs.GENERATOR,
    "docusaurus": docusaurus.GENERATOR,
    "mintlify": mintlify.GENERATOR,
    "hugo": hugo.GENERATOR,
    "mdbook": mdbook.GENERATOR,
    "vitepress": vitepress.GENERATOR,
    "sphinx": sphinx.GENERATOR,
    "antora": antora.GENERATOR,
    "docfx": docfx.GENERATOR,
    "gitbook": gitbook.GENERATOR,
    "jekyll": jekyll.GENERATOR,
}
MAX_CONFIGS = 500
_UNKNOWN = re.compile(
    r"(?:^|/)(?:astro\.config|gatsby-config|\.?eleventy(?:\.config)?|theme\.config|\.vuepress/config)\.[cm]?[jt]sx?$"
)
_ANY_MARKER = re.compile(
    "|".join(f"(?:{each.pattern})" for each in (_UNKNOWN, *(g.marker for g in GENERATORS.values())))
)


class Detected(NamedTuple):
    sites: list[Site]
    # By configuration file, why its pages are read as plain files.
    problems: dict[str, str]


def list_configs(paths: Iterable[str]) -> list[str]:
    """The paths that may configure a site, outermost first."""
    # Most paths are pages, and the one page that configures a site is SUMMARY.md.
    others = (path for path in paths if not is_page_name(path) or path.endswith("SUMMARY.md"))
    found = (path for path in others if path.isprintable() and _ANY_MARKER.search(path))
    return sorted(found, key=lambda path: (path.count("/"), path))[:MAX_CONFIGS]


def detect_sites(configs: list[str], pages: list[str], *, read: ReadFile, find: FindFile) -> Detected:
    """For the sandbox. Only sites that hold some of the pages count."""
    sites: dict[str, Site] = {}
    problems = {}
    for generator in GENERATORS.values():
        for config in filter(generator.marker.search, configs):
            try:
                found = generator.read_sites(config, pages, Files(read, find)) if find([config]) else []
            except InvalidArgument as error:
                if any_holds(pages, posixpath.dirname(config)):
                    problems[config] = f"Its pages are read as plain files. {error}"
                continue
            for site in found:
                # A table of contents inside another site is part of that one.
                is_inner = site.options.get("is_guess") and any(each.holds(f"{site.root}/") for each in sites.values())
                if any_holds(pages, site.root) and not is_inner:
                    sites.setdefault(site.root, site)
    for config in filter(_UNKNOWN.search, configs):
        if not sites and any_holds(pages, posixpath.dirname(config).removesuffix(".vuepress").rstrip("/")):
            problems[config] = "Its pages are read as plain files. This generator's configuration is not understood."
    return Detected(list(sites.values()), problems)


def list_include_forms(site: Site) -> Sequence[Form]:
    """Its generator's. Where that is not known, every generator's."""
    if site.generator and not site.options.get("is_guess"):
        return GENERATORS[site.generator].includes
    return _ALL_FORMS


_ALL_FORMS = list(dict.fromkeys(form for generator in GENERATORS.values() for form in generator.includes))
