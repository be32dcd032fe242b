"""Finds the page that an agent names."""

import re
from urllib.parse import unquote

from dmr.catalog.pages import PageReads
from dmr.catalog.repositories import Repository
from dmr.foundation.errors import NotFound
from dmr.pages.file_names import is_markdown
from dmr.pages.page import StoredPage

URI_SCHEME = "docs://"
_LEADING_DOTS = re.compile(r"^(?:\.?/)+")
# Doccupine's clients name a page by its Next.js file, such as app/(site)/guides/deploy/page.tsx.
_NEXT_JS_PARTS = re.compile(r"^app/(?:\([^/]*\)/)?|(?:(?<=/)|^)page\.[jt]sx?$")


def normalise_path(path: str) -> str:
    return _LEADING_DOTS.sub("", path)


def _decode_path(path: str) -> str:
    return unquote(path).replace("\x00", "\ufffd")


class NamedPageReads(PageReads):
    def get_page(self, repository: Repository, path: str) -> StoredPage:
        """By its exact path, or else by that path percent-encoded."""
        for spelling in dict.fromkeys([path, _decode_path(path)]):
            if page := self.find_page(repository, path=normalise_path(spelling)):
                return page
        raise NotFound("There is no such document.")

    def get_named_page(self, name: str) -> StoredPage:
        """By owner/name/path or its URI, or by a shorter form that names exactly one visible page."""
        for spelling in dict.fromkeys([name, _decode_path(name.strip()).replace("\\", "/")]):
            whole = spelling.removeprefix(URI_SCHEME).lstrip("/")
            route = _NEXT_JS_PARTS.sub("", whole).strip("/")
            for wanted in dict.fromkeys([whole, route]):
                if found := self._find_by_whole_path(wanted, is_uri=spelling.startswith(URI_SCHEME)):
                    return found[0]
            for wanted in dict.fromkeys([whole, route]):
                clauses = "WHERE d.site_route = %(wanted)s OR d.route = %(wanted)s OR d.path = %(wanted)s LIMIT 5"
                found = self._pages(clauses, wanted=wanted)
                # Another format does not make the short name of a Markdown page ambiguous.
                found = [page for page in found if is_markdown(page.path)] or found
                if len(found) > 1:
                    raise NotFound("That names several pages. Give the whole path, as search_docs or list_docs does.")
                if found:
                    return found[0]
        raise NotFound("Document not found")

    def _find_by_whole_path(self, wanted: str, *, is_uri: bool) -> list[StoredPage]:
        """One page's path can be another's route (a.md and a.md.md). A URI means the route."""
        *name, rest = wanted.split("/", 2)
        return self._pages(
            """
            WHERE lower(r.name) = lower(%(name)s) AND (d.path = %(rest)s OR d.route = %(rest)s)
            ORDER BY (d.route = %(rest)s) = %(is_uri)s DESC
            LIMIT 1
            """,
            name="/".join(name),
            rest=rest,
            is_uri=is_uri,
        )
