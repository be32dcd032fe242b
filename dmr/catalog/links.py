"""Where a page's links and images lead, as addresses in the portal."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from urllib.parse import quote

from dmr.catalog.pages import PageReads
from dmr.catalog.repositories import Repository
from dmr.catalog.urls import ROOT_FOLDER, page_path
from dmr.db.queries import array_literal
from dmr.pages.links import Resolver, Target, is_external, link_key
from dmr.pages.page import StoredPage


@dataclass(frozen=True)
class Targets:
    repository: Repository
    # What a link as written means, given whether it is an image's.
    resolve: Callable[[str, bool], Target]
    routes: Mapping[str, str]

    def find_address(self, written: str, is_image: bool) -> str | None:
        """None when it leads nowhere."""
        if written.startswith("#"):
            return written
        kind, path, anchor = self.resolve(written, is_image)
        fragment = f"#{quote(anchor)}" if anchor else ""
        if kind == "external":
            return written
        if kind == "page":
            return page_path(self.repository.name, self.routes[path]) + fragment
        if kind == "folder":
            return page_path(self.repository.name, f"{path}/" if path else ROOT_FOLDER)
        if kind == "image":
            return page_path(self.repository.name, path)
        url = self.repository.source_url(path) if kind == "file" else None
        return url + fragment if url else None


class LinkReads(PageReads):
    def load_resolver(self, repository: Repository) -> Resolver:
        """For links that no sync has resolved. It reads every path of the repository."""
        routes = self._rows(
            """
            SELECT d.path, d.route
            FROM visible_repositories(%(viewer)s) r
            JOIN documents d ON d.repository_id = r.id
            WHERE r.id = %(id)s
            """,
            id=repository.id,
        )
        images = self._rows(
            """
            SELECT i.path
            FROM visible_repositories(%(viewer)s) r
            JOIN images i ON i.repository_id = r.id
            WHERE r.id = %(id)s
            """,
            id=repository.id,
        )
        return Resolver(repository.docs_folder, dict(routes), images=[path for (path,) in images], files=None)

    def get_targets(self, repository: Repository, page: StoredPage) -> Targets:
        stored = self._value(
            """
            SELECT l.targets
            FROM visible_repositories(%(viewer)s) r
            JOIN page_links l ON l.repository_id = r.id
            WHERE r.id = %(id)s AND l.number = %(number)s AND r.index_version > 1
            """,
            id=repository.id,
            number=page.number,
        )
        # Release 1.0.0 stored no links, and does not keep them current when it runs again after a rollback.
        if stored is None:
            resolver = self.load_resolver(repository)
            return Targets(
                repository,
                lambda written, is_image: resolver.resolve(written, page.path, is_image=is_image),
                resolver.routes,
            )
        numbers = array_literal(found for kind, found, _ in stored.values() if kind == "page")
        linked = self._entries(
            "WHERE r.id = %(id)s AND d.number = ANY(%(numbers)s::integer[])", id=repository.id, numbers=numbers
        )
        paths = {entry.number: entry.path for entry in linked}

        def resolve(written: str, is_image: bool) -> Target:
            unknown = ("external" if is_external(written) else "missing", "", "")
            kind, found, anchor = stored.get(link_key(written, is_image), unknown)
            return Target(kind, paths[found] if kind == "page" else found, anchor)

        return Targets(repository, resolve, {entry.path: entry.route for entry in linked})
