"""Hands a sync's files to the sandbox, several at once. No single file fails a sync."""

import dataclasses
import logging
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from dmr.foundation.errors import InvalidArgument
from dmr.foundation.logs import log
from dmr.foundation.sandbox import JobFailed, Sandbox, seconds_for
from dmr.pages.file_names import is_page_name
from dmr.pages.site import Site, find_site
from dmr.sync.changes import FileRecord
from dmr.sync.compiling import CompiledFile, compile_as_plain_text, compile_file
from dmr.sync.dependencies import SITE, Dependencies, OtherFiles, digest_site, make_callbacks

# Files that wait for the sandbox, for each of its children.
WAITING_FILES = 4


@dataclass(frozen=True)
class FileToCompile:
    path: str
    hash: str
    content: bytes
    had_pages: bool


class Compiler:
    def __init__(self, sandbox: Sandbox, docs_folder: str, sites: list[Site], files: OtherFiles) -> None:
        self._sandbox = sandbox
        self._docs_folder = docs_folder
        self._sites = sites
        self._files = files

    def compile_each(self, files: Iterable[FileToCompile]) -> Iterator[tuple[FileToCompile, FileRecord]]:
        """In the order given."""
        waiting: deque[Future[tuple[FileToCompile, FileRecord]]] = deque()
        pool = ThreadPoolExecutor(self._sandbox.size)
        try:
            for file in files:
                waiting.append(pool.submit(lambda file: (file, self.compile(file)), file))
                if len(waiting) > WAITING_FILES * self._sandbox.size:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def compile(self, file: FileToCompile) -> FileRecord:
        site = find_site(self._sites, file.path, self._docs_folder)
        depends_on: Dependencies = {SITE: digest_site(site)} if site.generator else {}
        record = FileRecord(file.path, file.hash, len(file.content), depends_on=depends_on)
        try:
            compiled = self._compile_or_keep_text(file, site, depends_on)
        except InvalidArgument as error:
            return skip(record, str(error), had_pages=file.had_pages)
        except JobFailed as failure:
            return skip(record, f"It is left out, because {failure}.", had_pages=file.had_pages)
        return dataclasses.replace(record, pages=compiled.pages, problem=" ".join(compiled.problems) or None)

    def _compile_or_keep_text(self, file: FileToCompile, site: Site, depends_on: Dependencies) -> CompiledFile:
        seconds = seconds_for(len(file.content))
        try:
            return self._sandbox.run(
                compile_file,
                *(file.path, file.content, site, file.had_pages),
                seconds=seconds,
                callbacks=make_callbacks(self._files, depends_on),
            )
        except JobFailed as failure:
            if failure.crash:
                log("sync.file.failed", level=logging.ERROR, **failure.crash)
            if file.had_pages and not is_page_name(file.path):
                raise
            plain = self._sandbox.run(compile_as_plain_text, file.path, file.content, site, seconds=seconds)
            return CompiledFile(plain.pages, [f"It is served as plain text, because {failure}."])


def skip(record: FileRecord, problem: str, *, had_pages: bool) -> FileRecord:
    """A broken API description keeps its last good pages. Any other file that cannot be read loses its page."""
    keeps = had_pages and not is_page_name(record.path)
    problem += " Its last good pages are kept." * keeps
    return dataclasses.replace(record, skipped=True, problem=problem, keeps_pages=keeps)
