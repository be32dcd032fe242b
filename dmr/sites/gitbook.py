"""GitBook, and any other folder that has a SUMMARY.md."""

import posixpath
import re
from collections.abc import Sequence

from dmr.pages.files import Files
from dmr.pages.site import Site
from dmr.sites import jekyll
from dmr.sites.generator import Generator
from dmr.sites.summary import read_summary


def read_sites(config: str, pages: Sequence[str], files: Files) -> list[Site]:
    home = posixpath.dirname(config)
    return [Site("gitbook", config, home, home, options={"is_guess": True})]


GENERATOR = Generator(
    re.compile(r"(?:^|/)SUMMARY\.md$"),
    read_sites,
    lambda site, pages, files: read_summary(site.config, pages, files),
    includes=jekyll.GENERATOR.includes,
)
