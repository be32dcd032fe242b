"""Finds what differs between a source and the last sync, and compiles it. It holds no connection."""

from collections.abc import Callable, Iterator

from dmr.foundation.errors import InvalidArgument, SourceError
from dmr.foundation.sandbox import Sandbox
from dmr.pages.file_names import is_markdown
from dmr.sources.budget import Budget
from dmr.sources.source import Source
from dmr.sync.changes import Changes, FileRecord
from dmr.sync.compiler import Compiler, FileToCompile, skip
from dmr.sync.selection import MAX_PATH_BYTES, select_files
from dmr.sync.source_files import SourceFiles
from dmr.sync.stored import Stored
from dmr.workspace.repositories import Configuration

# Called with the files read so far and the number to read.
Progress = Callable[[int, int], None]


class Comparison:
    def __init__(
        self, source: Source, configuration: Configuration, stored: Stored, budget: Budget, changes: Changes
    ) -> None:
        self._files = SourceFiles(source, configuration.exclude, stored, budget, changes)
        self._configuration = configuration
        self._stored = stored
        self._budget = budget
        self._changes = changes
        self._files_with_pages = {page.file for page in stored.pages.values()}
        self._unchanged: set[str] = set()
        self._keeping_pages: set[str] = set()
        self._images: set[str] = set()
        self._first_problem = ""
        self._bytes = 0

    def fill_changes(self, sandbox: Sandbox, progress: Progress) -> None:
        """Raises SourceError."""
        changes, files = self._changes, self._files
        selection = select_files(files.listing, self._configuration)
        changes.docs_folder, changes.listing = selection.docs_folder, files.listing
        self._budget.check_files(len(selection.paths))
        self._compile(self._find_changed(selection.paths), sandbox, progress)
        for path, problem in selection.skipped.items():
            self._add(FileRecord(path, "", skipped=True, problem=problem))
        self._carry_over_pages()
        if not changes.paths and not any(map(is_markdown, selection.paths)):
            raise SourceError(f"There is no Markdown file to read. {self._first_problem}".strip())

        images = sorted(
            path for path in self._images if files.is_readable(path) and len(path.encode()) <= MAX_PATH_BYTES
        )
        self._budget.check_files(len(selection.paths) + len(images))
        for image in self._read_each(self._find_changed(images)):
            self._add(FileRecord(image.path, image.hash, len(image.content), image=image.content))
        changes.outdated_files = [path for path in self._stored.files if path not in self._unchanged]

    def _find_changed(self, paths: list[str]) -> list[str]:
        changed = []
        for path in paths:
            if self._is_unchanged(path):
                self._unchanged.add(path)
                self._bytes += self._stored.files[path].size
            else:
                changed.append(path)
            self._budget.check_bytes(self._bytes)
        return changed

    def _is_unchanged(self, path: str) -> bool:
        stored = self._stored.files.get(path)
        # An image's leading / means the docs folder, so with another folder every page shows other images.
        if not stored or stored.hash != self._files.hash(path) or self._stored.docs_folder != self._changes.docs_folder:
            return False
        return all(
            self._files.find_dependency_hash(other) == known for other, known in (stored.depends_on or {}).items()
        )

    def _compile(self, paths: list[str], sandbox: Sandbox, progress: Progress) -> None:
        compiler = Compiler(sandbox, self._changes.docs_folder, self._files.read_dependency)
        for done, (file, record) in enumerate(compiler.compile_each(self._read_each(paths)), 1):
            if any(compiled.page.path != file.path for compiled in record.pages):
                self._files.keep(file.path, file.content)
            self._add(record)
            progress(done, len(paths))

    def _read_each(self, paths: list[str]) -> Iterator[FileToCompile]:
        """Those that can be read. The others are recorded as skipped."""
        self._files.prefetch(paths)
        for path in paths:
            had_pages = path in self._files_with_pages
            try:
                yield FileToCompile(path, self._files.hash(path), self._files.read(path), had_pages)
            except InvalidArgument as error:
                self._add(skip(FileRecord(path, self._files.hash(path)), str(error), had_pages=had_pages))

    def _add(self, record: FileRecord) -> None:
        self._bytes += record.size
        self._budget.check_bytes(self._bytes)
        self._changes.add(record)
        if record.keeps_pages:
            self._keeping_pages.add(record.path)
        if record.problem and not self._first_problem:
            self._first_problem = f"{record.path}: {record.problem}"
        for compiled in record.pages:
            self._images.update(compiled.images)

    def _carry_over_pages(self) -> None:
        for path, page in self._stored.pages.items():
            if page.file in self._unchanged or page.file in self._keeping_pages:
                self._changes.paths.append(path)
                self._images.update(page.images)
            else:
                self._changes.outdated_pages.append(path)
