"""Reads and parses what differs between a source and the last sync, with no connection held."""

import dataclasses
import functools
import pickle
import tempfile
from collections.abc import Callable, Iterator

from pathspec import GitIgnoreSpec

from dmr.formats.openapi.operations import read_operations
from dmr.foundation.errors import InvalidArgument, SourceError
from dmr.foundation.logs import log_failure
from dmr.pages.links import find_image_type
from dmr.pages.parsing import decode, is_markdown
from dmr.sources.budget import Budget
from dmr.sources.source import Source
from dmr.sync.records import FileRecord, record_markdown, record_operations
from dmr.sync.selection import MAX_PATH_BYTES, select_files
from dmr.sync.stored import Stored
from dmr.workspace.repositories import Configuration

# Called with the files read so far and the number to read.
Progress = Callable[[int, int], None]
BATCH_BYTES = 2_000_000
BATCH_FILES = 1000
# Stands for the hash of a file that an exclude glob matches.
_EXCLUDED = "excluded"


class Changes:
    """The new and changed files. They wait in a file with no name, so a large repository needs little memory."""

    def __init__(self) -> None:
        self.docs_folder = ""
        # Stored files that are gone or changed, and stored documents that go with them.
        self.outdated_files: list[str] = []
        self.outdated_documents: list[str] = []
        # Every document's path once the changes are published.
        self.paths: list[str] = []
        self.count = 0
        self._file = tempfile.TemporaryFile()  # noqa: SIM115

    def add(self, record: FileRecord) -> None:
        pickle.dump(record, self._file, pickle.HIGHEST_PROTOCOL)
        self.count += 1

    def batches(self) -> Iterator[list[FileRecord]]:
        self._file.seek(0)
        batch: list[FileRecord] = []
        size = 0
        for _ in range(self.count):
            batch.append(pickle.load(self._file))
            size += batch[-1].size
            if size > BATCH_BYTES or len(batch) == BATCH_FILES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def close(self) -> None:
        self._file.close()


class ChangeReader:
    def __init__(
        self, source: Source, configuration: Configuration, stored: Stored, budget: Budget, changes: Changes
    ) -> None:
        self._source = source
        self._configuration = configuration
        self._exclude = GitIgnoreSpec.from_lines(configuration.exclude)
        self._stored = stored
        self._budget = budget
        self._changes = changes
        self._listing = source.list_files()
        self._files_with_documents = {document.file for document in stored.documents.values()}
        self._unchanged: set[str] = set()
        self._keeping_documents: set[str] = set()
        self._images: set[str] = set()
        self._bytes = 0

    def read(self, progress: Progress) -> None:
        """Fill in the changes. Raises SourceError."""
        changes, stored = self._changes, self._stored
        selection = select_files(self._listing, self._configuration)
        changes.docs_folder = selection.docs_folder
        self._budget.check_files(len(selection.paths))
        self._read_files(selection.paths, progress)
        for path, problem in selection.skipped.items():
            changes.add(FileRecord(path, "", skipped=True, problem=problem))

        for path, document in stored.documents.items():
            if document.file in self._unchanged or document.file in self._keeping_documents:
                changes.paths.append(path)
                self._images.update(document.images)
            else:
                changes.outdated_documents.append(path)
        if not changes.paths and not any(map(is_markdown, selection.paths)):
            causes = (f" {each.path}: {each.problem}" for batch in changes.batches() for each in batch if each.problem)
            raise SourceError(f"There is no Markdown file to read.{next(causes, '')}")

        present = (path for path in self._images if self._listing.get(path, "absent") is None)
        images = sorted(path for path in present if len(path.encode()) <= MAX_PATH_BYTES)
        self._budget.check_files(len(selection.paths) + len(images))
        self._read_files(images, lambda done, total: None)
        changes.outdated_files = [path for path in stored.files if path not in self._unchanged]

    def _read_files(self, paths: list[str], progress: Progress) -> None:
        changed: dict[str, str] = {}
        for path in paths:
            content_hash = self._source.hash(path)
            if self._is_unchanged(path, content_hash):
                self._unchanged.add(path)
                self._bytes += self._stored.files[path].size
            else:
                changed[path] = content_hash
            self._budget.check_bytes(self._bytes)
        self._source.prefetch(changed)
        for done, (path, content_hash) in enumerate(changed.items(), 1):
            record = self._read_file(path, content_hash)
            self._bytes += record.size
            self._budget.check_bytes(self._bytes)
            self._changes.add(record)
            if record.keeps_documents:
                self._keeping_documents.add(path)
            for document in record.documents:
                self._changes.paths.append(document.path)
                self._images.update(document.images)
            progress(done, len(changed))

    def _is_unchanged(self, path: str, content_hash: str) -> bool:
        stored = self._stored.files.get(path)
        # Where a leading / points depends on the docs folder.
        if not stored or stored.hash != content_hash or self._stored.docs_folder != self._changes.docs_folder:
            return False
        return all(self._find_hash(other) == known for other, known in (stored.depends_on or {}).items())

    def _find_hash(self, path: str) -> str | None:
        if self._exclude.match_file(path):
            return _EXCLUDED
        return self._source.hash(path) if self._listing.get(path, "absent") is None else None

    def _read_file(self, path: str, content_hash: str) -> FileRecord:
        """No single file fails a sync."""
        depends_on: dict[str, str | None] = {}
        try:
            content = self._source.read(path)
            if is_markdown(path):
                return record_markdown(path, content_hash, content, self._changes.docs_folder)
            if find_image_type(path):
                return FileRecord(path, content_hash, len(content), image=content)
            read = functools.partial(self._read_referred, depends_on)
            found = read_operations(path, decode(content), read, expected=path in self._files_with_documents)
            documents = record_operations(path, found, self._changes.docs_folder)
            return FileRecord(path, content_hash, len(content), documents, depends_on=depends_on, problem=found.problem)
        except InvalidArgument as error:
            return self._skip(FileRecord(path, content_hash, depends_on=depends_on), str(error))
        except SourceError:
            raise
        except Exception as error:
            log_failure("sync.file.failed", error)
            return self._skip(FileRecord(path, ""), f"It could not be parsed ({type(error).__name__}).")

    def _skip(self, record: FileRecord, problem: str) -> FileRecord:
        keeps = record.path in self._files_with_documents and not is_markdown(record.path)
        problem += " Its last good pages are kept." * keeps
        return dataclasses.replace(record, skipped=True, problem=problem, keeps_documents=keeps)

    def _read_referred(self, depends_on: dict[str, str | None], path: str) -> bytes | None:
        """A file that an OpenAPI description refers to, noted so that a change to it is a change to both."""
        self._budget.check()
        depends_on[path] = self._find_hash(path)
        if depends_on[path] is None:
            raise InvalidArgument(self._listing.get(path) or "There is no such file.")
        return None if depends_on[path] == _EXCLUDED else self._source.read(path)
