"""Points a document's links and images at their addresses in the portal."""

import posixpath
from dataclasses import dataclass

from dmr.catalog.repositories import Repository
from dmr.catalog.urls import page_path
from dmr.db.queries import Connection, fetch_rows
from dmr.db.viewer import Viewer
from dmr.pages.links import is_external, list_image_paths, resolve_link
from dmr.pages.parsing import ParsedDocument, is_markdown, without_extension

MAX_RESOLVED_TARGETS = 3000


@dataclass(frozen=True)
class Targets:
    repository: Repository
    path: str
    # By each guess that proved right, the address below the repository.
    found: dict[str, str]

    def link(self, target: str) -> str | None:
        if is_external(target) or target.startswith("#"):
            return target
        guesses = _list_link_guesses(target, self.path, self.repository.docs_folder)
        if not guesses:
            return None
        _, mark, fragment = target.partition("#")
        route = next((self.found[guess] for guess in guesses if guess in self.found), None)
        # What was not synced, such as source code, is on the forge.
        if route is None and guesses[0] and (url := self.repository.source_url(guesses[0])):
            return url + mark + fragment
        return page_path(self.repository.name, route or without_extension(guesses[0])) + mark + fragment

    def image(self, target: str) -> str | None:
        if is_external(target):
            return target
        guesses = list_image_paths(target, self.path, self.repository.docs_folder)
        return next((page_path(self.repository.name, guess) for guess in guesses if guess in self.found), None)


def find_targets(connection: Connection, viewer: Viewer, repository: Repository, document: ParsedDocument) -> Targets:
    structure, root = document.structure, repository.docs_folder
    links = [*structure.links, *structure.html_links][:MAX_RESOLVED_TARGETS]
    guesses = {guess for target in links for guess in _list_link_guesses(target, document.path, root)}
    guesses.update(guess for target in structure.images for guess in list_image_paths(target, document.path, root))
    rows = fetch_rows(
        connection,
        """
        SELECT guess, coalesce(
            (SELECT route FROM documents WHERE repository_id = r.id AND path = guess),
            (SELECT route FROM documents WHERE repository_id = r.id AND route = guess),
            (SELECT path FROM images WHERE repository_id = r.id AND path = guess),
            (SELECT folder || '/' FROM documents WHERE repository_id = r.id AND folder = rtrim(guess, '/')
             AND guess LIKE '%%/' LIMIT 1)
        )
        FROM visible_repositories(%(viewer)s) r, unnest(%(guesses)s::text[]) guess
        WHERE r.id = %(id)s
        """,
        viewer=viewer.id,
        id=repository.id,
        guesses=list(guesses),
    )
    return Targets(repository, document.path, {guess: route for guess, route in rows if route})


def _list_link_guesses(target: str, path: str, root: str) -> list[str]:
    """What a link may mean, best first. Generators drop extensions, and some serve each page as a folder."""
    other_base = (path, "") if target.startswith("/") else (f"{without_extension(path)}/", root)
    guesses = []
    for base in dict.fromkeys([resolve_link(target, path, root), resolve_link(target, *other_base)]):
        if base is not None:
            guesses.append(base)
            if base.endswith(".html"):
                guesses.append(base.removesuffix(".html"))
            elif not is_markdown(base):
                guesses += (posixpath.join(base, name) for name in ("index", "README", "_index", ""))
    return guesses
