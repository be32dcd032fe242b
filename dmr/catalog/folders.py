"""A repository's folders and documents as a tree. A large one is opened only along the reader's path."""

import posixpath
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from dmr.catalog.pages import PageReads
from dmr.catalog.repositories import Repository
from dmr.pages.page import PageEntry

# A repository of up to this many documents is sent whole, so that its folders open with no request.
WHOLE_TREE_DOCUMENTS = 250
# Otherwise an open folder shows this many documents, and as many folders, on each side of the reader.
NEIGHBOURS = 40
_FRONT_PAGES = ("readme", "index", "_index")


@dataclass
class Folder:
    path: str
    # False when its contents were not sent.
    loaded: bool = False
    on_path: bool = False
    documents: list[PageEntry] = field(default_factory=list)
    folders: list["Folder"] = field(default_factory=list)
    omitted: int = 0

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)


@dataclass(frozen=True)
class Outline:
    """Every folder's subfolders, and the number of documents directly in each."""

    children: dict[str, list[str]]
    counts: dict[str, int]

    def __contains__(self, folder: str) -> bool:
        return folder in self.counts or folder in self.children


def list_ancestors(path: str) -> list[str]:
    """The folders above a path, outermost first, without the root."""
    return [str(parent) for parent in reversed(PurePosixPath(path.lstrip("/")).parents)][1:]


class TreeReads(PageReads):
    def get_outline(self, repository: Repository) -> Outline:
        counts = self.count_folders(repository)
        children = defaultdict(list)
        for folder in sorted({ancestor for each in counts for ancestor in list_ancestors(f"{each}/x")}):
            children[posixpath.dirname(folder)].append(folder)
        return Outline(dict(children), counts)

    def build_tree(self, repository: Repository, outline: Outline, current: str) -> Folder:
        """The root README and the docs folder's contents, opened down to the path `current`."""
        whole = repository.documents <= WHOLE_TREE_DOCUMENTS
        reach = WHOLE_TREE_DOCUMENTS if whole else NEIGHBOURS
        on_path = {"", repository.docs_folder, *list_ancestors(current)}
        loaded = {*outline.counts, *outline.children} if whole else on_path
        by_folder = defaultdict(list)
        for entry in self._list_neighbours(repository, list(loaded), current, reach):
            by_folder[posixpath.dirname(entry.path)].append(entry)

        def build(path: str, depth: int) -> Folder:
            # The depth bounds the recursion here and in the template.
            if path not in loaded or depth > 20:
                return Folder(path)
            children = outline.children.get(path, [])
            centre = sum(f"{child}/" <= current for child in children)
            shown = children[max(centre - reach, 0) : centre + reach]
            documents = sorted(
                by_folder[path], key=lambda entry: PurePosixPath(entry.path).stem.lower() not in _FRONT_PAGES
            )
            omitted = len(children) - len(shown) + outline.counts.get(path, 0) - len(documents)
            return Folder(path, True, path in on_path, documents, [build(child, depth + 1) for child in shown], omitted)

        root = build(repository.docs_folder, 0)
        if repository.docs_folder:
            root.documents[:0] = by_folder[""]
        return root

    def list_folder(self, repository: Repository, folder: str, *, offset: int, limit: int) -> list[PageEntry]:
        return self._all(
            PageEntry,
            """
            SELECT r.name AS repository, d.number, d.path, d.route, d.title, d.description, d.type, d.status, d.reserved
            FROM visible_repositories(%(viewer)s) r
            JOIN documents d ON d.repository_id = r.id
            WHERE r.id = %(id)s AND d.folder = %(folder)s
            ORDER BY d.path
            OFFSET %(offset)s LIMIT %(limit)s
            """,
            id=repository.id,
            folder=folder,
            offset=offset,
            limit=limit,
        )

    def _list_neighbours(self, repository: Repository, folders: list[str], current: str, reach: int) -> list[PageEntry]:
        return self._all(
            PageEntry,
            """
            SELECT repository, number, path, route, title, description, type, status, reserved
            FROM (
                SELECT r.name AS repository, d.number, d.path, d.route, d.title, d.description, d.type, d.status,
                       d.reserved, row_number() OVER (PARTITION BY d.folder ORDER BY d.path)
                       - count(*) FILTER (WHERE d.path < %(current)s) OVER (PARTITION BY d.folder) AS distance
                FROM visible_repositories(%(viewer)s) r
                JOIN documents d ON d.repository_id = r.id
                WHERE r.id = %(id)s AND d.folder = ANY(%(folders)s)
            ) numbered
            WHERE abs(distance) <= %(reach)s
            ORDER BY path
            """,
            id=repository.id,
            folders=folders,
            current=current,
            reach=reach,
        )
