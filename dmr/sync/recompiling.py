"""Compiles a repository's stored pages again with today's compiler. Nothing is fetched, and no page is lost."""

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Iterator

from dmr.db.pool import Database
from dmr.db.queries import fetch_rows, fetch_value
from dmr.foundation.errors import InvalidArgument, SourceError
from dmr.foundation.sandbox import Sandbox
from dmr.pages.files import NotFetched
from dmr.sources.budget import Budget
from dmr.sync.changes import Changes, FileRecord
from dmr.sync.compiler import Compiler, FileToCompile
from dmr.sync.dependencies import EXISTS, NOT_FETCHED, OFF_LIMITS, PRESENT, Dependencies
from dmr.sync.stored import Stored

BATCH_PAGES = 200


class Recompilation:
    def __init__(self, database: Database, repository_id: int, stored: Stored, budget: Budget) -> None:
        self._database = database
        self._repository_id = repository_id
        self._stored = stored
        self._budget = budget
        # What the last real sync found when it looked for each dependency.
        self._known = {key: found for file in stored.files.values() for key, found in (file.depends_on or {}).items()}
        self._known |= stored.layout.depends_on
        # Release 1.0.0 may have changed the pages since they were last arranged.
        self.layout = dataclasses.replace(stored.layout, pages_digest="")

    def fill_changes(self, sandbox: Sandbox, changes: Changes) -> None:
        stored = self._stored
        compiler = Compiler(sandbox, stored.docs_folder, self.layout.sites, self)
        paths_by_file = defaultdict(list)
        for path, page in stored.pages.items():
            paths_by_file[page.file].append(path)
        for record in self._compile_sources(compiler, [file for file in paths_by_file if file in stored.pages]):
            changes.add(record)
        for file in paths_by_file.keys() - stored.pages.keys():
            changes.add(self._compile_kept(compiler, file) or self._compile_pages(compiler, file, paths_by_file[file]))
        changes.docs_folder = stored.docs_folder
        changes.outdated_files, changes.outdated_pages = list(paths_by_file), list(stored.pages)
        self.layout.arrange(sandbox, changes.pages, stored.docs_folder, self, self._known.get)

    def has_dependency(self, depends_on: Dependencies, path: str) -> bool:
        found = PRESENT if path in self._stored.kept_hashes else self._known.get(EXISTS + path, NOT_FETCHED)
        depends_on[EXISTS + path] = found
        if found == NOT_FETCHED:
            raise NotFetched("It has not been fetched yet.")
        return found is not None

    def _compile_sources(self, compiler: Compiler, paths: list[str]) -> Iterator[FileRecord]:
        for file, record in compiler.compile_each(self._load_sources(paths)):
            if not record.pages:
                raise SourceError(f"{file.path} could not be compiled again. {record.problem}")
            yield record

    def _compile_kept(self, compiler: Compiler, file: str) -> FileRecord | None:
        """A file that gave several pages, such as an API description. None unless all that it needs was kept."""
        known = self._stored.files[file]
        if self._stored.kept_hashes.get(file) != known.hash:
            return None
        record = compiler.compile(FileToCompile(file, known.hash, self._load_kept(file), had_pages=True))
        return record if record.pages else None

    def _compile_pages(self, compiler: Compiler, file: str, paths: list[str]) -> FileRecord:
        """From the Markdown that the file gave last time. The next sync that reaches the source reads it anew."""
        known = self._stored.files[file]
        pages = [page for record in self._compile_sources(compiler, paths) for page in record.pages]
        record = FileRecord(file, known.hash, known.size, pages, depends_on={file: NOT_FETCHED})
        return dataclasses.replace(record, skipped=known.skipped, problem=known.problem)

    def _load_sources(self, paths: list[str]) -> Iterator[FileToCompile]:
        rest = iter(paths)
        while batch := list(itertools.islice(rest, BATCH_PAGES)):
            self._budget.check()
            with self._database.read() as connection:
                query = "SELECT path, source FROM documents WHERE repository_id = %(id)s AND path = ANY(%(paths)s)"
                rows = fetch_rows(connection, query, id=self._repository_id, paths=batch)
            for path, source in rows:
                known = self._stored.files[self._stored.pages[path].file]
                yield FileToCompile(path, known.hash, source.encode(), had_pages=False)

    def read_dependency(self, depends_on: Dependencies, path: str) -> bytes | None:
        depends_on[path] = self._stored.kept_hashes.get(path) or self._known.get(path, NOT_FETCHED)
        if path in self._stored.kept_hashes:
            return self._load_kept(path)
        if depends_on[path] == OFF_LIMITS:
            return None
        if depends_on[path] is None:
            raise InvalidArgument("There is no such file.")
        depends_on[path] = NOT_FETCHED
        raise NotFetched("It has not been fetched yet.")

    def _load_kept(self, path: str) -> bytes:
        with self._database.read() as connection:
            query = "SELECT content FROM kept_files WHERE repository_id = %(id)s AND path = %(path)s"
            content: bytes = fetch_value(connection, query, id=self._repository_id, path=path)
        return content
