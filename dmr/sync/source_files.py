"""A source's files, as one sync may read them. Thread-safe, because the sandbox's jobs ask for files too."""

import threading

from pathspec import GitIgnoreSpec

from dmr.foundation.errors import InvalidArgument
from dmr.sources.budget import Budget
from dmr.sources.source import Source
from dmr.sync.changes import OFF_LIMITS, Changes, Dependencies, KeptFile
from dmr.sync.stored import Stored


class SourceFiles:
    def __init__(self, source: Source, exclude: list[str], stored: Stored, budget: Budget, changes: Changes) -> None:
        self.listing = source.list_files()
        self._source = source
        self._exclude = GitIgnoreSpec.from_lines(exclude)
        self._budget = budget
        self._changes = changes
        self._lock = threading.RLock()
        self._hashes: dict[str, str] = {}
        self._kept_hashes = dict(stored.kept_hashes)

    def is_readable(self, path: str) -> bool:
        return self.listing.get(path, "absent") is None and not self._exclude.match_file(path)

    def hash(self, path: str) -> str:
        with self._lock:
            if path not in self._hashes:
                self._hashes[path] = self._source.hash(path)
            return self._hashes[path]

    def prefetch(self, paths: list[str]) -> None:
        with self._lock:
            self._source.prefetch(paths)

    def read(self, path: str) -> bytes:
        """Raises InvalidArgument."""
        with self._lock:
            return self._source.read(path)

    def keep(self, path: str, content: bytes) -> None:
        """Store the file, so that pages made from it can be compiled again without a fetch."""
        with self._lock:
            if self._kept_hashes.get(path) != self.hash(path):
                self._kept_hashes[path] = self.hash(path)
                self._changes.add(KeptFile(path, self.hash(path), content))

    def find_dependency_hash(self, path: str) -> str | None:
        if self._exclude.match_file(path):
            return OFF_LIMITS
        return self.hash(path) if self.is_readable(path) else None

    def read_dependency(self, depends_on: Dependencies, path: str) -> bytes | None:
        """A file that another one refers to, noted so that a change to it is a change to both."""
        self._budget.check()
        depends_on[path] = self.find_dependency_hash(path)
        if depends_on[path] is None:
            raise InvalidArgument(self.listing.get(path) or "There is no such file.")
        if depends_on[path] == OFF_LIMITS:
            return None
        content = self.read(path)
        self.keep(path, content)
        return content
