"""Writes a sync's changes. The caller's one transaction makes readers see all of them or none."""

import itertools
import posixpath
from collections.abc import Mapping

from dmr.db.queries import Connection, copy_rows, execute, fetch_rows
from dmr.pages.parsing import parse_document
from dmr.search.index import INDEX_VERSION
from dmr.search.index_writer import IndexWriter
from dmr.sources.budget import Budget
from dmr.sync.changes import Changes
from dmr.sync.records import FileRecord, record_document
from dmr.sync.routes import assign_routes
from dmr.sync.stored import Stored

BATCH_DOCUMENTS = 1000
_DOCUMENT_COLUMNS = {
    **dict.fromkeys(("repository_id", "number", "passages", "body_start"), "int4"),
    **dict.fromkeys(
        ("path", "file", "folder", "route", "site_route", "title", "description", "type", "status"), "text"
    ),
    # In binary, json is its text.
    **dict.fromkeys(("stale_after", "frontmatter", "headings", "source"), "text"),
    **{"tags": "text[]", "images": "text[]", "reserved": "bool"},
}


def publish(connection: Connection, repository_id: int, stored: Stored, changes: Changes, budget: Budget) -> int:
    """Returns how many passages were taken away, whose vectors can no longer be counted on."""
    index = IndexWriter(connection, repository_id)
    removed_passages = _remove_outdated(connection, repository_id, stored, changes, index)
    routes = assign_routes(changes.paths)
    numbers = _assign_numbers(changes.paths, stored)
    for path, document in stored.documents.items():
        if routes.get(path, document.route) != document.route:
            query = "UPDATE documents SET route = %(route)s WHERE repository_id = %(id)s AND path = %(path)s"
            execute(connection, query, route=routes[path], id=repository_id, path=path)
    for batch in changes.batches():
        budget.check()
        _insert_files(connection, repository_id, batch)
        _insert_documents(connection, repository_id, batch, routes, numbers)
        index.add([(numbers[each.path], each.index) for record in batch for each in record.documents])
    index.flush()
    return removed_passages


def rebuild_index(connection: Connection, repository_id: int, budget: Budget) -> None:
    """Index the stored documents again with today's tokenizer and chunker. Nothing is fetched."""
    index = IndexWriter(connection, repository_id)
    index.clear()
    last = -1
    while rows := fetch_rows(
        connection,
        """
        SELECT number, path, source
        FROM documents
        WHERE repository_id = %(id)s AND number > %(last)s
        ORDER BY number
        LIMIT 200
        """,
        id=repository_id,
        last=last,
    ):
        budget.check()
        index.add([(number, record_document(parse_document(path, source), "").index) for number, path, source in rows])
        last = rows[-1][0]
    index.flush()
    execute(
        connection,
        """
        WITH counted AS (
            UPDATE documents d
            SET passages = (SELECT count(*) FROM passages WHERE repository_id = %(id)s AND number = d.number)
            WHERE repository_id = %(id)s
            RETURNING passages
        )
        UPDATE repositories
        SET index_version = %(version)s, embedded_passages = 0,
            passages = (SELECT coalesce(sum(passages), 0) FROM counted)
        WHERE id = %(id)s
        """,
        id=repository_id,
        version=INDEX_VERSION,
    )


def _remove_outdated(
    connection: Connection, repository_id: int, stored: Stored, changes: Changes, index: IndexWriter
) -> int:
    numbers = [stored.documents[path].number for path in changes.outdated_documents]
    passages = 0
    for start in range(0, len(numbers), BATCH_DOCUMENTS):
        batch = numbers[start : start + BATCH_DOCUMENTS]
        index.remove(batch)
        query = "DELETE FROM documents WHERE repository_id = %(id)s AND number = ANY(%(numbers)s) RETURNING passages"
        passages += sum(count for (count,) in fetch_rows(connection, query, id=repository_id, numbers=batch))
    query = "DELETE FROM files WHERE repository_id = %(id)s AND path = ANY(%(paths)s)"
    execute(connection, query, id=repository_id, paths=changes.outdated_files)
    return passages


def _assign_numbers(paths: list[str], stored: Stored) -> dict[str, int]:
    """A document keeps its number, and a new one takes the lowest that is free."""
    numbers = {path: stored.documents[path].number for path in paths if path in stored.documents}
    free = itertools.filterfalse(set(numbers.values()).__contains__, itertools.count())
    return numbers | {path: next(free) for path in paths if path not in numbers}


def _insert_files(connection: Connection, repository_id: int, batch: list[FileRecord]) -> None:
    copy_rows(
        connection,
        "files",
        {"repository_id": "int4", "path": "text", "hash": "text", "bytes": "int4"}
        | {"depends_on": "json", "skipped": "bool", "problem": "text"},
        ((repository_id, f.path, f.hash, f.size, f.depends_on, f.skipped, f.problem) for f in batch),
    )
    copy_rows(
        connection,
        "images",
        {"repository_id": "int4", "path": "text", "content": "bytea"},
        ((repository_id, record.path, record.image) for record in batch if record.image is not None),
    )


def _insert_documents(
    connection: Connection,
    repository_id: int,
    batch: list[FileRecord],
    routes: Mapping[str, str],
    numbers: Mapping[str, int],
) -> None:
    rows = (
        vars(document)
        | vars(document.concept)
        | {
            "repository_id": repository_id,
            "number": numbers[document.path],
            "route": routes[document.path],
            "file": record.path,
            "folder": posixpath.dirname(document.path),
            "passages": len(document.index.passages),
        }
        for record in batch
        for document in record.documents
    )
    copy_rows(connection, "documents", _DOCUMENT_COLUMNS, ([row[name] for name in _DOCUMENT_COLUMNS] for row in rows))
